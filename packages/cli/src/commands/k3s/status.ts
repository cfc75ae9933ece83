import { driftOf, expectedNodes, inspectCluster } from '@clusterkit/providers-k3s/internal';
import type { Command } from '../../command.ts';
import { inColumns } from '../../render/columns.ts';
import { printable } from '../../render/text.ts';
import { readingFlags, withCluster } from './cluster.ts';

export const command: Command = {
  example: 'clusterkit k3s status',
  flags: { json: { help: 'Print JSON.' }, ...readingFlags },
  run: (invocation) =>
    withCluster(invocation, 'Cannot read the cluster', async ({ spec, record }, options) => {
      const { flags, ui } = invocation;
      const wanted = expectedNodes(spec, record.version ?? '', options);
      const nodes = Array.from((await inspectCluster(spec, options)).nodes, ([name, node]) => {
        const { role, status, version } = node;
        return { name, role, status, version, drift: driftOf(node, wanted.get(name)) };
      });
      const rows = nodes.map(({ name, role, status, version, drift }) => [
        name,
        role,
        status,
        version ?? '',
        drift.join(', '),
      ]);
      const lines = flags.on('json')
        ? [JSON.stringify({ nodes })]
        : inColumns([['NAME', 'ROLE', 'STATUS', 'VERSION', 'DRIFT'], ...rows]);
      for (const line of lines) ui.line(printable(line));
      return nodes.every(({ status }) => status === 'ready') ? 0 : 2;
    }),
};
