// An object of an API that a type provider describes.
import { matches } from '@clusterkit/hcl/internal/node';
import { GoogleApiError, isGoogleApiError } from '../../client/error.ts';
import { dig, type ApiObject } from '../../client/request.ts';
import { expandPath, pathParameters } from '../../discovery/index.ts';
import { holdsUnknown, UNKNOWN, without } from '../../model/data.ts';
import { escapePath } from '../../model/place.ts';
import { queryFrom, unlessMissing } from '../collection.ts';
import { changedPaths, isEqual, member, mergePatch } from '../comparison.ts';
import type { Connection, Driver, Found, Spec, UpdatePlan } from '../driver.ts';
import { readDefinition, type Definition, type Mapping, type Options } from './definition.ts';
import { routesIn, type Route, type Routes } from './descriptor.ts';
import { exchange } from './transport.ts';

/** What expressions see of the object, beside its properties. */
interface Known {
  readonly self?: ApiObject;
  readonly previous?: ApiObject;
}

const appliesTo = ({ methodMatch }: Pick<Mapping, 'methodMatch'>, method: string): boolean =>
  !methodMatch || matches(methodMatch, method);
const jsonType = (value: unknown): string => (Array.isArray(value) ? 'array' : typeof value);

class ProvidedObjectDriver implements Driver {
  readonly #spec: Spec;
  readonly #definition: Definition;
  readonly #options: Options;
  readonly #routes: Routes;
  readonly #connection: Connection;

  constructor(spec: Spec, definition: Definition, routes: Routes, connection: Connection) {
    this.#spec = spec;
    this.#definition = definition;
    this.#options = definition.optionsFor(collectionOf(spec));
    this.#routes = routes;
    this.#connection = connection;
  }

