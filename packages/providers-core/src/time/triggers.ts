import { optional } from '@clusterkit/graph/provider';
import type { Value } from '@clusterkit/hcl';
import { stringMap } from '../triggers.ts';

/** What the real provider stores on import. */
export const imported: { readonly triggers: ReadonlyMap<string, string> } = { triggers: new Map() };

function isEmpty(value: Value): boolean {
  return value.kind === 'null' || (value.kind === 'map' && value.entries.size === 0);
}

/** Null and empty are alike, or else an import without `triggers` in the configuration would replace its object. */
export const triggers = optional(stringMap, { replace: (prior, planned) => !isEmpty(prior) || !isEmpty(planned) });
