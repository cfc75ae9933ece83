// Between the engine's values and those of templates.
import {
  fromNative,
  isInteger,
  isMapping,
  isSequence,
  toBigInt,
  toDouble,
  type Type,
  type Value,
} from '@clusterkit/hcl/internal';
import { isList, isMap, TemplateError, type Datum } from './template/datum.ts';

/** `value` is wholly known. */
export function datumOf(value: Value): Datum {
  if (isSequence(value)) return value.items.map(datumOf);
  if (isMapping(value)) return new Map(Array.from(value.entries, ([key, member]) => [key, datumOf(member)]));
  if (value.kind === 'number') return isInteger(value.value) ? toBigInt(value.value) : toDouble(value.value);
  return value.kind === 'string' || value.kind === 'bool' ? value.value : null;
}

/** Converge's reading of a condition, and of text given for a bool. */
export function meansTrue(text: string): boolean {
  return /^(t|true)$/i.test(text);
}

/** Makes the conversions that Converge has and the engine has not. What still does not fit, the engine reports. */
function fit(datum: Datum, type: Type): Datum {
  if (type.kind === 'bool' && typeof datum === 'string') return meansTrue(datum);
  if (type.kind === 'map' && isList(datum) && datum.every(isMap)) return new Map(datum.flatMap((map) => [...map]));
  if (type.kind === 'list' && isList(datum)) return datum.map((item) => fit(item, type.element));
  if (type.kind === 'list' && type.element.kind === 'object' && isMap(datum)) return [fit(datum, type.element)];
  if (type.kind !== 'object' || !isMap(datum)) return datum;
  const stray = [...datum.keys()].find((key) => !type.attributes.has(key));
  if (stray !== undefined)
    throw new TemplateError(`"${stray}" is not one of ${[...type.attributes.keys()].join(', ')}.`);
  return new Map(Array.from(type.attributes, ([name, member]) => [name, fit(datum.get(name) ?? null, member)]));
}

export function valueOf(datum: Datum, type?: Type): Value {
  return fromNative(type ? fit(datum, type) : datum);
}
