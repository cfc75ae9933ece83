// Finds the k3s_cluster that a command is about.
import { parseInstanceAddress, type State, type StoredObject } from '@clusterkit/graph';
import { failure, isDiagnosticsError } from '@clusterkit/hcl';
import { readStoredCluster, type ClusterOptions, type StoredCluster } from '@clusterkit/providers-k3s/internal';
import type { Invocation } from '../../command.ts';
import type { FlagTable } from '../../flags.ts';
import { stateFlags, variableFlags } from '../../shared-flags.ts';
import { loadState, openState } from '../../state/access.ts';
import { knownHostsFile } from '../../state/home.ts';

export const choiceFlags: FlagTable = {
  cluster: { value: 'ADDRESS', help: 'Which k3s_cluster, when there are several.' },
};

export const readingFlags: FlagTable = { ...choiceFlags, ...stateFlags, ...variableFlags };

/** Undefined when the state has no cluster, or not the one that `-cluster` names. */
export function findCluster({ flags }: Invocation, state: State): StoredObject | undefined {
  const clusters = [...state.objects.values()].filter(
    ({ address, deposed }) => address.type === 'k3s_cluster' && !deposed,
  );
  const named = flags.text('cluster');
  if (named !== undefined) {
    const { text } = parseInstanceAddress(named);
    return clusters.find(({ address }) => address.text === text);
  }
  if (clusters.length <= 1) return clusters[0];
  const detail = `Choose one with -cluster: ${clusters.map(({ address }) => address.text).join(', ')}.`;
  throw failure('several-clusters', 'The state has several clusters', detail);
}

export function noCluster({ flags }: Invocation): Error {
  const detail = `The state has no ${flags.text('cluster') ?? 'k3s_cluster'}. Apply first.`;
  return failure('no-cluster', 'No k3s cluster', detail);
}

/** Runs `work` on the cluster as it was last applied. The library's errors are for users to read. */
export async function withCluster<T>(
  invocation: Invocation,
  summary: string,
  work: (cluster: StoredCluster, options: ClusterOptions) => Promise<T>,
): Promise<T> {
  const { context, ui } = invocation;
  const { store, path } = await openState(invocation);
  const object = findCluster(invocation, await loadState(invocation, store));
  if (!object) throw noCluster(invocation);
  const cluster = readStoredCluster(object.attributes);
  try {
    return await work(cluster, {
      directory: context.directory,
      env: context.env,
      signal: context.interruption(),
      knownHostsFile: knownHostsFile(path),
      record: cluster.record,
      onWarning: (title, detail) => ui.report({ severity: 'warning', code: 'k3s-warning', summary: title, detail }),
    });
  } catch (error) {
    throw isDiagnosticsError(error) ? error : failure('k3s-failed', summary, (error as Error).message);
  }
}
