import { snapshotCluster } from '@clusterkit/providers-k3s';
import type { Command } from '../../command.ts';
import { printable } from '../../render/text.ts';
import { readingFlags, withCluster } from './cluster.ts';

export const command: Command = {
  arguments: '[FILE]',
  example: 'clusterkit k3s snapshot monday.db',
  flags: readingFlags,
  run: (invocation) =>
    withCluster(invocation, 'Cannot take a snapshot', async ({ spec }, options) => {
      const path = await snapshotCluster(spec, { ...options, file: invocation.args[0] });
      invocation.ui.line(printable(`Saved ${path}. A restore also needs its token, which is in ${path}.token.`));
    }),
};
