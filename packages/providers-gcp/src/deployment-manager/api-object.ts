// An object of any Google API, by what its discovery document says.
import { GoogleApiError } from '../client/error.ts';
import type { Operation } from '../client/operation.ts';
import { isApiObject, textAt, type ApiObject } from '../client/request.ts';
import { fieldOf, type Method } from '../discovery/index.ts';
import { without } from '../model/data.ts';
import { lastSegment, relativeLink } from '../model/place.ts';
import { conform, echoed, fieldNames, PLACEHOLDER, queryFrom, segmentsIn, templateOf } from './collection.ts';
import { queryNames, unlessMissing, type Collection } from './collection.ts';
import { changedNames, member, objectOr } from './comparison.ts';
import type { Driver, Found, Policies, Spec, UpdatePlan } from './driver.ts';
import { planGkeUpdate } from './gke-updates.ts';
import { firstGiven, pathOf, PLACE_PROPERTIES, propertiesFor } from './placement.ts';
import { policiesOf } from './policy.ts';
import { planApiUpdate, stepsAfterCreate } from './updates.ts';

/** These have a `name` in their bodies, but the server picks it. */
const SERVER_NAMED = /\.(alertPolicies|groups|liens|notificationChannels|uptimeCheckConfigs)$|^(folders|liens)$/;
/** IAM may deny for some seconds that a new object exists. */
const MAX_LOOKS = 8;

interface Parted {
  /** The object's own fields. */
  readonly resource: ApiObject;
  /** What goes beside them: parameters, and the other fields of a request that wraps the object. */
  readonly rest: ApiObject;
}

export class ApiObjectDriver implements Driver {
  readonly policies: Policies | undefined;
  readonly #collection: Collection;
  readonly #spec: Spec;
  readonly #insert: Method;
  readonly #template: string;
  /** The field of the create request that holds the object, if the request is not the object itself. */
  readonly #wrapper: string | undefined;
  readonly #schema: string;

  constructor(collection: Collection, spec: Spec) {
    const { api } = collection;
    const get = collection.required('get');
    this.#collection = collection;
    this.#spec = spec;
    this.#insert = collection.required('create', 'insert');
    this.#template = templateOf(get);
    const { request = '' } = this.#insert;
    const wraps = (name: string): boolean => textAt(fieldOf(api, request, name), 'schema') === get.response;
    this.#wrapper = request === get.response ? undefined : fieldNames(api, request).find(wraps);
    this.#schema = this.#wrapper ? get.response! : request;
    this.policies = collection.method('setIamPolicy') && policiesOf(collection);
  }

  #has(field: string): boolean {
    return fieldOf(this.#collection.api, this.#schema, field) !== undefined;
  }

