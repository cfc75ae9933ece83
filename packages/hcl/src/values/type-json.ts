import { ConversionError } from './conversion-error.ts';
import { isJsonNumber, isJsonObject, setProperty, type Json, type JsonObject } from './json.ts';
import { compareStrings, normalizeText } from './text.ts';
import {
  boolType,
  dynamicType,
  isCollectionType,
  numberType,
  objectType,
  stringType,
  tupleType,
  type Type,
} from './type.ts';

/** The form that state files and providers use, such as `["list", "string"]`. */
export function typeToJson(type: Type): Json {
  if (isCollectionType(type)) return [type.kind, typeToJson(type.element)];
  if (type.kind === 'tuple') return ['tuple', type.elements.map(typeToJson)];
  if (type.kind !== 'object') return type.kind;
  const attributes: JsonObject = {};
  for (const name of Array.from(type.attributes.keys()).sort(compareStrings)) {
    setProperty(attributes, name, typeToJson(type.attributes.get(name)!));
  }
  return type.optional?.size
    ? ['object', attributes, Array.from(type.optional).sort(compareStrings)]
    : ['object', attributes];
}

function attributeTypes(json: JsonObject, typeOf: (member: Json) => Type): Map<string, Type> {
  return new Map(Object.keys(json).map((name) => [normalizeText(name), typeOf(json[name]!)]));
}

/** Throws `ConversionError`. */
export function typeFromJson(json: Json): Type {
  if (json === 'string') return stringType;
  if (json === 'number') return numberType;
  if (json === 'bool') return boolType;
  if (json === 'dynamic') return dynamicType;
  const parts = Array.isArray(json) ? json : [];
  const [kind, inner = null, optional] = parts;
  if (parts.length === 2) {
    if (kind === 'list' || kind === 'set' || kind === 'map') return { kind, element: typeFromJson(inner) };
    // OpenTofu sometimes writes the empty tuple this way.
    if (kind === 'tuple' && inner === null) return tupleType([]);
    if (kind === 'tuple' && Array.isArray(inner)) return tupleType(inner.map(typeFromJson));
  }
  if (kind === 'object' && isJsonObject(inner) && parts.length <= 3) {
    const attributes = attributeTypes(inner, typeFromJson);
    if (optional === undefined) return objectType(attributes);
    const isName = (name: Json): name is string => typeof name === 'string' && attributes.has(name);
    if (Array.isArray(optional) && optional.every(isName)) return objectType(attributes, new Set(optional));
  }
  throw new ConversionError('a type is required, such as "string" or ["list", "number"]');
}

/** Arrays are tuples, objects are objects, and null has no type. */
export function impliedJsonType(json: Json): Type {
  if (json === null) return dynamicType;
  if (typeof json === 'string') return stringType;
  if (typeof json === 'boolean') return boolType;
  if (typeof json === 'number' || isJsonNumber(json)) return numberType;
  return Array.isArray(json) ? tupleType(json.map(impliedJsonType)) : objectType(attributeTypes(json, impliedJsonType));
}
