// Nested blocks and nested attribute types hold objects in the same five ways.
import {
  indexStep,
  isMapping,
  isSequence,
  listValue,
  mapValue,
  nullValue,
  numberValue,
  objectValue,
  setValue,
  stringValue,
  tupleValue,
  unknownValue,
  withMarks,
} from '@clusterkit/hcl/internal';
import type { Path, Value } from '@clusterkit/hcl/internal';
import type { BlockSchema, Nesting } from '../provider/schema.ts';

export interface Nested {
  readonly nesting: Nesting;
  readonly block: BlockSchema;
}

export const holdsOne = ({ nesting }: Nested): boolean => nesting === 'single' || nesting === 'group';

/** The inside of a member, whether it is a block or an attribute. */
export function nestedOf(block: BlockSchema, name: string): Nested | undefined {
  return block.blocks.get(name) ?? block.attributes.get(name)?.nested;
}

/** A member of a null object is null, and a member of an unknown one is unknown. */
export function memberOf(object: Value, name: string): Value {
  if (isMapping(object)) return object.entries.get(name) ?? nullValue();
  const type = object.type.kind === 'object' ? object.type.attributes.get(name) : undefined;
  return object.kind === 'unknown' ? unknownValue(type) : nullValue(type);
}

export function elementAt(collection: Value, key: number | string): Value | undefined {
  if (typeof key === 'number') return isSequence(collection) ? collection.items[key] : undefined;
  return isMapping(collection) ? collection.entries.get(key) : undefined;
}

/** Nothing for a value that is no known collection. A set's members are numbered too. */
export function elementsOf(collection: Value): [number | string, Value][] {
  if (isSequence(collection)) return [...collection.items.entries()];
  return isMapping(collection) ? [...collection.entries] : [];
}

export function keyValue(key: number | string): Value {
  return typeof key === 'number' ? numberValue(key) : stringValue(key);
}

export function elementPath(path: Path, key: number | string): Path {
  return [...path, indexStep(key)];
}

/** A collection of the same kind and marks, with each element replaced. */
export function mapElements(collection: Value, change: (element: Value, key: number | string) => Value): Value {
  const elements = elementsOf(collection).map(([key, element]): [string, Value] => [String(key), change(element, key)]);
  const items = elements.map(([, element]) => element);
  const type = items[0]?.type;
  if (type === undefined) return collection;
  switch (collection.kind) {
    case 'list':
      return withMarks(listValue(type, items), collection.marks);
    case 'set':
      return withMarks(setValue(type, items), collection.marks);
    case 'map':
      return withMarks(mapValue(type, elements), collection.marks);
    case 'object':
      return withMarks(objectValue(elements), collection.marks);
    default:
      return withMarks(tupleValue(items), collection.marks);
  }
}

/** Replaces each object that a nested member holds. */
export function mapObjects(nested: Nested, value: Value, change: (object: Value) => Value): Value {
  return holdsOne(nested) ? change(value) : mapElements(value, change);
}
