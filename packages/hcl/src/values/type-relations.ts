import { compareStrings } from './text.ts';
import { isCollectionType, isPrimitiveType, memberTypes, objectType, tupleType, type Type } from './type.ts';

function matches(type: Type, other: Type, dynamicMatchesAll: boolean): boolean {
  if (type === other || (dynamicMatchesAll && other.kind === 'dynamic')) return true;
  switch (type.kind) {
    case 'list':
    case 'set':
    case 'map':
      return other.kind === type.kind && matches(type.element, other.element, dynamicMatchesAll);
    case 'tuple':
      if (other.kind !== 'tuple' || type.elements.length !== other.elements.length) return false;
      return type.elements.every((element, i) => matches(element, other.elements[i]!, dynamicMatchesAll));
    case 'object':
      if (other.kind !== 'object' || type.attributes.size !== other.attributes.size) return false;
      for (const [name, attribute] of type.attributes) {
        const counterpart = other.attributes.get(name);
        if (!counterpart || !matches(attribute, counterpart, dynamicMatchesAll)) return false;
      }
      return true;
    default:
      return type.kind === other.kind;
  }
}

/** Whether an attribute is optional makes no difference. */
export function typesEqual(a: Type, b: Type): boolean {
  return matches(a, b, false);
}

/** Whether a value of `type` meets the constraint as it is, with no conversion. */
export function conformsTo(type: Type, constraint: Type): boolean {
  return matches(type, constraint, true);
}

/** Quick, and true only when conversions to both are certain to be alike, optional attributes included. */
export function sameConstraint(a: Type, b: Type): boolean {
  if (!isCollectionType(a) || !isCollectionType(b)) return a === b;
  return a.kind === b.kind && sameConstraint(a.element, b.element);
}

export function hasDynamic(type: Type): boolean {
  if (isCollectionType(type)) return hasDynamic(type.element);
  return type.kind === 'dynamic' || (!isPrimitiveType(type) && memberTypes(type).some(hasDynamic));
}

function hasOptional(type: Type): boolean {
  return (type.kind === 'object' && type.optional !== undefined) || memberTypes(type).some(hasOptional);
}

/** The type that values of a constraint have. */
export function withoutOptional(type: Type): Type {
  if (!hasOptional(type)) return type;
  if (isCollectionType(type)) return { kind: type.kind, element: withoutOptional(type.element) };
  if (type.kind === 'tuple') return tupleType(type.elements.map(withoutOptional));
  if (type.kind !== 'object') return type;
  return objectType(new Map(Array.from(type.attributes, ([name, attribute]) => [name, withoutOptional(attribute)])));
}

/** Equal for equal types. */
export function typeKey(type: Type): string {
  if (isCollectionType(type)) return `${type.kind}(${typeKey(type.element)})`;
  if (type.kind === 'tuple') return `[${type.elements.map(typeKey).join()}]`;
  if (type.kind !== 'object') return type.kind;
  const attributes = Array.from(type.attributes, ([name, attribute]) => `${name.length}:${name}${typeKey(attribute)}`);
  return `{${attributes.sort(compareStrings).join()}}`;
}

/** A short name for messages, such as `list of string`. It holds no attribute names, which may be sensitive. */
export function describeType(type: Type): string {
  if (type.kind === 'dynamic') return 'any type';
  return isCollectionType(type) ? `${type.kind} of ${describeType(type.element)}` : type.kind;
}
