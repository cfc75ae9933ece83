export interface PrimitiveType {
  readonly kind: 'string' | 'number' | 'bool';
}

/** `any` in a constraint; in a value, a null or unknown whose type is not settled yet. */
export interface DynamicType {
  readonly kind: 'dynamic';
}

export interface CollectionType {
  readonly kind: 'list' | 'set' | 'map';
  readonly element: Type;
}

export interface TupleType {
  readonly kind: 'tuple';
  readonly elements: readonly Type[];
}

export interface ObjectType {
  readonly kind: 'object';
  readonly attributes: ReadonlyMap<string, Type>;
  /** Only in constraints: attributes that a conversion fills with null when they are absent. */
  readonly optional?: ReadonlySet<string>;
}

export type Type = PrimitiveType | DynamicType | CollectionType | TupleType | ObjectType;

export const stringType: PrimitiveType = { kind: 'string' };
export const numberType: PrimitiveType = { kind: 'number' };
export const boolType: PrimitiveType = { kind: 'bool' };
export const dynamicType: DynamicType = { kind: 'dynamic' };

export const listType = (element: Type): CollectionType => ({ kind: 'list', element });
export const setType = (element: Type): CollectionType => ({ kind: 'set', element });
export const mapType = (element: Type): CollectionType => ({ kind: 'map', element });
export const tupleType = (elements: readonly Type[]): TupleType => ({ kind: 'tuple', elements });

export function objectType(attributes: ReadonlyMap<string, Type>, optional?: ReadonlySet<string>): ObjectType {
  return { kind: 'object', attributes, optional };
}

export function isPrimitiveType(type: Type): type is PrimitiveType {
  return type.kind === 'string' || type.kind === 'number' || type.kind === 'bool';
}

export function isCollectionType(type: Type): type is CollectionType {
  return type.kind === 'list' || type.kind === 'set' || type.kind === 'map';
}

/** The types directly inside a type. */
export function memberTypes(type: Type): readonly Type[] {
  if (type.kind === 'tuple') return type.elements;
  if (type.kind === 'object') return Array.from(type.attributes.values());
  return isCollectionType(type) ? [type.element] : [];
}
