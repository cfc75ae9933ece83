// Between attributes and the JSON of the APIs.
import type { Type } from '@clusterkit/hcl';
import { dig, isApiObject, objectsIn, type ApiObject } from '../client/request.ts';
import { camelCase } from '../discovery/model.ts';
import { firstOf, isZero, listOf, numberOf, type Attributes } from './data.ts';
import { defaultOf, type Slot } from './slot.ts';
import type { Scope } from './table.ts';

function merge(under: unknown, over: unknown): unknown {
  if (!isApiObject(under) || !isApiObject(over)) return over;
  const members = Object.entries(over).map(([name, member]) => [name, merge(under[name], member)]);
  return { ...under, ...Object.fromEntries(members) };
}

/** Lays `value` over what is at a dotted path, merging objects. */
export function put(root: ApiObject, path: string, value: unknown): ApiObject {
  if (path === '') return merge(root, value ?? {}) as ApiObject;
  const nested = path.split('.').reduceRight((inner, name) => ({ [name]: inner }), value);
  return merge(root, nested) as ApiObject;
}

const isSequence = ({ kind }: Type): boolean => kind === 'list' || kind === 'set';

function expandSlot(slot: Slot, siblings: Attributes, prior: unknown, scope: Scope): unknown {
  const { type, block, field = {} } = slot;
  const value = siblings[slot.name];
  const convert = (item: unknown): unknown => (field.send ? field.send(item as never, scope, siblings) : item);
  if (isZero(value)) {
    if (field.absent !== undefined) return field.absent;
    const unsaid = value === null && (slot.computed || type.kind === 'bool' || type.kind === 'number');
    if (field.always && !block && !unsaid) {
      return isSequence(type) ? [] : convert(value ?? zeroOf(type));
    }
    // A patch leaves alone what it does not name, so a value that is taken away must be named.
    if (isZero(prior)) return undefined;
    return block?.maxItems === 1 || type.kind === 'string' || type.kind === 'number' ? null : zeroOf(type);
  }
  if (!block) return isSequence(type) ? listOf(value).map(convert) : convert(value);
  const before = block.maxItems === 1 ? firstOf(prior) : undefined;
  const items = objectsIn(value).map((item) => convert(expand(block.slots, item, scope, before)));
  return block.maxItems === 1 ? items[0] : items;
}

/** The body of a request. With `prior`, it also clears what is no longer set. */
export function expand(slots: readonly Slot[], attributes: Attributes, scope: Scope, prior?: Attributes): ApiObject {
  let body: Record<string, unknown> = {};
  for (const slot of slots) {
    if (!slot.field || slot.field.only === 'state' || slot.field.only === 'read') continue;
    const json = expandSlot(slot, attributes, prior?.[slot.name], scope);
    if (json === undefined) continue;
    // A plain name, as most are, needs no copy of the body.
    if (/^\w+$/.test(slot.at)) body[slot.at] = merge(body[slot.at], json);
    else body = { ...put(body, slot.at, json) };
  }
  return body;
}

function zeroOf(type: Type): unknown {
  if (type.kind === 'string') return '';
  if (type.kind === 'number') return 0;
  if (type.kind === 'bool') return false;
  return isSequence(type) ? [] : {};
}

function asList(json: unknown): readonly unknown[] {
  if (json === undefined || json === null) return [];
  return Array.isArray(json) ? json : [json];
}

/** What the API leaves out is empty, as Google's provider stores it. */
function typed(type: Type, json: unknown): unknown {
  if (type.kind === 'list' || type.kind === 'set') return asList(json).map((item) => typed(type.element, item));
  if (type.kind === 'number') return numberOf(json);
  if (type.kind !== 'object') return json ?? zeroOf(type);
  return Object.fromEntries(
    Array.from(type.attributes, ([name, member]) => [name, typed(member, dig(json, camelCase(name)))]),
  );
}

function flattenSlot(slot: Slot, parent: ApiObject, prior: unknown, scope: Scope): unknown {
  const { type, block, field } = slot;
  const kept = prior ?? (block && block.nesting !== 'single' ? [] : defaultOf(slot, scope.settings));
  if (!field || field.only === 'state' || field.only === 'send') return kept;
  const raw = dig(parent, slot.at) ?? undefined;
  if (raw === undefined && field.sticky) return kept;
  const convert = (item: unknown): unknown => (field.take ? field.take(item as never, scope, prior) : item);
  let json: unknown;
  if (isSequence(type))
    json = asList(raw)
      .map(convert)
      .filter((item) => item !== undefined);
  else if (raw !== undefined) json = convert(raw);
  if (block) {
    const before = block.nesting === 'list' || block.maxItems === 1 ? objectsIn(prior) : [];
    return objectsIn(json).map((item, index) => flatten(block.slots, item, scope, before[index]));
  }
  if (json === undefined && field.default !== undefined && type.kind !== 'bool') return defaultOf(slot, scope.settings);
  const data = typed(type, json);
  const unset = typeof data === 'object' && isZero(data) && !slot.computed && (prior ?? null) === null;
  return unset ? null : data;
}

/** The attributes of an object. What is not read from the API, implemented or not, stays as `prior` has it. */
export function flatten(slots: readonly Slot[], json: ApiObject, scope: Scope, prior: Attributes = {}): Attributes {
  const attributes: Record<string, unknown> = {};
  for (const slot of slots) attributes[slot.name] = flattenSlot(slot, json, prior[slot.name], scope);
  return attributes;
}

/** Attributes of any schema version, with an empty list for each block that they lack. */
export function withBlocks(slots: readonly Slot[], stored: Attributes): Attributes {
  const attributes: Record<string, unknown> = { ...stored };
  for (const { name, block } of slots) {
    if (block && block.nesting !== 'single')
      attributes[name] = objectsIn(stored[name]).map((item) => withBlocks(block.slots, item));
  }
  return attributes;
}
