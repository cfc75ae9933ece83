import type { Diagnostics } from '@clusterkit/hcl';
import { openEphemeral, readData, unread } from '../evaluation/reading.ts';
import { configOf } from '../evaluation/resource-config.ts';
import type { Subject } from '../evaluation/walk.ts';
import { resourcesAmong, withNeeds } from '../graph/ancestry.ts';
import { hasConditions, type Node, type ResourceNode } from '../graph/nodes.ts';
import type { Draft } from './draft.ts';

/** The managed resources whose pending changes put off the reading of a data source or ephemeral resource. */
export function awaitedBy(node: ResourceNode): ResourceNode[] {
  const indirect: Node[] = hasConditions(node)
    ? [...node.needs]
    : [...node.dependsOn].filter(({ kind }) => kind !== 'resource');
  for (let { caller } = node.place; caller; { caller } = caller.place) indirect.push(...caller.dependsOn);
  return resourcesAmong(new Set([...node.needs, ...withNeeds(indirect)])).filter(
    ({ resource }) => resource.mode === 'managed',
  );
}

/** Reads a data source or opens an ephemeral resource now if it can, and otherwise leaves that to the apply. */
export async function planRead(
  draft: Draft,
  subject: Subject,
  awaited: readonly ResourceNode[],
  diagnostics: Diagnostics,
): Promise<void> {
  const { walk, mode } = draft.inputs;
  const { node, address, instance } = subject;
  const provider = walk.providers.for(subject, diagnostics);
  const site = walk.run.site(node, diagnostics);
  walk.preconditions(subject, diagnostics);
  const config = await configOf(walk, subject, provider.provider, site);
  const isBusy = (other: ResourceNode): boolean => {
    const prefixes = draft.busy.get(other.text);
    return prefixes !== undefined && (other.place !== node.place || prefixes.has(instance.prefix));
  };
  const deferred = !config.whollyKnown || (mode === 'normal' && awaited.some(isBusy));
  if (address.mode === 'ephemeral') {
    const value = deferred ? unread(subject, config) : await openEphemeral(walk, subject, provider, config, site);
    return walk.settle(subject, value, diagnostics);
  }

  const { value, stored } = deferred
    ? { value: unread(subject, config), stored: undefined }
    : await readData(walk, subject, provider, config, site);
  if (stored) draft.objects.set(address.text, stored);
  else draft.objects.delete(address.text);
  if (mode === 'normal' && (deferred || node.resource.check !== undefined)) {
    const why = config.whollyKnown ? 'read_because_dependency_pending' : 'read_because_config_unknown';
    draft.add(subject, provider, node.schema, {
      action: 'read',
      reason: deferred ? why : 'read_because_check_nested',
      after: value,
    });
  }
  walk.settle(subject, value, diagnostics);
}
