// The older plugin SDK returns null or unknown where a collection of blocks must be.
import {
  hasDynamic,
  isMapping,
  listValue,
  objectValue,
  setValue,
  unknownValue,
  withMarks,
} from '@clusterkit/hcl/internal';
import type { Value } from '@clusterkit/hcl/internal';
import type { BlockSchema, NestedBlockSchema } from '../provider/schema.ts';
import { absentBlocks, impliedType } from './implied-type.ts';
import { holdsOne, mapElements, mapObjects } from './nesting.ts';

/** One block of which nothing is known. */
function placeholderBlocks(nested: NestedBlockSchema): Value {
  const { nesting, block } = nested;
  if (nesting === 'map') return absentBlocks(nested);
  const object = objectValue(
    Array.from(impliedType(block).attributes, ([name, type]): [string, Value] => {
      const inner = block.blocks.get(name);
      return [name, inner ? placeholderBlocks(inner) : unknownValue(type)];
    }),
  );
  return holdsOne(nested) ? object : (nesting === 'list' ? listValue : setValue)(object.type, [object]);
}

export function normalizeLenient(block: BlockSchema, value: Value): Value {
  if (block.blocks.size === 0 || !isMapping(value)) return value;
  return mapElements(value, (member, name) => {
    const nested = block.blocks.get(String(name));
    if (!nested || nested.nesting === 'map' || hasDynamic(impliedType(nested.block))) return member;
    if (member.kind === 'unknown') return withMarks(placeholderBlocks(nested), member.marks);
    if (member.kind === 'null') return withMarks(absentBlocks(nested), member.marks);
    return mapObjects(nested, member, (object) => normalizeLenient(nested.block, object));
  });
}
