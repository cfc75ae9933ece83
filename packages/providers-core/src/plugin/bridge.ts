import { access } from 'node:fs/promises';
import { impliedType, normalizeLenient, wholeSource } from '@clusterkit/graph/internal/provider';
import type {
  AppliedObject,
  ApplyRequest,
  BlockSchema,
  Call,
  EphemeralObject,
} from '@clusterkit/graph/internal/provider';
import type {
  PlannedObject,
  PlanRequest,
  Provider,
  ProviderContext,
  ProviderObject,
} from '@clusterkit/graph/internal/provider';
import type {
  ResourceIdentity,
  ResourceMode,
  ResourceSchema,
  StoredAttributes,
} from '@clusterkit/graph/internal/provider';
import { nullValue, stringifyJson, valueFromJson, valueToJson } from '@clusterkit/hcl/internal';
import type { HclFunction, Json, Value } from '@clusterkit/hcl/internal';
import { Catalogue } from './catalogue.ts';
import { askForDescription, choosesItsSocket, descriptionCache } from './description.ts';
import { bridgedFunction } from './functions.ts';
import { Lease } from './lease.ts';
import type { Packed, WireObject } from './messages.ts';
import { PluginProcess } from './plugin-process.ts';
import type { PluginOptions } from './plugin-provider.ts';
import { Protocol } from './protocol.ts';
import { pathOf } from './wire-schema.ts';
import { packValue, unpackValue } from './wire-value.ts';

/** The version of OpenTofu that plugins are told they run under. */
const ENGINE_VERSION = '1.11.5';
const ABILITIES = { writeOnly: true };
const VALIDATORS = {
  managed: 'ValidateResourceConfig',
  data: 'ValidateDataResourceConfig',
  ephemeral: 'ValidateEphemeralResourceConfig',
} as const;

function privateBytes(object: { readonly private?: string }): Buffer {
  return Buffer.from(object.private ?? '', 'base64');
}

function asStored(json: Json): Packed {
  return { json: Buffer.from(stringifyJson(json)) };
}

/** The provider contract, answered by a plugin. */
export class Bridge implements Provider {
  readonly configSchema: BlockSchema;
  private readonly protocol: Protocol;
  private readonly catalogue: Catalogue;
  /** A plugin that declares `provider_meta` expects a value for it, if only null. */
  private readonly meta: Packed | undefined;
  private bridgedFunctions: ReadonlyMap<string, HclFunction> | undefined;

  static async start(options: PluginOptions, { directory, env }: ProviderContext): Promise<Bridge> {
    const { program, residence } = options;
    await access(program).catch(() => Promise.reject(new Error(`The provider ${program} does not exist.`)));
    const cache = await descriptionCache(options);
    const choosesSocket = cache.found?.choosesSocket ?? (await choosesItsSocket(program));
    const plugin = await PluginProcess.start({ program, directory, env, choosesSocket });
    try {
      const protocol = new Protocol(plugin, await plugin.connect());
      const description = cache.found ?? (await askForDescription(protocol, choosesSocket));
      const catalogue = new Catalogue(protocol, description, residence);
      if (!cache.found) await cache.keep(description);
      // Some plugins set themselves up while they answer this.
      else if (!catalogue.offers.schemaOptional) await protocol.exchange('GetProviderSchema');
      return new Bridge(protocol, catalogue);
    } catch (error) {
      await plugin.close();
      throw error;
    }
  }

  private constructor(protocol: Protocol, catalogue: Catalogue) {
    this.protocol = protocol;
    this.catalogue = catalogue;
    this.configSchema = catalogue.configSchema;
    this.meta = catalogue.metaSchema && packValue(nullValue(), impliedType(catalogue.metaSchema));
  }

  get functions(): ReadonlyMap<string, HclFunction> {
    return (this.bridgedFunctions ??= new Map(
      this.catalogue.functions.map((entry) => [entry.name, bridgedFunction(this.protocol, entry)]),
    ));
  }

  types(mode: ResourceMode): readonly string[] {
    return this.catalogue.types[mode].names();
  }

  schema(mode: ResourceMode, type: string): ResourceSchema | undefined {
    return this.catalogue.types[mode].get(type);
  }

  async validateConfig(value: Value, call: Call): Promise<void> {
    const config = packValue(value, impliedType(this.configSchema));
    await this.protocol.send('ValidateProviderConfig', { config }, call);
  }

  async validate(mode: ResourceMode, type: string, config: Value, call: Call): Promise<void> {
    const abilities = mode === 'managed' ? ABILITIES : undefined;
    await this.protocol.send(VALIDATORS[mode], { type, ...this.pack(mode, type, { config }), abilities }, call);
  }

  async configure(value: Value, call: Call): Promise<void> {
    const config = packValue(value, impliedType(this.configSchema));
    await this.protocol.send('ConfigureProvider', { version: ENGINE_VERSION, config, abilities: ABILITIES }, call);
  }

  async upgrade({ type, schemaVersion: version, attributes }: StoredAttributes, call: Call): Promise<Value> {
    const reply = await this.protocol.send(
      'UpgradeResourceState',
      { type, version, stored: asStored(attributes) },
      call,
    );
    return this.unpack('managed', type, reply).value;
  }

