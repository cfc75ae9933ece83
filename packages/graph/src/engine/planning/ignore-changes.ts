import { isMapping, mapValue, nullValue, objectValue } from '@clusterkit/hcl/internal';
import { pathsEqual, transform, valueAt, withMarks } from '@clusterkit/hcl/internal';
import type { Path, Value } from '@clusterkit/hcl/internal';
import type { Lifecycle } from '../../module.ts';
import type { BlockSchema } from '../../provider/schema.ts';
import { mapObjects } from '../../schema/nesting.ts';

/** The configuration as if its ignored parts had kept their prior values. */
export function ignoreChanges(
  ignored: Lifecycle['ignoreChanges'],
  block: BlockSchema | undefined,
  prior: Value,
  config: Value,
): Value {
  if (ignored === 'all') return block ? configurablePart(block, prior) : prior;
  let result = config;
  for (const { root, steps } of ignored) {
    const path: Path = [{ kind: 'attribute', name: root }, ...steps];
    const last = path.at(-1)!;
    const key = last.kind === 'index' && last.key.kind === 'string' ? last.key.value : undefined;
    result = keepPrior(prior, result, key === undefined ? path : path.slice(0, -1), key);
  }
  return result;
}

function keepPrior(prior: Value, config: Value, path: Path, key: string | undefined): Value {
  const before = valueAt(prior, path);
  const now = valueAt(config, path);
  if (!before || !now) return config;
  const kept = key !== undefined && now.type.kind === 'map' ? withPriorEntry(before, now, key) : before;
  return transform(config, (value, at) => (pathsEqual(at, path) ? kept : value));
}

function withPriorEntry(prior: Value, config: Value, key: string): Value {
  if (config.type.kind !== 'map' || config.kind === 'unknown') return config;
  const entries = new Map(isMapping(config) ? config.entries : []);
  const entry = isMapping(prior) ? prior.entries.get(key) : undefined;
  if (entry) entries.set(key, withMarks(entry, prior.marks & ~config.marks));
  else entries.delete(key);
  if (entries.size === 0 && config.kind === 'null') return config;
  return withMarks(mapValue(config.type.element, entries), config.marks);
}

// A provider expects null for whatever a configuration cannot set.
function configurablePart(block: BlockSchema, object: Value): Value {
  if (object.kind !== 'object') return object;
  const entries = Array.from(object.entries, ([name, value]): [string, Value] => {
    const attribute = block.attributes.get(name);
    if (attribute?.computed && !attribute.optional) return [name, nullValue(value.type)];
    const nested = attribute ? attribute.nested : block.blocks.get(name);
    return [name, nested ? mapObjects(nested, value, (inner) => configurablePart(nested.block, inner)) : value];
  });
  return withMarks(objectValue(entries), object.marks);
}
