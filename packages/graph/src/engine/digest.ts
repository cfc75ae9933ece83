import { createHash } from 'node:crypto';
import { compareStrings } from '@clusterkit/hcl/internal';
import type { Configuration } from '../module.ts';
import { entryLine } from '../state/journal-format.ts';
import { stateDigest } from '../state/state-format.ts';
import type { State } from '../state/state.ts';

/** Covers open intents too: a plan that has not looked for their objects would make them again. */
export function recordedDigest(state: State): string {
  if (!state.interrupted?.length) return stateDigest(state);
  return createHash('sha256')
    .update(stateDigest(state) + state.interrupted.map(entryLine).join(''))
    .digest('hex');
}

export function configurationDigest({ files }: Configuration): string {
  const sorted = [...files].sort(([left], [right]) => compareStrings(left, right));
  return createHash('sha256').update(JSON.stringify(sorted)).digest('hex');
}
