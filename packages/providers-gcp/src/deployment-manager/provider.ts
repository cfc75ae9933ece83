import { impliedType, pathTo } from '@clusterkit/graph/internal/provider';
import type {
  Adopted,
  AdoptRequest,
  AppliedObject,
  ApplyRequest,
  BlockSchema,
  Call,
  ExamineRequest,
  Finding,
  PlannedObject,
  PlanRequest,
  Provider,
  ProviderContext,
  ProviderObject,
  ResourceMode,
  ResourceSchema,
  StoredAttributes,
} from '@clusterkit/graph/internal/provider';
import { fromNative, identical, nullValue, unknownValue, valueFromJson, type Value } from '@clusterkit/hcl/internal';
import { GoogleClient } from '../client/client.ts';
import { dig, type ApiObject } from '../client/request.ts';
import { Examiner } from '../examination.ts';
import type { GoogleOptions } from '../provider.ts';
import { RUNTIME_POLICIES } from './action.ts';
import { parseTypeName } from './catalogue.ts';
import { assumeUnchanged, changedPaths, objectOr, valueIn, withValue } from './comparison.ts';
import { createOnce, lookFor, recoverCreation } from './creation.ts';
import { observed } from './drift.ts';
import type { Connection, Driver, Found, Spec } from './driver.ts';
import { Drivers } from './drivers.ts';
import { bindingsOf } from './policy.ts';
import { attributeOf, dataOf, decodeNotes, encodeNotes, foundIn, grantsOf } from './record.ts';
import { RESOURCE_TYPE, schema, specOf, withAttributes, withFound } from './record.ts';

export type CreatePolicy = 'CREATE_OR_ACQUIRE' | 'ACQUIRE' | 'CREATE';

export interface ApiProviderOptions extends GoogleOptions {
  /** `CREATE` by default, under which only an import block adopts an object. */
  readonly createPolicy?: CreatePolicy;
  /** The names of the resources in the state, by the ids of their objects, so that none is adopted twice. */
  readonly managed?: ReadonlyMap<string, string>;
  /** Kept with each object, for `deploymentFacts`. */
  readonly since?: number;
}

interface Bound {
  readonly spec: Spec;
  readonly driver: Driver;
  readonly connection: Connection;
}

/** That of Google's provider for a cluster, the slowest kind of object. */
const TIMEOUT = 90 * 60_000;
const ARGUMENTS = ['name', 'type', 'project', 'properties', 'access_control', 'runtime_policy', 'type_provider'];
const MOVES_ENDPOINT = /masterAuth|privateClusterConfig|controlPlaneEndpointsConfig/;

const absent = (): Value => nullValue(impliedType(schema.block));
const differs = (left: Value, right: Value, name: string): boolean =>
  !identical(attributeOf(left, name), attributeOf(right, name));

/** An adopted object cannot hold what is not known yet, so an update sets it later. */
function withoutUnknowns(data: unknown): unknown {
  return assumeUnchanged(undefined, data);
}

function withUnknown(value: Value, ...names: string[]): Value {
  const unknown = (name: string): Value => unknownValue(schema.block.attributes.get(name)!.type);
  return withAttributes(value, Object.fromEntries(names.map((name) => [name, unknown(name)])));
}

/** Has one type, `gcp_resource`, whose properties are those of the API, as in Deployment Manager. */
export class ApiProvider implements Provider {
  readonly configSchema: BlockSchema = { attributes: new Map(), blocks: new Map() };
  readonly #options: ApiProviderOptions;
  readonly #env: Connection['env'];
  readonly #client: GoogleClient;
  readonly #drivers: Drivers;
  readonly #examiner: Examiner;
  /** The names of the resources that adopt an object in this run, by its API and id. */
  readonly #adopters: Map<string, string> = new Map();
  /** What this run has granted. A grant may pass from one resource to another, and the first must not revoke it. */
  readonly #granted: Set<string> = new Set();

  constructor({ env, directory }: ProviderContext, options: ApiProviderOptions) {
    const { HOME, XDG_CACHE_HOME } = env;
    this.#options = options;
    this.#env = options.emulator ? { HOME, XDG_CACHE_HOME, ...options.emulator } : env;
    this.#client = new GoogleClient({ env: this.#env, directory, clock: options.clock });
    this.#drivers = new Drivers(this.#env);
    this.#examiner = new Examiner(this.#client);
  }

