import { randomUUID } from 'node:crypto';
import { sameContent } from './state-format.ts';
import type { State } from './state.ts';

/** What a store keeps when `next` is checkpointed over `stored`: `stored` itself if nothing differs. */
export function successor(stored: State, next: State): State {
  if (stored.lineage !== '' && sameContent(stored, next)) return stored;
  return stamped(next, stored.lineage, stored.serial + 1);
}

/** The contents of `state` under another lineage and serial. The maps are copied, as a run goes on changing its own. */
export function stamped(state: State, lineage: string, serial: number): State {
  return {
    lineage: lineage || randomUUID(),
    serial,
    objects: new Map(state.objects),
    outputs: new Map(state.outputs),
    checks: state.checks,
    foreign: state.foreign,
  };
}
