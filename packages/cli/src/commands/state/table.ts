import { lazy } from '../../command.ts';
import type { CommandEntry, CommandTable } from '../../command.ts';

function taintEntry(name: 'taint' | 'untaint', summary: string): CommandEntry {
  return { summary, load: async () => (await import('./taint.ts')).commands[name] };
}

function workspaceEntry(name: 'new' | 'select' | 'list' | 'show' | 'delete', summary: string): CommandEntry {
  return { summary, load: async () => (await import('./workspace.ts')).commands[name] };
}

export const stateCommands: CommandTable = {
  state: {
    summary: 'Look into the state, or edit it',
    subcommands: {
      list: lazy('List the instances in the state', () => import('./list.ts')),
      show: lazy("Show one instance's attributes", () => import('./show.ts')),
      mv: lazy('Give a module, a resource or an instance another address', () => import('./mv.ts')),
      rm: lazy('Forget instances, without deleting their objects', () => import('./rm.ts')),
      pull: lazy('Print the state, sensitive values included', () => import('./pull.ts')),
      push: lazy('Replace the state with a file, or with standard input for "-"', () => import('./push.ts')),
      history: lazy('List the earlier versions of the state', () => import('./history.ts')),
      restore: lazy('Bring back an earlier version of the state', () => import('./restore.ts')),
      'replace-provider': lazy('Change the source of a provider in the state', () => import('./replace-provider.ts')),
      ls: lazy('The same as list', () => import('./list.ts')),
      move: lazy('The same as mv', () => import('./mv.ts')),
      remove: lazy('The same as rm', () => import('./rm.ts')),
    },
  },
  taint: taintEntry('taint', 'Have the next apply replace an instance'),
  untaint: taintEntry('untaint', 'Take the taint off an instance'),
  'force-unlock': lazy('Clear the lock of a process that has died', () => import('./force-unlock.ts')),
  workspace: {
    summary: 'Keep several states for one configuration',
    subcommands: {
      new: workspaceEntry('new', 'Create a workspace and switch to it'),
      select: workspaceEntry('select', 'Switch to a workspace'),
      list: workspaceEntry('list', 'List the workspaces'),
      show: workspaceEntry('show', 'Print the name of the active workspace'),
      delete: workspaceEntry('delete', 'Delete a workspace and its state'),
    },
  },
  env: { refused: 'It is the old name of "clusterkit workspace".' },
};
