import { parseSelector } from '@clusterkit/graph';
import { readStoredCluster, type Orders } from '@clusterkit/providers-k3s/internal';
import type { Invocation } from '../../command.ts';
import type { FlagTable } from '../../flags.ts';
import { loadProjectAsking } from '../../project.ts';
import { builtInProviders } from '../../providers/built-in.ts';
import { runProject } from '../../runs/applying.ts';
import { parallelismFlags } from '../../runs/planning.ts';
import { emulatorFlags, inputFlags, stateWriteFlags, variableFlags } from '../../shared-flags.ts';
import { loadState, openState } from '../../state/access.ts';
import { withRunView } from '../../views/run-view.ts';
import { choiceFlags, findCluster, noCluster } from './cluster.ts';

export const orderFlags: FlagTable = {
  'auto-approve': { help: 'Do not ask before making changes.' },
  ...choiceFlags,
  ...variableFlags,
  ...inputFlags,
  ...parallelismFlags,
  ...emulatorFlags,
  ...stateWriteFlags,
};

/** Applies the one cluster with these orders, so that they are planned, approved and recorded like any change. */
export async function carryOut(invocation: Invocation, orders: Orders, notice: string): Promise<number> {
  const project = await loadProjectAsking(invocation);
  const { store, path } = await openState(invocation, project.settings);
  const object = findCluster(invocation, await loadState(invocation, store));
  // A snapshot can be restored when the state has been lost too.
  const declared = [...project.root.resources.values()].filter(({ type }) => type === 'k3s_cluster');
  const only = declared.length === 1 ? `k3s_cluster.${declared[0]!.name}` : undefined;
  const address = object?.address.text ?? (orders.restore && (invocation.flags.text('cluster') ?? only));
  if (!address) throw noCluster(invocation);
  const id = object && readStoredCluster(object.attributes).record.id;
  const providers = builtInProviders(invocation, project.settings, path, { ...orders, id });
  invocation.ui.line(notice);
  const choices = { mode: 'normal', targets: [parseSelector(address)] } as const;
  return withRunView(invocation, (view) => runProject(invocation, view, { ...project, providers }, choices));
}
