import { listValue, mapEntries, mapValue, objectValue, tupleValue } from '../values/construct.ts';
import { isConversionError } from '../values/conversion-error.ts';
import { sharedType, tryConvert } from '../values/convert.ts';
import { withMarks } from '../values/marks.ts';
import { isNotNull, NOT_NULL, refine } from '../values/refinement.ts';
import { setValue } from '../values/set.ts';
import type { Type } from '../values/type.ts';
import { unify } from '../values/unify.ts';
import { isMapping, isSequence, type MappingValue, type SequenceValue, type Value } from '../values/value.ts';

/** The defaults of `optional(type, default)`, in the shape of the type that holds them. */
export interface Defaults {
  /** For the attributes of an object. */
  readonly values?: ReadonlyMap<string, Value>;
  /** For what lies inside an object's attributes, by name, or a tuple's elements, by position. */
  readonly members?: ReadonlyMap<string | number, Defaults>;
  /** For what lies inside each element of a collection. */
  readonly element?: Defaults;
}

/** Fills absent and null attributes. A value of the wrong shape stays as it is, for the conversion to refuse. */
export function applyDefaults(value: Value, defaults: Defaults | undefined): Value {
  if (!defaults) return value;
  if (isSequence(value)) return withMarks(fillSequence(value, defaults), value.marks);
  return isMapping(value) ? withMarks(fillMapping(value, defaults), value.marks) : value;
}

function fillMember(member: Value, selector: string | number, defaults: Defaults): Value {
  return applyDefaults(member, defaults.element ?? defaults.members?.get(selector));
}

function fillSequence(value: SequenceValue, defaults: Defaults): Value {
  if (value.items.length === 0) return value;
  const items = value.items.map((item, i) => fillMember(item, i, defaults));
  const unified = value.kind === 'tuple' ? undefined : unifyValues(items);
  if (!unified) return tupleValue(items);
  return (value.kind === 'set' ? setValue : listValue)(unified.type, unified.values);
}

function fillMapping(value: MappingValue, defaults: Defaults): Value {
  const entries = mapEntries(value.entries, (entry, key) => fillMember(entry, key, defaults));
  for (const [name, fallback] of defaults.values ?? []) {
    const given = entries.get(name);
    if (!given || given.kind === 'null') entries.set(name, fillMember(fallback, name, defaults));
    else if (isNotNull(fallback)) entries.set(name, refine(given, NOT_NULL));
  }
  if (entries.size === 0) return value;
  const unified = value.kind === 'object' ? undefined : unifyValues(Array.from(entries.values()));
  if (!unified) return objectValue(entries);
  return mapValue(
    unified.type,
    Array.from(entries.keys(), (key, i) => [key, unified.values[i]!]),
  );
}

function unifyValues(given: readonly Value[]): { readonly type: Type; readonly values: readonly Value[] } | undefined {
  const target = unify(given.map(({ type }) => type));
  if (!target || (target.kind === 'dynamic' && given.some(({ type }) => type.kind !== 'dynamic'))) return undefined;
  const values: Value[] = [];
  for (const value of given) {
    const converted = tryConvert(value, target);
    if (isConversionError(converted)) return undefined;
    values.push(converted);
  }
  const type = sharedType(values);
  return type && { type, values };
}
