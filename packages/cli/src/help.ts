import type { Command, CommandTable } from './command.ts';
import { displayFlags } from './shared-flags.ts';

function columns(rows: readonly (readonly [string, string])[]): string {
  const width = rows.reduce((widest, [name]) => Math.max(widest, name.length), 0);
  return rows.map(([name, text]) => `  ${name.padEnd(width)}  ${text}\n`).join('');
}

/** `path` is the words that lead to the table, starting with the program's name. */
export function tableHelp(path: readonly string[], table: CommandTable): string {
  const rows = Object.entries(table).flatMap(([name, entry]) =>
    'summary' in entry ? [[name, entry.summary] as const] : [],
  );
  const global = columns([
    ['-chdir=DIR', 'Work in another folder. Goes before the command.'],
    ['-help', "Show this text, or a command's flags and an example."],
    ['-version', 'The same as the version command.'],
  ]);
  return `Usage: ${path.join(' ')} COMMAND [flags] [arguments]\n\nCommands:\n${columns(rows)}\nGlobal flags:\n${global}`;
}

export function usageLine(path: readonly string[], command: Command): string {
  return `Usage: ${path.join(' ')} [flags] ${command.arguments ?? ''}`.trimEnd();
}

export function commandHelp(path: readonly string[], summary: string, command: Command): string {
  const rows = Object.entries({ ...command.flags, ...displayFlags }).flatMap(([name, flag]) =>
    'help' in flag ? [[flag.value === undefined ? `-${name}` : `-${name}=${flag.value}`, flag.help] as const] : [],
  );
  return `${usageLine(path, command)}\n\n${summary}.\n\nFlags:\n${columns(rows)}\nExample:\n  ${command.example}\n`;
}
