import { failure, unmarkDeep, type Diagnostics } from '@clusterkit/hcl';
import type { InstanceAddress } from '../../address.ts';
import type { ActionReason } from '../../plan/plan.ts';
import type { ResourceSchema } from '../../provider/schema.ts';
import { objectKey, type StoredObject } from '../../state/state.ts';
import type { ProviderInstance } from '../evaluation/configured-providers.ts';
import type { ModuleInstance } from '../evaluation/expansion.ts';
import { removalOf } from '../graph/graph.ts';
import type { ProviderNode, ResourceNode } from '../graph/nodes.ts';
import type { CallSite } from '../providers/calls.ts';
import type { Draft } from './draft.ts';
import { unaskedDelete } from './precious.ts';
import { refreshObject, type CurrentObject } from './refresh.ts';

/** Plans a stored object that no declared instance claims. `node` is its resource, if that is still declared. */
export async function planOrphan(
  draft: Draft,
  stored: StoredObject,
  node: ResourceNode | undefined,
  providerNode: ProviderNode,
  diagnostics: Diagnostics,
): Promise<void> {
  const { walk, mode } = draft.inputs;
  const { address, deposed } = stored;
  if (address.mode !== 'managed') return void draft.objects.delete(objectKey(stored));
  const schema = node?.schema ?? (await walk.run.pool.schema(providerNode.source, address));
  const provider = walk.providers.at(providerNode, stored.providerKey, address, node?.range);
  const site = walk.run.site({ range: node?.range }, diagnostics);
  const current = await refreshObject(draft, stored, schema, provider, site);
  if (!current || mode === 'refresh-only') return;
  const reason = deposed === undefined && mode === 'normal' ? reasonFor(draft, address, node) : undefined;
  await planRemoval(draft, current, node, schema, provider, reason, site);
}

export async function planRemoval(
  draft: Draft,
  { stored, value, identity }: CurrentObject,
  node: ResourceNode | undefined,
  schema: ResourceSchema,
  provider: ProviderInstance,
  reason: ActionReason | undefined,
  site: CallSite,
): Promise<void> {
  const { address, deposed } = stored;
  const removed = node ? undefined : removalOf(draft.inputs.walk.graph, address)?.removed;
  const forget = removed !== undefined && !removed.destroy;
  if (forget) {
    const detail = `${address.text} will stay as it is, but will no longer be managed. To manage it again, import it.`;
    site.diagnostics.warning('forgotten', 'Resource going to be removed from the state', detail, removed.range);
  } else if (deposed === undefined) {
    refuseIfProtected(node, address);
    if (schema.precious && !removed && draft.inputs.mode === 'normal') throw unaskedDelete(address, node?.range);
  }
  const planned =
    forget || !provider.provider.planDelete
      ? stored
      : await site.ask('Cannot plan the delete', () =>
          provider.provider.planDelete!(
            address.type,
            { value: unmarkDeep(value), private: stored.private, identity },
            site,
          ),
        );
  draft.add(stored, provider, schema, {
    action: forget ? 'forget' : 'delete',
    reason,
    before: value,
    private: planned.private,
  });
}

export function refuseIfProtected(node: ResourceNode | undefined, { text }: InstanceAddress): void {
  if (!node?.resource.lifecycle.preventDestroy) return;
  const detail = `The plan would destroy ${text}, which sets prevent_destroy. Undo what causes this, or remove prevent_destroy.`;
  throw failure('prevent-destroy', 'Instance cannot be destroyed', detail, node.range);
}

function reasonFor(draft: Draft, address: InstanceAddress, node: ResourceNode | undefined): ActionReason {
  if (!node) return draft.originOf(address) ? 'delete_because_no_move_target' : 'delete_because_no_resource_config';
  let holder: ModuleInstance | undefined = draft.inputs.walk.root;
  for (const { name, key } of address.module) holder = holder?.children.get(`module.${name}`)?.get(key);
  if (!holder) return 'delete_because_no_module';
  const kind = node.resource.repetition?.kind;
  if (kind === 'count' && typeof address.key === 'number') return 'delete_because_count_index';
  if (kind === 'for_each' && typeof address.key === 'string') return 'delete_because_each_key';
  return kind === 'enabled' && address.key === undefined
    ? 'delete_because_enabled_false'
    : 'delete_because_wrong_repetition';
}
