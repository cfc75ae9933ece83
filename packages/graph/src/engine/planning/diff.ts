import { nullValue, unmarkDeep, valueAt, type Path, type Value } from '@clusterkit/hcl';
import type { PlannedObject, Provider, ProviderObject } from '../../provider/provider.ts';
import { impliedType, markSensitive, planViolations, proposedObject, withoutWriteOnly } from '../../schema/index.ts';
import type { ResourceNode } from '../graph/nodes.ts';
import type { CallSite } from '../providers/calls.ts';
import { requireConforming, sameSensitivity, sameValue, sensitivePaths } from '../providers/objects.ts';
import { ignoreChanges } from './ignore-changes.ts';

export interface Diff {
  readonly action: 'no-op' | 'create' | 'update' | 'replace';
  /** With its sensitive marks. */
  readonly planned: PlannedObject;
  readonly replacePaths: readonly Path[];
  /** What `planned` was made from. In an update, the ignored parts have their prior values. */
  readonly config: Value;
}

export interface DiffRequest {
  readonly node: ResourceNode;
  readonly provider: Provider;
  readonly site: CallSite;
  readonly config: Value;
  /** Undefined when there is no object to keep. */
  readonly prior: ProviderObject | undefined;
  readonly forceReplace: boolean;
}

/** What it takes to bring one object to its configuration. Planning and applying both ask this. */
export async function diffInstance(request: DiffRequest): Promise<Diff> {
  const { node, prior, config, forceReplace } = request;
  if (!prior)
    return { action: 'create', planned: await askPlan(request, absent(node), config), replacePaths: [], config };
  const kept = ignoreChanges(node.resource.lifecycle.ignoreChanges, node.schema.block, prior.value, config);
  const planned = await askPlan(request, prior, kept);
  const replacePaths =
    planned.requiresReplace?.filter((path) => differsAt(node, path, prior.value, planned.value)) ?? [];
  if (forceReplace || replacePaths.length > 0) {
    // The new object starts from the whole configuration, ignored parts too.
    return {
      action: 'replace',
      planned: await askPlan(request, absent(node, planned.private), config),
      replacePaths,
      config,
    };
  }
  const same = sameValue(prior.value, planned.value) && sameSensitivity(prior.value, planned.value);
  return { action: same ? 'no-op' : 'update', planned, replacePaths, config: kept };
}

function absent({ schema }: ResourceNode, bytes?: string): ProviderObject {
  return { value: nullValue(impliedType(schema.block)), private: bytes };
}

async function askPlan(
  { node, provider, site, forceReplace: replacing }: DiffRequest,
  marked: ProviderObject,
  markedConfig: Value,
): Promise<PlannedObject> {
  const { schema, resource } = node;
  const prior = { value: unmarkDeep(marked.value), private: marked.private, identity: marked.identity };
  const config = unmarkDeep(markedConfig);
  const proposed = proposedObject(schema.block, prior.value, config);
  const answer = await site.ask('Cannot plan the change', () =>
    provider.plan({ type: resource.type, prior, config, proposed, replacing }, site),
  );
  requireConforming(schema, answer.value, site);
  let value = withoutWriteOnly(schema.block, answer.value);
  if (!answer.lenient) {
    site.blame('Provider produced invalid plan', planViolations(schema.block, prior.value, config, value));
    site.diagnostics.throwIfFailed();
  } else if (prior.value.kind !== 'null') {
    // The older SDK may change an ignored attribute all the same.
    value = ignoreChanges(resource.lifecycle.ignoreChanges, undefined, prior.value, value);
  }
  return { ...answer, value: markSensitive(schema.block, value, sensitivePaths(markedConfig)) };
}

function differsAt({ schema }: ResourceNode, path: Path, prior: Value, planned: Value): boolean {
  const [first] = path;
  if (first?.kind === 'attribute' && schema.block.attributes.get(first.name)?.writeOnly) return true;
  return !sameValue(valueAt(prior, path) ?? nullValue(), valueAt(planned, path) ?? nullValue());
}
