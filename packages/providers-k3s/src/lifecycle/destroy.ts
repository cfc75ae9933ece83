import { uninstall } from '../host/uninstall.ts';
import type { ClusterSpec } from '../spec/spec.ts';
import type { ClusterRecord } from './record.ts';
import { inParallel, withSession, type ClusterOptions } from './session.ts';

/** Uninstalls k3s from every host that bears the record's mark. Nothing is drained, as no pod has anywhere to go. */
export function destroyCluster(
  spec: ClusterSpec,
  options: ClusterOptions & { readonly record: ClusterRecord },
): Promise<void> {
  return withSession(spec, options, 'brief', async (session) => {
    const servers = new Set(session.servers.map(({ machine }) => machine));
    await inParallel(session.allMachines, async (machine) => {
      try {
        if (servers.has(machine)) await machine.lock();
        await machine.survey();
      } catch (error) {
        session.signal.throwIfAborted();
        const { message } = error as Error;
        if (session.leaving.has(machine))
          return options.onWarning?.(`k3s was not uninstalled from ${machine.name}`, message);
        throw new Error(
          `${message}\n\nNothing was removed. If that host is gone for good, take its block out and apply first, or forget the cluster with clusterkit state rm.`,
        );
      }
    });
    await inParallel(
      session.allMachines.filter((machine) => session.owns(machine)),
      async (machine) => {
        session.show(machine, 'Uninstalling');
        await uninstall(machine, 'delete');
        session.show(machine, 'Uninstalled', { status: 'done' });
      },
    );
  });
}
