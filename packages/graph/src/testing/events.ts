import type { Diagnostic } from '@clusterkit/hcl';
import type { Configuration } from '../module.ts';
import type { Plan } from '../plan/plan.ts';
import type { State } from '../state/state.ts';

/** `fail` is an assertion that does not hold. Anything else that goes wrong is an `error`, and skips the rest of the file. */
export type TestStatus = 'pass' | 'fail' | 'error' | 'skip';

export interface RunResult {
  readonly name: string;
  readonly status: TestStatus;
  readonly diagnostics: readonly Diagnostic[];
  /** Once there is a plan; `state` is what applying it gave. Unlike the rest, these hold sensitive values. */
  readonly details?: { readonly configuration: Configuration; readonly plan: Plan; readonly state?: State };
}

export interface FileResult {
  readonly path: string;
  readonly status: TestStatus;
  readonly runs: readonly RunResult[];
}

/** Objects that a test made and that have not been destroyed. */
export interface Leftover {
  readonly path: string;
  /** The last run that applied to this state. */
  readonly run: string;
  readonly state: State;
  /** The addresses of `state`'s managed objects. */
  readonly objects: readonly { readonly address: string; readonly deposed?: string }[];
  /** Creates that have begun and have no result yet. */
  readonly creating: readonly string[];
}

export type TestEvent =
  /** `leftovers` tells, at any later moment, what would remain if the process ended then. */
  | { readonly type: 'start'; readonly files: ReadonlyMap<string, readonly string[]>; leftovers(): Leftover[] }
  | { readonly type: 'warning'; readonly diagnostic: Diagnostic }
  | { readonly type: 'run'; readonly path: string; readonly result: RunResult }
  /** Comes after the file's runs, and before its clean-up. */
  | { readonly type: 'file'; readonly result: FileResult }
  /** One for each state. Its `objects` are empty when all was destroyed. */
  | { readonly type: 'cleanup'; readonly leftover: Leftover; readonly diagnostics: readonly Diagnostic[] };

export interface SuiteResult {
  /** As in OpenTofu, leftovers do not change it. An interrupt makes it `error`. */
  readonly status: TestStatus;
  readonly files: readonly FileResult[];
  readonly leftovers: readonly Leftover[];
}
