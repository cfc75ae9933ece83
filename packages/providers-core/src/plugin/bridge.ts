import { impliedType } from '@clusterkit/graph/provider';
import type {
  AppliedObject,
  ApplyRequest,
  BlockSchema,
  Call,
  EphemeralObject,
  PlannedObject,
  PlanRequest,
  Problem,
  Provider,
  ProviderContext,
  ProviderObject,
  ResourceMode,
  ResourceSchema,
  StoredAttributes,
} from '@clusterkit/graph/provider';
import { nullValue, stringifyJson } from '@clusterkit/hcl';
import type { Type, Value } from '@clusterkit/hcl';
import type { Packed, Reply, WireObject } from './messages.ts';
import { PluginProcess } from './plugin-process.ts';
import type { PluginOptions } from './plugin-provider.ts';
import { Protocol } from './protocol.ts';
import { blockOf, pathOf } from './wire-schema.ts';
import { packValue, unpackValue } from './wire-value.ts';

/** The version of OpenTofu that plugins are told they run under. */
const ENGINE_VERSION = '1.11.5';
const ABILITIES = { writeOnly: true };
const VALIDATORS = {
  managed: 'ValidateResourceTypeConfig',
  data: 'ValidateDataSourceConfig',
  ephemeral: 'ValidateEphemeralResourceConfig',
} as const;

function privateBytes(object: { readonly private?: string }): Buffer {
  return Buffer.from(object.private ?? '', 'base64');
}

function storedFields({ schemaVersion, attributes }: StoredAttributes): Record<string, unknown> {
  return { version: schemaVersion, stored: { json: Buffer.from(stringifyJson(attributes)) } };
}

/** The provider contract, answered by a plugin. */
export class Bridge implements Provider {
  readonly configSchema: BlockSchema;
  private readonly plugin: PluginProcess;
  private readonly protocol: Protocol;
  private readonly described: Reply;
  private readonly residence: PluginOptions['residence'];
  private readonly schemas = new Map<string, ResourceSchema>();
  /** A plugin that declares `provider_meta` expects a value for it, if only null. */
  private readonly meta: Packed | undefined;

  static async start({ program, residence }: PluginOptions, context: ProviderContext): Promise<Bridge> {
    const plugin = await PluginProcess.start(program, context);
    const report = ({ severity, summary, detail }: Problem): void => {
      if (severity === 'error')
        throw new Error(`The provider ${plugin.name} has no usable schema: ${summary}. ${detail}`);
    };
    try {
      const protocol = new Protocol(plugin);
      const described = await protocol.send('GetSchema', {}, { signal: new AbortController().signal, report });
      return new Bridge(plugin, protocol, described, residence);
    } catch (error) {
      await plugin.close();
      throw error;
    }
  }

  private constructor(
    plugin: PluginProcess,
    protocol: Protocol,
    described: Reply,
    residence: PluginOptions['residence'],
  ) {
    this.plugin = plugin;
    this.protocol = protocol;
    this.described = described;
    this.residence = residence;
    this.configSchema = blockOf(described.provider?.block);
    this.meta = described.meta && packValue(nullValue(), impliedType(blockOf(described.meta.block)));
  }

  types(mode: ResourceMode): readonly string[] {
    return Object.keys(this.described[mode] ?? {});
  }

  /** Converted when asked for: a large provider has over a thousand. */
  schema(mode: ResourceMode, type: string): ResourceSchema | undefined {
    const table = this.described[mode] ?? {};
    const wire = Object.hasOwn(table, type) ? table[type] : undefined;
    if (!wire) return undefined;
    const key = `${mode} ${type}`;
    const schema = this.schemas.get(key) ?? {
      version: wire.version ?? 0,
      block: blockOf(wire.block),
      residence: this.residence,
    };
    this.schemas.set(key, schema);
    return schema;
  }

  async validateConfig(config: Value, call: Call): Promise<void> {
    await this.protocol.send(
      'PrepareProviderConfig',
      { config: packValue(config, impliedType(this.configSchema)) },
      call,
    );
  }

  async validate(mode: ResourceMode, type: string, config: Value, call: Call): Promise<void> {
    const abilities = mode === 'managed' ? ABILITIES : undefined;
    await this.protocol.send(VALIDATORS[mode], { type, ...this.pack(mode, type, { config }), abilities }, call);
  }

