import {
  boolValue,
  listValue,
  mapEntries,
  mapValue,
  nullValue,
  numberValue,
  objectValue,
  stringValue,
  tupleValue,
  unknownValue,
} from './construct.ts';
import { ConversionError, isConversionError, under } from './conversion-error.ts';
import { withMarks } from './marks.ts';
import { formatNumber, parseNumber } from './number-text.ts';
import { memberStep } from './path.ts';
import { isWide, RecentResults } from './recent-results.ts';
import { hasKnownLength, isNotNull, lengthBounds, refine } from './refinement.ts';
import { setValue } from './set.ts';
import { goQuote } from './text.ts';
import { conformsTo, describeType, sameConstraint, typesEqual, withoutOptional } from './type-relations.ts';
import { dynamicType, isCollectionType, memberTypes, type CollectionType, type ObjectType, type Type } from './type.ts';
import { canConvert, elementTypeFor, settleType, unify } from './unify.ts';
import type { MappingValue, SequenceValue, Value } from './value.ts';

const conversions = /* @__PURE__ */ new RecentResults<Value, Type, Value>(sameConstraint);

/** Returns the value itself when it already fits. Throws `ConversionError`. */
export function convert(value: Value, type: Type): Value {
  if (value.type === type || type.kind === 'dynamic') return value;
  if (!isWide(value)) return convertKeepingMarks(value, type);
  return conversions.get(value, type, () => convertKeepingMarks(value, type));
}

/** Returns the error instead of throwing it. */
export function tryConvert(value: Value, type: Type): Value | ConversionError {
  try {
    return convert(value, type);
  } catch (error) {
    if (isConversionError(error)) return error;
    throw error;
  }
}

function convertKeepingMarks(value: Value, type: Type): Value {
  if (value.deepMarks === 0 ? conformsTo(value.type, type) : typesEqual(value.type, type)) return value;
  if (value.marks === 0) return convertContent(value, type);
  try {
    return withMarks(convertContent(value, type), value.marks);
  } catch (error) {
    // The keys of a marked value are as secret as the rest of it.
    if (isConversionError(error) && error.path.length > 0) {
      throw new ConversionError(`a sensitive or ephemeral value has a part that does not fit ${describeType(type)}`);
    }
    throw error;
  }
}

function convertContent(value: Value, type: Type): Value {
  switch (value.kind) {
    case 'null':
    case 'unknown': {
      if (!canConvert(value.type, type)) break;
      const settled = settleType(value.type, withoutOptional(type));
      return value.kind === 'null' ? nullValue(settled) : convertUnknown(value, settled);
    }
    case 'string':
      if (type.kind === 'number') return textToNumber(value.value);
      if (type.kind === 'bool') return textToBool(value.value);
      break;
    case 'number':
      if (type.kind === 'string') return stringValue(formatNumber(value.value));
      break;
    case 'bool':
      if (type.kind === 'string') return stringValue(String(value.value));
      break;
    case 'list':
    case 'set':
    case 'tuple':
      if (type.kind === 'list' || type.kind === 'set') return toListOrSet(value, type);
      if (type.kind === 'tuple' && value.kind === 'tuple') return toTuple(value, type.elements);
      break;
    case 'map':
    case 'object':
      if (type.kind === 'map') return toMap(value, type);
      if (type.kind === 'object') return toObject(value, type);
      break;
  }
  throw mismatch(value.type, type);
}

function mismatch(given: Type, wanted: Type): ConversionError {
  const [givenName, wantedName] = [describeType(given), describeType(wanted)];
  if (givenName === wantedName) return new ConversionError(`${wantedName} of another shape is required`);
  return new ConversionError(`${wantedName} is required, not ${givenName}`);
}

function textToNumber(text: string): Value {
  const number = parseNumber(text);
  if (number === undefined) throw new ConversionError('a number is required');
  return numberValue(number);
}

function textToBool(text: string): Value {
  if (text === 'true' || text === '1') return boolValue(true);
  if (text === 'false' || text === '0') return boolValue(false);
  throw new ConversionError('a bool is required; as a string, that is "true" or "false" in lower case');
}

function convertUnknown(value: Value, type: Type): Value {
  const notNull = isNotNull(value);
  if (!isCollectionType(type) || value.type.kind === 'dynamic')
    return unknownValue(type, notNull ? { notNull } : undefined);
  const { length } = memberTypes(value.type);
  const { min, max } = isCollectionType(value.type) ? lengthBounds(value) : { min: length, max: length };
  const minLength = type.kind === 'set' ? Math.min(min, 1) : min;
  return refine(unknownValue(type), { notNull, minLength, maxLength: max === Infinity ? undefined : max });
}

