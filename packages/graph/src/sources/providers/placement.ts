// Puts a package in its place, but only once its hashes have been accepted.
import { mkdir, mkdtemp, realpath, rename, rm, symlink } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { extract } from '@clusterkit/artifacts';
import { LOCK_FILE } from './lock-file.ts';
import type { Fetched } from './origins.ts';
import { admits, contentHash, findProgram, packageFolder, zipHash, type Release } from './package.ts';

export interface Places {
  /** `.terraform/providers`. */
  readonly installed: string;
  /** Where projects share unpacked providers, if anywhere. */
  readonly shared: string | undefined;
  readonly cacheDirectory: string;
  readonly signal?: AbortSignal;
}

async function hashIfPresent(folder: string, { address }: Release, places: Places): Promise<string | undefined> {
  return (await findProgram(folder, address)) && contentHash(folder, places.cacheDirectory);
}

async function link(folder: string, destination: string): Promise<void> {
  const target = await realpath(folder);
  if (target === (await realpath(destination).catch(() => undefined))) return;
  await mkdir(dirname(destination), { recursive: true });
  await rm(destination, { recursive: true, force: true });
  await symlink(target, destination);
}

/** Whether the lock file vouches for a copy that is already on this machine, which is then used. */
export async function reuse(release: Release, locked: readonly string[], places: Places): Promise<boolean> {
  for (const root of [places.installed, places.shared ?? []].flat()) {
    const folder = packageFolder(root, release);
    if (!locked.includes((await hashIfPresent(folder, release, places)) ?? '')) continue;
    await link(folder, packageFolder(places.installed, release));
    return true;
  }
  return false;
}

/** Gives the `h1:` hash. */
async function accept(
  folder: string,
  release: Release,
  fetched: Fetched,
  locked: readonly string[],
  places: Places,
): Promise<string> {
  const { content, expected = [] } = fetched;
  const hash = await hashIfPresent(folder, release, places);
  if (!hash) throw new Error("the package does not hold the provider's program");
  const hashes = typeof content === 'string' ? [hash] : [hash, zipHash(content.sha256)];
  if (!admits(expected, hashes)) throw new Error('the package does not have the checksum that the mirror lists');
  if (admits(locked, hashes)) return hash;
  throw new Error(
    `the package has none of the checksums in ${LOCK_FILE}. Either it has been altered, or the entry was made ` +
      'from a mirror on another platform. If you trust the package, remove the entry and run init again',
  );
}

/** Gives the `h1:` hash. A folder is linked to, as OpenTofu does. */
export async function place(
  release: Release,
  fetched: Fetched,
  locked: readonly string[],
  places: Places,
): Promise<string> {
  const { content } = fetched;
  const destination = packageFolder(places.installed, release);
  if (typeof content === 'string') {
    const hash = await accept(content, release, fetched, locked, places);
    await link(content, destination);
    return hash;
  }
  const home = packageFolder(places.shared ?? places.installed, release);
  await mkdir(dirname(home), { recursive: true });
  const staging = await mkdtemp(join(dirname(home), '.install-'));
  try {
    const draft = join(staging, 'content');
    await extract({ archive: content.path, format: 'zip', destination: draft, signal: places.signal });
    const hash = await accept(draft, release, fetched, locked, places);
    const isThere = async (): Promise<boolean> => (await hashIfPresent(home, release, places)) === hash;
    // Another project may be running the shared copy, or putting it there just now.
    if (!(await isThere())) {
      await rename(home, join(staging, 'old')).catch(() => {});
      await rename(draft, home).catch(async (error: unknown) => {
        if (!(await isThere())) throw error;
      });
    }
    await link(home, destination);
    return hash;
  } finally {
    await rm(staging, { recursive: true, force: true });
  }
}
