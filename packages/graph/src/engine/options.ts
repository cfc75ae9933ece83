import type { Diagnostic, Scope } from '@clusterkit/hcl';
import type { InstanceAddress, Selector } from '../address.ts';
import type { Configuration, InputValue, StateSetting } from '../module.ts';
import type { PlanMode } from '../plan/plan.ts';
import type { Environment, Provider, ProviderTable } from '../provider/provider.ts';
import type { ProvisionersFactory } from '../provider/provisioner.ts';
import type { State, StateStore } from '../state/state.ts';
import type { EngineEvent } from './events.ts';

export interface ValidateOptions {
  readonly configuration: Configuration;
  readonly providers: ProviderTable;
  readonly provisioners?: ProvisionersFactory;
  /** What providers, provisioners and `pathexpand` see. Empty by default. */
  readonly env?: Environment;
  /** `path.cwd`. The root module's folder by default. */
  readonly workingDirectory?: string;
  /** `terraform.workspace`. `default` by default. */
  readonly workspace?: string;
  /** Starts nothing new; work in flight is told to stop, and what it returns is recorded. */
  readonly signal?: AbortSignal;
  readonly onEvent?: (event: EngineEvent) => void;
}

export interface RunOptions extends ValidateOptions {
  readonly store: StateStore;
  /** The blocks about state that the program has taken care of in making `store`. A run refuses any other. */
  readonly handled?: readonly StateSetting[];
  /** False when the caller holds the lock already, or wants none. */
  readonly lock?: boolean;
  readonly lockTimeoutMs?: number;
  /** Laid over the configuration's `inputs`. `apply` reads only the ephemeral ones; the rest are in the plan. */
  readonly variables?: ReadonlyMap<string, InputValue>;
  /** How many operations run at once. 10 by default. */
  readonly parallelism?: number;
  /** Lets a test framework take part in a run. */
  readonly harness?: Harness;
}

export interface PlanOptions extends RunOptions {
  readonly mode?: PlanMode;
  /** False trusts the state and reads no object. */
  readonly refresh?: boolean;
  readonly targets?: readonly Selector[];
  readonly excludes?: readonly Selector[];
  readonly replace?: readonly InstanceAddress[];
}

export interface Harness {
  /** Puts another provider in place of the real one, for one instance. */
  substitute?(address: InstanceAddress, provider: Provider): Provider;
  /** Claims a failed condition as expected. What depends on it is still skipped, but the run does not reject. */
  expects?(diagnostic: Diagnostic): boolean;
  /** Gets the root module's scope when the run has ended, while its providers are still open. */
  inspect?(scope: Scope, redact: (text: string) => string): void | Promise<void>;
}

export interface ApplyResult {
  readonly state: State;
  readonly added: number;
  readonly changed: number;
  readonly destroyed: number;
  readonly imported: number;
  readonly forgotten: number;
}
