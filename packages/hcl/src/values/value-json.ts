import {
  boolValue,
  listValue,
  mapValue,
  nullValue,
  numberValue,
  orderedObject,
  sortedEntries,
  stringValue,
  tupleValue,
} from './construct.ts';
import { ConversionError, under } from './conversion-error.ts';
import { convert, requireSharedType } from './convert.ts';
import { isJsonNumber, isJsonObject, jsonNumber, setProperty, type Json, type JsonObject } from './json.ts';
import { formatNumber } from './number-text.ts';
import { isInfinite } from './number.ts';
import { memberStep } from './path.ts';
import { setValue } from './set.ts';
import { goQuote, normalizeText } from './text.ts';
import { impliedJsonType, typeFromJson, typeToJson } from './type-json.ts';
import { conformsTo, describeType, withoutOptional } from './type-relations.ts';
import { dynamicType, isCollectionType, type CollectionType, type ObjectType, type Type } from './type.ts';
import type { Value } from './value.ts';

/**
 * Where `type` is dynamic, the value is wrapped as `{value, type}`. Marks are left out, so take them with
 * `markedPaths` first. Throws `ConversionError` for an unknown, an infinity or a value that does not fit.
 */
export function valueToJson(value: Value, type: Type): Json {
  return encode(conformsTo(value.type, type) ? value : convert(value, type), type);
}

function memberType(type: Type, selector: string | number): Type {
  if (isCollectionType(type)) return type.element;
  if (type.kind === 'tuple') return type.elements[Number(selector)] ?? dynamicType;
  return (type.kind === 'object' && type.attributes.get(String(selector))) || dynamicType;
}

function encode(value: Value, type: Type): Json {
  if (type.kind === 'dynamic' && value.type.kind !== 'dynamic') {
    return { value: encode(value, value.type), type: typeToJson(value.type) };
  }
  switch (value.kind) {
    case 'unknown':
      throw new ConversionError('a value that is not known yet has no JSON form');
    case 'null':
      return null;
    case 'string':
    case 'bool':
      return value.value;
    case 'number':
      if (isInfinite(value.value)) throw new ConversionError('infinity has no JSON form');
      // Adding zero turns -0 into 0, which is what OpenTofu stores.
      return typeof value.value === 'number' ? value.value + 0 : jsonNumber(formatNumber(value.value));
    case 'list':
    case 'set':
    case 'tuple':
      return value.items.map((item, i) => encodeMember(item, value, type, i));
    case 'map':
    case 'object': {
      const object: JsonObject = {};
      value.entries.forEach((entry, key) => setProperty(object, key, encodeMember(entry, value, type, key)));
      return object;
    }
  }
}

function encodeMember(member: Value, parent: Value, parentType: Type, selector: string | number): Json {
  try {
    return encode(member, memberType(parentType, selector));
  } catch (error) {
    if (parent.marks === 0) throw under(memberStep(parentType, selector), error);
    throw new ConversionError('a sensitive or ephemeral value has a part with no JSON form');
  }
}

/** The reverse of `valueToJson`. Attributes that are absent become null. Throws `ConversionError`. */
export function valueFromJson(json: Json, type: Type): Value {
  if (json === null) return nullValue(withoutOptional(type));
  if (type.kind === 'dynamic') return decodeWrapped(json);
  if (typeof json === 'string') return convert(stringValue(json), type);
  if (typeof json === 'boolean') return convert(boolValue(json), type);
  if (typeof json === 'number' || isJsonNumber(json)) {
    if (type.kind === 'number' && typeof json === 'number' && Number.isSafeInteger(json)) return numberValue(json);
    const text = typeof json === 'number' ? String(json) : json.text;
    if (type.kind === 'number' || type.kind === 'string') return convert(stringValue(text), type);
  } else if (Array.isArray(json)) {
    const decodeItems = (): Value[] => json.map((item, i) => decodeMember(item, type, i));
    if (type.kind === 'tuple' && type.elements.length === json.length) return tupleValue(decodeItems());
    if (type.kind === 'tuple') throw new ConversionError(`a tuple of length ${type.elements.length} is required`);
    if (type.kind === 'list' || type.kind === 'set') {
      const items = decodeItems();
      return (type.kind === 'list' ? listValue : setValue)(decodedElementType(items, type), items);
    }
  } else if (type.kind === 'map') {
    const entries = new Map(Object.keys(json).map((key) => [key, decodeMember(json[key]!, type, key)]));
    return mapValue(decodedElementType(Array.from(entries.values()), type), entries);
  } else if (type.kind === 'object') return decodeObject(json, type);
  throw new ConversionError(`${describeType(type)} is required, not ${describeType(impliedJsonType(json))}`);
}

function decodedElementType(elements: readonly Value[], type: CollectionType): Type {
  return elements.length === 0 ? withoutOptional(type.element) : requireSharedType(elements, type);
}

function decodeMember(json: Json, parentType: Type, selector: string | number): Value {
  try {
    return valueFromJson(json, memberType(parentType, selector));
  } catch (error) {
    throw under(memberStep(parentType, selector), error);
  }
}

function decodeWrapped(json: Json): Value {
  if (!isJsonObject(json) || json.type === undefined || json.value === undefined || Object.keys(json).length !== 2) {
    throw new ConversionError('a value of any type must be an object with only "value" and "type"');
  }
  return valueFromJson(json.value, typeFromJson(json.type));
}

function decodeObject(json: JsonObject, type: ObjectType): Value {
  const entries = new Map<string, Value>();
  for (const key of Object.keys(json)) {
    const name = normalizeText(key);
    if (!type.attributes.has(name)) throw new ConversionError(`attribute ${goQuote(name)} is not expected`);
    entries.set(name, decodeMember(json[key]!, type, name));
  }
  type.attributes.forEach((attribute, name) => {
    if (!entries.has(name)) entries.set(name, valueFromJson(null, attribute));
  });
  return orderedObject(sortedEntries(entries), type);
}