  #isWrapped(properties: ApiObject): boolean {
    return this.#wrapper !== undefined && isApiObject(properties[this.#wrapper]);
  }

  #part(properties: ApiObject, onUnknown?: (sentence: string) => void): Parted {
    const { api } = this.#collection;
    const wrapper = this.#isWrapped(properties) ? this.#wrapper : undefined;
    const beside = [
      ...PLACE_PROPERTIES,
      'name',
      ...(this.#template.match(PLACEHOLDER) ?? []).flatMap(propertiesFor),
      ...queryNames(this.#insert),
      ...(this.#wrapper ? fieldNames(api, this.#insert.request) : []),
    ].filter((name) => wrapper !== undefined || !this.#has(name));
    const strangers = without(properties, beside);
    if (wrapper) conform(api, this.#insert.request!, strangers, onUnknown);
    const own = wrapper ? properties[wrapper] : strangers;
    return {
      resource: objectOr(conform(api, this.#schema, own, onUnknown, wrapper && `${wrapper}.`)),
      rest: without(properties, [...Object.keys(strangers), wrapper ?? '']),
    };
  }

  warnings(): string[] {
    const sentences: string[] = [];
    this.#part(this.#spec.properties, (sentence) => sentences.push(sentence));
    return sentences;
  }

  /** The parameter or field of the create request that takes the last segment, such as `roleId`. */
  #idField(): string | undefined {
    if (this.#collection.name === 'projects.serviceAccounts') return 'accountId';
    if (this.#collection.api.name === 'container') return undefined;
    const fields = this.#wrapper ? fieldNames(this.#collection.api, this.#insert.request) : [];
    const taken = [...fields, ...queryNames(this.#insert)];
    return this.#ownProperties().find((name) => name.endsWith('Id') && taken.includes(name));
  }

  #ownProperties(): string[] {
    return propertiesFor(this.#template.match(PLACEHOLDER)?.at(-1) ?? '');
  }

  /** Undefined when the server picks it. */
  #name(): unknown {
    const { properties, name } = this.#spec;
    const idField = this.#idField();
    // Compute's `address` is no name, although the path calls the name so.
    const own = this.#ownProperties().filter(
      (field) => !(this.#has('name') && this.#has(field)) || field === 'projectId',
    );
    const given = firstGiven(properties, idField ? [idField] : own);
    if (given !== undefined) return given;
    if (SERVER_NAMED.test(this.#collection.name) || !(idField || this.#has('name'))) return undefined;
    return member(this.#part(properties).resource, 'name') ?? member(properties, 'name') ?? name;
  }

  locate(): string | undefined {
    const name = this.#name();
    const path = pathOf(this.#template, this.#spec, name ?? '-');
    if (name === undefined) return undefined;
    if (!path || this.#collection.name !== 'projects.serviceAccounts' || path.includes('@')) return path;
    const domain = decodeURIComponent(path.split('/')[1]!).split(':').reverse().join('.');
    return `${path}@${domain}.iam.gserviceaccount.com`;
  }

  async fetch(id: string, last?: ApiObject): Promise<ApiObject | undefined> {
    const collection = this.#collection;
    const { client, limits } = collection.connection;
    for (let attempt = 0; ; attempt++) {
      const live = await client.find(collection.request(collection.required('get'), id));
      if (!live || live['deleted'] === true || live['lifecycleState'] === 'DELETE_REQUESTED') return undefined;
      const isUnfinished = collection.api.name === 'container' && live['status'] === 'PROVISIONING';
      // Only the answer to its create holds a private key.
      if (!isUnfinished) return last?.['privateKeyData'] ? { ...live, privateKeyData: last['privateKeyData'] } : live;
      if (client.clock.now() >= limits.deadline!)
        throw new GoogleApiError('timeout', `${id} is still being created. Run the command again to go on waiting.`);
      await client.pause(attempt, limits.signal);
    }
  }

  #body(path: string): ApiObject {
    const { api } = this.#collection;
    const { resource, rest } = this.#part(this.#spec.properties);
    const name = this.#name();
    const idField = this.#idField();
    // Newer APIs name an object by its whole path, but for GKE.
    const whole = this.#collection.required('get').path.includes('{+') && api.name !== 'container';
    const named = name !== undefined && !idField && this.#has('name');
    const object = named
      ? { ...resource, name: whole ? decodeURIComponent(path) : (resource['name'] ?? name) }
      : resource;
    if (!this.#wrapper) return object;
    const inQuery = idField === undefined || this.#insert.query?.[idField] !== undefined;
    const beside = { ...without(rest, PLACE_PROPERTIES), ...(!inQuery && { [idField]: name }) };
    return { ...objectOr(conform(api, this.#insert.request!, beside)), [this.#wrapper]: object };
  }

  /** IAM keeps the name of a deleted role taken for weeks, so that role is brought back. */
  async #revived(id: string): Promise<ApiObject | undefined> {
    const collection = this.#collection;
    if (!collection.name.endsWith('.roles') || collection.api.name !== 'iam') return undefined;
    const old = await collection.connection.client.find(collection.request(collection.required('get'), id));
    if (old?.['deleted'] !== true) return undefined;
    const live = await collection.change(collection.required('undelete'), id, { body: { etag: old['etag'] } });
    const { resource } = this.#part(this.#spec.properties);
    const { steps } = planApiUpdate(collection, without(live, ['name', 'etag', 'deleted']), resource);
    for (const step of steps) await step({ id, live });
    return live;
  }

  async create(onOperation: (operation: Operation) => Promise<void>): Promise<Found> {
    const collection = this.#collection;
    const { client, limits } = collection.connection;
    const { properties, project } = this.#spec;
    const located = this.locate();
    const path = located ?? pathOf(this.#template, this.#spec, '-')!;
    const query = queryFrom(queryNames(this.#insert), {
      project,
      ...properties,
      [this.#idField() ?? '']: this.#name(),
    });
    const parts = { body: this.#body(path), query, onOperation };
    const answer = (await this.#revived(path)) ?? (await collection.change(this.#insert, path, parts));
    const made = isApiObject(answer['response']) ? answer['response'] : answer;
    const id = located ?? this.#idIn(made, path);
    for (let looks = 0; looks < MAX_LOOKS; looks++) {
      const live = await this.fetch(id, made);
      if (live) {
        const steps = stepsAfterCreate(collection, this.#part(properties).resource);
        for (const step of steps) await step({ id, live });
        return { id, live: (steps.length > 0 && (await this.fetch(id))) || live };
      }
      await client.pause(looks, limits.signal);
    }
    throw new GoogleApiError('uncertain', `${id} was created, but cannot be found.`);
  }

  #idIn(made: ApiObject, sibling: string): string {
    const name = relativeLink(textAt(made, 'name'));
    if (segmentsIn(this.#template, name)) return name;
    const own = lastSegment(textAt(made, 'id') || name);
    if (own === '') throw new Error(`The answer to the create of a ${this.#spec.type} does not say what was made.`);
    return sibling.replace(/-$/, () => encodeURIComponent(own));
  }

  get comparison(): Driver['comparison'] {
    const { properties } = this.#spec;
    const placed = (object: ApiObject): ApiObject =>
      this.#isWrapped(properties) ? { [this.#wrapper!]: object } : object;
    const wanted = (): unknown => echoed(this.#collection.api, this.#schema, this.#part(properties).resource);
    return { wanted: () => placed(objectOr(wanted())), found: placed };
  }

  planUpdate(from: ApiObject, to: ApiObject): UpdatePlan {
    const [old, next] = [this.#part(from), this.#part(to)];
    const plan = this.#collection.api.name === 'container' ? planGkeUpdate : planApiUpdate;
    const { steps, stuck } = plan(this.#collection, old.resource, next.resource);
    const prefix = this.#isWrapped(to) ? `${this.#wrapper}.` : '';
    return { steps, stuck: [...changedNames(old.rest, next.rest), ...stuck.map((name) => prefix + name)] };
  }

  async remove({ id }: Found): Promise<void> {
    const method = this.#collection.method('delete');
    if (!method) throw new Error(`Google cannot delete a ${this.#spec.type}. Let it go with -delete-policy=ABANDON.`);
    await unlessMissing(this.#collection.change(method, id, { repeatable: true }));
  }
}
