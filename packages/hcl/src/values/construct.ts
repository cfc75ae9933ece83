import { spend, STEPS } from './budget.ts';
import { FULL_PRECISION, INT64_PRECISION, roundFloat, toNumeric } from './number-float.ts';
import { fromBigInt, fromDouble } from './number.ts';
import { compareStrings, normalizeText } from './text.ts';
import {
  boolType,
  dynamicType,
  listType,
  mapType,
  numberType,
  objectType,
  stringType,
  tupleType,
  type Type,
} from './type.ts';
import { typesEqual } from './type-relations.ts';
import { sizeOf } from './value.ts';
import type {
  BigFloat,
  BoolValue,
  MappingValue,
  NullValue,
  NumberValue,
  Numeric,
  Refinements,
  SequenceValue,
  StringValue,
  UnknownValue,
  Value,
} from './value.ts';

export type Entries = Iterable<readonly [string, Value]>;

export function stringValue(text: string): StringValue {
  spend(STEPS.scalar + (text.length >> 4));
  return { kind: 'string', type: stringType, marks: 0, deepMarks: 0, whollyKnown: true, value: normalizeText(text) };
}

/** `precision` is for integers. A double that is not a safe integer has 53 bits, and a `BigFloat` has its own. */
export function numberValue(n: number | bigint | BigFloat, precision: number = FULL_PRECISION): NumberValue {
  spend(STEPS.scalar);
  let value: Numeric;
  if (typeof n === 'number') value = fromDouble(n);
  else if (typeof n === 'bigint') value = fromBigInt(n, precision);
  else value = toNumeric(roundFloat(n.mantissa, n.exponent, n.precision));
  const bits = typeof value === 'number' ? precision : value.precision;
  return { kind: 'number', type: numberType, marks: 0, deepMarks: 0, whollyKnown: true, value, precision: bits };
}

/** A length or a position, which OpenTofu divides with fewer bits than a number read from text. */
export function countValue(count: number): NumberValue {
  return numberValue(count, INT64_PRECISION);
}

const TRUE: BoolValue = { kind: 'bool', type: boolType, marks: 0, deepMarks: 0, whollyKnown: true, value: true };
const FALSE: BoolValue = { kind: 'bool', type: boolType, marks: 0, deepMarks: 0, whollyKnown: true, value: false };

export function boolValue(truth: boolean): BoolValue {
  return truth ? TRUE : FALSE;
}

export function nullValue(type: Type = dynamicType): NullValue {
  return { kind: 'null', type, marks: 0, deepMarks: 0, whollyKnown: true };
}

/** Nothing is certain about a value of unknown type, so that one drops its refinements. */
export function unknownValue(type: Type = dynamicType, refinements?: Refinements): UnknownValue {
  const kept = type.kind === 'dynamic' ? undefined : refinements;
  return { kind: 'unknown', type, marks: 0, deepMarks: 0, whollyKnown: false, refinements: kept };
}

/** Trusts that the items fit the type, and that a set's are in order. */
export function sequenceOf(kind: SequenceValue['kind'], type: Type, items: readonly Value[]): SequenceValue {
  let innerMarks = 0;
  let whollyKnown = true;
  let size = 1;
  spend(STEPS.sequence + STEPS.item * items.length);
  for (const item of items) {
    size += sizeOf(item);
    innerMarks |= item.deepMarks;
    whollyKnown &&= item.whollyKnown;
  }
  return { kind, type, marks: 0, deepMarks: innerMarks, whollyKnown, innerMarks, size, items };
}

/** Trusts that the entries fit the type, and that their keys are normalised and in order. */
export function mappingOf(kind: MappingValue['kind'], type: Type, entries: ReadonlyMap<string, Value>): MappingValue {
  let innerMarks = 0;
  let whollyKnown = true;
  let size = 1;
  spend(STEPS.mapping + STEPS.entry * entries.size);
  for (const entry of entries.values()) {
    size += sizeOf(entry);
    innerMarks |= entry.deepMarks;
    whollyKnown &&= entry.whollyKnown;
  }
  return { kind, type, marks: 0, deepMarks: innerMarks, whollyKnown, innerMarks, size, entries };
}

function isUntyped(value: Value): boolean {
  return value.type.kind === 'dynamic';
}

/** An untyped null or unknown takes on the element type of the collection that it joins. */
function asElement(value: Value, type: Type): Value {
  return isUntyped(value) ? { ...value, type } : value;
}

export function asElements(items: readonly Value[], type: Type): readonly Value[] {
  return items.some(isUntyped) ? items.map((item) => asElement(item, type)) : items;
}

/** Keeps the array, which must not change afterwards. */
export function listValue(elementType: Type, items: readonly Value[]): SequenceValue {
  return sequenceOf('list', listType(elementType), asElements(items, elementType));
}

/** Keeps the array, which must not change afterwards. */
export function tupleValue(items: readonly Value[]): SequenceValue {
  return sequenceOf('tuple', tupleType(items.map((item) => item.type)), items);
}

/** The last entry of a repeated key wins. */
export function sortedEntries(entries: Entries): Map<string, Value> {
  const byKey = new Map<string, Value>();
  let previous = '';
  let inOrder = true;
  for (const entry of entries) {
    const key = normalizeText(entry[0]);
    inOrder &&= compareStrings(previous, key) <= 0;
    previous = key;
    byKey.set(key, entry[1]);
  }
  if (inOrder) return byKey;
  const sorted = new Map<string, Value>();
  for (const key of Array.from(byKey.keys()).sort(compareStrings)) sorted.set(key, byKey.get(key)!);
  return sorted;
}

export function mapValue(elementType: Type, entries: Entries): MappingValue {
  const sorted = sortedEntries(entries);
  for (const [key, entry] of sorted) {
    if (isUntyped(entry)) sorted.set(key, asElement(entry, elementType));
  }
  return mappingOf('map', mapType(elementType), sorted);
}

export function objectValue(entries: Entries): MappingValue {
  return orderedObject(sortedEntries(entries));
}

/**
 * Keeps the map, whose keys must be normalised and in order. The object shares `likely` if that is its type, which
 * saves memory and makes later comparisons of types immediate.
 */
export function orderedObject(entries: ReadonlyMap<string, Value>, likely?: Type): MappingValue {
  if (likely && isTypeOf(likely, entries)) return mappingOf('object', likely, entries);
  const attributes = new Map<string, Type>();
  entries.forEach((entry, name) => attributes.set(name, entry.type));
  return mappingOf('object', objectType(attributes), entries);
}

function isTypeOf(type: Type, entries: ReadonlyMap<string, Value>): boolean {
  if (type.kind !== 'object' || type.optional || type.attributes.size !== entries.size) return false;
  let same = true;
  entries.forEach((entry, name) => {
    const attribute = type.attributes.get(name);
    same &&= attribute !== undefined && typesEqual(entry.type, attribute);
  });
  return same;
}

export function mapEntries(
  entries: ReadonlyMap<string, Value>,
  change: (entry: Value, key: string) => Value,
): Map<string, Value> {
  const changed = new Map<string, Value>();
  entries.forEach((entry, key) => changed.set(key, change(entry, key)));
  return changed;
}
