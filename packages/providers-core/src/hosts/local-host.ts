import { randomUUID } from 'node:crypto';
import { chmod, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import type { Host, Surroundings } from '@clusterkit/graph/internal/provider';
import { absentAsUndefined } from '../system-error.ts';
import { PRIVATE_MODE, streamed } from './content.ts';
import { runProcess } from './process.ts';

/** This machine. Commands run in `directory`, and relative paths start there. */
export function localHost(surroundings: Surroundings): Host {
  const locate = (path: string): string => resolve(surroundings.directory, path);
  return {
    name: 'this machine',
    run: (command, options = {}) => runProcess(['/bin/sh', '-c', command], surroundings, options),
    read: (path, options) => readFile(locate(path), options).catch(absentAsUndefined),

    async write(path, content, { mode = PRIVATE_MODE, signal } = {}) {
      const draft = `${locate(path)}.${randomUUID()}`;
      try {
        await writeFile(draft, streamed(content).open(), { flag: 'wx', mode: PRIVATE_MODE, signal });
        await chmod(draft, mode);
        await rename(draft, locate(path));
      } finally {
        await rm(draft, { force: true });
      }
    },

    async stat(path) {
      const found = await stat(locate(path)).catch(absentAsUndefined);
      if (!found) return undefined;
      const kind = found.isFile() ? 'file' : found.isDirectory() ? 'directory' : 'other';
      return { kind, size: found.size, mode: found.mode & 0o7777, uid: found.uid, gid: found.gid };
    },
  };
}
