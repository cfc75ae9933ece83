// What a test file is lowered to.
import type { Expression, Range, Value } from '@clusterkit/hcl';
import type { InstanceAddress, Selector } from '../address.ts';
import type { Condition, Module, ModuleCall, ProviderConfig } from '../module.ts';

export type Values = ReadonlyMap<string, Value>;

/** An `override_resource`, `override_data` or `override_module` block. */
export interface Override {
  /** Without keys. */
  readonly target: Selector;
  readonly values: Values;
  readonly range: Range;
}

/** By the text of the target. */
export type Overrides = ReadonlyMap<string, Override>;

export interface Mock {
  /** By `managed.TYPE` or `data.TYPE`. */
  readonly defaults: ReadonlyMap<string, Values>;
  readonly overrides: Overrides;
}

export interface TestProvider {
  readonly config: ProviderConfig;
  readonly mock?: Mock;
}

export interface TestRun {
  readonly name: string;
  readonly command: 'plan' | 'apply';
  readonly planOptions: {
    readonly mode: 'normal' | 'refresh-only';
    readonly refresh: boolean;
    readonly targets: readonly Selector[];
    readonly replace: readonly InstanceAddress[];
  };
  readonly variables: ReadonlyMap<string, Expression>;
  /** Empty gives the module all the providers of the file. */
  readonly providers: ModuleCall['providers'];
  /** Runs in place of the root module. Runs with the same `source` share a state. */
  readonly alternative?: { readonly source: string; readonly local: boolean; readonly module: Module };
  readonly assertions: readonly Condition[];
  /** By address, such as `var.size`. */
  readonly expectedFailures: ReadonlyMap<string, Range>;
  readonly overrides: Overrides;
  readonly range: Range;
}

export interface TestFile {
  /** From the root module, with forward slashes. */
  readonly path: string;
  readonly variables: ReadonlyMap<string, Expression>;
  /** By `name` or `name.alias`. */
  readonly providers: ReadonlyMap<string, TestProvider>;
  readonly overrides: Overrides;
  readonly runs: readonly TestRun[];
}
