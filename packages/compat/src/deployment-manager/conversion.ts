// Between JSON and the values of templates.
import { isJsonNumber, isJsonObject, JsonNumber, setProperty, type Json, type Range } from '@clusterkit/hcl/internal';
import { invalid } from './document.ts';
import { isDict, type Py } from './jinja/values.ts';

/** Of what YAML or JSON gave. */
export function toJson(value: Py, range: Range): Json {
  if (typeof value === 'bigint')
    return Number.isSafeInteger(Number(value)) ? Number(value) : new JsonNumber(String(value));
  if (typeof value === 'number' && !Number.isFinite(value))
    invalid('Invalid number', 'No API takes .inf or .nan. Put it in quotes if it is text.', range);
  if (Array.isArray(value)) return value.map((item) => toJson(item, range));
  if (!isDict(value)) return value as Json;
  const object: Record<string, Json> = {};
  value.forEach((item, key) =>
    setProperty(object, String(key as string | bigint | number | boolean | null), toJson(item, range)),
  );
  return object;
}

/** The key of an object that stands for a float, since JSON does not tell 1.0 from 1. */
export const FLOAT_KEY = 'clusterkit:float';

export function fromJson(json: Json): Py {
  if (isJsonObject(json) && FLOAT_KEY in json) return Number(json[FLOAT_KEY]);
  if (isJsonNumber(json)) return /^-?\d+$/.test(json.text) ? BigInt(json.text) : Number(json.text);
  if (typeof json === 'number') return Number.isSafeInteger(json) ? BigInt(json) : json;
  if (typeof json !== 'object' || json === null) return json;
  return Array.isArray(json)
    ? json.map(fromJson)
    : new Map(Object.entries(json).map(([key, item]) => [key, fromJson(item)]));
}
