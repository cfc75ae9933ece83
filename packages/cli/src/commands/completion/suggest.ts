import type { Command, CommandEntry } from '../../command.ts';
import { splitWords } from '../../flags.ts';
import { commandRows, flagRows, globalRows, type Row } from '../../help.ts';
import { commands } from '../table.ts';

/** All that may follow the finished words. */
async function candidates(finished: readonly string[], isFlag: boolean): Promise<readonly Row[]> {
  const words = finished.filter((word) => !/^--?chdir=/.test(word));
  if (words[0] === 'help') words.shift();
  let entry: CommandEntry | undefined = { summary: '', subcommands: commands };
  while (entry && 'subcommands' in entry) {
    const name = words.shift();
    if (name === undefined && !isFlag) return commandRows(entry.subcommands);
    if (name === undefined) return globalRows.filter(([flag]) => flag === '-help' || finished.length === 0);
    entry = Object.hasOwn(entry.subcommands, name) ? entry.subcommands[name] : undefined;
  }
  if (!entry || 'refused' in entry || words.includes('--')) return [];
  const command = await entry.load();
  if (isFlag) return [...flagRows(command), ['-help', 'Show the flags and an example.']];
  return words.every((word) => word.startsWith('-')) ? (command.choices ?? []).map((choice) => [choice, '']) : [];
}

export const command: Command = {
  arguments: 'LINE',
  example: "clusterkit completion suggest -- 'clusterkit state l'",
  flags: {},
  async run({ args: [line = ''], ui }) {
    // The added letter makes a word of nothing too, as after a space.
    const words = splitWords(`${line}x`)?.slice(1);
    const typed = words?.pop()?.slice(0, -1);
    if (words === undefined || typed === undefined || typed.includes('=')) return;
    for (const [text, summary] of await candidates(words, typed.startsWith('-'))) {
      const word: string = (typed.startsWith('--') ? '-' : '') + text.replace(/=.*/, '=');
      if (word.startsWith(typed)) ui.line(`${word}\t${summary}`);
    }
  },
};