  #root(known: Known, properties: ApiObject = this.#spec.properties): ApiObject {
    const { name, project } = this.#spec;
    return { project, resource: { name, properties, ...known } };
  }

  #mappings(name: string): Mapping[] {
    return this.#options.mappings.filter((mapping) => appliesTo(mapping, name));
  }

  /** A mapping is evaluated only for a parameter that the method has. */
  #parameter(route: Route, parameter: string, known: Known, properties: ApiObject = this.#spec.properties): unknown {
    const mapping = this.#mappings(route.name).findLast(
      (each) => each.location === 'PATH' && each.fieldName === parameter,
    );
    const mapped = mapping?.value.evaluate({ root: this.#root(known, properties) });
    const project = /^project(Id)?$/.test(parameter) ? this.#spec.project : undefined;
    const given = mapped ?? member(properties, parameter) ?? project;
    if (given !== undefined || parameter !== pathParameters(this.#routes.get.path).at(-1) || mapping) return given;
    if (parameter !== 'name') return member(known.self, parameter) ?? member(properties, 'name');
    return dig(properties, 'metadata.name') ?? this.#spec.name;
  }

  #path(route: Route, known: Known, properties?: ApiObject): string | undefined {
    const values = new Map(
      pathParameters(route.path).map((name) => [name, this.#parameter(route, name, known, properties)]),
    );
    if ([...values.values()].some((value) => value === undefined || holdsUnknown(value))) return undefined;
    const textOf = (name: string): string => `${values.get(name) as string}`;
    // This refuses the segments that would climb out of the collection.
    for (const name of values.keys()) escapePath(textOf(name));
    return expandPath(route.path, textOf);
  }

  #requiredPath(route: Route, known: Known): string {
    const path = this.#path(route, known);
    if (path !== undefined) return path;
    const missing = pathParameters(route.path).find((name) => this.#parameter(route, name, known) === undefined);
    throw new Error(`Nothing gives {${missing}} in ${route.path}. Set that property, or add an input mapping.`);
  }

  #undeclared(properties: ApiObject): string[] {
    const { fields, create, get } = this.#routes;
    const taken = [
      ...pathParameters(create.path),
      ...pathParameters(get.path),
      ...create.query,
      ...this.#options.virtual,
    ];
    return fields ? Object.keys(properties).filter((name) => !fields.has(name) && !taken.includes(name)) : [];
  }

  #body(properties: ApiObject): ApiObject {
    const { fields } = this.#routes;
    const { virtual, undeclaredProperties } = this.#options;
    const extra = undeclaredProperties.startsWith('INCLUDE') ? this.#undeclared(properties) : [];
    const outside = Object.keys(properties).filter((name) => fields && !fields.has(name) && !extra.includes(name));
    return without(properties, [...virtual, ...outside]);
  }

  /** Throws where the provider's validation options say FAIL. */
  warnings(): string[] {
    const { properties } = this.#spec;
    const { fields, required } = this.#routes;
    const mapped = this.#options.mappings.map(({ fieldName }) => fieldName.split('.')[0]);
    const absent = required.filter((name) => !Object.hasOwn(properties, name) && !mapped.includes(name));
    const mistyped = Object.entries(this.#body(properties)).flatMap(([name, value]) => {
      const type = fields?.get(name)?.replace('integer', 'number');
      const fits = !type || type === 'any' || value === UNKNOWN || value === null || type === jsonType(value);
      return fits ? [] : [`The property ${name} must be of type ${type}.`];
    });
    const undeclared = this.#undeclared(properties).map((name) => `The API declares no property ${name}.`);
    const findings: [setting: string, sentences: string[]][] = [
      [this.#options.schemaValidation, [...absent.map((name) => `The property ${name} is required.`), ...mistyped]],
      [this.#options.undeclaredProperties, undeclared],
    ];
    const fatal = findings.flatMap(([setting, sentences]) => (setting === 'FAIL' ? sentences : []));
    if (fatal.length > 0) throw new Error(fatal.join(' '));
    return findings.flatMap(([setting, sentences]) => (setting.endsWith('WARNINGS') ? sentences : []));
  }

  #request(route: Route, url: URL, known: Known, body?: ApiObject): Promise<ApiObject> {
    const { http, contentType, name } = route;
    const outgoing = { url, http, body, contentType, mappings: this.#mappings(name), root: this.#root(known) };
    return exchange(outgoing, this.#definition, this.#connection);
  }

  async #send(route: Route, path: string, known: Known, body?: ApiObject): Promise<ApiObject> {
    const url = new URL(this.#routes.baseUrl.replace(/\/?$/, '/') + path);
    // Kubernetes would otherwise keep a ReplicationController until its pods have been set free.
    const given = { propagationPolicy: 'Background', ...without(this.#spec.properties, this.#options.virtual) };
    for (const [name, value] of Object.entries(queryFrom(route.query, given)))
      url.searchParams.set(name, String(value));
    return this.#awaited(route, url, await this.#request(route, url, known, body), known);
  }

  async #awaited(route: Route, from: URL, first: ApiObject, known: Known): Promise<ApiObject> {
    const polling = this.#options.pollings.find((each) => appliesTo(each, route.name));
    if (!polling || route === this.#routes.get) return first;
    const { client, limits } = this.#connection;
    const follow = (link: unknown): Promise<ApiObject> => {
      const url = typeof link === 'string' && URL.canParse(link, from.href) ? new URL(link, from) : undefined;
      // The credentials go with the request, so an answer must not be able to send them elsewhere.
      if (url?.origin !== from.origin)
        throw new Error(`The pollingLink or targetLink gives no link on ${from.origin}.`);
      return this.#request(this.#routes.get, url, known);
    };
    for (let answer = first, polls = 0; ; polls++) {
      const facts = { root: { ...this.#root(known), ...answer } };
      if (polling.failed?.evaluate(facts)) {
        const reasons = polling.diagnostics.map((field) => JSON.stringify(dig(answer, field) ?? null));
        const failure = new GoogleApiError('refused', `The operation on ${from.pathname} failed. ${reasons.join(' ')}`);
        throw Object.assign(failure, { ofOperation: true });
      }
      if (polling.finished.evaluate(facts))
        return polling.target && route !== this.#routes.delete ? follow(polling.target.evaluate(facts)) : answer;
      if (client.clock.now() >= limits.deadline!)
        throw new GoogleApiError('timeout', `The operation on ${from.pathname} did not end in time.`);
      await client.pause(polls, limits.signal);
      answer = await follow(polling.link.evaluate(facts));
    }
  }

  locate(): string | undefined {
    return this.#path(this.#routes.get, {});
  }

  fetch(id: string, self?: ApiObject): Promise<ApiObject | undefined> {
    return this.#send(this.#routes.get, id, { self }).catch((error: unknown) => {
      if (isGoogleApiError(error, 'missing')) return undefined;
      throw error;
    });
  }

  async create(): Promise<Found> {
    const { create, get } = this.#routes;
    const self = await this.#send(create, this.#requiredPath(create, {}), {}, this.#body(this.#spec.properties));
    const id = this.#requiredPath(get, { self });
    return { id, live: (await this.fetch(id, self)) ?? self };
  }

  get comparison(): Driver['comparison'] {
    const { properties } = this.#spec;
    // Kubernetes never gives a secret's stringData back.
    const unread = ['stringData', ...this.#undeclared(properties)];
    return { wanted: () => without(this.#body(properties), unread), found: (live) => live };
  }

  planUpdate(from: ApiObject, to: ApiObject): UpdatePlan {
    const { update, get } = this.#routes;
    const moves = (path: readonly string[]): boolean => {
      const alone = { ...from, [path[0]!]: to[path[0]!] };
      return this.#path(get, {}, from) !== this.#path(get, {}, alone);
    };
    const stuck = changedPaths(from, to).filter((path) => !update || moves(path));
    const step = ({ id, live }: Found): Promise<unknown> => {
      const known = { self: live, previous: from };
      const body = update!.http === 'PUT' ? this.#body(to) : mergePatch(this.#body(from), this.#body(to));
      return this.#send(update!, this.#path(update!, known) ?? id, known, body);
    };
    return { steps: isEqual(from, to) ? [] : [step], stuck: stuck.map((path) => path.join('.')) };
  }

  async remove({ id, live }: Found): Promise<void> {
    const route = this.#routes.delete;
    if (!route) throw new Error(`The API cannot delete a ${this.#spec.type}. Let it go with -delete-policy=ABANDON.`);
    await unlessMissing(this.#send(route, this.#path(route, { self: live }) ?? id, { self: live }));
  }
}

function collectionOf({ type }: Spec): string {
  return type.replace(/^.*?\/.*?:/, '');
}

async function fetchDescriptor(definition: Definition, project: string, connection: Connection): Promise<ApiObject> {
  const mappings = definition.optionsFor('').mappings.filter(({ methodMatch }) => !methodMatch);
  const get = (url: URL): Promise<ApiObject> =>
    exchange({ url, http: 'GET', mappings, root: { project } }, definition, connection);
  const url = new URL(definition.descriptorUrl);
  // Kubernetes 1.14 took this address away. The same collections are at the new one.
  url.pathname = url.pathname.replace(/\/swaggerapi(\/.*)?$/, '/openapi/v2');
  return get(url).catch((error: unknown) => {
    // Of this kind, a missing descriptor would pass for a missing object.
    throw isGoogleApiError(error) ? new Error(`Cannot read the type provider's descriptor. ${error.message}`) : error;
  });
}

/** `descriptors` keeps each document, so that it is fetched once, on first use. */
export async function providedObject(
  spec: Spec,
  connection: Connection,
  descriptors: Map<string, Promise<ApiObject>>,
): Promise<Driver> {
  const definition = readDefinition(spec.typeProvider!);
  if (!/^https?:\/\//.test(definition.descriptorUrl) || !URL.canParse(definition.descriptorUrl))
    throw new Error("The type provider's descriptorUrl must be an http:// or https:// URL.");
  const key = JSON.stringify(spec.typeProvider);
  if (!descriptors.has(key)) descriptors.set(key, fetchDescriptor(definition, spec.project, connection));
  const routes = routesIn(await descriptors.get(key)!, new URL(definition.descriptorUrl), collectionOf(spec));
  return new ProvidedObjectDriver(spec, definition, routes, connection);
}

/** The type provider itself, which lives only in the state. The provider stores a change by way of `create`. */
export function typeProviderRecord({ name, properties }: Spec): Driver {
  readDefinition(properties);
  const live = { name, ...properties };
  return {
    unobservable: true,
    locate: () => name,
    fetch: async () => live,
    create: async () => ({ id: name, live }),
    planUpdate: () => ({ steps: [], stuck: [] }),
    remove: async () => {},
  };
}
