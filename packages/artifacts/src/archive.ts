// Reads tar and zip files as one kind of entry. Nothing here trusts or checks a name.
import { createReadStream } from 'node:fs';
import { Transform } from 'node:stream';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { crc32, createGunzip, type Gunzip } from 'node:zlib';
import type { Entry as ZipEntry, ZipFile } from 'yauzl';
import { ArtifactError } from './error.ts';
import { SpentBytes } from './spent-bytes.ts';

export type ArchiveFormat = 'tar' | 'tar.gz' | 'zip';

export interface ArchiveEntry {
  readonly name: string;
  readonly kind: 'file' | 'directory' | 'symlink' | 'link' | 'special';
  readonly mode: number;
  /** `content` yields no more than this. */
  readonly size: number;
  /** Where a link points. */
  readonly target: string;
  /** A chunk is gone once the next is asked for. */
  readonly content: AsyncIterable<Uint8Array>;
}

type Visitor = (entry: ArchiveEntry) => Promise<void>;

/** By the end of a file's name. */
export function archiveFormatOf(name: string): ArchiveFormat | undefined {
  if (name.endsWith('.tar.gz') || name.endsWith('.tgz')) return 'tar.gz';
  if (name.endsWith('.tar')) return 'tar';
  return name.endsWith('.zip') ? 'zip' : undefined;
}

const tarKinds = new Map<unknown, ArchiveEntry['kind']>([
  ['file', 'file'],
  ['contiguous-file', 'file'],
  ['directory', 'directory'],
  ['symlink', 'symlink'],
  ['link', 'link'],
]);

const CHUNK_BYTES = 1 << 18;
const MOST_WAITING_CHUNKS = 4;
const FILE_TYPE_BITS = 0o170000;
const SYMLINK_TYPE = 0o120000;
const LONGEST_TARGET = 4096;

export function unpacksTooLarge(maxBytes: number): ArtifactError {
  return new ArtifactError('too-large', `The archive unpacks to more than ${maxBytes} bytes.`);
}

function bounded(maxBytes: number): Transform {
  let size = 0;
  return new Transform({
    transform(chunk: Buffer, _encoding, done): void {
      size += chunk.length;
      if (size > maxBytes) done(unpacksTooLarge(maxBytes));
      else done(null, chunk);
    },
  });
}

/** Releases a chunk once zlib has gone on to a later one. Until then it may come back to it. */
async function* inputOf(gunzip: Gunzip, chunks: AsyncIterable<Buffer>, spent: SpentBytes): AsyncIterable<Buffer> {
  const given: { chunk: Buffer; end: number }[] = [];
  let end = 0;
  for await (const chunk of chunks) {
    while (given[0] && given[0].end < gunzip.bytesWritten) spent.release(given.shift()!.chunk);
    // zlib does not count padding after the end of its stream, and that must not be held on to.
    if (given.length > MOST_WAITING_CHUNKS) given.shift();
    end += chunk.length;
    given.push({ chunk, end });
    yield chunk;
  }
}

/** `maxBytes` bounds the whole stream, since headers and padding can be a bomb too. */
async function readTar(path: string, gzipped: boolean, maxBytes: number, visit: Visitor): Promise<void> {
  const { default: tar } = await import('tar-stream');
  const parser = tar.extract();
  const spent = new SpentBytes();
  const file = createReadStream(path, { highWaterMark: CHUNK_BYTES });
  const gunzip = gzipped ? createGunzip({ chunkSize: CHUNK_BYTES }) : undefined;
  const feeding = gunzip
    ? pipeline(inputOf(gunzip, file, spent), gunzip, bounded(maxBytes), parser)
    : pipeline(file, bounded(maxBytes), parser);
  const reading = (async (): Promise<void> => {
    for await (const content of parser) {
      const { name, type, mode, size, linkname } = content.header;
      await visit({
        name,
        kind: tarKinds.get(type) ?? 'special',
        mode,
        size,
        target: linkname ?? '',
        content: spent.lend(content as AsyncIterable<Buffer>),
      });
      content.resume();
    }
  })();
  // Both must have ended before the caller cleans up.
  for (const result of await Promise.allSettled([reading, feeding]))
    if (result.status === 'rejected') throw result.reason;
}

async function* zipContent(zip: ZipFile, entry: ZipEntry): AsyncIterable<Buffer> {
  let checksum = 0;
  for await (const chunk of (await zip.openReadStreamPromise(entry)) as AsyncIterable<Buffer>) {
    checksum = crc32(chunk, checksum);
    yield chunk;
  }
  if (checksum !== entry.crc32) throw new Error('an entry does not match its checksum');
}

function zipKind(name: string, mode: number): ArchiveEntry['kind'] {
  if ((mode & FILE_TYPE_BITS) === SYMLINK_TYPE) return 'symlink';
  return name.endsWith('/') ? 'directory' : 'file';
}

async function readZip(path: string, visit: Visitor): Promise<void> {
  const { default: yauzl } = await import('yauzl');
  const zip = await yauzl.openPromise(path, { autoClose: false });
  try {
    for await (const entry of zip.eachEntry()) {
      const { fileName: name, uncompressedSize: size } = entry;
      const mode = entry.externalFileAttributes >>> 16 || 0o644;
      const content = zipContent(zip, entry);
      const kind = zipKind(name, mode);
      // A link's target is its content.
      const target = kind === 'symlink' && size <= LONGEST_TARGET ? await text(content) : '';
      await visit({ name, kind, mode, size, target, content });
    }
  } finally {
    zip.close();
  }
}

export function readArchive(path: string, format: ArchiveFormat, maxBytes: number, visit: Visitor): Promise<void> {
  return format === 'zip' ? readZip(path, visit) : readTar(path, format === 'tar.gz', maxBytes, visit);
}
