import { boolValue, nullValue, numberValue, objectValue, stringValue, tupleValue } from './construct.ts';
import { ConversionError } from './conversion-error.ts';
import { isJsonNumber, setProperty } from './json.ts';
import { convert } from './convert.ts';
import { formatNumber, parseNumber } from './number-text.ts';
import { isInteger, toBigInt, toDouble } from './number.ts';
import { numberType } from './type.ts';
import type { Numeric, Value } from './value.ts';

/** Plain JavaScript data. An integer whose digits a number would change is a bigint. */
export type Native = null | boolean | number | bigint | string | Native[] | { [key: string]: Native };

/** Arrays become tuples, and objects and Maps become objects. Throws `ConversionError` for what is not data. */
export function fromNative(data: unknown): Value {
  if (data === null || data === undefined) return nullValue();
  if (typeof data === 'string') return stringValue(data);
  if (typeof data === 'boolean') return boolValue(data);
  if (typeof data === 'bigint') return numberValue(data);
  if (typeof data === 'number') {
    if (Number.isSafeInteger(data) || Math.abs(data) === Infinity) return numberValue(data);
    // By way of its text, 0.1 becomes the number that `0.1` means in a configuration.
    return convert(stringValue(String(data)), numberType);
  }
  if (isJsonNumber(data)) return convert(stringValue(data.text), numberType);
  if (Array.isArray(data)) return tupleValue(Array.from(data, fromNative));
  const tag = Object.prototype.toString.call(data).slice('[object '.length, -1);
  if (tag !== 'Object' && tag !== 'Map') throw new ConversionError(`a ${tag} is not plain data`);
  const entries = tag === 'Map' ? Array.from(data as Map<unknown, unknown>) : Object.entries(data);
  return objectValue(entries.map(([key, member]) => [String(key), fromNative(member)]));
}

/** Marks are left out. Throws `ConversionError` for an unknown. */
export function toNative(value: Value): Native {
  switch (value.kind) {
    case 'unknown':
      throw new ConversionError('a value that is not known yet has no native form');
    case 'null':
      return null;
    case 'string':
    case 'bool':
      return value.value;
    case 'number':
      return nativeNumber(value.value);
    case 'list':
    case 'set':
    case 'tuple':
      return value.items.map(toNative);
    case 'map':
    case 'object': {
      const object: Record<string, Native> = {};
      value.entries.forEach((entry, key) => setProperty(object, key, toNative(entry)));
      return object;
    }
  }
}

function nativeNumber(n: Numeric): number | bigint {
  const double = toDouble(n);
  if (typeof n === 'number' || !isInteger(n)) return double;
  const reread = parseNumber(String(double));
  return reread !== undefined && formatNumber(reread) === formatNumber(n) ? double : toBigInt(n);
}
