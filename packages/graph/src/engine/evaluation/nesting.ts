import { failure, type Range, type Type, type Value } from '@clusterkit/hcl';

/** State spends two levels of JSON on each level of a type, and JSON is read to 1,000 levels. */
const MOST_LEVELS = 400;

// Values share their parts, so without this a chain of locals would be measured over and over.
const depths = new WeakMap<Type, number>();
// A flat type up to this wide is measured faster than it is remembered.
const QUICK_WIDTH = 16;

function depthOf(type: Type): number {
  if (!('element' in type || type.kind === 'tuple' || type.kind === 'object')) return 0;
  let depth = depths.get(type);
  if (depth !== undefined) return depth;
  const parts =
    type.kind === 'object' ? type.attributes.values() : type.kind === 'tuple' ? type.elements : [type.element];
  depth = 1;
  let width = 0;
  for (const part of parts) {
    depth = Math.max(depth, depthOf(part) + 1);
    width++;
  }
  if (depth > 1 || width > QUICK_WIDTH) depths.set(type, depth);
  return depth;
}

/** The parser limits one expression, but values can wrap one another until no state could be read back. */
export function limitNesting(value: Value, range: Range | undefined): Value {
  if (depthOf(value.type) <= MOST_LEVELS) return value;
  const detail = `This value nests more than ${MOST_LEVELS} levels, which is the limit. Flatten it, or keep it as text.`;
  throw failure('value-too-deep', 'Value is nested too deeply', detail, range);
}
