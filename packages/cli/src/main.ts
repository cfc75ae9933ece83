import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Command, CommandEntry } from './command.ts';
import { commands } from './commands/table.ts';
import type { Context } from './context.ts';
import { parseFlags, splitWords, usageError } from './flags.ts';
import { commandHelp, commandHint, tableHelp, usageLine } from './help.ts';
import { displayFlags, emulatorFlags } from './shared-flags.ts';
import { Ui } from './ui.ts';

const HELP = /^--?(h|help)$/;
const VERSION = /^--?(v|version)$/;
const ON_SERVER =
  "Emulated: this shell's variables point Google Cloud at clusterkit emulate, but the state is this folder's real one.\n";

/** Runs one command line and resolves to its exit code. It never rejects. */
export async function main(words: readonly string[], context: Context): Promise<number> {
  const ui = new Ui(context);
  try {
    const code = await dispatch(words, context, ui);
    ui.showDiagnostics();
    return code;
  } catch (error) {
    ui.showFailure(error);
    return 1;
  } finally {
    ui.flush();
  }
}

async function dispatch(words: readonly string[], context: Context, ui: Ui): Promise<number> {
  const { directory, rest, wantsHelp } = readGlobalFlags(words, context.directory);
  const path = ['clusterkit'];
  let entry: CommandEntry = { summary: '', subcommands: commands };
  while ('subcommands' in entry) {
    const name = rest.shift();
    if (name === undefined) {
      ui.write(await tableHelp(path, entry.subcommands));
      return wantsHelp ? 0 : 1;
    }
    const found: CommandEntry | undefined = Object.hasOwn(entry.subcommands, name)
      ? entry.subcommands[name]
      : undefined;
    if (found === undefined) throw usageError(`Unknown command "${name}"`, commandHint(name, path, entry.subcommands));
    path.push(name);
    entry = found;
  }
  if ('refused' in entry) throw usageError(`The command "${path.slice(1).join(' ')}" is not supported`, entry.refused);

  const command = await entry.load();
  if (wantsHelp) {
    ui.write(commandHelp(path, entry.summary, command));
    return 0;
  }
  const table = { ...displayFlags, ...command.flags };
  const { flags, args } = parseFlags([...environmentWords(path.slice(1), context), ...rest], table);
  ui.configure(flags);
  checkArgumentCount(args, path, command);
  const invocation = { context: { ...context, directory }, startDirectory: context.directory, flags, args, ui };
  if (flags.on('emulate')) return (await (await import('./runs/emulation.ts')).runEmulated(invocation, command)) ?? 0;
  const [stray] = Object.hasOwn(table, 'emulate') ? flags.all(...Object.keys(emulatorFlags)) : [];
  if (stray) throw usageError(`The flag -${stray.name} needs -emulate`, 'Without -emulate, the run would be real.');
  // The variables of `clusterkit emulate` stay in a shell long after the user has forgotten them.
  if (context.env['CLUSTERKIT_EMULATOR'] && Object.hasOwn(table, 'emulate')) context.stderr.write(ON_SERVER);
  return (await command.run(invocation)) ?? 0;
}

interface GlobalFlags {
  readonly directory: string;
  readonly wantsHelp: boolean;
  readonly rest: string[];
}

function readGlobalFlags(words: readonly string[], start: string): GlobalFlags {
  const end = words.includes('--') ? words.indexOf('--') : words.length;
  const rest = words.filter((word, index) => index > end || !HELP.test(word));
  let wantsHelp = rest.length < words.length;
  let directory = start;
  while (/^--?chdir(=|$)/.test(rest[0] ?? '')) {
    const folder = rest.shift()?.replace(/^[^=]*=?/, '');
    if (!folder) throw usageError('The flag -chdir needs a folder', 'Write -chdir=DIR, with the equals sign.');
    directory = resolve(start, folder);
    if (!statSync(directory, { throwIfNoEntry: false })?.isDirectory()) {
      throw usageError('Invalid value for -chdir', `There is no folder ${JSON.stringify(folder)}.`);
    }
  }
  if (rest[0] === 'help') {
    rest.shift();
    wantsHelp = true;
  }
  if (VERSION.test(rest[0] ?? '')) rest[0] = 'version';
  return { directory, rest, wantsHelp };
}

/** They go before the typed flags, which therefore win. */
function environmentWords(path: readonly string[], { env }: Context): string[] {
  return [`TF_CLI_ARGS_${path.join('_').replaceAll('-', '_')}`, 'TF_CLI_ARGS'].flatMap((name) => {
    const words = splitWords(env[name] ?? '');
    if (words === undefined) throw usageError(`Invalid ${name}`, 'A quote in this environment variable is not closed.');
    return words;
  });
}

function checkArgumentCount(args: readonly string[], path: readonly string[], command: Command): void {
  const declared = command.arguments?.split(' ') ?? [];
  const missing = declared.filter((name) => !name.startsWith('['))[args.length];
  const extra = command.arguments?.includes('...') ? undefined : args[declared.length];
  if (missing !== undefined) throw usageError(`Missing argument ${missing}`, usageLine(path, command));
  if (extra !== undefined) throw usageError(`Unexpected argument ${JSON.stringify(extra)}`, usageLine(path, command));
}
