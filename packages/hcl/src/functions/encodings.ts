import { toBase64 } from '../values/text.ts';
import { FunctionError } from './function.ts';
import { marked, textFunction } from './signature.ts';
import type { FunctionGroup } from './signature.ts';

/** Standard base64 with its padding. Line breaks do not count. */
export function isBase64(text: string): boolean {
  const joined = text.replace(/[\r\n]/g, '');
  return joined.length % 4 === 0 && /^[A-Za-z0-9+/]*={0,2}$/.test(joined);
}

export function fromBase64(text: string): Uint8Array {
  if (!isBase64(text)) throw new FunctionError('the string is not standard base64 with padding', 0);
  const binary = atob(text);
  return new Uint8Array(binary.length).map((_, index) => binary.charCodeAt(index));
}

/** Keeps a byte order mark, as OpenTofu does. */
export function utf8Text(bytes: Uint8Array, problem: string = 'the decoded bytes are not UTF-8 text'): string {
  try {
    return new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    throw new FunctionError(problem, 0);
  }
}

function urlEncode(text: string): string {
  return encodeURIComponent(text).replace(/%20|[!'()*]/g, (match) =>
    match === '%20' ? '+' : `%${match.charCodeAt(0).toString(16).toUpperCase()}`,
  );
}

function urlDecode(text: string): string {
  try {
    return decodeURIComponent(text.replaceAll('+', ' '));
  } catch {
    throw new FunctionError('each % must start two hexadecimal digits, and together they must spell UTF-8 text', 0);
  }
}

export function encodingFunctions(): FunctionGroup {
  return {
    base64encode: textFunction(['str'], (text) =>
      /[\u0080-\uffff]/.test(text) ? toBase64(new TextEncoder().encode(text)) : btoa(text),
    ),
    base64decode: textFunction(['str'], (text) => utf8Text(fromBase64(text)), marked),
    urlencode: textFunction(['str'], urlEncode),
    urldecode: textFunction(['str'], urlDecode),
  };
}
