import { didYouMean } from '@clusterkit/hcl/internal';
import { camelCase, fieldOf, shapeOf } from '../discovery/index.ts';
import type { Api, Field, Method, Shape } from '../discovery/index.ts';
import { invalid, invalidField, missingField } from './errors.ts';
import { isFields } from './fields.ts';
import type { Fields } from './fields.ts';

const MAX_DEPTH = 32;

/** Fields that Google's own provider sends although the documents lack them. Google ignores them, and so do we. */
const IGNORED_FIELDS = new Set([
  'NetworkRoutingConfig.deleteBgpAlwaysCompareMed',
  'Network.fingerprint',
  'RouterNat.initialNatIps',
  'ZoneSetLabelsRequest.sizeGb',
]);

/** The documents call these output only, yet clients set them and Google keeps them. */
const SETTABLE_FIELDS = new Set([
  'Image.enableConfidentialCompute',
  'InstanceGroup.network',
  'InstanceGroupManager.namedPorts',
  'NodePoolAutoConfig.linuxNodeConfig',
]);

function decodeString(shape: Shape & { type: 'string' }, value: string, path: string): string | null {
  if (shape.enum) {
    const known = shape.enum.find((name) => name.toLowerCase() === value.toLowerCase());
    if (known === undefined && value !== '')
      throw invalidField(path, value, `Must be one of ${shape.enum.join(', ')}.`);
    return known ?? null;
  }
  if (shape.format?.endsWith('int64') && !/^-?\d+$/.test(value)) throw invalidField(path, value, 'Must be an integer.');
  return value;
}

/** Like Google's JSON readers, takes a scalar with or without quotes. */
function decodeScalar(shape: Shape, value: unknown, path: string): unknown {
  const text = ['string', 'number', 'boolean'].includes(typeof value) ? String(value) : undefined;
  if (text !== undefined) {
    if (shape.type === 'string') return decodeString(shape, text, path);
    if (shape.type === 'boolean' && /^(true|false)$/i.test(text)) return text.toLowerCase() === 'true';
    if (shape.type === 'integer' && /^-?\d+$/.test(text)) return Number(text);
    if (shape.type === 'number' && text.trim() !== '' && Number.isFinite(Number(text))) return Number(text);
  }
  throw invalid(`Invalid value for field '${path}': it must be of type ${shape.type}.`);
}

function checkDepth(value: unknown, path: string): void {
  let level = [value];
  for (let depth = 0; level.length > 0; depth++) {
    if (depth > MAX_DEPTH) throw invalid(`The field '${path}' is nested more than ${MAX_DEPTH} deep.`);
    level = level.flatMap((item): unknown[] => (typeof item === 'object' && item !== null ? Object.values(item) : []));
  }
}

function decodeMembers(api: Api, from: string | Field, value: Fields, path: string): Fields {
  const shape = shapeOf(api, from);
  const schema = typeof from === 'string' ? from : from.type === 'ref' ? from.schema : '';
  const members = Object.entries(value).flatMap(([given, member]): [string, unknown][] => {
    const name = fieldOf(api, from, given) ? given : camelCase(given);
    const field = fieldOf(api, from, name);
    if (field?.outputOnly && !SETTABLE_FIELDS.has(`${schema}.${name}`)) return [];
    if (field) return [[name, decode(api, field, member, `${path}.${name}`)]];
    if (IGNORED_FIELDS.has(`${schema}.${given}`)) return [];
    const hint = didYouMean(given, shape.type === 'object' ? Object.keys(shape.fields) : []);
    throw invalid(
      `Invalid JSON payload received. Unknown name "${given}" at '${path}': Cannot find field. ${hint.trim()}`.trim(),
    );
  });
  return Object.fromEntries(members);
}

function decode(api: Api, from: string | Field, value: unknown, path: string): unknown {
  const shape = shapeOf(api, from);
  if (value === null || shape.type === 'any') return value;
  if (shape.type === 'array' && Array.isArray(value)) {
    const items = value.map((item, index) => decode(api, shape.items, item, `${path}[${index}]`));
    return items.filter((item) => item !== null);
  }
  if ((shape.type === 'object' || shape.type === 'map') && isFields(value))
    return decodeMembers(api, from, value, path);
  return decodeScalar(shape, value, path);
}

/** Checks a body against the method's schema, and gives it in canonical form, without output-only fields. */
export function decodeBody(api: Api, { request }: Method, body: unknown): Fields {
  if (request === undefined) return {};
  checkDepth(body, 'resource');
  return decode(api, request, body ?? {}, 'resource') as Fields;
}

export function decodeQuery(api: Api, method: Method, search: URLSearchParams): Map<string, string> {
  const declared = new Map(Object.entries(method.query ?? {}));
  const query = new Map<string, string>();
  for (const [given, value] of search) {
    const name = api.query.includes(given) ? given : camelCase(given);
    const field = declared.get(name);
    if (!field && !api.query.includes(name) && !declared.has(name.split('.')[0]!)) {
      throw invalid(`Unknown query parameter "${given}".`);
    }
    if (value === '') continue;
    if (field) decodeScalar(field.type === 'array' ? field.items : field, value, name);
    query.set(name, query.has(name) ? `${query.get(name)},${value}` : value);
  }
  for (const [name, field] of declared) if (field.required && !query.has(name)) throw missingField(name);
  return query;
}

export function requireFields(object: Fields, names: readonly string[], path: string = 'resource'): void {
  const missing = names.find((name) => (object[name] ?? '') === '');
  if (missing !== undefined) throw missingField(`${path}.${missing}`);
}

/** Gives the name back once it matches the whole pattern. */
export function checkedName(name: unknown, pattern: string, field: string): string {
  if (typeof name !== 'string' || name === '') throw missingField(field);
  if (!new RegExp(`^(?:${pattern})$`).test(name))
    throw invalidField(field, name, `Must be a match of regex '${pattern}'`);
  return name;
}
