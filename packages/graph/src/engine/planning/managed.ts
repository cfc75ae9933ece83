import { compareStrings, failure, identical, pathText, valueAt } from '@clusterkit/hcl/internal';
import type { Diagnostics, Path, PathStep, Value } from '@clusterkit/hcl/internal';
import { instanceAddress, resourceText } from '../../address.ts';
import type { ReplaceTrigger } from '../../module.ts';
import type { ActionReason } from '../../plan/plan.ts';
import { withIdentity } from '../../state/identity.ts';
import type { ProviderInstance } from '../evaluation/configured-providers.ts';
import { configOf } from '../evaluation/resource-config.ts';
import type { Subject } from '../evaluation/walk.ts';
import { sameDependencies } from '../graph/ancestry.ts';
import { warnOfDeadTrigger } from '../graph/attribute-references.ts';
import type { ResourceNode } from '../graph/nodes.ts';
import type { CallSite } from '../providers/calls.ts';
import { encodeObject } from '../providers/objects.ts';
import { diffInstance } from './diff.ts';
import { isAlteration, type Draft } from './draft.ts';
import { adoptInstance, evaluateInstanceKey, importInstance } from './imports.ts';
import { planRemoval, refuseIfProtected } from './orphans.ts';
import { unaskedReplacement } from './precious.ts';
import { refreshObject, type CurrentObject } from './refresh.ts';

/** Plans one declared instance of a managed resource. */
export async function planManaged(draft: Draft, subject: Subject, diagnostics: Diagnostics): Promise<void> {
  const { walk, mode, ancestry } = draft.inputs;
  const { node, address } = subject;
  const provider = walk.providers.for(subject, diagnostics);
  const site = walk.run.site(node, diagnostics);
  const { current, importId } = await currentObject(draft, subject, provider, site);

  if (mode === 'destroy') {
    if (!current) return;
    subject.expansion.set(subject.index, current.value);
    return planRemoval(draft, current, node, node.schema, provider, undefined, site);
  }

  walk.preconditions(subject, diagnostics);
  if (mode === 'refresh-only') {
    if (!current) return;
    const dependencies = new Set([...current.stored.dependencies, ...ancestry.of(node)]);
    updateBookkeeping(draft, node, current, [...dependencies].sort(compareStrings));
    return walk.settle(subject, current.value, diagnostics);
  }

  const config = await configOf(walk, subject, provider.provider, site);
  const trigger = node.resource.lifecycle.replaceTriggeredBy.find((each) => fires(draft, each, subject, diagnostics));
  const forced = forcedReason(draft, subject, trigger);
  const tainted = current?.stored.tainted === true;
  const prior = tainted ? undefined : current;
  const diff = await diffInstance({
    node,
    provider: provider.provider,
    site,
    config,
    prior,
    forceReplace: forced !== undefined,
  });
  const replaces = tainted || diff.action === 'replace';
  if (replaces) refuseIfProtected(node, address);
  const cause = tainted ? 'replace_because_tainted' : (forced ?? 'replace_because_cannot_update');
  if (replaces && node.schema.precious && !draft.inputs.replace.has(address.text))
    throw unaskedReplacement(address, cause, node.range);
  const replacement = node.createBeforeDestroy ? 'create-then-delete' : 'delete-then-create';
  draft.add(subject, provider, node.schema, {
    action: tainted || diff.action === 'replace' ? replacement : diff.action,
    // As in OpenTofu, a trigger that fires is the reason even for a create.
    reason: forced === 'replace_by_triggers' ? forced : replaces ? cause : undefined,
    trigger: trigger && resourceText(trigger.resource) + pathText(trigger.path),
    before: current?.value,
    after: diff.action === 'no-op' ? current?.value : diff.planned.value,
    replacePaths: diff.replacePaths,
    private: diff.planned.private,
    importId,
  });
  if (current)
    updateBookkeeping(draft, node, current, diff.action === 'no-op' ? ancestry.of(node) : current.stored.dependencies);
  walk.settle(subject, diff.planned.value, diagnostics);
}

async function currentObject(
  draft: Draft,
  subject: Subject,
  provider: ProviderInstance,
  site: CallSite,
): Promise<{ readonly current?: CurrentObject; readonly importId?: string }> {
  const { node, address } = subject;
  const stored = draft.objects.get(address.text);
  const pending = draft.imports.get(address.text);
  draft.imports.delete(address.text);
  if (stored) return { current: await refreshObject(draft, stored, node.schema, provider, site) };
  const { walk, mode } = draft.inputs;
  const adopts = provider.provider.adopt !== undefined && (pending !== undefined || mode === 'normal');
  const imported = adopts
    ? await adoptInstance(walk, subject, provider, pending, site)
    : pending && { ...(await importInstance(walk, subject, provider, pending, site)), id: pending.id };
  if (!imported) return {};
  const object = {
    address,
    provider: provider.address,
    providerKey: provider.key,
    ...encodeObject(node.schema, imported),
    tainted: false,
    dependencies: [],
    createBeforeDestroy: false,
    foreign: withIdentity(undefined, imported.identity),
  };
  draft.objects.set(address.text, object);
  return { current: { ...imported, stored: object }, importId: imported.id };
}

// An object that is not applied keeps its record, so the plan itself must bring its order of destruction up to date.
function updateBookkeeping(
  draft: Draft,
  node: ResourceNode,
  { stored }: CurrentObject,
  dependencies: readonly string[],
): void {
  const { createBeforeDestroy } = node;
  if (createBeforeDestroy === stored.createBeforeDestroy && sameDependencies(dependencies, stored.dependencies)) return;
  draft.objects.set(stored.address.text, { ...stored, dependencies, createBeforeDestroy });
}

function forcedReason(draft: Draft, subject: Subject, trigger: ReplaceTrigger | undefined): ActionReason | undefined {
  if (trigger) return 'replace_by_triggers';
  return draft.inputs.replace.has(subject.address.text) ? 'replace_by_request' : undefined;
}

function fires(
  draft: Draft,
  { resource, key, path, range }: ReplaceTrigger,
  subject: Subject,
  diagnostics: Diagnostics,
): boolean {
  const { instance, member } = subject;
  if (!key && path.length === 0) return draft.altered.has(instance.prefix + resourceText(resource));
  const scope = draft.inputs.walk.scope(instance, member);
  const { text } = instanceAddress(instance.steps, resource, evaluateInstanceKey(key, scope, diagnostics));
  const change = draft.changes.get(text);
  if (!change)
    throw failure('invalid-replace-trigger', 'Invalid replace_triggered_by', `There is no instance ${text}.`, range);
  if (!isAlteration(change) || path.length === 0) return isAlteration(change);
  const [before, after] = [change.before, change.after].map((object) => {
    const step = misspeltStep(object, path);
    if (!step) return valueAt(object, path);
    const remedy =
      step.kind === 'attribute' ? 'A map key goes in brackets and quotes' : 'An attribute goes after a dot';
    warnOfDeadTrigger(`${pathText([step])} finds nothing in ${text}. ${remedy}.`, range, diagnostics);
    return undefined;
  });
  return before && after ? !identical(before, after) : before !== after;
}

/** In a trigger, as in OpenTofu, a dot finds no map key and brackets find no attribute. */
function misspeltStep(object: Value, path: Path): PathStep | undefined {
  return path.find(
    (step, index) => valueAt(object, path.slice(0, index))?.kind === (step.kind === 'attribute' ? 'map' : 'object'),
  );
}
