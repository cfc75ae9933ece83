import { nullValue, type Value } from '@clusterkit/hcl';
import { declaredText, resourceText, type InstanceAddress } from '../../address.ts';
import { modulePrefix } from '../evaluation/expansion.ts';
import { schemaKey, type Change, type PlanMode } from '../../plan/plan.ts';
import type { ResourceSchema } from '../../provider/schema.ts';
import { impliedType } from '../../schema/index.ts';
import { objectKey, type StoredObject } from '../../state/state.ts';
import type { ProviderInstance } from '../evaluation/configured-providers.ts';
import type { Walk } from '../evaluation/walk.ts';
import type { Ancestry } from '../graph/ancestry.ts';
import type { Target } from '../providers/progress.ts';
import type { PendingImport } from './imports.ts';
import type { Moves } from './moves.ts';
import type { Selection } from './selection.ts';

export interface DraftInputs {
  readonly walk: Walk;
  readonly ancestry: Ancestry;
  readonly selection: Selection;
  readonly moves: Moves;
  readonly mode: PlanMode;
  readonly refresh: boolean;
  /** The texts of the instances to replace whatever their changes. */
  readonly replace: ReadonlySet<string>;
}

export type ChangeContent = Pick<Change, 'action' | 'reason' | 'trigger' | 'private' | 'importId'> &
  Partial<Pick<Change, 'before' | 'after' | 'replacePaths'>>;

/** A plan while it is being made. */
export class Draft {
  readonly inputs: DraftInputs;
  /** Becomes the plan's prior state. */
  readonly objects: Map<string, StoredObject>;
  readonly changes: Map<string, Change> = new Map();
  readonly drift: Change[] = [];
  readonly schemas: Map<string, ResourceSchema> = new Map();
  /** Those that no instance has taken up yet. */
  readonly imports: Map<string, PendingImport> = new Map();
  /** For each resource with something to do, by address without keys: the prefixes of its module instances that have. */
  readonly busy: Map<string, Set<string>> = new Map();
  /** Resources, with the keys of their modules, that have an instance to update or replace. */
  readonly altered: Set<string> = new Set();

  constructor(inputs: DraftInputs) {
    this.inputs = inputs;
    this.objects = inputs.moves.objects;
  }

  originOf(address: InstanceAddress): InstanceAddress | undefined {
    const origin = this.inputs.moves.origins.get(address.text);
    return origin?.text === address.text ? undefined : origin;
  }

  describe(target: Target, provider: ProviderInstance, schema: ResourceSchema, content: ChangeContent): Change {
    const { address, deposed } = target;
    const absent = (): Value => nullValue(impliedType(schema.block));
    this.schemas.set(schemaKey(address), schema);
    return {
      address,
      previousAddress: this.inputs.mode === 'destroy' ? undefined : this.originOf(address),
      deposed,
      provider: provider.address,
      providerKey: provider.key,
      action: content.action,
      reason: content.reason,
      trigger: content.trigger,
      before: content.before ?? absent(),
      after: content.after ?? absent(),
      replacePaths: content.replacePaths ?? [],
      private: content.private,
      importId: content.importId,
    };
  }

  add(target: Target, provider: ProviderInstance, schema: ResourceSchema, content: ChangeContent): Change {
    const change = this.describe(target, provider, schema, content);
    const { address, action } = change;
    this.changes.set(objectKey(change), change);
    if (action === 'no-op') return change;
    const text = declaredText(address);
    const prefix = modulePrefix(address.module);
    this.busy.set(text, (this.busy.get(text) ?? new Set<string>()).add(prefix));
    if (isAlteration(change)) this.altered.add(prefix + resourceText(address));
    return change;
  }
}

export const isReplacement = ({ action }: Change): boolean =>
  action === 'delete-then-create' || action === 'create-then-delete';
export const isAlteration = (change: Change): boolean => change.action === 'update' || isReplacement(change);
