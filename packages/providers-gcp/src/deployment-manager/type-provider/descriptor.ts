// The methods of one collection, from an OpenAPI or a discovery document.
import { didYouMean } from '@clusterkit/hcl/internal';
import { dig, isApiObject, objectsIn, textAt, type ApiObject } from '../../client/request.ts';
import { methodOf, readDiscovery, shapeOf } from '../../discovery/index.ts';
import { stringsOf } from '../../model/data.ts';
import { queryNames } from '../collection.ts';
import { member, objectOr, valueIn } from '../comparison.ts';

export interface Route {
  /** What a mapping's `methodMatch` is held against. */
  readonly name: string;
  readonly http: string;
  readonly path: string;
  readonly query: readonly string[];
  readonly contentType?: string;
}

export interface Routes {
  readonly baseUrl: string;
  readonly create: Route;
  readonly get: Route;
  readonly update: Route | undefined;
  readonly delete: Route | undefined;
  /** The members of a body, with their JSON types where those are declared. Undefined allows any. */
  readonly fields: ReadonlyMap<string, string> | undefined;
  readonly required: readonly string[];
}

const MERGE_PATCH = 'application/merge-patch+json';

function unknownCollection(collection: string, known: Iterable<string>): Error {
  const hint = didYouMean(collection, known).trim();
  return new Error(`The type provider has no methods to create and get ${collection}. ${hint}`.trim());
}

function fromDiscovery(document: ApiObject, collection: string): Routes {
  const api = readDiscovery(document, (id) => id.startsWith(`${collection}.`));
  const route = (...verbs: string[]): Route | undefined => {
    const name = verbs.find((verb) => methodOf(api, `${collection}.${verb}`));
    const method = methodOf(api, `${collection}.${name}`);
    return method && { name: name!, http: method.http, path: method.path, query: queryNames(method) };
  };
  const [create, get] = [route('create', 'insert'), route('get')];
  if (!create || !get) throw unknownCollection(collection, Object.keys(objectOr(document['resources'])));
  const shape = shapeOf(api, methodOf(api, `${collection}.${create.name}`)!.request ?? '');
  const typeOf = (type: string): string => (/^(ref|map)$/.test(type) ? 'object' : type);
  return {
    baseUrl: api.rootUrl + api.servicePath,
    create,
    get,
    update: route('update', 'patch'),
    delete: route('delete'),
    fields:
      shape.type === 'object'
        ? new Map(Object.entries(shape.fields).map(([name, { type }]) => [name, typeOf(type)]))
        : undefined,
    required: [],
  };
}

function followed(document: ApiObject, node: unknown): ApiObject {
  const names = textAt(node, '$ref').split('/').slice(1);
  return objectOr(names.length > 0 ? valueIn(document, names) : node);
}

function baseUrlOf(document: ApiObject, url: URL): string {
  const schemes = stringsOf(document['schemes']);
  const declared = schemes.includes('https') ? 'https:' : 'http:';
  const scheme = schemes.length === 0 ? url.protocol : declared;
  const legacy = `${scheme}//${textAt(document, 'host') || url.host}${textAt(document, 'basePath')}`;
  return new URL(textAt(document, 'servers.0.url') || legacy, url).href;
}

/** A collection may be named with its last parameter or without. An object is created at the shorter path. */
function fromOpenApi(document: ApiObject, url: URL, collection: string): Routes {
  const paths = objectOr(document['paths']);
  const parentOf = (path: string): string => path.replace(/\/\{[^/}]+\}$/, '');
  const item =
    parentOf(collection) === collection
      ? Object.keys(paths).find((path) => path !== collection && parentOf(path) === collection)
      : collection;
  const operationAt = (path: string, verb: string): unknown => member(member(paths, path), verb);
  const parametersOf = (path: string, verb: string): ApiObject[] =>
    [member(paths, path), operationAt(path, verb)]
      .flatMap((holder) => objectsIn(member(holder, 'parameters')))
      .map((parameter) => followed(document, parameter));
  const route = (verb: string, path: string = item ?? ''): Route | undefined => {
    if (!operationAt(path, verb)) return undefined;
    const query = parametersOf(path, verb).flatMap((each) => (each['in'] === 'query' ? [textAt(each, 'name')] : []));
    return { name: verb, http: verb.toUpperCase(), path: path.slice(1), query };
  };
  const create = route('post', parentOf(collection)) ?? route('post') ?? route('put');
  const [get, patch] = [route('get'), route('patch')];
  if (!create || !get) throw unknownCollection(collection, Object.keys(paths));
  const contentOf = (operation: unknown): ApiObject => objectOr(dig(operation, 'requestBody.content'));
  const patching = operationAt(item!, 'patch');
  const merges = [...stringsOf(member(patching, 'consumes')), ...Object.keys(contentOf(patching))].includes(
    MERGE_PATCH,
  );
  const body =
    parametersOf(`/${create.path}`, create.name).find((parameter) => parameter['in'] === 'body') ??
    Object.values(contentOf(operationAt(`/${create.path}`, create.name)))[0];
  const { properties, required } = followed(document, member(body, 'schema'));
  const typeOf = (schema: unknown): string => textAt(followed(document, schema), 'type');
  return {
    baseUrl: baseUrlOf(document, url),
    create,
    get,
    // A merge patch keeps what controllers have added to an object.
    update: merges ? { ...patch!, contentType: MERGE_PATCH } : (route('put') ?? patch),
    delete: route('delete'),
    fields: isApiObject(properties)
      ? new Map(Object.entries(properties).map(([name, schema]) => [name, typeOf(schema)]))
      : undefined,
    required: stringsOf(required),
  };
}

export function routesIn(document: ApiObject, url: URL, collection: string): Routes {
  if (isApiObject(document['paths'])) return fromOpenApi(document, url, collection);
  if (isApiObject(document['resources'])) return fromDiscovery(document, collection);
  throw new Error(`${url.origin}${url.pathname} is neither an OpenAPI 2 or 3 document nor a discovery document.`);
}
