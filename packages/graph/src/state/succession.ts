import { randomUUID } from 'node:crypto';
import { sameContent } from './state-format.ts';
import type { State } from './state.ts';

/** What a store keeps when `next` is checkpointed over `stored`: `stored` itself if nothing differs and it is not `outdated`. */
export function successor(stored: State, next: State, outdated: boolean = false): State {
  if (!outdated && stored.lineage !== '' && sameContent(stored, next)) return stored;
  return stamped(next, stored.lineage, stored.serial + 1);
}

/** What a store keeps when `state` is pushed over `stored`. */
export function pushed(stored: State, state: State): State {
  const unchanged = stored.lineage !== '' && sameContent(stored, state);
  // OpenTofu saves a pushed state twice, and counts both.
  return stamped(state, state.lineage, unchanged ? state.serial : state.serial + 2);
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
