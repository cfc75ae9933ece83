import { appendFileSync, closeSync, openSync } from 'node:fs';
import { link, mkdir, mkdtemp, rename, rm, symlink } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { readArchive, unpacksTooLarge, type ArchiveEntry, type ArchiveFormat } from './archive.ts';
import { ArtifactError, isArtifactError } from './error.ts';

export interface ExtractOptions {
  /** The path of the archive. */
  readonly archive: string;
  readonly format: ArchiveFormat;
  /** Must be absent or an empty folder. It appears whole, or not at all. */
  readonly destination: string;
  /** Chooses what to write, by a path such as `bin/bridge`. The other entries are still checked. */
  readonly include?: (path: string) => boolean;
  /** Of all entries together, unpacked. 4 GiB by default. */
  readonly maxBytes?: number;
  /** 100,000 by default. */
  readonly maxEntries?: number;
  readonly signal?: AbortSignal;
}

/** Room for the headers and padding of one tar entry. */
const entryOverhead = 4096;

function unsafe(name: string, problem: string): ArtifactError {
  return new ArtifactError('unsafe-archive', `The archive's entry ${JSON.stringify(name)} ${problem}.`);
}

/** Undefined for a path that is absolute, or would be on Windows. */
function segmentsOf(path: string): string[] | undefined {
  return /^\/|^[a-z]:|[\\\0]/i.test(path)
    ? undefined
    : path.split('/').filter((segment) => segment !== '' && segment !== '.');
}

function innerPath(path: string, name: string): string {
  const segments = segmentsOf(path);
  if (!segments || segments.includes('..')) throw unsafe(name, 'leads out of the folder');
  return segments.join('/');
}

/** A link may climb only at its start. After another link, `..` could mean any place. */
function checkSymlink(path: string, { name, target }: ArchiveEntry): void {
  const segments = target === '' ? undefined : segmentsOf(target);
  const climb = (segments?.lastIndexOf('..') ?? 0) + 1;
  const inside = segments?.slice(0, climb).every((segment) => segment === '..') && climb < path.split('/').length;
  if (!inside) throw unsafe(name, 'is a link that leads out of the folder');
}

/** A write that waited for the thread pool would hold up the inflating, which runs there too. */
async function writeEntry(
  path: string,
  { mode, content }: ArchiveEntry,
  signal: AbortSignal | undefined,
): Promise<void> {
  const file = openSync(path, 'wx', (mode & 0o755) | 0o600);
  try {
    for await (const chunk of content) {
      signal?.throwIfAborted();
      appendFileSync(file, chunk);
    }
  } finally {
    closeSync(file);
  }
}

function readWithinLimits(options: ExtractOptions, visit?: (entry: ArchiveEntry) => Promise<void>): Promise<void> {
  const { archive, format, signal, maxBytes = 4 * 1024 ** 3, maxEntries = 100_000 } = options;
  let count = 0;
  let bytes = 0;
  return readArchive(archive, format, maxBytes + (maxEntries + 16) * entryOverhead, async (entry) => {
    signal?.throwIfAborted();
    bytes += entry.size;
    if (++count > maxEntries) throw new ArtifactError('too-large', `The archive has more than ${maxEntries} entries.`);
    if (bytes > maxBytes) throw unpacksTooLarge(maxBytes);
    await visit?.(entry);
  });
}

async function unpack(folder: string, options: ExtractOptions): Promise<string[]> {
  const { include, signal } = options;
  const written = new Set<string>();
  const folders = new Set<string>([folder]);
  const symlinks = new Map<string, string>();

  // A zip lists its entries, so one that is too large is refused before anything is inflated.
  if (options.format === 'zip') await readWithinLimits(options);
  await readWithinLimits(options, async (entry) => {
    const { name, kind } = entry;
    const path = innerPath(name, name);
    if (kind === 'special') throw unsafe(name, 'is a device or a pipe');
    if (kind === 'symlink') checkSymlink(path, entry);
    const original = kind === 'link' ? innerPath(entry.target, name) : '';
    if (path === '' && kind !== 'directory') throw unsafe(name, 'has no name');
    if (path === '' || include?.(path) === false) return;

    const place = join(folder, path);
    const parent = kind === 'directory' ? place : dirname(place);
    if (!folders.has(parent)) await mkdir(parent, { recursive: true });
    folders.add(parent);
    if (kind === 'directory') return;
    // A later entry of the same name wins.
    if (written.has(path) && !symlinks.delete(place)) await rm(place);
    written.add(path);
    if (kind === 'symlink') symlinks.set(place, entry.target);
    else if (kind === 'link') await link(join(folder, original), place);
    else await writeEntry(place, entry, signal);
  });
  // Made last, so that nothing is ever written through one.
  for (const [place, target] of symlinks) await symlink(target, place);
  return [...written];
}

/** Streams an archive into a folder, and resolves to the paths of its files and links. */
export async function extract(options: ExtractOptions): Promise<string[]> {
  const destination = resolve(options.destination);
  await mkdir(dirname(destination), { recursive: true });
  const staging = await mkdtemp(join(dirname(destination), `.${basename(destination)}-`));
  try {
    const folder = join(staging, 'content');
    await mkdir(folder);
    const paths = await unpack(folder, options).catch((error: unknown) => {
      options.signal?.throwIfAborted();
      if (isArtifactError(error) || !(error instanceof Error)) throw error;
      throw new ArtifactError(
        'invalid-archive',
        `Cannot unpack the ${options.format} archive (${error.message.replaceAll(folder, '')}).`,
      );
    });
    await rename(folder, destination);
    return paths;
  } finally {
    await rm(staging, { recursive: true, force: true });
  }
}
