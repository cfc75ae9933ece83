import { isWideType, RecentResults } from './recent-results.ts';
import { sameConstraint, typeKey, typesEqual } from './type-relations.ts';
import {
  dynamicType,
  isCollectionType,
  isPrimitiveType,
  memberTypes,
  objectType,
  tupleType,
  type CollectionType,
  type ObjectType,
  type TupleType,
  type Type,
} from './type.ts';

const convertibility = /* @__PURE__ */ new RecentResults<Type, Type, boolean>(sameConstraint);
const unifiedPairs = /* @__PURE__ */ new RecentResults<Type, readonly Type[], Type | undefined>((a, b) =>
  a.every((type, i) => typesEqual(type, b[i]!)),
);

/** Whether some values of one type convert to another. Whether a given value does may depend on its content. */
export function canConvert(from: Type, to: Type): boolean {
  if (from === to || from.kind === 'dynamic') return true;
  return isWideType(from) ? convertibility.get(from, to, () => hasConversion(from, to)) : hasConversion(from, to);
}

function hasConversion(from: Type, to: Type): boolean {
  switch (to.kind) {
    case 'dynamic':
      return true;
    case 'string':
      return isPrimitiveType(from);
    case 'number':
    case 'bool':
      return from.kind === to.kind || from.kind === 'string';
    case 'tuple':
      if (from.kind !== 'tuple' || from.elements.length !== to.elements.length) return false;
      return from.elements.every((element, i) => canConvert(element, to.elements[i]!));
    case 'object':
      return canConvertToObject(from, to);
    default: {
      if (familyOf(from) !== familyOf(to)) return false;
      if (isCollectionType(from)) return canConvert(from.element, to.element);
      const members = memberTypes(from);
      const element = elementTypeFor(members, to);
      return element !== undefined && members.every((member) => canConvert(member, element));
    }
  }
}

function canConvertToObject(from: Type, to: ObjectType): boolean {
  if (familyOf(from) !== 'mapping') return false;
  for (const [name, wanted] of to.attributes) {
    const optional = to.optional?.has(name) === true;
    if (from.kind === 'object') {
      const given = from.attributes.get(name);
      if (given ? !canConvert(given, wanted) : !optional) return false;
    } else if (from.kind === 'map' && !optional && !canConvert(from.element, wanted)) return false;
  }
  return true;
}

/** What the members of a tuple or an object convert to on their way into a collection. */
export function elementTypeFor(members: readonly Type[], collection: CollectionType): Type | undefined {
  if (collection.element.kind !== 'dynamic' || members.length === 0) return collection.element;
  const element = unify(members);
  const isUnsettled = element?.kind === 'dynamic' && members.some(({ kind }) => kind !== 'dynamic');
  return isUnsettled && collection.kind !== 'map' ? undefined : element;
}

/** No value converts from one family to another. */
export function familyOf(type: Type): 'primitive' | 'sequence' | 'mapping' | 'dynamic' {
  if (isPrimitiveType(type)) return 'primitive';
  if (type.kind === 'dynamic') return 'dynamic';
  return type.kind === 'map' || type.kind === 'object' ? 'mapping' : 'sequence';
}

function distinct(types: readonly Type[]): readonly Type[] {
  const changes = types.filter((type, i) => i === 0 || !typesEqual(type, types[i - 1]!));
  return changes.length <= 2 ? changes : Array.from(new Map(changes.map((type) => [typeKey(type), type])).values());
}

/** The one type that all of these convert to, if there is one. */
export function unify(types: readonly Type[]): Type | undefined {
  const wide = types.length === 2 ? types.find(isWideType) : undefined;
  return wide
    ? unifiedPairs.get(wide, [...types], () => unifyDistinct(distinct(types)))
    : unifyDistinct(distinct(types));
}

function unifyDistinct(types: readonly Type[]): Type | undefined {
  if (types.length <= 1) return types[0];
  const kinds = new Set(types.map(({ kind }) => kind));
  const anyDynamic = kinds.delete('dynamic');
  if (kinds.has('object') && kinds.has('tuple')) return undefined;
  const settled = types.filter(({ kind }) => kind !== 'dynamic');
  if (new Set(settled.map(familyOf)).size > 1) return anyDynamic ? dynamicType : undefined;
  if (kinds.size === 1 && !isPrimitiveType(settled[0]!)) return anyDynamic ? dynamicType : unifySameKind(types);
  let collection: Type | undefined;
  if (kinds.has('map')) collection = unifyWithCollection(types, 'object', 'map');
  else if (kinds.has('list') && !kinds.has('set')) collection = unifyWithCollection(types, 'tuple', 'list');
  return collection ?? inOrderOfPreference(types).find((candidate) => acceptsAll(candidate, types));
}

function acceptsAll(target: Type, types: readonly Type[]): boolean {
  return types.every((type) => canConvert(type, target));
}

