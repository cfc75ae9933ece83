import type { Diagnostics } from '@clusterkit/hcl';
import { declaredText } from '../../address.ts';
import { objectKey, type StoredObject } from '../../state/state.ts';
import { tasksFor } from '../evaluation/declarations.ts';
import { adoptStored } from '../evaluation/reading.ts';
import type { Subject } from '../evaluation/walk.ts';
import { withNeeds } from '../graph/ancestry.ts';
import { reportMissingImportTarget } from '../graph/link.ts';
import type { ProviderNode, ResourceNode } from '../graph/nodes.ts';
import { groupBy } from '../../grouping.ts';
import { planStateless } from '../stateless.ts';
import type { Draft } from './draft.ts';
import { resolveImport } from './imports.ts';
import { planManaged } from './managed.ts';
import { planOrphan } from './orphans.ts';
import { awaitedBy, planRead } from './reads.ts';
import { promote } from './recovery.ts';
import { refreshObject } from './refresh.ts';

/** Walks the selected part of the graph and fills in the draft. Throws if anything failed. */
export async function fillDraft(draft: Draft): Promise<void> {
  const { walk, selection, mode } = draft.inputs;
  const { run, graph } = walk;
  const stored = groupBy(draft.objects.values(), ({ address }) => declaredText(address));
  const undeclared = await run.require(() => undeclaredByProvider(draft, stored));
  const nodes = withNeeds([...selection.nodes, ...undeclared.keys()]);
  const { tasks, taskOf } = tasksFor(walk, nodes, (node) => {
    if (node.kind === 'resource') return planResource(draft, node, stored.get(node.text) ?? []);
    return mode !== 'normal' || resolveImport(walk, node, draft.imports);
  });
  for (const [provider, objects] of undeclared) {
    tasks.order(
      taskOf.get(provider)!,
      tasks.add(() => planOrphans(draft, objects, undefined, provider)),
    );
  }
  await run.execute(tasks);
  run.throwIfFailed();
  await run.require(async (diagnostics) => {
    for (const { address, range } of draft.imports.values()) {
      const node = graph.resources.get(declaredText(address));
      if (!node || selection.covers(address, node)) reportMissingImportTarget(address.text, range, diagnostics);
    }
  });
}

/** The objects whose resource is gone from the configuration. Results of data sources are just dropped. */
async function undeclaredByProvider(
  { inputs: { walk, selection }, objects }: Draft,
  stored: ReadonlyMap<string, readonly StoredObject[]>,
): Promise<Map<ProviderNode, StoredObject[]>> {
  const providers = new Map<StoredObject, ProviderNode>();
  for (const [text, group] of stored) {
    if (walk.graph.resources.has(text)) continue;
    for (const object of group.filter(({ address }) => selection.covers(address, undefined))) {
      if (object.address.mode !== 'managed') objects.delete(object.address.text);
      else providers.set(object, await walk.graph.storedProvider(object.provider, object.address));
    }
  }
  return groupBy(providers.keys(), (object) => providers.get(object)!);
}

async function planResource(draft: Draft, node: ResourceNode, stored: readonly StoredObject[]): Promise<boolean> {
  const { walk, selection } = draft.inputs;
  const { run } = walk;
  const subjects = walk.subjects(node);
  if (!subjects) return false;
  const awaited = node.resource.mode === 'managed' ? undefined : awaitedBy(node);
  const planSubject = (subject: Subject, diagnostics: Diagnostics): Promise<void> => {
    const { address } = subject;
    if (!selection.covers(address, node))
      return adoptStored(walk, subject, draft.objects.get(address.text), diagnostics);
    if (node.schema.stateless) return planStateless(draft, subject, diagnostics);
    return awaited ? planRead(draft, subject, awaited, diagnostics) : planManaged(draft, subject, diagnostics);
  };
  if (stored.length === 0) return run.operateOnEach(subjects, planSubject, node.resource.mutex);
  const declared = new Set(subjects.map(({ address }) => address.text));
  let orphans = stored.filter(
    ({ address, deposed }) => (deposed !== undefined || !declared.has(address.text)) && selection.covers(address, node),
  );
  const successors = orphans.filter(({ address, unconfirmed }) => unconfirmed && declared.has(address.text));
  if (successors.length > 0) {
    if (!(await confirmSuccessors(draft, successors, node))) return false;
    orphans = orphans.flatMap((object) => draft.objects.get(objectKey(object)) ?? []);
  }
  const outcomes = await Promise.all([
    run.operateOnEach(subjects, planSubject, node.resource.mutex),
    planOrphans(draft, orphans, node, node.route.node),
  ]);
  return outcomes.every(Boolean);
}

/** Looks for the new halves of replacements that were cut short, since their instances are planned from them. */
function confirmSuccessors(draft: Draft, objects: readonly StoredObject[], node: ResourceNode): Promise<boolean> {
  const { run, providers } = draft.inputs.walk;
  return run.operateOnEach(objects, async (object, diagnostics) => {
    const provider = providers.at(node.route.node, object.providerKey, object.address, node.range);
    const found = await refreshObject(draft, object, node.schema, provider, run.site(node, diagnostics));
    if (found) promote(draft.objects, found.stored);
  });
}

function planOrphans(
  draft: Draft,
  objects: readonly StoredObject[],
  node: ResourceNode | undefined,
  provider: ProviderNode,
): Promise<boolean> {
  const { run } = draft.inputs.walk;
  return run.operateOnEach(
    objects,
    (object, diagnostics) => planOrphan(draft, object, node, provider, diagnostics),
    node?.resource.mutex,
  );
}
