// Attributes as plain data, which the tables and the JSON of the APIs can both be compared with.
import { boolValue, fromNative, listValue, mapValue, mappingOf, nullValue, setValue } from '@clusterkit/hcl/internal';
import { stringValue, toNative, unknownValue, type Type, type Value } from '@clusterkit/hcl/internal';
import { isApiObject, objectsIn, textAt, type ApiObject } from '../client/request.ts';

export const UNKNOWN: unique symbol = Symbol('unknown');

/** By the names of the schema. A nested block is a list of these, and a map is an object. */
export type Attributes = ApiObject;

/** `unknown` stands in for what is not known yet. */
export function toData(value: Value, unknown: unknown = UNKNOWN): unknown {
  switch (value.kind) {
    case 'null':
      return null;
    case 'unknown':
      return unknown;
    case 'list':
    case 'set':
    case 'tuple':
      return value.items.map((item) => toData(item, unknown));
    case 'map':
      return Object.fromEntries(Array.from(value.entries, ([key, item]) => [key, toData(item, unknown)]));
    case 'object': {
      // Its keys come from the schema, so they are safe to assign.
      const object: Record<string, unknown> = {};
      value.entries.forEach((item, name) => (object[name] = toData(item, unknown)));
      return object;
    }
    default:
      return toNative(value);
  }
}

export function attributesOf(object: Value, unknown?: null): Attributes {
  return toData(object, unknown) as Attributes;
}

/** The APIs write 64-bit integers as strings, and so does state for those that a double cannot hold. */
export function numberOf(data: unknown): number | bigint {
  if (typeof data === 'number' || typeof data === 'bigint') return data;
  const text = typeof data === 'string' ? data : textAt(data, 'text');
  return /^-?\d{16,}$/.test(text) && !Number.isSafeInteger(Number(text)) ? BigInt(text) : Number(text) || 0;
}

/** Most attributes of most objects are null or empty, so each type has one such value for them all. */
function perType(make: (type: Type) => Value): (type: Type) => Value {
  const made = new WeakMap<Type, Value>();
  return (type) => {
    let value = made.get(type);
    if (!value) made.set(type, (value = make(type)));
    return value;
  };
}

const nullOf = perType(nullValue);
const emptyListOf = perType((element) => listValue(element, []));

/**
 * Data of another form than the type's, as an older provider may have stored, is converted or else null.
 * An object type must list its attributes in order, as those of schemas do.
 */
export function toValue(type: Type, data: unknown): Value {
  if (data === UNKNOWN) return unknownValue(type);
  if (data === null || data === undefined) return nullOf(type);
  switch (type.kind) {
    case 'string':
      return typeof data === 'object' ? nullValue(type) : stringValue((data as string | number | boolean).toString());
    case 'number':
      return fromNative(numberOf(data));
    case 'bool':
      return boolValue(data === true || data === 'true');
    case 'list':
    case 'set': {
      const items = listOf(data).map((item) => toValue(type.element, item));
      if (type.kind === 'set') return setValue(type.element, items);
      return items.length === 0 ? emptyListOf(type.element) : listValue(type.element, items);
    }
    case 'map':
      return mapValue(
        type.element,
        entriesOf(data).map(([key, item]): [string, Value] => [key, toValue(type.element, item)]),
      );
    case 'object': {
      const entries = new Map<string, Value>();
      type.attributes.forEach((member, name) => entries.set(name, toValue(member, (data as Attributes)[name])));
      return mappingOf('object', type, entries);
    }
    default:
      return nullValue(type);
  }
}

export function listOf(data: unknown): readonly unknown[] {
  return Array.isArray(data) ? data : [];
}

export function stringsOf(data: unknown): string[] {
  return listOf(data).filter((item) => typeof item === 'string');
}

export function entriesOf(data: unknown): [string, unknown][] {
  return isApiObject(data) ? Object.entries(data) : [];
}

export function without(object: ApiObject, names: readonly string[]): ApiObject {
  return Object.fromEntries(Object.entries(object).filter(([name]) => !names.includes(name)));
}

export function firstOf(blocks: unknown): Attributes | undefined {
  return objectsIn(blocks)[0];
}

/** Google's provider and Google's APIs do not tell an unset value from an empty one. */
export function isZero(data: unknown): boolean {
  if (Array.isArray(data)) return data.length === 0;
  return isApiObject(data) ? Object.keys(data).length === 0 : !data;
}

export function isGiven(config: Attributes, name: string): boolean {
  return config[name] !== UNKNOWN && !isZero(config[name]);
}

/** Several times faster than `isDeepStrictEqual`, which every object would meet twice in each plan. */
export function isSameData(left: unknown, right: unknown): boolean {
  if (left === right) return true;
  if (Array.isArray(left) && Array.isArray(right))
    return left.length === right.length && left.every((item, index) => isSameData(item, right[index]));
  if (!isApiObject(left) || !isApiObject(right)) return false;
  const names = Object.keys(left);
  return (
    names.length === Object.keys(right).length &&
    names.every((name) => Object.hasOwn(right, name) && isSameData(left[name], right[name]))
  );
}

export function holdsUnknown(data: unknown): boolean {
  return data === UNKNOWN || (typeof data === 'object' && data !== null && Object.values(data).some(holdsUnknown));
}

/** The items of `items` that `others` lacks. */
export function missingFrom<T>(others: readonly T[], items: readonly T[], key: (item: T) => string): T[] {
  const present = new Set(others.map(key));
  return items.filter((item) => !present.has(key(item)));
}
