export type ResourceMode = 'managed' | 'data' | 'ephemeral';

/** A `count` index, a `for_each` key, or undefined for a single instance. */
export type InstanceKey = number | string | undefined;

export interface ModuleStep {
  readonly name: string;
  readonly key: InstanceKey;
}

/** A resource as its module declares it. */
export interface ResourceName {
  readonly mode: ResourceMode;
  readonly type: string;
  readonly name: string;
}

/** One instance of a resource in one instance of a module. */
export interface InstanceAddress extends ResourceName {
  readonly module: readonly ModuleStep[];
  readonly key: InstanceKey;
  /** As Terraform prints it; the key of every map of instances. */
  readonly text: string;
}

/** A module or a resource as users write it in `-target` or `moved`. An absent key may stand for every instance. */
export interface Selector {
  readonly module: readonly ModuleStep[];
  readonly resource?: ResourceName;
  readonly key?: InstanceKey;
}
