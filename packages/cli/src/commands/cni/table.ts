import type { CommandEntry } from '../../command.ts';

function entry(name: 'install' | 'list' | 'verify', summary: string): CommandEntry {
  return { summary, load: async () => (await import('./commands.ts')).commands[name] };
}

export const cniCommand: CommandEntry = {
  summary: 'Install and check CNI plugins',
  subcommands: {
    install: entry('install', 'Install plugins from a verified archive'),
    list: entry('list', 'List the plugins in a folder'),
    verify: entry('verify', 'Compare the plugins with their archive, and ask each for its VERSION'),
  },
};
