import { notYetKnown, pathTo } from '@clusterkit/graph/internal/provider';
import type { AppliedObject, ApplyRequest, BlockSchema, Call, Environment } from '@clusterkit/graph/internal/provider';
import type { EphemeralObject, ExamineRequest, Finding, PlannedObject } from '@clusterkit/graph/internal/provider';
import type { PlanRequest, Provider, ProviderContext, ProviderObject } from '@clusterkit/graph/internal/provider';
import type { ResourceMode, ResourceSchema, StoredAttributes } from '@clusterkit/graph/internal/provider';
import { nullValue, type Value } from '@clusterkit/hcl';
import { newestMajor } from '@clusterkit/providers-core/internal';
import { GoogleClient } from './client/client.ts';
import type { Clock } from './client/clock.ts';
import { isGoogleApiError } from './client/error.ts';
import { isApiObject } from './client/request.ts';
import { Examiner } from './examination.ts';
import { checkSlots, refuseUnimplemented, refuseValue } from './model/checking.ts';
import { create, decodeIntent, encodeIntent, recover, type Intent } from './model/creating.ts';
import { attributesOf, holdsUnknown, isGiven, isSameData, toValue, type Attributes } from './model/data.ts';
import { withBlocks } from './model/mapping.ts';
import { readSchema } from './model/notation.ts';
import { matchTemplate } from './model/place.ts';
import { impliedPlaces, planChange } from './model/planning.ts';
import { schemas } from './model/schemas.ts';
import { resourceType, type ResourceType } from './model/slot.ts';
import { applyUpdates, destroy } from './model/updating.ts';
import { Work, type Task } from './model/work.ts';
import { dataSources } from './resources/data-sources.ts';
import { tables } from './resources/tables.ts';
import { checkProviderBlock, readClientOptions, readSettings, type Settings } from './settings.ts';

export interface GoogleOptions {
  /**
   * An emulator's variables. Its endpoints and token are then the only ones used, whatever the provider block and
   * the environment say.
   */
  readonly emulator?: Environment;
  readonly clock?: Clock;
}

const releases = { 3: 90, 4: 85, 5: 45, 6: 50, 7: 99 };
const notations: Readonly<Record<ResourceMode, Readonly<Record<string, string>>>> = schemas;

/** What was planned, under the name that was made up for it. */
const toCreate = (planned: Value, { name }: Intent): Attributes => ({
  ...attributesOf(planned, null),
  ...(name && { name }),
});

/** Configurations often name a network or a router as text, so the graph does not know what must come first. */
async function inAnyOrder<T>(
  request: ApplyRequest,
  refusal: 'missing' | 'used',
  attempt: () => Promise<T>,
): Promise<T> {
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      // The id of a create whose operation has failed would only give that failure again.
      const repeatable = isGoogleApiError(error, refusal) && (refusal === 'used' || !error.ofOperation);
      if (!repeatable || !(await request.awaitOthers?.())) throw error;
    }
  }
}

/** Stands in for `google` and `google-beta`. Like them it is lenient: the API may respell what was planned. */
export class GoogleProvider implements Provider {
  readonly configSchema: BlockSchema = readSchema(schemas.provider).block;
  readonly #context: ProviderContext;
  readonly #options: GoogleOptions;
  readonly #types: Map<string, ResourceType> = new Map();
  #settings: Settings;
  #client: GoogleClient | undefined;
  #examiner: Examiner | undefined;

  constructor(context: ProviderContext, options: GoogleOptions) {
    this.#context = context;
    this.#options = options;
    this.#settings = readSettings({}, context, newestMajor(context, 'google', releases), true);
  }

