import { expectedNodes, inspectCluster, type NodeStatus } from '@clusterkit/providers-k3s';
import type { Command } from '../../command.ts';
import { printable } from '../../render/text.ts';
import { readingFlags, withCluster } from './cluster.ts';

function driftOf(found: NodeStatus, wanted: NodeStatus | undefined): string[] {
  if (!wanted || found.configDigest === null) return [];
  const sameFields = (kind: 'labels' | 'annotations' | 'taints'): boolean =>
    found[kind].size === wanted[kind].size && [...wanted[kind]].every(([key, value]) => found[kind].get(key) === value);
  return [
    ...(found.version === wanted.version ? [] : ['version']),
    ...(found.configDigest === wanted.configDigest ? [] : ['config']),
    ...(['labels', 'annotations', 'taints'] as const).filter((kind) => !sameFields(kind)),
  ];
}

function table(rows: readonly (readonly string[])[]): string[] {
  const widths = rows[0]!.map((_title, column) =>
    rows.reduce((widest, row) => Math.max(widest, row[column]!.length), 0),
  );
  return rows.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column]!))
      .join('  ')
      .trimEnd(),
  );
}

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
        : table([['NAME', 'ROLE', 'STATUS', 'VERSION', 'DRIFT'], ...rows]);
      for (const line of lines) ui.line(printable(line));
      return nodes.every(({ status }) => status === 'ready') ? 0 : 2;
    }),
};
