import { mkdir, readFile, realpath, rm, stat, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { ArgumentError } from '@clusterkit/graph/provider';
import { absentAsUndefined } from '../system-error.ts';

export interface Modes {
  readonly file: number;
  readonly directory: number;
}

const readableByAll = 0o044;

export function fileError(argument: string, summary: string, error: unknown): ArgumentError {
  return new ArgumentError(argument, summary, `${(error as Error).message}. Check the path and its permissions.`);
}

/** Reads the file that an argument names. */
export async function readNamed(argument: string, path: string): Promise<Buffer> {
  try {
    return await readFile(path);
  } catch (error) {
    throw fileError(argument, 'Cannot read the file', error);
  }
}

/** Both modes are subject to the umask. No draft is made beside the file, where a kill would leave it unrecorded. */
export async function write(path: string, content: Buffer, modes: Modes): Promise<void> {
  await mkdir(dirname(path), { recursive: true, mode: modes.directory });
  const existing = await stat(path).catch(absentAsUndefined);
  // The old file may have a wider mode, or be open in another program, so a private one takes its place.
  const renews = existing?.isFile() && (modes.file & readableByAll) !== readableByAll;
  const target = renews ? await realpath(path) : path;
  if (renews) await rm(target);
  try {
    await writeFile(target, content, { mode: modes.file, flag: renews ? 'wx' : 'w' });
  } catch (error) {
    // A failed create is not recorded, so what a full disk let through must go.
    if ((error as NodeJS.ErrnoException).syscall === 'write' && existing?.isFile() !== false) await rm(target);
    throw error;
  }
}
