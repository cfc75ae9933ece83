import { crc32, gunzipSync } from 'node:zlib';
import { deflate } from '../deflate/deflate.ts';
import { fromBase64, utf8Text } from '../encodings.ts';
import { FunctionError } from '../function.ts';
import { checkTextLength, MAX_TEXT_LENGTH } from '../limits.ts';
import { marked, textFunction } from '../signature.ts';
import type { FunctionGroup } from '../signature.ts';

/** No name, no time, and no operating system. */
const HEADER = '1f8b08000000000000ff';

export function gzip(bytes: Uint8Array, isFlushed: boolean): Buffer {
  const trailer = Buffer.alloc(8);
  trailer.writeUInt32LE(crc32(bytes));
  trailer.writeUInt32LE(bytes.length, 4);
  return Buffer.concat([Buffer.from(HEADER, 'hex'), deflate(bytes, isFlushed), trailer]);
}

function decompress(bytes: Uint8Array): Buffer {
  try {
    return gunzipSync(bytes, { maxOutputLength: MAX_TEXT_LENGTH });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE') checkTextLength(Infinity);
    throw new FunctionError('the decoded bytes are not gzip data', 0);
  }
}

export function gzipFunctions(): FunctionGroup {
  return {
    base64gzip: textFunction(['str'], (text) => gzip(Buffer.from(text), true).toString('base64')),
    base64gunzip: textFunction(['str'], (text) => utf8Text(decompress(fromBase64(text))), marked),
  };
}
