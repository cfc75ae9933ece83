import { didYouMean } from '@clusterkit/hcl/internal';
import type { Command, CommandTable } from './command.ts';
import { inColumns } from './render/columns.ts';
import { displayFlags } from './shared-flags.ts';

export type Row = readonly [name: string, text: string];

export const globalRows: readonly Row[] = [
  ['-chdir=DIR', 'Work in another folder. Goes before the command.'],
  ['-help', "Show this text, or a command's flags and an example."],
  ['-version', 'The same as the version command.'],
];

export function columns(rows: readonly Row[]): string {
  return inColumns(rows)
    .map((line) => `  ${line}\n`)
    .join('');
}

export function commandRows(table: CommandTable): Row[] {
  return Object.entries(table).flatMap(([name, entry]): Row[] => ('summary' in entry ? [[name, entry.summary]] : []));
}

export function flagRows(command: Command): Row[] {
  return Object.entries({ ...command.flags, ...displayFlags }).flatMap(([name, flag]): Row[] =>
    'help' in flag ? [[flag.value === undefined ? `-${name}` : `-${name}=${flag.value}`, flag.help]] : [],
  );
}

async function firstExample(table: CommandTable): Promise<string> {
  const entry = Object.values(table).find((each) => 'summary' in each)!;
  return 'subcommands' in entry ? firstExample(entry.subcommands) : (await entry.load()).example;
}

/** `path` is the words that lead to the table, starting with the program's name. */
export async function tableHelp(path: readonly string[], table: CommandTable): Promise<string> {
  return [
    `Usage: ${path.join(' ')} COMMAND [flags] [arguments]\n`,
    `Commands:\n${columns(commandRows(table))}`,
    `Global flags:\n${columns(globalRows)}`,
    `Example:\n  ${await firstExample(table)}\n`,
  ].join('\n');
}

/** For a word that the table lacks. It may be misspelt, or a subcommand without its command. */
export function commandHint(name: string, path: readonly string[], table: CommandTable): string {
  const own = name.startsWith('-') ? globalRows.map(([flag]) => flag.replace(/=.*/, '')) : Object.keys(table);
  const groups = Object.entries(table).filter(
    ([, entry]) => 'subcommands' in entry && Object.hasOwn(entry.subcommands, name),
  );
  if (groups.length > 0) return `Did you mean ${groups.map(([group]) => `"${group} ${name}"`).join(' or ')}?`;
  const order = name.startsWith('-') ? "A command's flags go after its name. " : '';
  return didYouMean(name, own).trim() || `${order}Run "${path.join(' ')} -help" to list the commands.`;
}

export function usageLine(path: readonly string[], command: Command): string {
  return `Usage: ${path.join(' ')} [flags] ${command.arguments ?? ''}`.trimEnd();
}

export function commandHelp(path: readonly string[], summary: string, command: Command): string {
  const flags = columns(flagRows(command));
  return `${usageLine(path, command)}\n\n${summary}.\n\nFlags:\n${flags}\nExample:\n  ${command.example}\n`;
}
