import type { Path, Value } from '@clusterkit/hcl';
import type { InstanceAddress, InstanceKey, Selector } from '../address.ts';
import type { ResourceSchema } from '../provider/schema.ts';
import type { CheckResult, State } from '../state/state.ts';

export type PlanMode = 'normal' | 'destroy' | 'refresh-only';

export type Action =
  | 'no-op'
  | 'create'
  | 'read'
  | 'update'
  | 'delete'
  | 'delete-then-create'
  | 'create-then-delete'
  | 'forget';

/** Spelled as `action_reason` in Terraform's JSON plan. */
export type ActionReason =
  | 'replace_because_tainted'
  | 'replace_because_cannot_update'
  | 'replace_by_request'
  | 'replace_by_triggers'
  | 'delete_because_no_resource_config'
  | 'delete_because_wrong_repetition'
  | 'delete_because_count_index'
  | 'delete_because_each_key'
  | 'delete_because_enabled_false'
  | 'delete_because_no_module'
  | 'delete_because_no_move_target'
  | 'read_because_config_unknown'
  | 'read_because_dependency_pending'
  | 'read_because_check_nested';

export interface Change {
  readonly address: InstanceAddress;
  /** Set when the object has moved. */
  readonly previousAddress?: InstanceAddress;
  readonly deposed?: string;
  /** As in `StoredObject`. */
  readonly provider: string;
  readonly providerKey?: InstanceKey;
  readonly action: Action;
  readonly reason?: ActionReason;
  /** The entry of `replace_triggered_by` that fired, without its instance key. */
  readonly trigger?: string;
  /** Both carry their sensitive marks, and are null where there is no object. */
  readonly before: Value;
  readonly after: Value;
  readonly replacePaths: readonly Path[];
  readonly private?: string;
  readonly importId?: string;
}

export interface OutputChange {
  readonly name: string;
  readonly action: 'no-op' | 'create' | 'update' | 'delete';
  /** A sensitive output's value is marked as a whole. */
  readonly before: Value;
  readonly after: Value;
}

/** Plain data: all that `apply` needs besides the configuration, and all that a renderer needs. */
export interface Plan {
  readonly mode: PlanMode;
  /** In address order, with the instances that need no change. */
  readonly changes: readonly Change[];
  /** What changed outside since the last apply. */
  readonly drift: readonly Change[];
  /** Addresses in `drift` that a planned change depends on. */
  readonly relevantDrift: readonly string[];
  readonly outputs: readonly OutputChange[];
  readonly checks: readonly CheckResult[];
  /** As given, before conversion: every root variable but the ephemeral ones, which `apply` must be given again. */
  readonly variables: ReadonlyMap<string, Value>;
  /** The state after moves, imports and refresh. Its lineage and serial are those the plan was made from. */
  readonly priorState: State;
  /** Secrets that objects repeated before they were read again or dropped. Other objects may still hold them. */
  readonly formerCopies?: readonly string[];
  /** Resources, without keys, that depend on nothing sensitive. A common word in them is no copy of a secret. */
  readonly apartFromSecrets?: readonly string[];
  /** For each type in `changes`, `drift` and `priorState`, by `schemaKey`. */
  readonly schemas: ReadonlyMap<string, ResourceSchema>;
  readonly targets: readonly Selector[];
  readonly excludes: readonly Selector[];
  readonly workspace: string;
  /** Tells whether the stored state has changed since, which includes its journal. */
  readonly stateDigest: string;
  readonly configurationDigest: string;
  /** RFC 3339; the value of `plantimestamp()`. */
  readonly timestamp: string;
}

export function schemaKey({ mode, type }: Pick<InstanceAddress, 'mode' | 'type'>): string {
  return `${mode}.${type}`;
}

/** Whether there is anything to apply; what `-detailed-exitcode` reports. */
export function hasChanges(plan: Plan): boolean {
  const alters = (change: Change): boolean =>
    (change.action !== 'no-op' && change.reason !== 'read_because_check_nested') ||
    change.previousAddress !== undefined ||
    change.importId !== undefined;
  return (
    plan.changes.some(alters) ||
    plan.outputs.some(({ action }) => action !== 'no-op') ||
    (plan.mode === 'refresh-only' && plan.drift.length > 0)
  );
}
