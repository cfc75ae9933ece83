// One collection of a Google API: its methods, and the paths and bodies that they take.
import { randomUUID } from 'node:crypto';
import { didYouMean } from '@clusterkit/hcl/internal';
import type { Mutation } from '../client/client.ts';
import { isGoogleApiError } from '../client/error.ts';
import { isApiObject, type ApiObject, type ApiRequest, type Query } from '../client/request.ts';
import { camelCase, fieldOf, methodOf, shapeOf, type Api, type Field, type Method } from '../discovery/index.ts';
import { UNKNOWN } from '../model/data.ts';
import { VERSION_PREFIX, type Target } from './catalogue.ts';
import { mapMembers, member } from './comparison.ts';
import type { Connection } from './driver.ts';

export const PLACEHOLDER: RegExp = /\{\+?[^}]+\}/g;

export type Parts = Partial<Pick<Mutation, 'body' | 'query' | 'onOperation' | 'repeatable'>>;

/** From the base URL on, with one placeholder for each segment. */
export function templateOf({ path, flatPath }: Method): string {
  return (flatPath ?? path).replace(VERSION_PREFIX, '');
}

/** The text of each placeholder, or undefined when the path has another form. */
export function segmentsIn(template: string, path: string): string[] | undefined {
  return new RegExp(`^${template.replace(PLACEHOLDER, '([^/]+)')}$`).exec(path)?.slice(1);
}

export function fillInOrder(template: string, segments: readonly string[]): string {
  let next = 0;
  return template.replace(PLACEHOLDER, () => segments[next++] ?? '');
}

export function fieldNames(api: Api, schema: string | Field | undefined): string[] {
  const shape = schema === undefined ? undefined : shapeOf(api, schema);
  return shape?.type === 'object' ? Object.keys(shape.fields) : [];
}

/** The members of `properties` that are among these parameters, and that a query can hold. */
export function queryFrom(parameters: readonly string[], properties: ApiObject): Query {
  const given = parameters.map((name) => [name, member(properties, name)] as const);
  return Object.fromEntries(given.filter(([, value]) => /string|number|boolean/.test(typeof value))) as Query;
}

export const queryNames = (method: Method): string[] => Object.keys(method.query ?? {});

/**
 * Compute and Storage drop members that they do not know, and take one item for a list, so templates rely on both.
 * `onUnknown` gets a sentence for each member that is left out.
 */
export function conform(
  api: Api,
  from: string | Field,
  value: unknown,
  onUnknown?: (sentence: string) => void,
  place: string = '',
): unknown {
  const shape = shapeOf(api, from);
  if (value === null || value === UNKNOWN) return value;
  if (shape.type === 'array') {
    const items: unknown[] = Array.isArray(value) ? value : [value];
    return items.map((item, index) => conform(api, shape.items, item, onUnknown, `${place.slice(0, -1)}[${index}].`));
  }
  if (shape.type === 'string' && /number|boolean/.test(typeof value)) return `${value as number}`;
  if (!isApiObject(value) || (shape.type !== 'object' && shape.type !== 'map')) return value;
  const members = Object.entries(value).flatMap(([given, item]) => {
    const name = fieldOf(api, from, given) ? given : camelCase(given);
    const field = fieldOf(api, from, name);
    if (field) return item === null ? [] : [[name, conform(api, field, item, onUnknown, `${place}${given}.`)] as const];
    const hint = didYouMean(given, fieldNames(api, from)).trim();
    onUnknown?.(`${api.name} ${api.version} has no field ${place}${given}, so it is not sent. ${hint}`.trim());
    return [];
  });
  return Object.fromEntries(members);
}

/** A conforming value without the fields that the API only takes, or only gives. */
export function echoed(api: Api, from: string | Field, value: unknown): unknown {
  const shape = shapeOf(api, from);
  if (shape.type === 'array' && Array.isArray(value)) return value.map((item) => echoed(api, shape.items, item));
  if (shape.type !== 'object' || !isApiObject(value)) return value;
  return mapMembers(value, (item, name) => {
    const field = fieldOf(api, from, name)!;
    return field.inputOnly || field.outputOnly ? undefined : echoed(api, field, item);
  });
}

/** What is gone already needs no delete. */
export async function unlessMissing(deletion: Promise<unknown>): Promise<void> {
  try {
    await deletion;
  } catch (error) {
    if (!isGoogleApiError(error, 'missing')) throw error;
  }
}

export class Collection {
  readonly api: Api;
  /** Such as `projects.zones.clusters`. */
  readonly name: string;
  readonly connection: Connection;
  readonly #baseUrl: string;

  constructor({ api, member: name, baseUrl }: Target, connection: Connection) {
    this.api = api;
    this.name = name;
    this.connection = connection;
    this.#baseUrl = baseUrl;
  }

  /** The first of these that the collection has. */
  method(...verbs: readonly string[]): Method | undefined {
    return verbs.map((verb) => methodOf(this.api, `${this.name}.${verb}`)).find(Boolean);
  }

  required(...verbs: readonly string[]): Method {
    const method = this.method(...verbs);
    if (method) return method;
    throw new Error(`${this.api.name} has no method to ${verbs[0]} ${this.name}.`);
  }

  at(path: string, http: string = 'GET', parts: Parts = {}): Mutation {
    const method = http as ApiRequest['method'];
    return { ...this.connection.limits, ...parts, service: { url: this.#baseUrl }, method, path };
  }

  /** A request about the object `id`. The methods of a collection name its segments in the same order. */
  request(method: Method, id: string, parts: Parts = {}): Mutation {
    const own = templateOf(this.required('get', 'getIamPolicy')).replace(/[:/]getIamPolicy$/, '');
    const segments = segmentsIn(own, id);
    if (!segments) throw new Error(`"${id}" is not of the form ${own}.`);
    const last = /\{([^}]+)\}$/.exec(own)?.[1] ?? '';
    const query: Record<string, Query[string]> = { ...parts.query };
    if (method.query?.['requestId']) query['requestId'] = randomUUID();
    // Autoscalers are patched at the path of their collection.
    if (this.api.name === 'compute' && method.query?.[last]) query[last] = decodeURIComponent(segments.at(-1)!);
    return this.at(fillInOrder(templateOf(method), segments), method.http, { ...parts, query });
  }

  /** Waits for the operation, if there is one. */
  change(method: Method, id: string, parts?: Parts): Promise<ApiObject> {
    return this.connection.client.mutate(this.request(method, id, parts));
  }
}