  /** Undefined while too little is known. */
  async #bind(value: Value, { signal }: Call): Promise<Bound | undefined> {
    const spec = specOf(value);
    if (!spec) return undefined;
    const limits = { signal, deadline: this.#client.clock.now() + TIMEOUT };
    const connection = { client: this.#client, env: this.#env, emulated: this.#options.emulator !== undefined, limits };
    return { spec, connection, driver: await this.#drivers.for(spec, connection) };
  }

  types(mode: ResourceMode): readonly string[] {
    return mode === 'managed' ? [RESOURCE_TYPE] : [];
  }

  schema(mode: ResourceMode, type: string): ResourceSchema | undefined {
    return this.types(mode).includes(type) ? schema : undefined;
  }

  async validateConfig(): Promise<void> {}

  async configure(): Promise<void> {}

  async validate(_mode: ResourceMode, _type: string, config: Value, call: Call): Promise<void> {
    // The descriptor of a type provider is fetched on first use, which is the plan.
    if (attributeOf(config, 'type_provider').kind === 'null') (await this.#bind(config, call))?.driver.locate();
    const stranger = specOf(config)?.runsOn?.find((policy) => !RUNTIME_POLICIES.includes(policy));
    if (stranger) throw new Error(`The runtime policy ${stranger} is none of ${RUNTIME_POLICIES.join(', ')}.`);
  }

  async upgrade({ attributes, schemaVersion }: StoredAttributes): Promise<Value> {
    if (schemaVersion > schema.version)
      throw new Error(`A newer clusterkit stored this ${RESOURCE_TYPE}. Use that one.`);
    return valueFromJson(attributes, impliedType(schema.block));
  }

  /**
   * `value` with the object in it. Its properties take the object's values where those differ and an update can put
   * them right. `fixed` names the other differences.
   */
  async #observe(
    value: Value,
    { spec, driver }: Bound,
    found: Found,
    last?: ApiObject,
  ): Promise<[Value, fixed: string[]]> {
    const wanted = spec.properties;
    const { comparison } = driver;
    const compared = comparison?.wanted() ?? {};
    const before = last && { value: comparison?.found(last) };
    const seen = objectOr(observed(compared, comparison?.found(found.live), before));
    const fixed: string[] = [];
    let properties = wanted;
    for (const path of changedPaths(seen, compared)) {
      const actual = valueIn(seen, path);
      const { stuck } = driver.planUpdate(withValue(wanted, path, actual), wanted);
      if (stuck.length === 0) properties = withValue(properties, path, actual);
      else if (actual !== undefined) fixed.push(...stuck);
    }
    const grants = grantsOf(value);
    const held = grants.length > 0 ? ((await driver.policies?.held(found.id, grants)) ?? []) : [];
    const access = withoutUnknowns({ gcpIamPolicy: { bindings: bindingsOf(held) } });
    const changes = {
      ...(properties !== wanted && { properties: fromNative(withoutUnknowns(properties)) }),
      ...(held.length < grants.length && { access_control: fromNative(access) }),
    };
    return [withAttributes(withFound(value, found), changes), fixed];
  }

  async read(_type: string, current: ProviderObject, call: Call): Promise<ProviderObject> {
    const bound = (await this.#bind(current.value, call))!;
    const { id, live: last } = foundIn(current.value);
    const live = await bound.driver.fetch(id, last);
    return { ...current, value: live ? (await this.#observe(current.value, bound, { id, live }, last))[0] : absent() };
  }

  /** With two owners, taking either out would delete the object of the other. */
  #claim({ name, type, typeProvider }: Spec, id: string): void {
    const key = JSON.stringify([typeProvider?.['descriptorUrl'] ?? parseTypeName(type)?.api, id]);
    const other = this.#adopters.get(key) ?? name;
    if (other !== name) throw new Error(`The resources ${other} and ${name} both mean ${id}. Take one of them out.`);
    this.#adopters.set(key, name);
  }

  async adopt({ config, id: given }: AdoptRequest, call: Call): Promise<Adopted | undefined> {
    const { createPolicy = 'CREATE', managed, since } = this.#options;
    if (given === undefined && createPolicy === 'CREATE') return undefined;
    const bound = await this.#bind(config, call);
    if (given === undefined && bound?.driver.unobservable) return undefined;
    const located = bound?.driver.locate();
    if (given !== undefined && located !== undefined && given !== located)
      throw new Error(`The import id is ${given}, but the resource's name and properties mean ${located}.`);
    const id = given ?? located;
    const live = bound && id !== undefined ? await lookFor(bound.driver, id) : undefined;
    if (!bound || !live || id === undefined) {
      if (given !== undefined || createPolicy !== 'ACQUIRE') return undefined;
      const problem = id === undefined ? 'Its name is not known before it is created' : `${id} does not exist`;
      throw new Error(`${problem}, and the create policy is ACQUIRE. To create it, use CREATE_OR_ACQUIRE.`);
    }
    const owner = managed?.get(id);
    if (owner !== undefined && bound.driver.grant !== undefined) return undefined;
    if (owner !== undefined) {
      const remedy = 'To rename a resource, first take it out and apply with -delete-policy=ABANDON.';
      throw new Error(`${id} already belongs to the resource ${owner}. ${remedy}`);
    }
    if (!bound.driver.idempotent) this.#claim(bound.spec, id);
    const [seen, fixed] = await this.#observe(config, bound, { id, live });
    if (fixed.length > 0) {
      const detail = `${id} differs from the configuration in ${fixed.join(', ')}, which no update can change. It stays so.`;
      call.report({ severity: 'warning', summary: 'An adopted object differs', detail, path: pathTo('properties') });
    }
    const known = Object.fromEntries(
      ['properties', 'access_control']
        .filter((name) => !attributeOf(seen, name).whollyKnown)
        .map((name) => [name, fromNative(withoutUnknowns(dataOf(seen, name)))]),
    );
    return { id, value: withAttributes(seen, known), private: encodeNotes({ since }) };
  }

  async #stuck(prior: Value, config: Value, { spec, driver }: Bound, call: Call): Promise<string[]> {
    const old = specOf(prior)!;
    const { stuck } = driver.planUpdate(old.properties, objectOr(assumeUnchanged(old.properties, spec.properties)));
    const renamed = ['name', 'type', 'project'].filter((name) => differs(prior, config, name));
    if (renamed.length === 0 || stuck.length > 0) return stuck;
    const [was, is] = [(await this.#bind(prior, call))!.driver.locate(), driver.locate()];
    return was !== undefined && was === is ? [] : renamed;
  }

  async plan({ prior, config, proposed, replacing }: PlanRequest, call: Call): Promise<PlannedObject> {
    const bound = await this.#bind(config, call);
    for (const detail of bound?.driver.warnings?.() ?? [])
      call.report({ severity: 'warning', summary: 'Unexpected property', detail, path: pathTo('properties') });
    const access = dataOf(config, 'access_control');
    if (bound && access !== null && !(bound.driver.policies && dig(access, 'gcpIamPolicy')))
      throw new Error(`accessControl needs a gcpIamPolicy, and a type of Google's that has a setIamPolicy method.`);
    const fresh = withUnknown(proposed, 'id', 'identifiers', 'live_json');
    const notes = decodeNotes(prior.private);
    if (prior.value.kind === 'null' || replacing || notes.failed)
      return { value: fresh, private: encodeNotes({ since: this.#options.since }), requiresReplace: [pathTo('id')] };
    const changed = ARGUMENTS.filter((name) => differs(prior.value, config, name));
    if (changed.length === 0 && !bound?.spec.runsOn?.includes('UPDATE_ALWAYS')) return prior;
    const stuck = bound ? await this.#stuck(prior.value, config, bound, call) : [];
    if (stuck.length > 0) {
      const remedy = 'Undo the change, or delete the object and create it again with -replace and its address.';
      const detail = `${foundIn(prior.value).id} has no method that can change ${stuck.join(', ')}. ${remedy}`;
      call.report({ severity: 'error', summary: `Cannot update ${stuck[0]}`, detail, path: pathTo('properties') });
    }
    const paths = changedPaths(specOf(prior.value)!.properties, objectOr(dataOf(config, 'properties')));
    const moves =
      !bound ||
      bound.driver.unobservable ||
      bound.driver.idempotent ||
      changed.includes('type_provider') ||
      MOVES_ENDPOINT.test(paths.join());
    return { value: moves ? fresh : withUnknown(proposed, 'live_json'), private: prior.private };
  }

  async #create(request: ApplyRequest, { driver, connection }: Bound, call: Call): Promise<AppliedObject> {
    const { planned } = request;
    const { since } = decodeNotes(planned.private);
    if (driver.grant !== undefined) this.#granted.add(driver.grant);
    const made = await createOnce(driver, connection, async (progress) =>
      request.journal?.(encodeNotes({ since, ...progress })),
    );
    const object = { value: withFound(planned.value, made), private: planned.private };
    const grants = grantsOf(planned.value);
    try {
      if (made.failure) throw made.failure;
      if (grants.length > 0) await driver.policies!.edit(made.id, grants, []);
    } catch (error) {
      call.report({ severity: 'error', summary: 'Cannot create the object', detail: (error as Error).message });
    }
    return object;
  }

  async #update(request: ApplyRequest, bound: Bound, call: Call): Promise<AppliedObject> {
    const { prior, planned } = request;
    const { spec, driver } = bound;
    const { id, live: last } = foundIn(prior);
    const keeps = spec.runsOn?.some((policy) => policy.startsWith('UPDATE')) === false;
    if (driver.unobservable && !keeps) return this.#create(request, bound, call);
    if (driver.idempotent) {
      const made = await this.#create(request, bound, call);
      const old = (await this.#bind(prior, call))!.driver;
      if (driver.locate() !== id || driver.grant !== old.grant) await this.#remove(old, prior);
      return made;
    }
    let live = await driver.fetch(id, last);
    // The type provider now points at another server, such as a cluster that was replaced.
    if (!live && differs(prior, planned.value, 'type_provider')) return this.#create(request, bound, call);
    for (const step of driver.planUpdate(specOf(prior)!.properties, spec.properties).steps) {
      if (!live) break;
      await step({ id, live });
      live = await driver.fetch(id, last);
    }
    if (!live) throw new Error(`${id} was deleted while it was being updated. Apply again.`);
    if (differs(prior, planned.value, 'access_control'))
      await driver.policies?.edit(id, grantsOf(planned.value), grantsOf(prior));
    const promised = attributeOf(planned.value, 'identifiers');
    const value = withAttributes(
      withFound(planned.value, { id, live }),
      promised.whollyKnown ? { identifiers: promised } : {},
    );
    return { value, private: planned.private };
  }

  async #remove(driver: Driver, prior: Value): Promise<void> {
    if (driver.grant === undefined || !this.#granted.has(driver.grant)) await driver.remove(foundIn(prior));
  }

  async apply(request: ApplyRequest, call: Call): Promise<AppliedObject> {
    const { prior, planned } = request;
    const isDelete = planned.value.kind === 'null';
    const bound = (await this.#bind(isDelete ? prior : planned.value, call))!;
    if (!isDelete)
      return prior.kind === 'null' ? this.#create(request, bound, call) : this.#update(request, bound, call);
    await this.#remove(bound.driver, prior);
    return { value: absent() };
  }

  async recover(_type: string, planned: ProviderObject, call: Call): Promise<ProviderObject | undefined> {
    const bound = (await this.#bind(planned.value, call))!;
    const notes = decodeNotes(planned.private);
    const found = await recoverCreation(bound.driver, bound.connection, notes);
    if (!found) return found === null ? { value: absent() } : undefined;
    const [value] = await this.#observe(planned.value, bound, found, found.live);
    return { value, private: encodeNotes({ since: notes.since, failed: found.failure && true }) };
  }

  import(): Promise<never> {
    return Promise.reject(new Error(`A ${RESOURCE_TYPE} is found by its configuration. Use an import block.`));
  }

  readData(type: string): Promise<never> {
    return Promise.reject(new Error(`There is no ${type}.`));
  }

  open(type: string): Promise<never> {
    return this.readData(type);
  }

  examine({ config }: ExamineRequest, { signal }: Call): Promise<readonly Finding[]> {
    const project = attributeOf(config, 'project');
    return this.#examiner.findings(project.kind === 'string' ? project.value : undefined, signal);
  }

  async close(): Promise<void> {}
}
