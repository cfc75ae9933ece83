// The attributes that a schema flags as sensitive or write-only.
import { attributeStep, isMapping, markPaths, nullValue, SENSITIVE } from '@clusterkit/hcl/internal';
import type { Path, Value } from '@clusterkit/hcl/internal';
import type { BlockSchema } from '../provider/schema.ts';
import { impliedType, perSchema } from './implied-type.ts';
import { elementPath, elementsOf, holdsOne, mapElements, mapObjects, memberOf, nestedOf } from './nesting.ts';

type Flag = 'sensitive' | 'writeOnly';

/** The members that have the flag, or have it somewhere inside. */
function membersWith(flag: Flag): (block: BlockSchema) => readonly string[] {
  const members: (block: BlockSchema) => readonly string[] = perSchema((block) =>
    [...impliedType(block).attributes.keys()].filter((name) => {
      const nested = nestedOf(block, name);
      return block.attributes.get(name)?.[flag] || (nested !== undefined && members(nested.block).length > 0);
    }),
  );
  return members;
}

const flagged = { sensitive: membersWith('sensitive'), writeOnly: membersWith('writeOnly') };

function collectSensitive(block: BlockSchema, object: Value, path: Path, paths: Path[]): Path[] {
  if (object.kind === 'null') return paths;
  for (const name of flagged.sensitive(block)) {
    const memberPath = [...path, attributeStep(name)];
    const member = memberOf(object, name);
    const nested = nestedOf(block, name);
    const elements = elementsOf(member);
    // A set's members cannot be marked one by one.
    if (!nested || block.attributes.get(name)?.sensitive || (member.kind === 'set' && elements.length > 0)) {
      paths.push(memberPath);
    } else if (holdsOne(nested)) {
      if (member.kind !== 'unknown') collectSensitive(nested.block, member, memberPath, paths);
    } else {
      for (const [key, element] of elements)
        collectSensitive(nested.block, element, elementPath(memberPath, key), paths);
    }
  }
  return paths;
}

/** Includes attributes that are null, as OpenTofu does. */
export function sensitivePathsOf(block: BlockSchema, value: Value): Path[] {
  return collectSensitive(block, value, [], []);
}

/** Marks what the schema calls sensitive, and the given paths too. */
export function markSensitive(block: BlockSchema, value: Value, paths: readonly Path[] = []): Value {
  const marked = [...paths, ...sensitivePathsOf(block, value)].map((path) => ({ path, marks: SENSITIVE }));
  return marked.length === 0 ? value : markPaths(value, marked);
}

/** Sets every write-only attribute to an unmarked null. */
export function withoutWriteOnly(block: BlockSchema, value: Value): Value {
  const names = flagged.writeOnly(block);
  if (names.length === 0 || !isMapping(value)) return value;
  return mapElements(value, (member, key) => {
    const name = String(key);
    const nested = nestedOf(block, name);
    if (!names.includes(name)) return member;
    if (!nested || block.attributes.get(name)?.writeOnly) return nullValue(impliedType(block).attributes.get(name));
    return mapObjects(nested, member, (object) => withoutWriteOnly(nested.block, object));
  });
}
