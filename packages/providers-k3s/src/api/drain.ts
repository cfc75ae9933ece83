import { poll } from '@clusterkit/providers-core/internal';
import {
  apiPath,
  isKubernetesError,
  type KubernetesClient,
  type ObjectMetadata,
} from '@clusterkit/providers-core/kubernetes';
import { cordon } from './node.ts';

interface Pod {
  readonly metadata: ObjectMetadata & { readonly ownerReferences?: readonly { kind: string; controller?: boolean }[] };
}

export interface DrainOptions {
  readonly timeoutMs: number;
  readonly signal?: AbortSignal;
}

/** These would come straight back. */
function belongsToNode({ metadata }: Pod): boolean {
  const daemon = metadata.ownerReferences?.some(({ kind, controller }) => controller && kind === 'DaemonSet');
  return daemon === true || metadata.annotations?.['kubernetes.io/config.mirror'] !== undefined;
}

/** Gives the reason why the pod is still there. */
async function evict(client: KubernetesClient, { metadata }: Pod): Promise<string> {
  const { name, namespace = 'default', uid, deletionTimestamp } = metadata;
  const eviction = {
    apiVersion: 'policy/v1',
    kind: 'Eviction',
    metadata: { name, namespace },
    deleteOptions: { preconditions: { uid } },
  };
  try {
    const path = apiPath`/api/v1/namespaces/${namespace}/pods/${name}/eviction`;
    if (!deletionTimestamp) await client.create(path, eviction, { retries: 0 });
    return `${namespace}/${name} has not exited`;
  } catch (error) {
    // It is gone, its namespace is going, another pod has its name, or a budget protects it for now.
    if (!isKubernetesError(error) || ![404, 403, 409, 429].includes(error.status ?? 0)) throw error;
    return `${namespace}/${name} was not evicted: ${error.causes[0]?.message ?? error.message}`;
  }
}

/** Cordons a node and evicts its pods, honouring disruption budgets. After a failure it stays cordoned. */
export async function drainNode(
  client: KubernetesClient,
  name: string,
  { timeoutMs, signal }: DrainOptions,
): Promise<void> {
  await cordon(client, name);
  // As with kubectl, only these count: the successor of a pod that tolerates the cordon may land here again.
  let first: Set<string | undefined> | undefined;
  const remaining = await poll(timeoutMs, signal, async () => {
    const pods = await client.list<Pod>('/api/v1/pods', { query: { fieldSelector: `spec.nodeName=${name}` } });
    const due = (first ??= new Set(pods.filter((pod) => !belongsToNode(pod)).map(({ metadata }) => metadata.uid)));
    const left = pods.filter(({ metadata }) => due.has(metadata.uid));
    const reasons = await Promise.all(left.map((pod) => evict(client, pod)));
    return reasons.length > 0 ? reasons.join('\n  ') : undefined;
  });
  if (remaining === undefined) return;
  throw new Error(
    `${name} was not drained within ${timeoutMs / 1000}s, and stays cordoned:\n  ${remaining}\n` +
      'Deal with these pods or raise drain_timeout, and apply again.',
  );
}
