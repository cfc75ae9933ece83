import { nullValue, unmarkDeep, type Diagnostics } from '@clusterkit/hcl';
import type { Change } from '../../plan/plan.ts';
import type { ResourceSchema } from '../../provider/schema.ts';
import { impliedType, markSensitive } from '../../schema/index.ts';
import { identityOf } from '../../state/identity.ts';
import { objectKey, type StoredObject } from '../../state/state.ts';
import { newModuleInstance } from '../evaluation/expansion.ts';
import { memberFor, SINGLE } from '../evaluation/repetition.ts';
import { removalOf } from '../graph/graph.ts';
import type { ProviderNode, ResourceNode } from '../graph/nodes.ts';
import { stringsIn } from '../providers/calls.ts';
import { encodeObject } from '../providers/objects.ts';
import { announced, partListener } from '../providers/progress.ts';
import type { Application } from './application.ts';
import { provision } from './provisioning.ts';
import { isMachine } from './suppliers.ts';

/** A delete, or the deleting half of a replacement. */
export interface Deletion {
  readonly change: Change;
  /** As the plan found it. */
  readonly stored: StoredObject;
  readonly node: ResourceNode | undefined;
  readonly provider: ProviderNode;
}

export async function deleteObject(
  application: Application,
  deletion: Deletion,
  diagnostics: Diagnostics,
): Promise<void> {
  const { walk, recorder, tally, deposedKeys } = application;
  const { run } = walk;
  const { change, node } = deletion;
  const { address, before } = change;
  const deposed = change.action === 'create-then-delete' ? deposedKeys.get(address.text) : change.deposed;
  const key = objectKey({ address, deposed });
  const stored = recorder.objects.get(key)!;
  const schema: ResourceSchema = node?.schema ?? (await run.pool.schema(deletion.provider.source, address));
  const { provider } = walk.providers.at(deletion.provider, stored.providerKey, address, node?.range);
  const site = run.site({ range: node?.range }, diagnostics);
  site.conceal(before);
  const nothing = nullValue(impliedType(schema.block));

  await announced(run, 'delete', stored, before, async () => {
    if (!stored.tainted && deposed === undefined) await provisionBeforeDelete(application, deletion, diagnostics);
    if (schema.residence !== 'state') await recorder.intend({ key, action: 'delete' });
    const bytes = (change.action === 'delete' ? change.private : undefined) ?? stored.private;
    const request = {
      type: address.type,
      prior: unmarkDeep(before),
      planned: { value: nothing, private: bytes, identity: identityOf(stored) },
      config: nothing,
      awaitOthers: run.slots.patience(),
      part: partListener(run, address, site),
    };
    const left = await site.attempt('Cannot delete the object', () => provider.apply(request, site));
    if (left?.value.kind === 'object') {
      if (diagnostics.errorCount === 0)
        site.blame('Provider returned an object after delete', ['The object still exists.']);
      const value = markSensitive(schema.block, left.value, stored.sensitivePaths);
      recorder.settle(key, [], [{ ...stored, ...encodeObject(schema, { value, private: left.private }) }]);
    } else {
      recorder.settle(key, diagnostics.errorCount === 0 ? [key] : [], []);
    }
    diagnostics.throwIfFailed();
    return { value: nothing };
  });
  tally.destroyed++;
  if (!isMachine(schema)) return;
  const provisioners = await run.provisioners();
  const holds = (host: string): boolean => stringsIn(before).includes(host);
  await site.ask('Cannot forget the host key', () => provisioners?.machineDeleted({ address: address.text, holds }));
}

// These provisioners see only the object, its key and the paths, as the rest of its module may be gone.
async function provisionBeforeDelete(
  { walk, recorder, suppliers }: Application,
  { change: { address, before }, node }: Deletion,
  diagnostics: Diagnostics,
): Promise<void> {
  const owner = node ?? removalOf(walk.graph, address);
  const provisioners = owner?.provisioners.filter(({ config }) => config.when === 'destroy') ?? [];
  if (!owner || provisioners.length === 0) return;
  await recorder.durable();
  const scope = walk.scope(newModuleInstance(owner.place, undefined, SINGLE), memberFor(address.key), ['self', before]);
  if (node) suppliers.note(address, node.schema, before);
  await provision(
    walk.run,
    { address, provisioners, scope, suppliersOf: (bound, host) => (node ? suppliers.of(node, bound, host) : []) },
    diagnostics,
  );
}

export async function forgetObject({ walk, recorder, tally }: Application, change: Change): Promise<void> {
  await announced(walk.run, 'forget', change, change.before, async () => {
    recorder.settle(objectKey(change), [objectKey(change)], []);
    return { value: change.after };
  });
  tally.forgotten++;
}
