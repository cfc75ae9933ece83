import { createHash, type Hash } from 'node:crypto';
import { appendFileSync } from 'node:fs';
import { open, rm, type FileHandle } from 'node:fs/promises';
import type { IncomingMessage } from 'node:http';
import { addToCache, draftPath, findCached, type Artifact } from './cache.ts';
import { ArtifactError, redactUrls } from './error.ts';
import { openRequest, tooLarge, withRetries, type RequestOptions } from './request.ts';
import { SpentBytes } from './spent-bytes.ts';

export interface Progress {
  readonly received: number;
  /** Undefined when the server does not say, until the last report. */
  readonly total: number | undefined;
}

export interface DownloadOptions extends RequestOptions {
  readonly cacheDirectory: string;
  /** With it, the cache is tried first. Without it nothing is verified, and the result tells what arrived. */
  readonly sha256?: string;
  readonly onProgress?: (progress: Progress) => void;
}

/** What has arrived so far, kept from one try to the next. */
interface Transfer {
  hash: Hash;
  received: number;
  /** Names the version of the file, so that the rest comes from the same one. */
  validator?: string;
}

const defaultMaxBytes = 1024 ** 3;

/** The HTTP parser has listened first, and has copied the body out of each packet. */
function releasePackets(response: IncomingMessage, spent: SpentBytes): void {
  if (response.complete) return;
  const { socket } = response;
  socket.on('data', function release(packet: Buffer): void {
    // The connection may go on to serve another request.
    if (response.complete) socket.off('data', release);
    else spent.release(packet);
  });
}

async function receive(file: FileHandle, transfer: Transfer, options: DownloadOptions): Promise<void> {
  const { url, maxBytes = defaultMaxBytes, sha256, onProgress } = options;
  const { validator } = transfer;
  const headers: Record<string, string> = {};
  // Two halves may be joined only if the server or the checksum can tell that they belong together.
  if (transfer.received > 0 && (validator ?? sha256) !== undefined) headers['range'] = `bytes=${transfer.received}-`;
  if (headers['range'] && validator !== undefined) headers['if-range'] = validator;

  const { response, body } = await openRequest(options, headers);
  try {
    if (response.statusCode !== 206) {
      const { etag, 'last-modified': modified } = response.headers;
      // On ext4, a file that has been truncated is written out as it closes, which is slow.
      if (transfer.received > 0) await file.truncate(0);
      Object.assign(transfer, {
        hash: createHash('sha256'),
        received: 0,
        validator: etag?.startsWith('"') ? etag : modified,
      });
    } else if (!response.headers['content-range']?.startsWith(`bytes ${transfer.received}-`)) {
      throw new Error('the server sent another part than was asked for');
    }
    const length = response.headers['content-length'];
    const total = length === undefined ? undefined : transfer.received + Number(length);
    if (total !== undefined && total > maxBytes) throw tooLarge(url, maxBytes);
    const spent = new SpentBytes();
    releasePackets(response, spent);
    for await (const chunk of spent.lend(body)) {
      if (transfer.received + chunk.length > maxBytes) throw tooLarge(url, maxBytes);
      // Chunks are small, and a trip through the thread pool for each would take longer than the write.
      appendFileSync(file.fd, chunk);
      transfer.hash.update(chunk);
      transfer.received += chunk.length;
      onProgress?.({ received: transfer.received, total });
    }
    if (total === undefined) onProgress?.({ received: transfer.received, total: transfer.received });
  } finally {
    body.destroy();
  }
}

/** Downloads into the cache, at most 1 GiB by default. A broken transfer goes on where it stopped. */
export async function download(options: DownloadOptions): Promise<Artifact> {
  const { url, cacheDirectory, sha256: expected } = options;
  const cached = expected === undefined ? undefined : await findCached(cacheDirectory, expected);
  if (cached) return cached;

  const path = await draftPath(cacheDirectory);
  const file = await open(path, 'ax', 0o600);
  try {
    const transfer: Transfer = { hash: createHash('sha256'), received: 0 };
    await withRetries(options, () => receive(file, transfer, options)).finally(() => file.close());
    const sha256 = transfer.hash.digest('hex');
    if (expected !== undefined && sha256 !== expected.toLowerCase()) {
      throw new ArtifactError(
        'checksum-mismatch',
        `${redactUrls(url)} has the SHA-256 ${sha256}, but ${expected} was expected.`,
      );
    }
    return await addToCache(cacheDirectory, { path, sha256, size: transfer.received });
  } finally {
    await rm(path, { force: true });
  }
}
