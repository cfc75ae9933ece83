// The form that every input language is lowered to. The engine sees nothing else of a configuration.
import type { Body, Expression, Path, Range, Traversal, TypeConstraint, Value } from '@clusterkit/hcl/internal';
import type { ResourceName, Selector } from './address.ts';
import type { Provider } from './provider/provider.ts';

export interface Condition {
  readonly condition: Expression;
  readonly errorMessage: Expression;
  readonly range: Range;
}

export interface Variable {
  readonly name: string;
  /** Undefined when no type is declared. */
  readonly constraint?: TypeConstraint;
  /** Already converted to the type. Undefined makes the variable required. */
  readonly default?: Value;
  readonly nullable: boolean;
  readonly sensitive: boolean;
  readonly ephemeral: boolean;
  readonly validations: readonly Condition[];
  readonly description?: string;
  readonly deprecated?: string;
  readonly range: Range;
}

export interface Local {
  readonly name: string;
  readonly value: Expression;
  readonly range: Range;
}

export interface Output {
  readonly name: string;
  readonly value: Expression;
  readonly sensitive: boolean;
  readonly ephemeral: boolean;
  readonly dependsOn: readonly Traversal[];
  readonly preconditions: readonly Condition[];
  readonly description?: string;
  readonly deprecated?: string;
  readonly range: Range;
}

export interface Repetition {
  readonly kind: 'count' | 'for_each' | 'enabled';
  readonly expression: Expression;
}

/** A provider configuration by the name that one module knows it by. */
export interface ProviderReference {
  readonly localName: string;
  readonly alias?: string;
  /** Picks one instance of a configuration that has `for_each`. */
  readonly key?: Expression;
  readonly range: Range;
}

export interface ProviderRequirement {
  /** In the form of `ProviderTable`'s keys. */
  readonly source: string;
  /** The public registry that `source` leaves out, if one was written. */
  readonly registry?: string;
  readonly constraints: readonly { readonly text: string; readonly range: Range }[];
  readonly configurationAliases: readonly string[];
  readonly range: Range;
}

export interface ProviderConfig {
  readonly localName: string;
  readonly alias?: string;
  readonly forEach?: Expression;
  readonly body: Body;
  /** Makes a mock of the provider, for a test. A mock has no settings. */
  readonly standIn?: (real: Provider) => Provider;
  readonly range: Range;
}

export interface ProvisionerConfig {
  readonly type: string;
  readonly when: 'create' | 'destroy';
  readonly onFailure: 'fail' | 'continue';
  readonly body: Body;
  /** The resource's `connection` block with the provisioner's own laid over it. */
  readonly connection?: Body;
  readonly range: Range;
}

/** One entry of `replace_triggered_by`: a resource of the same module, one instance, or an attribute. */
export interface ReplaceTrigger {
  readonly resource: ResourceName;
  /** A constant, `count.index` or `each.key`. */
  readonly key?: Expression;
  readonly path: Path;
  readonly range: Range;
}

export interface Lifecycle {
  readonly createBeforeDestroy: boolean;
  readonly preventDestroy: boolean;
  readonly ignoreChanges: 'all' | readonly Traversal[];
  readonly replaceTriggeredBy: readonly ReplaceTrigger[];
  readonly preconditions: readonly Condition[];
  readonly postconditions: readonly Condition[];
}

export interface Resource extends ResourceName {
  readonly provider: ProviderReference;
  /** Decoded against the provider's schema later. */
  readonly body: Body;
  readonly repetition?: Repetition;
  readonly dependsOn: readonly Traversal[];
  readonly lifecycle: Lifecycle;
  readonly provisioners: readonly ProvisionerConfig[];
  /** The `check` block that this data source is scoped to. */
  readonly check?: string;
  /** Instances that name the same mutex, in any module, are never worked on at the same time. */
  readonly mutex?: string;
  readonly range: Range;
}

export interface ModuleCall {
  readonly name: string;
  readonly source: string;
  readonly versionConstraint?: string;
  readonly module: Module;
  /** Each names a variable of `module`, and every required variable is here. */
  readonly inputs: ReadonlyMap<string, Expression>;
  readonly repetition?: Repetition;
  readonly dependsOn: readonly Traversal[];
  readonly providers: readonly { readonly inChild: ProviderReference; readonly inParent: ProviderReference }[];
  readonly range: Range;
}

export interface Check {
  readonly name: string;
  readonly assertions: readonly Condition[];
  readonly range: Range;
}

/** Both ends are relative to the module, and both are modules or both are resources. */
export interface Moved {
  readonly from: Selector;
  readonly to: Selector;
  readonly range: Range;
}

export interface Removed {
  /** Relative to the module, and without keys. */
  readonly from: Selector;
  readonly destroy: boolean;
  readonly provisioners: readonly ProvisionerConfig[];
  readonly range: Range;
}

export interface Import {
  readonly to: {
    readonly module: readonly { readonly name: string; readonly key?: Expression }[];
    readonly resource: ResourceName;
    readonly key?: Expression;
  };
  readonly id: Expression;
  readonly forEach?: Expression;
  readonly range: Range;
}

export interface Module {
  /** `path.module`: relative to the root module, with forward slashes. */
  readonly directory: string;
  readonly variables: ReadonlyMap<string, Variable>;
  readonly locals: ReadonlyMap<string, Local>;
  readonly outputs: ReadonlyMap<string, Output>;
  /** By `resourceText`, such as `data.http.version`. */
  readonly resources: ReadonlyMap<string, Resource>;
  readonly calls: ReadonlyMap<string, ModuleCall>;
  /** By local name. Has every name that the module uses, whether declared or implied. */
  readonly requiredProviders: ReadonlyMap<string, ProviderRequirement>;
  /** By `name` or `name.alias`. */
  readonly providers: ReadonlyMap<string, ProviderConfig>;
  readonly checks: ReadonlyMap<string, Check>;
  readonly moved: readonly Moved[];
  readonly removed: readonly Removed[];
  readonly imports: readonly Import[];
}

/** What a configuration can ask about the keeping of its state. Only the program that makes the store can do these. */
export type StateSetting = 'backend' | 'encryption';

export interface Configuration {
  readonly root: Module;
  /** The absolute folder of the root module. */
  readonly directory: string;
  /** The text of every file that was loaded, by path from `directory`. A saved plan carries it. */
  readonly files: ReadonlyMap<string, string>;
  /** The values for root variables that it was loaded with. A run lays its own `variables` over them. */
  readonly inputs?: ReadonlyMap<string, InputValue>;
  /** Where each is asked for. A run refuses one that its `handled` option leaves out. */
  readonly stateSettings?: ReadonlyMap<StateSetting, Range>;
}

/** A value for a root variable, before conversion to its type. */
export interface InputValue {
  readonly value: Value;
  /** Where it was written, if in a file. */
  readonly range?: Range;
}
