// Reads and builds the JSON documents that we store. Messages name a field, never its value, which may be a secret.
import { isJsonObject, type Json, type JsonObject } from '@clusterkit/hcl/internal';

/** Well-formed JSON that is not what the format asks for. The message continues "cannot be read: ". */
export class ShapeError extends Error {
  override readonly name: string = 'ShapeError';
}

type Field = Json | undefined;

const NONE: readonly Json[] = [];

export function objectIn(json: Field, name: string): JsonObject {
  if (isJsonObject(json)) return json;
  throw new ShapeError(`"${name}" must be an object`);
}

/** Null and absence are an empty list, as Go has it. */
export function listIn(json: Field, name: string): readonly Json[] {
  if (json === undefined || json === null) return NONE;
  if (Array.isArray(json)) return json;
  throw new ShapeError(`"${name}" must be a list`);
}

export function stringIn(json: Field, name: string): string {
  if (typeof json === 'string') return json;
  throw new ShapeError(`"${name}" must be a string`);
}

/** Null, absence and the empty string all mean "not set". */
export function optionalStringIn(json: Field, name: string): string | undefined {
  return stringIn(json ?? '', name) || undefined;
}

export function stringsIn(json: Field, name: string): readonly string[] {
  const items = listIn(json, name);
  if (items.every((item) => typeof item === 'string')) return items;
  throw new ShapeError(`"${name}" must be a list of strings`);
}

export function countIn(json: Field, name: string): number {
  const count = json ?? 0;
  if (typeof count === 'number' && Number.isSafeInteger(count) && count >= 0) return count;
  throw new ShapeError(`"${name}" must be a whole number, zero or more`);
}

export function flagIn(json: Field, name: string): boolean {
  const flag = json ?? false;
  if (typeof flag === 'boolean') return flag;
  throw new ShapeError(`"${name}" must be true or false`);
}

export function foreignFields(object: JsonObject, known: ReadonlySet<string>): JsonObject | undefined {
  const names = Object.keys(object).filter((name) => !known.has(name));
  return names.length === 0 ? undefined : Object.fromEntries(names.map((name) => [name, object[name] ?? null]));
}

/** Joins the parts, far faster than a spread, without the fields that are undefined. The names are ours, never a user's. */
export function definedFields(...parts: Readonly<Record<string, Field>>[]): JsonObject {
  const object: Record<string, Json> = {};
  for (const fields of parts) {
    for (const name in fields) {
      const field = fields[name];
      if (field !== undefined) object[name] = field;
    }
  }
  return object;
}

export function withForeign(fields: JsonObject, foreign: JsonObject | undefined): JsonObject {
  return foreign === undefined ? fields : { ...fields, ...foreign };
}

export function unlessEmpty<Item>(items: readonly Item[]): Item[] | undefined {
  return items.length === 0 ? undefined : items.slice();
}

export function objectUnlessEmpty(entries: readonly (readonly [string, Json])[]): JsonObject | undefined {
  return entries.length === 0 ? undefined : Object.fromEntries(entries);
}

/** As a list of pairs, because an object would reorder keys that look like numbers. */
export function mapToJson<Item>(map: ReadonlyMap<string, Item>, encode: (item: Item) => Json): Json {
  return Array.from(map, ([key, item]) => [key, encode(item)]);
}

export function mapFromJson<Item>(json: Field, name: string, decode: (json: Json) => Item): Map<string, Item> {
  return new Map(
    listIn(json, name).map((pair) => {
      const [key, item = null] = listIn(pair, name);
      return [stringIn(key, name), decode(item)];
    }),
  );
}
