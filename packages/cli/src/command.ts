import type { Environment } from '@clusterkit/graph';
import type { Context } from './context.ts';
import type { Flags, FlagTable } from './flags.ts';
import type { Ui } from './ui.ts';

export interface Invocation {
  /** Its `directory` is the one after `-chdir`. */
  readonly context: Context;
  /** Where the user started, before `-chdir`: the value of `path.cwd`. */
  readonly startDirectory: string;
  readonly flags: Flags;
  readonly args: readonly string[];
  readonly ui: Ui;
  /** Set under `-emulate`. */
  readonly emulation?: Emulation;
}

export interface Emulation {
  /** Where the state that stands in for a real one is kept. */
  statePath(real: string): string;
  /** The emulator's variables, for a command that calls providers. */
  readonly env?: Environment;
}

export interface Command {
  /** The arguments after the flags, such as `ADDRESS [ID]` or `[PATH...]`. Their number is checked against this. */
  readonly arguments?: string;
  /** The words that the first argument may be, for completion. */
  readonly choices?: readonly string[];
  readonly example: string;
  readonly flags: FlagTable;
  /** Resolves to the exit code, or to nothing for 0. A thrown `DiagnosticsError` is printed, and the code is 1. */
  run(invocation: Invocation): Promise<number | void>;
}

export type CommandEntry =
  | { readonly summary: string; load(): Promise<Command> }
  | { readonly summary: string; readonly subcommands: CommandTable }
  /** A command of OpenTofu's that we do not have. */
  | { readonly refused: string };

export type CommandTable = Readonly<Record<string, CommandEntry>>;

/** An entry whose module, which exports `command`, loads only when it runs. */
export function lazy(summary: string, load: () => Promise<{ command: Command }>): CommandEntry {
  return { summary, load: async () => (await load()).command };
}