  #type(name: string, mode: ResourceMode = 'managed'): ResourceType {
    const key = `${mode} ${name}`;
    let type = this.#types.get(key);
    if (!type) {
      const table = mode === 'managed' ? tables[name]! : { service: dataSources[name]!.service, path: '', fields: {} };
      this.#types.set(key, (type = resourceType(name, notations[mode][name]!, table)));
    }
    return type;
  }

  #work(task: Task): Work {
    if (!this.#client) {
      throw new Error(
        'The provider is configured from values that are not known yet. Add depends_on so that this waits for them.',
      );
    }
    return new Work({ client: this.#client, settings: this.#settings, typeNamed: (name) => this.#type(name) }, task);
  }

  types(mode: ResourceMode): readonly string[] {
    return Object.keys(notations[mode]);
  }

  schema(mode: ResourceMode, type: string): ResourceSchema | undefined {
    if (!Object.hasOwn(notations[mode], type)) return undefined;
    const { schema } = this.#type(type, mode);
    return mode === 'data' && dataSources[type]!.perishable ? { ...schema, perishable: true } : schema;
  }

  async validateConfig(config: Value, call: Call): Promise<void> {
    checkProviderBlock(attributesOf(config), call);
  }

  async validate(mode: ResourceMode, name: string, value: Value, call: Call): Promise<void> {
    const config = attributesOf(value);
    if (mode !== 'managed') {
      for (const refused of dataSources[name]!.refused ?? [])
        if (isGiven(config, refused)) refuseUnimplemented(name, refused, pathTo(refused), call);
      return;
    }
    const { slots, table } = this.#type(name);
    checkSlots(slots, config, { owner: name, call, unknownIsSet: false });
    for (const [argument, fault] of table.check?.(config, this.#settings) ?? [])
      refuseValue(fault, pathTo(argument), call);
  }

  async configure(value: Value): Promise<void> {
    const config = attributesOf(value);
    const pending = holdsUnknown({ ...config, default_labels: null });
    this.#settings = readSettings(config, this.#context, this.#settings.major, pending);
    if (pending) return;
    const { emulator, clock } = this.#options;
    const options = readClientOptions(config, this.#context);
    const { directory, pollInterval } = options;
    this.#client = new GoogleClient(
      emulator ? { env: emulator, directory, pollInterval, clock } : { ...options, clock },
    );
  }

  async upgrade({ type: name, schemaVersion, attributes }: StoredAttributes): Promise<Value> {
    const { schema, slots, type } = this.#type(name);
    if (schemaVersion > schema.version) {
      throw new Error(`A newer provider stored this ${name}, with schema version ${schemaVersion}. Use that provider.`);
    }
    if (!isApiObject(attributes)) throw new Error('The attributes in state are not a JSON object.');
    return toValue(type, withBlocks(slots, attributes));
  }

  async read(name: string, current: ProviderObject, { signal }: Call): Promise<ProviderObject> {
    // Without a known configuration there is nowhere to look, and a guess could find the wrong object.
    if (!this.#client) return current;
    const type = this.#type(name);
    const work = this.#work({ type, action: 'read', signal, attributes: attributesOf(current.value) });
    const json = await work.fetch();
    const found = json && work.attributesOf(json);
    return isSameData(found, work.attributes) ? current : { ...current, value: toValue(type.type, found) };
  }

  async plan(request: PlanRequest, call: Call): Promise<PlannedObject> {
    return planChange(this.#type(request.type), this.#settings, request, call);
  }

  async apply(request: ApplyRequest, call: Call): Promise<AppliedObject> {
    const type = this.#type(request.type);
    const { signal } = call;
    const { planned, prior } = request;
    if (planned.value.kind === 'null') {
      await inAnyOrder(request, 'used', () =>
        destroy(this.#work({ type, action: 'delete', signal, attributes: attributesOf(prior) })),
      );
      return { value: nullValue(type.type) };
    }
    if (prior.kind === 'null') {
      const intent = decodeIntent(planned.private);
      const journal = async (progress: Intent): Promise<void> => request.journal?.(encodeIntent(progress));
      const { attributes, failure } = await inAnyOrder(request, 'missing', () => {
        const work = this.#work({ type, action: 'create', signal, attributes: toCreate(planned.value, intent) });
        return work.queued(() => create(work, intent, journal));
      });
      if (failure) call.report({ severity: 'error', summary: 'Cannot create the object', detail: failure.message });
      return { value: toValue(type.type, attributes), lenient: true };
    }
    const attributes = attributesOf(planned.value, null);
    const work = this.#work({ type, action: 'update', signal, attributes, prior: attributesOf(prior) });
    await work.queued(() => applyUpdates(work));
    const json = await work.fetch();
    if (!json) throw new Error(`${work.text('id')} was deleted while it was being updated. Apply again.`);
    return { value: toValue(type.type, work.attributesOf(json)), private: planned.private, lenient: true };
  }

  async recover(name: string, planned: ProviderObject, { signal }: Call): Promise<ProviderObject | undefined> {
    if (!this.#client) return undefined;
    const type = this.#type(name);
    const intent = decodeIntent(planned.private);
    // Not under the create's own timeout, which may be the very one that was too short.
    const found = await recover(
      this.#work({ type, action: 'read', signal, attributes: toCreate(planned.value, intent) }),
      intent,
    );
    return { value: toValue(type.type, found?.attributes), private: found?.failure && encodeIntent({ failed: true }) };
  }

  async import(name: string, id: string, { signal }: Call): Promise<ProviderObject> {
    const type = this.#type(name);
    const { table, slots } = type;
    const { importPath = table.path, importForm = importPath } = table;
    const given = table.parseId ? table.parseId(id) : matchTemplate(importPath, id);
    if (!given) throw new Error(`"${id}" is not the id of a ${name}, which has the form ${importForm}.`);
    const places = impliedPlaces(type, { settings: this.#settings, attributes: given }, given);
    const attributes = { ...given, ...places, id };
    const more = await table.imported?.(this.#work({ type, action: 'read', signal, attributes }));
    return { value: toValue(type.type, withBlocks(slots, { ...attributes, ...more })) };
  }

  async readData(name: string, config: Value, { signal }: Call): Promise<Value> {
    const type = this.#type(name, 'data');
    const attributes = attributesOf(config);
    const work = this.#work({ type, action: 'read', signal, attributes });
    const found = await dataSources[name]!.read(work);
    const token = found['access_token'];
    if (typeof token === 'string') this.#context.tokenRenewals?.set(token, () => work.client.accessToken());
    return toValue(type.type, { ...attributes, ...found });
  }

  /** The one ephemeral type has the name and the attributes of a data source. */
  async open(name: string, config: Value, call: Call): Promise<EphemeralObject> {
    return { value: await this.readData(name, config, call) };
  }

  async examine({ mode, config }: ExamineRequest, { signal }: Call): Promise<readonly Finding[]> {
    if (!this.#client) return [notYetKnown('Google credential')];
    const attributes = attributesOf(config);
    const isNeeded = mode === 'managed' && 'project' in attributes;
    const project = attributes['project'] || this.#settings.project || (isNeeded ? '' : undefined);
    this.#examiner ??= new Examiner(this.#client);
    return this.#examiner.findings(typeof project === 'string' ? project : undefined, signal);
  }

  async close(): Promise<void> {}
}
