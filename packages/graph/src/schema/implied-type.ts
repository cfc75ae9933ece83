import {
  compareStrings,
  dynamicType,
  hasDynamic,
  listType,
  listValue,
  mapType,
  mapValue,
  nullValue,
  objectType,
  objectValue,
  setType,
  setValue,
  tupleValue,
  withoutOptional,
} from '@clusterkit/hcl/internal';
import type { ObjectType, Type, Value } from '@clusterkit/hcl/internal';
import type { BlockSchema, NestedBlockSchema } from '../provider/schema.ts';

/** Wraps a pure function of an immutable schema, so that it runs once for each. */
export function perSchema<Result>(derive: (block: BlockSchema) => Result): (block: BlockSchema) => Result {
  const results = new WeakMap<BlockSchema, Result>();
  return (block) => {
    const result = results.get(block) ?? derive(block);
    results.set(block, result);
    return result;
  };
}

/** Blocks that hold `any` may differ in type, so their lists are tuples and their maps are objects. */
export function nestedBlockType({ nesting, block }: NestedBlockSchema): Type {
  const element = impliedType(block);
  switch (nesting) {
    case 'single':
    case 'group':
      return element;
    case 'set':
      return setType(element);
    case 'list':
      return hasDynamic(element) ? dynamicType : listType(element);
    case 'map':
      return hasDynamic(element) ? dynamicType : mapType(element);
  }
}

/** The type of the objects that a block describes. */
export const impliedType: (block: BlockSchema) => ObjectType = perSchema((block) => {
  const members: [string, Type][] = [];
  // Pairs are not destructured, which is slow in code that has not warmed up.
  block.attributes.forEach(({ type }, name) => members.push([name, withoutOptional(type)]));
  block.blocks.forEach((nested, name) => members.push([name, nestedBlockType(nested)]));
  return objectType(new Map(members.sort((left, right) => compareStrings(left[0], right[0]))));
});

/** What stands for a nested block type of which no block is written. */
export function absentBlocks({ nesting, block }: NestedBlockSchema): Value {
  const element = impliedType(block);
  switch (nesting) {
    case 'single':
      return nullValue(element);
    case 'group':
      return emptyObject(block);
    case 'set':
      return setValue(element, []);
    case 'list':
      return hasDynamic(element) ? tupleValue([]) : listValue(element, []);
    case 'map':
      return hasDynamic(element) ? objectValue([]) : mapValue(element, []);
  }
}

/** The object of a block in which nothing is written. */
export const emptyObject: (block: BlockSchema) => Value = perSchema((block) =>
  objectValue(
    Array.from(impliedType(block).attributes, ([name, type]): [string, Value] => {
      const nested = block.blocks.get(name);
      return [name, nested ? absentBlocks(nested) : nullValue(type)];
    }),
  ),
);
