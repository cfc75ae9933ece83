import type { CommandOptions, Shell } from './host.ts';

const SHOWN_CHARACTERS = 2000;

/** One word for a POSIX shell, whatever the text holds. */
export function quoteShell(text: string): string {
  if (text.includes('\0')) throw new Error('A command or path cannot hold a NUL character.');
  return `'${text.replaceAll("'", `'\\''`)}'`;
}

/** For a command that people are told to run, so that pasting it runs nothing else. */
export function pastable(text: string): string {
  return /^[\w./@+-]+$/.test(text) ? text : quoteShell(text);
}

/** A path as one word that no program takes for an option or looks up in PATH. */
export function quotePath(path: string): string {
  return quoteShell(path.startsWith('/') ? path : `./${path}`);
}

/** The standard output of a command that must succeed. `purpose` completes "Cannot ..." for when it does not. */
export async function outputOf(
  host: Shell,
  purpose: string,
  command: string,
  options?: CommandOptions,
): Promise<string> {
  const { status, stdout, stderr } = await host.run(command, options);
  if (status === 0) return Buffer.from(stdout).toString();
  const said = Buffer.from(stderr).toString().trim().slice(-SHOWN_CHARACTERS);
  throw new Error(`Cannot ${purpose} on ${host.name} (status ${status}).${said && `\n\n${said}`}`);
}

/** Runs every command as root, through a sudo that needs neither a password nor a terminal. */
export function withSudo(host: Shell): Shell {
  return { name: host.name, run: (command, options) => host.run(`sudo -n /bin/sh -c ${quoteShell(command)}`, options) };
}
