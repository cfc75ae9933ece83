import { optional, shape } from '@clusterkit/graph/provider';
import { identical, type Value } from '@clusterkit/hcl';

export const stringMap = shape.map(shape.nullable(shape.string));

/** Arbitrary values whose change replaces the object. */
export const triggers = optional(stringMap, { replace: true });

function keepersDiffer(prior: Value, planned: Value): boolean {
  if (planned.kind === 'unknown') return true;
  const before = prior.kind === 'map' ? prior.entries : new Map<string, Value>();
  const after = planned.kind === 'map' ? planned.entries : new Map<string, Value>();
  for (const [key, value] of before) {
    const kept = after.get(key);
    if (kept === undefined || !identical(value, kept)) return true;
  }
  return Array.from(after).some(([key, value]) => !before.has(key) && value.kind !== 'null');
}

/** Like `triggers`, but older providers stored no null entry or empty map, so gaining one replaces nothing. */
export const keepers = optional(stringMap, { replace: keepersDiffer });