function convertMember(member: Value, type: Type, parent: Value, selector: string | number): Value {
  try {
    return convert(member, type);
  } catch (error) {
    throw under(memberStep(parent.type, selector), error);
  }
}

/** OpenTofu forgets the marks of a null member in most conversions. */
function unmarkNull(member: Value): Value {
  return member.kind === 'null' && member.marks !== 0 ? nullValue(member.type) : member;
}

function mixedElements(collection: CollectionType): ConversionError {
  return new ConversionError(`all ${collection.kind} elements must have the same type`);
}

function targetElementType(value: Value, type: CollectionType): Type {
  const element = isCollectionType(value.type) ? type.element : elementTypeFor(memberTypes(value.type), type);
  if (!element) throw mixedElements(type);
  return element;
}

function emptyElementType(value: Value, type: CollectionType): Type {
  if (!canConvert(value.type, type)) throw mismatch(value.type, type);
  const keepsOwn = type.element.kind === 'dynamic' && isCollectionType(value.type);
  return keepsOwn ? value.type.element : withoutOptional(type.element);
}

/** Elements converted to a constraint with `any` in it may still differ from each other. */
function unifiedType(elements: Iterable<Value>, type: CollectionType): Type {
  const unified = unify(Array.from(elements, (element) => element.type));
  if (!unified) throw mixedElements(type);
  return unified;
}

/** The type that the elements already have, leaving aside untyped nulls and unknowns. Undefined if they differ. */
export function sharedType(elements: Iterable<Value>): Type | undefined {
  let shared: Type = dynamicType;
  for (const { type } of elements) {
    if (shared.kind === 'dynamic') shared = type;
    else if (type.kind !== 'dynamic' && !typesEqual(type, shared)) return undefined;
  }
  return shared;
}

export function requireSharedType(elements: Iterable<Value>, collection: CollectionType): Type {
  const shared = sharedType(elements);
  if (!shared) throw mixedElements(collection);
  return shared;
}

function toListOrSet(value: SequenceValue, type: CollectionType): Value {
  const build = type.kind === 'set' ? setValue : listValue;
  if (value.items.length === 0) return build(emptyElementType(value, type), []);
  if (type.kind === 'list' && !hasKnownLength(value)) return convertContent(unknownValue(value.type), type);
  const convertAll = (items: readonly Value[], element: Type): Value[] =>
    items.map((item, i) => convertMember(item, element, value, i));
  const converted = convertAll(value.items, targetElementType(value, type));
  const isTupleToList = value.kind === 'tuple' && type.kind === 'list';
  const items = isTupleToList ? convertAll(converted, unifiedType(converted, type)) : converted.map(unmarkNull);
  return build(requireSharedType(items, type), items);
}

function toTuple(value: SequenceValue, elements: readonly Type[]): Value {
  if (value.items.length !== elements.length)
    throw new ConversionError(`a tuple of length ${elements.length} is required`);
  return tupleValue(value.items.map((item, i) => convertMember(item, elements[i]!, value, i)));
}

function toMap(value: MappingValue, type: CollectionType): Value {
  if (value.entries.size === 0) return mapValue(emptyElementType(value, type), []);
  const convertAll = (entries: ReadonlyMap<string, Value>, element: Type): Map<string, Value> =>
    mapEntries(entries, (entry, key) => convertMember(entry, element, value, key));
  const element = targetElementType(value, type);
  let entries = convertAll(value.entries, element);
  if (value.kind === 'object' && (isCollectionType(element) || element.kind === 'object')) {
    entries = convertAll(entries, unifiedType(entries.values(), type));
  }
  return mapValue(requireSharedType(entries.values(), type), entries);
}

function toObject(value: MappingValue, type: ObjectType): Value {
  const entries: [string, Value][] = [];
  const missing: string[] = [];
  for (const [name, attribute] of type.attributes) {
    const given = value.entries.get(name);
    if (given) entries.push([name, unmarkNull(convertMember(given, attribute, value, name))]);
    else if (type.optional?.has(name)) entries.push([name, nullValue(withoutOptional(attribute))]);
    else missing.push(goQuote(name));
  }
  if (missing.length === 1) throw new ConversionError(`attribute ${missing[0]} is required`);
  if (missing.length > 1) throw new ConversionError(`attributes ${missing.sort().join(', ')} are required`);
  return objectValue(entries);
}
