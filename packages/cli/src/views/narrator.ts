import type { Invocation } from '../command.ts';
import { printable } from '../render/text.ts';
import { startJsonLog } from './json-log.ts';

export type Say = (line: string) => void;

/** How `init` and `get` tell what they do. */
export function narrator({ flags, ui }: Invocation): Say {
  if (!flags.on('json')) return (line) => ui.line(printable(line));
  const log = startJsonLog(ui);
  return (line) => log('output', line);
}
