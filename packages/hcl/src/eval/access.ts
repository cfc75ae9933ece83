import type { Diagnostics, Range } from '../diagnostics/diagnostic.ts';
import { didYouMean } from '../diagnostics/suggestion.ts';
import type { TraversalStep } from '../expression.ts';
import { unknownValue } from '../values/construct.ts';
import { withMarks } from '../values/marks.ts';
import { formatNumber } from '../values/number-text.ts';
import { compareNumbers, isInteger } from '../values/number.ts';
import { goQuote, normalizeText } from '../values/text.ts';
import { describeType } from '../values/type-relations.ts';
import { numberType, stringType, type Type } from '../values/type.ts';
import { isMapping, isSequence, type NumberValue, type Value } from '../values/value.ts';
import { requireType, reportNull, type Role } from './requirement.ts';

const KEY: Role = { code: 'invalid-index', summary: 'Invalid index', subject: 'This key' };

/** `try` makes misses routine, so one must not cost time in proportion to a large collection. */
const MOST_NAMES_TO_SEARCH = 64;

/** Applies the steps from position `from` on. */
export function traverse(value: Value, steps: readonly TraversalStep[], from: number, diagnostics: Diagnostics): Value {
  let current = value;
  for (let i = from; i < steps.length; i++) {
    const step = steps[i]!;
    current =
      step.kind === 'attribute'
        ? attributeOf(current, step.name, step.range, diagnostics)
        : indexInto(current, step.key, step.range, diagnostics);
  }
  return current;
}

/** A member of a map or an object, known or not. */
function memberNamed(value: Value, name: string): Value | undefined {
  if (isMapping(value)) return value.entries.get(name);
  const type = value.type.kind === 'map' ? value.type.element : attributesOf(value.type)?.get(name);
  return type && unknownValue(type);
}

function attributesOf(type: Type): ReadonlyMap<string, Type> | undefined {
  return type.kind === 'object' ? type.attributes : undefined;
}

function missingName(value: Value, name: string, nameIsMarked: boolean): string {
  const lacks = value.type.kind === 'map' ? 'This map has no element with' : 'This object has no attribute with';
  if (nameIsMarked) return `${lacks} the given name, which is sensitive.`;
  const names = isMapping(value) ? value.entries : attributesOf(value.type);
  const maySuggest = names && value.marks === 0 && names.size <= MOST_NAMES_TO_SEARCH;
  const hint = maySuggest ? didYouMean(name, names.keys()) : '';
  return `${lacks} the name ${goQuote(name)}.${hint}`;
}

function attributeOf(value: Value, name: string, range: Range, diagnostics: Diagnostics): Value {
  const { type } = value;
  if (value.kind === 'null') {
    const detail = `This value is null, so it has no attribute ${goQuote(name)}. Test for null first, or use try().`;
    diagnostics.error('null-access', 'Attempt to get attribute from null value', detail, range);
    return unknownValue();
  }
  if (type.kind === 'dynamic') return value;
  const member = memberNamed(value, name) ?? memberNamed(value, normalizeText(name));
  if (member) return withMarks(member, value.marks);
  if (type.kind === 'map') {
    diagnostics.error('missing-map-element', 'Missing map element', missingName(value, name, false), range);
    return unknownValue();
  }
  let detail = `A value of type ${describeType(type)} has no attributes.`;
  if (type.kind === 'object') detail = missingName(value, name, false);
  else if (type.kind === 'set') detail += ` Write [*].${name} to take it from every element.`;
  else if (type.kind === 'list' || type.kind === 'tuple')
    detail += ` Write [0].${name} for one element, or [*].${name} for all of them.`;
  diagnostics.error('unsupported-attribute', 'Unsupported attribute', detail, range);
  return unknownValue();
}

function invalidIndex(detail: string, range: Range, diagnostics: Diagnostics): Value {
  diagnostics.error(KEY.code, KEY.summary, detail, range);
  return unknownValue();
}

export function indexInto(collection: Value, givenKey: Value, range: Range, diagnostics: Diagnostics): Value {
  const { type, marks } = collection;
  if (collection.kind === 'null') {
    const detail = 'This value is null, so it has no elements. Test for null first, or use try().';
    diagnostics.error('null-access', 'Attempt to index null value', detail, range);
    return unknownValue();
  }
  if (givenKey.kind === 'null') {
    reportNull(KEY, range, diagnostics);
    return unknownValue();
  }
  if (type.kind === 'dynamic' || givenKey.type.kind === 'dynamic') return withMarks(unknownValue(), marks);
  const isPositional = type.kind === 'list' || type.kind === 'tuple';
  if (!isPositional && type.kind !== 'map' && type.kind !== 'object') {
    const remedy = type.kind === 'set' ? ' Use a for expression, or convert it with tolist().' : '';
    return invalidIndex(`A value of type ${describeType(type)} cannot be indexed.${remedy}`, range, diagnostics);
  }
  const key = requireType(givenKey, isPositional ? numberType : stringType, KEY, range, diagnostics);
  if (!key) return unknownValue();
  if ((type.kind === 'list' || type.kind === 'map') && (collection.kind === 'unknown' || key.kind === 'unknown')) {
    return withMarks(unknownValue(type.element), marks);
  }
  if (key.kind === 'number') return elementAt(collection, key, range, diagnostics);
  // OpenTofu does not look into the type of an unknown object for `["a"]`, though it does for `.a`.
  if (key.kind !== 'string' || collection.kind === 'unknown') return withMarks(unknownValue(), marks);
  const member = memberNamed(collection, key.value);
  if (!member) return invalidIndex(missingName(collection, key.value, key.marks !== 0), range, diagnostics);
  // In OpenTofu a marked key marks the element of a map, but not the attribute of an object.
  return withMarks(member, type.kind === 'map' ? marks | key.marks : marks);
}

function elementAt(sequence: Value, key: NumberValue, range: Range, diagnostics: Diagnostics): Value {
  const position = typeof key.value === 'number' ? key.value : -1;
  const types = sequence.type.kind === 'tuple' ? sequence.type.elements : [];
  const element = isSequence(sequence) ? sequence.items[position] : types[position] && unknownValue(types[position]);
  if (element) return withMarks(element, sequence.marks | key.marks);
  const length = isSequence(sequence) ? sequence.items.length : types.length;
  let detail = `There is no element ${formatNumber(key.value)}: the collection has length ${length}, and counting starts at 0.`;
  if ((sequence.marks | key.marks) !== 0) detail = 'There is no element at this position. The details are sensitive.';
  else if (!isInteger(key.value) || compareNumbers(key.value, 0) < 0)
    detail = 'A position must be a whole number, 0 or more.';
  return invalidIndex(detail, range, diagnostics);
}
