// Files by the SHA-256 of their content. Each arrives by rename, so processes can share a cache without a lock.
import { createHash, randomUUID } from 'node:crypto';
import { mkdir, open, rename } from 'node:fs/promises';
import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';
import { ArtifactError } from './error.ts';
import type { Environment } from './proxy.ts';
import { SpentBytes } from './spent-bytes.ts';

export interface Artifact {
  /** In the cache: read it, and leave it there. */
  readonly path: string;
  readonly sha256: string;
  readonly size: number;
}

/** Where a user's downloads are kept. As XDG asks, a relative `XDG_CACHE_HOME` does not count. */
export function cacheDirectoryFor({ XDG_CACHE_HOME = '', HOME }: Environment): string {
  return join(isAbsolute(XDG_CACHE_HOME) ? XDG_CACHE_HOME : join(HOME || homedir(), '.cache'), 'clusterkit');
}

export async function hashFile(path: string): Promise<Artifact> {
  const hash = createHash('sha256');
  const file = await open(path);
  // One buffer serves every read, so a large file leaves no garbage behind.
  const buffer = Buffer.allocUnsafe(1 << 20);
  let size = 0;
  try {
    for (let length: number; (length = (await file.read(buffer, 0, buffer.length)).bytesRead) > 0; size += length) {
      hash.update(buffer.subarray(0, length));
    }
  } finally {
    await file.close();
  }
  new SpentBytes().release(buffer);
  return { path, sha256: hash.digest('hex'), size };
}

function entryPath(cacheDirectory: string, sha256: string): string {
  if (/^[\da-f]{64}$/i.test(sha256)) return join(cacheDirectory, 'sha256', sha256.toLowerCase());
  throw new ArtifactError('checksum-mismatch', 'A SHA-256 checksum has 64 hexadecimal digits.');
}

/** Hashes the entry again, so a damaged one counts as absent. */
export async function findCached(cacheDirectory: string, sha256: string): Promise<Artifact | undefined> {
  const found = await hashFile(entryPath(cacheDirectory, sha256)).catch(() => undefined);
  return found?.sha256 === sha256.toLowerCase() ? found : undefined;
}

/** A new path from which a file can be renamed into the cache. */
export async function draftPath(cacheDirectory: string): Promise<string> {
  await mkdir(join(cacheDirectory, 'sha256'), { recursive: true, mode: 0o700 });
  return join(cacheDirectory, 'sha256', `.partial-${randomUUID()}`);
}

/** Moves a file that lies below `cacheDirectory` to its place. */
export async function addToCache(cacheDirectory: string, draft: Artifact): Promise<Artifact> {
  const path = entryPath(cacheDirectory, draft.sha256);
  await rename(draft.path, path);
  return { ...draft, path };
}
