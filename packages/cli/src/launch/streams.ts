import { closeSync, fstatSync, readSync, statSync, writeSync, type Stats } from 'node:fs';
import type { Sink } from '../context.ts';
import type { Terminal } from './terminal.ts';

/** Node's stream objects take milliseconds to load, so they are touched only for what may be a terminal. */
export function isTerminal(descriptor: number, stream: () => { isTTY?: boolean }): boolean {
  const stats = fstatSync(descriptor);
  return stats.isCharacterDevice() && !isNullDevice(stats) && stream().isTTY === true;
}

function isNullDevice(stats: Stats): boolean {
  return stats.isCharacterDevice() && stats.rdev === statSync('/dev/null', { throwIfNoEntry: false })?.rdev;
}

/**
 * Node stops ignoring signals as it starts, so `nohup` is known by its traces. Bash and zsh put the program that they
 * ran in `_`, and GNU's `nohup` replaces a terminal's input with a /dev/null that cannot be read.
 */
export function isUnderNohup(): boolean {
  if (/(^|\/)nohup$/.test(process.env['_'] ?? '')) return true;
  try {
    if (isNullDevice(fstatSync(0))) readSync(0, Buffer.alloc(1));
    return false;
  } catch {
    return true;
  }
}

/** As Node exits it resets each terminal, and dumps core if that has hung up. It passes over a closed one. */
export function closeLostTerminals(): void {
  for (const descriptor of [0, 1, 2]) {
    try {
      if (fstatSync(descriptor).isCharacterDevice()) writeSync(descriptor, '');
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'EIO') closeSync(descriptor);
    }
  }
}

/**
 * A reader that has gone, as in `clusterkit apply | head`, loses the rest of the text and the work goes on.
 * Any other failure, such as a full disk, is passed to `onFailure`, since the output is then incomplete.
 */
export function processSink(
  descriptor: number,
  stream: () => NodeJS.WriteStream,
  terminal: Terminal,
  onFailure: () => void,
): Sink {
  if (isTerminal(descriptor, stream)) return terminal.sink(stream());
  let open = true;
  const write = (text: string): void => {
    const bytes = Buffer.from(text);
    for (let offset = 0; open && offset < bytes.length;) {
      try {
        offset += writeSync(descriptor, bytes, offset);
      } catch (error) {
        const { code } = error as NodeJS.ErrnoException;
        open = code === 'EAGAIN';
        if (open) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
        else if (code !== 'EPIPE' && code !== 'ECONNRESET') onFailure();
      }
    }
  };
  return { isTerminal: false, write };
}