  async move(
    from: StoredAttributes & { readonly provider: string },
    type: string,
    call: Call,
  ): Promise<ProviderObject | undefined> {
    if (!this.catalogue.offers.move) return undefined;
    const fields = {
      type,
      provider: wholeSource(from.provider),
      fromType: from.type,
      version: from.schemaVersion,
      stored: asStored(from.attributes),
      private: privateBytes(from),
      identity: from.identity && asStored(from.identity.attributes),
      identityVersion: from.identity?.version,
    };
    return this.unpack('managed', type, await this.protocol.send('MoveResourceState', fields, call));
  }

  async read(type: string, current: ProviderObject, call: Call): Promise<ProviderObject> {
    const fields = await this.objectFields(type, current, { current: current.value }, call);
    const found = this.unpack('managed', type, await this.protocol.send('ReadResource', fields, call));
    // This reply has no flag for the older SDK, which gives null for absent blocks.
    return found.value.kind === 'object'
      ? { ...found, value: normalizeLenient(this.block('managed', type), found.value) }
      : found;
  }

  async plan({ type, prior, proposed, config }: PlanRequest, call: Call): Promise<PlannedObject> {
    const fields = await this.objectFields(type, prior, { prior: prior.value, proposed, config }, call);
    const reply = await this.protocol.send('PlanResourceChange', fields, call);
    const requiresReplace = reply.requiresReplace?.map(pathOf);
    return { ...this.unpack('managed', type, reply), requiresReplace, lenient: reply.lenient };
  }

  async planDelete(type: string, prior: ProviderObject, call: Call): Promise<ProviderObject> {
    const nothing = nullValue(impliedType(this.block('managed', type)));
    if (!this.catalogue.offers.planDelete) return { value: nothing, private: prior.private };
    return this.plan({ type, prior, proposed: nothing, config: nothing }, call);
  }

  async apply({ type, prior, planned, config }: ApplyRequest, call: Call): Promise<AppliedObject> {
    const fields = await this.objectFields(type, planned, { prior, planned: planned.value, config }, call);
    const reply = await this.protocol.send('ApplyResourceChange', fields, call);
    return { ...this.unpack('managed', type, reply), lenient: reply.lenient };
  }

  async import(type: string, id: string, call: Call): Promise<ProviderObject> {
    const { objects = [] } = await this.protocol.send('ImportResourceState', { type, id, abilities: ABILITIES }, call);
    if (objects.length > 1)
      throw new Error(`This id stands for ${objects.length} objects, and only one can be imported.`);
    return this.unpack('managed', type, objects[0] ?? {});
  }

  async readData(type: string, config: Value, call: Call): Promise<Value> {
    const fields = { type, ...this.pack('data', type, { config }), meta: this.meta };
    return this.unpack('data', type, await this.protocol.send('ReadDataSource', fields, call)).value;
  }

  async open(type: string, config: Value, call: Call): Promise<EphemeralObject> {
    const fields = { type, ...this.pack('ephemeral', type, { config }) };
    const reply = await this.protocol.send('OpenEphemeralResource', fields, call);
    const { value } = this.unpack('ephemeral', type, reply);
    const lease = new Lease(this.protocol, type, reply);
    return { value, close: (closing) => lease.close(closing) };
  }

  close(): Promise<void> {
    return this.protocol.close();
  }

  private block(mode: ResourceMode, type: string): BlockSchema {
    const schema = this.schema(mode, type);
    if (!schema) throw new Error(`The provider ${this.protocol.plugin.name} has no type "${type}".`);
    return schema.block;
  }

  private async objectFields(
    type: string,
    object: ProviderObject,
    values: Record<string, Value>,
    call: Call,
  ): Promise<Record<string, unknown>> {
    const identity = object.identity && (await this.packIdentity(type, object.identity, call));
    const packed = this.pack('managed', type, values);
    return { type, ...packed, private: privateBytes(object), meta: this.meta, abilities: ABILITIES, identity };
  }

  private async packIdentity(
    type: string,
    { version, attributes }: ResourceIdentity,
    call: Call,
  ): Promise<WireObject['identity']> {
    const schema = this.catalogue.identities.get(type);
    if (!schema || version > schema.version) return undefined;
    if (version === schema.version) return { value: packValue(valueFromJson(attributes, schema.type), schema.type) };
    const fields = { type, version, stored: asStored(attributes) };
    return (await this.protocol.send('UpgradeResourceIdentity', fields, call)).identity;
  }

  private unpackIdentity(type: string, packed: Packed | undefined): ResourceIdentity | undefined {
    const schema = packed && this.catalogue.identities.get(type);
    if (!schema) return undefined;
    const value = unpackValue(packed, schema.type);
    if (value.kind === 'null' || !value.whollyKnown) return undefined;
    return { version: schema.version, attributes: valueToJson(value, schema.type) };
  }

  private pack(mode: ResourceMode, type: string, values: Record<string, Value>): Record<string, Packed> {
    const objectType = impliedType(this.block(mode, type));
    return Object.fromEntries(Object.entries(values).map(([name, value]) => [name, packValue(value, objectType)]));
  }

  private unpack(mode: ResourceMode, type: string, object: WireObject): ProviderObject {
    return {
      value: unpackValue(object.value, impliedType(this.block(mode, type))),
      private: object.private?.length ? Buffer.from(object.private).toString('base64') : undefined,
      identity: this.unpackIdentity(type, object.identity?.value),
    };
  }
}
