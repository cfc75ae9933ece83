import { randomUUID } from 'node:crypto';
import { mkdir, readFile, realpath, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { ArgumentError } from '@clusterkit/graph/provider';

export interface Modes {
  readonly file: number;
  readonly directory: number;
}

const readableByAll = 0o044;

export function isMissing(error: unknown): boolean {
  const { code } = error as NodeJS.ErrnoException;
  return code === 'ENOENT' || code === 'ENOTDIR';
}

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

/** Both modes are subject to the umask. */
export async function write(path: string, content: Buffer, modes: Modes): Promise<void> {
  await mkdir(dirname(path), { recursive: true, mode: modes.directory });
  const existing = await stat(path).catch((error: unknown) => {
    if (!isMissing(error)) throw error;
  });
  if (!existing?.isFile() || (modes.file & readableByAll) === readableByAll) {
    return writeFile(path, content, { mode: modes.file });
  }

  // The old file may have a wider mode, or be open in another program, so a private one takes its place.
  const target = await realpath(path);
  const temporary = join(dirname(target), `.${randomUUID()}.tmp`);
  try {
    await writeFile(temporary, content, { mode: modes.file, flag: 'wx' });
    await rename(temporary, target);
  } finally {
    await rm(temporary, { force: true });
  }
}