function unifySameKind(types: readonly Type[]): Type | undefined {
  const { kind } = types[0]!;
  if (kind === 'list' || kind === 'set' || kind === 'map') return unifyAsCollection(types, kind);
  if (kind === 'tuple') return unifyTuples(types.filter((type) => type.kind === 'tuple'));
  return unifyObjects(types.filter((type) => type.kind === 'object'));
}

function unifyAsCollection(types: readonly Type[], kind: CollectionType['kind']): Type | undefined {
  const element = unify(types.flatMap(memberTypes));
  if (!element) return undefined;
  const collection = { kind, element };
  return acceptsAll(collection, types) ? collection : undefined;
}

function unifyWithCollection(
  types: readonly Type[],
  structural: 'tuple' | 'object',
  kind: 'list' | 'map',
): Type | undefined {
  const merged = unifyAsCollection(
    types.filter((type) => type.kind === structural),
    kind,
  );
  const result = merged && unify(types.map((type) => (type.kind === structural ? merged : type)));
  return result?.kind === kind ? result : undefined;
}

function unifyTuples(types: readonly TupleType[]): Type | undefined {
  const { length } = types[0]!.elements;
  if (types.some(({ elements }) => elements.length !== length)) return unifyAsCollection(types, 'list');
  const elements: Type[] = [];
  for (let i = 0; i < length; i++) {
    const element = unify(types.map((type) => type.elements[i]!));
    if (!element) return undefined;
    elements.push(element);
  }
  const tuple = tupleType(elements);
  return acceptsAll(tuple, types) ? tuple : unifyAsCollection(types, 'list');
}

function sameNames(a: ObjectType, b: ObjectType): boolean {
  return (
    a.attributes.size === b.attributes.size && Array.from(a.attributes.keys()).every((name) => b.attributes.has(name))
  );
}

function unifyObjects(types: readonly ObjectType[]): Type | undefined {
  const first = types[0]!;
  if (!types.every((type) => sameNames(type, first))) return unifyAsCollection(types, 'map');
  const attributes = new Map<string, Type>();
  for (const name of first.attributes.keys()) {
    const attribute = unify(types.map((type) => type.attributes.get(name)!));
    if (!attribute) return undefined;
    attributes.set(name, attribute);
  }
  const object = objectType(attributes);
  return acceptsAll(object, types) ? object : unifyAsCollection(types, 'map');
}

/** Within a family, a lower rank is the better target. */
const RANK = { string: 0, number: 1, bool: 1, list: 0, tuple: 1, set: 2, map: 0, object: 1 };

/** Negative when `a` is the better target, and zero when neither is. */
function preference(a: Type, b: Type): number {
  if (a.kind === 'dynamic' || b.kind === 'dynamic') return Number(a.kind === 'dynamic') - Number(b.kind === 'dynamic');
  if (a.kind !== b.kind) return familyOf(a) === familyOf(b) ? Math.sign(RANK[a.kind] - RANK[b.kind]) : 0;
  const left = memberTypes(a);
  let right = memberTypes(b);
  if (a.kind === 'object' && b.kind === 'object') {
    if (!sameNames(a, b)) return 0;
    right = Array.from(a.attributes.keys(), (name) => b.attributes.get(name)!);
  }
  if (left.length !== right.length) return 0;
  const verdicts = left.map((member, i) => preference(member, right[i]!));
  return Number(verdicts.includes(1)) - Number(verdicts.includes(-1));
}

/** Preference is a partial order, so this is a topological sort that otherwise keeps the given order. */
function inOrderOfPreference(types: readonly Type[]): Type[] {
  const betterCount = types.map((type) => types.filter((other) => preference(other, type) < 0).length);
  const ordered = types.filter((_, i) => betterCount[i] === 0);
  for (const better of ordered) {
    types.forEach((type, i) => {
      if (preference(better, type) < 0 && --betterCount[i]! === 0) ordered.push(type);
    });
  }
  return ordered;
}

/** The constraint with each `any` replaced by what `from` has in that place. */
export function settleType(from: Type | undefined, to: Type): Type {
  if (!from || from.kind === 'dynamic') return to;
  if (to.kind === 'dynamic') return from;
  if (familyOf(from) !== familyOf(to)) return to;
  if (isCollectionType(to)) return { kind: to.kind, element: settleType(unify(memberTypes(from)), to.element) };
  if (to.kind === 'tuple' && from.kind === 'tuple') {
    return tupleType(to.elements.map((element, i) => settleType(from.elements[i], element)));
  }
  if (to.kind !== 'object') return to;
  const given = (name: string): Type | undefined =>
    from.kind === 'object' ? from.attributes.get(name) : memberTypes(from)[0];
  return objectType(new Map(Array.from(to.attributes, ([name, type]) => [name, settleType(given(name), type)])));
}
