// Attributes as plain data, which the tables and the JSON of the APIs can both be compared with.
import { boolValue, fromNative, listValue, mapValue, nullValue, objectValue, setValue } from '@clusterkit/hcl';
import { stringValue, toNative, unknownValue, type Type, type Value } from '@clusterkit/hcl';
import { isApiObject, objectsIn, textAt, type ApiObject } from '../client/request.ts';

export const UNKNOWN: unique symbol = Symbol('unknown');

/** By the names of the schema. A nested block is a list of these, and a map is an object. */
export type Attributes = ApiObject;

/** `unknown` stands in for what is not known yet. */
export function toData(value: Value, unknown: unknown = UNKNOWN): unknown {
  switch (value.kind) {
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

/** The APIs write 64-bit integers as strings, and so does state for those that a double cannot hold. */
export function numberOf(data: unknown): number | bigint {
  if (typeof data === 'number' || typeof data === 'bigint') return data;
  const text = typeof data === 'string' ? data : textAt(data, 'text');
  return /^-?\d{16,}$/.test(text) && !Number.isSafeInteger(Number(text)) ? BigInt(text) : Number(text) || 0;
}

/** Data of another form than the type's, as an older provider may have stored, is converted or else null. */
export function toValue(type: Type, data: unknown): Value {
  if (data === UNKNOWN) return unknownValue(type);
  if (data === null || data === undefined) return nullValue(type);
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
      return (type.kind === 'set' ? setValue : listValue)(type.element, items);
    }
    case 'map':
      return mapValue(
        type.element,
        entriesOf(data).map(([key, item]): [string, Value] => [key, toValue(type.element, item)]),
      );
    case 'object': {
      const entries: [string, Value][] = [];
      type.attributes.forEach((member, name) => entries.push([name, toValue(member, (data as Attributes)[name])]));
      return objectValue(entries);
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

export function without(object: ApiObject, ...names: string[]): ApiObject {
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

export function holdsUnknown(data: unknown): boolean {
  return data === UNKNOWN || (typeof data === 'object' && data !== null && Object.values(data).some(holdsUnknown));
}

/** The items of `items` that `others` lacks. */
export function missingFrom<T>(others: readonly T[], items: readonly T[], key: (item: T) => string): T[] {
  const present = new Set(others.map(key));
  return items.filter((item) => !present.has(key(item)));
}
