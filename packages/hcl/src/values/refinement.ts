import { listValue, mapValue, numberValue, unknownValue } from './construct.ts';
import { withMarks } from './marks.ts';
import { numbersEqual } from './number-text.ts';
import { compareNumbers } from './number.ts';
import { setValue } from './set.ts';
import { normalizeText } from './text.ts';
import { conformsTo } from './type-relations.ts';
import { isCollectionType, type Type } from './type.ts';
import { isMapping, isSequence, type NumberBound, type Refinements, type Value } from './value.ts';

export const NOT_NULL: Refinements = { notNull: true };

export function isNotNull(value: Value): boolean {
  return value.kind === 'unknown' ? value.refinements?.notNull === true : value.kind !== 'null';
}

/** Adds to what is certain about an unknown. When only one value or one shape is left, returns that. */
export function refine(value: Value, added: Refinements): Value {
  if (value.kind !== 'unknown') return value;
  const refinements = value.refinements ? { ...value.refinements, ...added } : added;
  return withMarks(settled(value.type, refinements) ?? unknownValue(value.type, refinements), value.marks);
}

function settled(type: Type, { notNull, min, max, minLength = 0, maxLength }: Refinements): Value | undefined {
  if (!notNull) return undefined;
  if (min?.inclusive && max?.inclusive && numbersEqual(min.value, max.value)) return numberValue(min.value);
  if (!isCollectionType(type) || minLength !== maxLength) return undefined;
  const items = Array.from({ length: minLength }, () => unknownValue(type.element));
  if (type.kind === 'list') return listValue(type.element, items);
  if (type.kind === 'set') return minLength <= 1 ? setValue(type.element, items) : undefined;
  return minLength === 0 ? mapValue(type.element, []) : undefined;
}

export function numberBounds(value: Value): { readonly min: NumberBound; readonly max: NumberBound } {
  if (value.kind === 'number') {
    const exact = { value: value.value, inclusive: true };
    return { min: exact, max: exact };
  }
  const refinements = value.kind === 'unknown' ? value.refinements : undefined;
  return {
    min: refinements?.min ?? { value: -Infinity, inclusive: false },
    max: refinements?.max ?? { value: Infinity, inclusive: false },
  };
}

/** False for an unknown, and for a set whose members may yet turn out equal. */
export function hasKnownLength(value: Value): boolean {
  return value.kind === 'set' ? value.whollyKnown || value.items.length === 1 : value.kind !== 'unknown';
}

/** How many elements a collection may have. `max` is infinite when nothing limits it. */
export function lengthBounds(value: Value): { readonly min: number; readonly max: number } {
  if (isSequence(value)) return { min: hasKnownLength(value) ? value.items.length : 1, max: value.items.length };
  if (isMapping(value)) return { min: value.entries.size, max: value.entries.size };
  const refinements = value.kind === 'unknown' ? value.refinements : undefined;
  return { min: refinements?.minLength ?? 0, max: refinements?.maxLength ?? Infinity };
}

/** Whether an unknown could turn out to be this known value. */
export function mayBecome(unknown: Value, known: Value): boolean {
  if (known.kind === 'null') return !isNotNull(unknown);
  if (!conformsTo(known.type, unknown.type)) return false;
  if (unknown.kind !== 'unknown' || !unknown.refinements) return true;
  if (known.kind === 'string') return known.value.startsWith(unknown.refinements.prefix ?? '');
  if (known.kind === 'number') {
    const { min, max } = numberBounds(unknown);
    const above = compareNumbers(known.value, min.value) >= (min.inclusive ? 0 : 1);
    return above && compareNumbers(max.value, known.value) >= (max.inclusive ? 0 : 1);
  }
  const allowed = lengthBounds(unknown);
  const actual = lengthBounds(known);
  return actual.max >= allowed.min && actual.min <= allowed.max;
}

const ENDS_IN_DELIMITER = /[-_:;/\\,.(){}[\]|?!~ \t@#$%^&*+"']$/;

/** The part of a prefix that no later text can change, as a combining accent would change its last letter. */
export function stablePrefix(text: string): string {
  const prefix = normalizeText(text);
  if (prefix === '' || ENDS_IN_DELIMITER.test(prefix)) return prefix;
  if (/[ -~]$/.test(prefix)) return prefix.slice(0, -1);
  return prefix.slice(0, new Intl.Segmenter().segment(prefix).containing(prefix.length - 1)!.index);
}