  async configure(value: Value, call: Call): Promise<void> {
    const config = packValue(value, impliedType(this.configSchema));
    await this.protocol.send('Configure', { version: ENGINE_VERSION, config, abilities: ABILITIES }, call);
  }

  async upgrade(stored: StoredAttributes, call: Call): Promise<Value> {
    const { type } = stored;
    const reply = await this.protocol.send('UpgradeResourceState', { type, ...storedFields(stored) }, call);
    return this.unpack('managed', type, reply).value;
  }

  async move(
    from: StoredAttributes & { readonly provider: string },
    type: string,
    call: Call,
  ): Promise<ProviderObject | undefined> {
    if (!this.described.offers?.move) return undefined;
    const source = { provider: from.provider, fromType: from.type, private: privateBytes(from), ...storedFields(from) };
    return this.unpack('managed', type, await this.protocol.send('MoveResourceState', { type, ...source }, call));
  }

  async read(type: string, current: ProviderObject, call: Call): Promise<ProviderObject> {
    const values = this.pack('managed', type, { current: current.value });
    const fields = { type, ...values, private: privateBytes(current), meta: this.meta };
    return this.unpack('managed', type, await this.protocol.send('ReadResource', fields, call));
  }

  async plan({ type, prior, proposed, config }: PlanRequest, call: Call): Promise<PlannedObject> {
    const values = this.pack('managed', type, { prior: prior.value, proposed, config });
    const fields = { type, ...values, private: privateBytes(prior), meta: this.meta };
    const reply = await this.protocol.send('PlanResourceChange', fields, call);
    const requiresReplace = reply.requiresReplace?.map(pathOf);
    return { ...this.unpack('managed', type, reply), requiresReplace, lenient: reply.lenient };
  }

  async apply({ type, prior, planned, config }: ApplyRequest, call: Call): Promise<AppliedObject> {
    const values = this.pack('managed', type, { prior, planned: planned.value, config });
    const fields = { type, ...values, private: privateBytes(planned), meta: this.meta };
    const reply = await this.protocol.send('ApplyResourceChange', fields, call);
    return { ...this.unpack('managed', type, reply), lenient: reply.lenient };
  }

  async import(type: string, id: string, call: Call): Promise<ProviderObject> {
    const { objects = [] } = await this.protocol.send('ImportResourceState', { type, id }, call);
    if (objects.length > 1)
      throw new Error(`This id stands for ${objects.length} objects, and only one can be imported.`);
    return this.unpack('managed', type, objects[0] ?? {});
  }

  async readData(type: string, config: Value, call: Call): Promise<Value> {
    const fields = { type, ...this.pack('data', type, { config }), meta: this.meta };
    return this.unpack('data', type, await this.protocol.send('ReadDataSource', fields, call)).value;
  }

  async open(type: string, config: Value, call: Call): Promise<EphemeralObject> {
    const reply = await this.protocol.send(
      'OpenEphemeralResource',
      { type, ...this.pack('ephemeral', type, { config }) },
      call,
    );
    if (reply.renewAt?.length) {
      const detail = 'The provider asks for it to be renewed, which is not supported. A long run may outlast it.';
      call.report({ severity: 'warning', summary: 'Ephemeral resource may expire', detail });
    }
    return {
      value: this.unpack('ephemeral', type, reply).value,
      close: async (closing) => {
        await this.protocol.send('CloseEphemeralResource', { type, private: reply.private }, closing);
      },
    };
  }

  close(): Promise<void> {
    return this.plugin.close();
  }

  private objectType(mode: ResourceMode, type: string): Type {
    const schema = this.schema(mode, type);
    if (!schema) throw new Error(`The provider ${this.plugin.name} has no type "${type}".`);
    return impliedType(schema.block);
  }

  private pack(mode: ResourceMode, type: string, values: Record<string, Value>): Record<string, Packed> {
    const objectType = this.objectType(mode, type);
    return Object.fromEntries(Object.entries(values).map(([name, value]) => [name, packValue(value, objectType)]));
  }

  private unpack(mode: ResourceMode, type: string, object: WireObject): ProviderObject {
    const value = unpackValue(object.value, this.objectType(mode, type));
    return object.private?.length ? { value, private: Buffer.from(object.private).toString('base64') } : { value };
  }
}
