import { lazy } from '../../command.ts';
import type { CommandEntry } from '../../command.ts';

export const k3sCommand: CommandEntry = {
  summary: 'Look after a k3s_cluster',
  subcommands: {
    status: lazy('Show each node as it is now', () => import('./status.ts')),
    kubeconfig: lazy('Add the cluster to your kubeconfig', () => import('./kubeconfig.ts')),
    snapshot: lazy('Take an etcd snapshot and copy it here', () => import('./snapshot.ts')),
    restore: lazy('Restore a snapshot onto the configured hosts', () => import('./restore.ts')),
    rotate: lazy('Replace a token, the CAs, the service key or the certificates', () => import('./rotate.ts')),
  },
};
