import { closeSync, fstatSync, openSync, readFileSync, readSync } from 'node:fs';
import { failure, type DiagnosticsError } from './diagnostics/diagnostic.ts';

/** For configurations, keys and settings. */
export const MAX_FILE_MIB: number = 64;
const CHUNK_BYTES = 65_536;

export function fileTooLarge(name: string, mostMib: number): DiagnosticsError {
  return failure('file-too-large', 'File too large', `${name} is larger than the limit of ${mostMib} MiB.`);
}

/** Like `readFileSync`, but a pipe or a device, which has no size and may never end, is cut off at the limit too. */
export function readBounded(path: string, mostMib: number = MAX_FILE_MIB): Buffer {
  const most = mostMib * 2 ** 20;
  const descriptor = openSync(path, 'r');
  try {
    const stats = fstatSync(descriptor);
    if (stats.size > most) throw fileTooLarge(path, mostMib);
    if (stats.isFile()) return readFileSync(descriptor);
    const chunks: Buffer[] = [];
    const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
    for (let total = 0, length: number; (length = readSync(descriptor, buffer)) > 0;) {
      if ((total += length) > most) throw fileTooLarge(path, mostMib);
      chunks.push(Buffer.from(buffer.subarray(0, length)));
    }
    return Buffer.concat(chunks);
  } finally {
    closeSync(descriptor);
  }
}
