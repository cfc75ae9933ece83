import type { CommandEntry } from '../../command.ts';
import type { Kind } from './projects.ts';

function entry(kind: Kind, summary: string): CommandEntry {
  return { summary, load: async () => (await import('./command.ts')).commandFor(kind) };
}

export const newCommand: CommandEntry = {
  summary: 'Write a small project to start from',
  subcommands: {
    k3s: entry('k3s', 'Write a project for k3s on machines that you reach over SSH'),
    gke: entry('gke', 'Write a project for a GKE cluster and its network'),
    talos: entry('talos', 'Write a project for Talos on Compute Engine'),
    attached: entry('attached', 'Write a project that attaches a running cluster to a Google Cloud fleet'),
  },
};
