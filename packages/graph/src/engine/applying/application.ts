import type { Plan } from '../../plan/plan.ts';
import type { Walk } from '../evaluation/walk.ts';
import type { Ancestry } from '../graph/ancestry.ts';
import type { ApplyResult } from '../options.ts';
import type { Recorder } from './recorder.ts';
import type { Suppliers } from './suppliers.ts';

export type Tally = { -readonly [Count in Exclude<keyof ApplyResult, 'state'>]: number };

/** What the steps of one apply share. */
export interface Application {
  readonly plan: Plan;
  readonly walk: Walk;
  readonly ancestry: Ancestry;
  readonly recorder: Recorder;
  readonly suppliers: Suppliers;
  readonly tally: Tally;
  /** The key under which each object replaced by `create_before_destroy` now waits, by its address. */
  readonly deposedKeys: Map<string, string>;
}
