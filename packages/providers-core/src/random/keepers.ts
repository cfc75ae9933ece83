import { optional } from '@clusterkit/graph/provider';
import { identical, type Value } from '@clusterkit/hcl';
import { stringMap } from '../triggers.ts';

/** The most characters, bytes or items of one random value. */
export const sizeLimit = 1 << 20;

/** Older providers did not store null keepers, so gaining one is no reason for a new value. */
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

export const keepers = optional(stringMap, { replace: keepersDiffer });
