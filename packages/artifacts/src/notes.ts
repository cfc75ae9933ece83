// Facts about files that are slow to work out. A cache that cannot be read or written only costs time.
import { createHash, randomUUID } from 'node:crypto';
import { mkdir, readFile, realpath, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { hashFile } from './cache.ts';

export function readNote(path: string): Promise<Buffer | undefined> {
  return readFile(path).catch(() => undefined);
}

export async function writeNote(path: string, content: string | Uint8Array): Promise<void> {
  const draft = `${path}.${randomUUID()}`;
  try {
    await mkdir(dirname(path), { recursive: true, mode: 0o700 });
    await writeFile(draft, content, { mode: 0o600 });
    await rename(draft, path);
  } catch {
    await rm(draft, { force: true }).catch(() => {});
  }
}

/** The system moves the change time on every write, and no program can set it back. */
async function stampOf(path: string): Promise<{ readonly text: string; readonly settled: boolean }> {
  const now = Date.now();
  const { dev, ino, size, mtimeNs, ctimeNs, ctimeMs } = await stat(path, { bigint: true });
  // A second write within one tick of the file system's clock would leave the same stamp.
  const tickMs = ctimeNs % 1_000_000n === 0n ? 2000 : 50;
  return { text: [dev, ino, size, mtimeNs, ctimeNs].join(' '), settled: now - Number(ctimeMs) > tickMs };
}

/** The SHA-256 of a file, which is read again only if it may have changed. */
export async function rememberedHash(file: string, cacheDirectory: string): Promise<string> {
  const path = await realpath(file);
  const note = join(cacheDirectory, 'stamps', createHash('sha256').update(path).digest('hex'));
  const [stamp, noted] = await Promise.all([stampOf(path), readNote(note)]);
  const [notedStamp, notedHash = ''] = noted?.toString().split('\n') ?? [];
  if (notedStamp === stamp.text && /^[\da-f]{64}$/.test(notedHash)) return notedHash;
  const { sha256 } = await hashFile(path);
  if (stamp.settled) await writeNote(note, `${stamp.text}\n${sha256}`);
  return sha256;
}
