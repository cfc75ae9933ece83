import { lazy } from '../../command.ts';
import type { CommandEntry } from '../../command.ts';

function entry(shell: 'bash' | 'zsh' | 'fish'): CommandEntry {
  return { summary: `Print the script for ${shell}`, load: async () => (await import('./scripts.ts')).commands[shell] };
}

export const completionCommand: CommandEntry = {
  summary: 'Complete commands and flags in your shell',
  subcommands: {
    bash: entry('bash'),
    zsh: entry('zsh'),
    fish: entry('fish'),
    suggest: lazy(
      'Print what may complete the last word of a line. The scripts call this',
      () => import('./suggest.ts'),
    ),
  },
};
