import { delimiter, join, resolve } from 'node:path';
import { mergeIntoKubeconfig } from '@clusterkit/providers-k3s';
import { pastable } from '@clusterkit/graph/internal/provider';
import type { Command, Invocation } from '../../command.ts';
import { usageError } from '../../flags.ts';
import { printable } from '../../render/text.ts';
import { readingFlags, withCluster } from './cluster.ts';

function destination({ context: { env }, flags, startDirectory }: Invocation): string {
  const listed = env['KUBECONFIG']?.split(delimiter).find((path) => path !== '');
  const path = flags.text('file') || listed || (env['HOME'] && join(env['HOME'], '.kube', 'config'));
  if (!path)
    throw usageError('No kubeconfig to write to', 'Neither KUBECONFIG nor HOME is set. Name a file with -file.');
  return resolve(startDirectory, path);
}

export const command: Command = {
  example: 'clusterkit k3s kubeconfig',
  flags: {
    file: { value: 'FILE', help: 'Merge into this file, not the first of KUBECONFIG or ~/.kube/config.' },
    print: { help: 'Print the kubeconfig, with its key, and write no file.' },
    ...readingFlags,
  },
  run: (invocation) =>
    withCluster(invocation, 'Cannot deliver the kubeconfig', async ({ kubeconfig }) => {
      const { flags, ui } = invocation;
      if (flags.on('print') && flags.text('file'))
        throw usageError('Cannot combine -print and -file', 'Leave one out.');
      if (!kubeconfig) throw new Error('The cluster has not been built yet. Apply first.');
      if (flags.on('print')) return ui.write(kubeconfig);
      const path = destination(invocation);
      const name = await mergeIntoKubeconfig(path, kubeconfig);
      ui.line(
        printable(
          `${path} now has the context "${name}". To switch to it: kubectl config use-context ${pastable(name)}`,
        ),
      );
    }),
};
