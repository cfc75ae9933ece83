import iconv from 'iconv-lite';
import { fromBase64, toBase64 } from './encodings.ts';
import { FunctionError } from './function.ts';
import { quoted, textFunction } from './signature.ts';
import type { FunctionGroup } from './signature.ts';

/** IANA's names and aliases. The library also knows names such as `hex` and `utf8`, which OpenTofu refuses. */
const IANA_NAMES: readonly RegExp[] = [
  /^(utf-8|utf-16(be|le)?|us-ascii|us|ansi_x3\.4-19(68|86)|iso646-us|csascii|(ibm|cp)367)$/,
  /^iso-8859-([1-9]|10|1[3-6])$/,
  /^iso_8859-([1-9]|1[4-6])(:\d{4})?$/,
  /^(latin([1-68]|10|-9)|l([1-68]|10)|csisolatin[1-6]|iso-ir-(10[019]|110|12[67]|138|14[48]|157|199|226))$/,
  /^(arabic|cyrillic|greek8?|hebrew|koi8-[ru]|cskoi8r|macintosh|mac|csmacintosh|windows-(874|125[0-8]))$/,
  /^((ibm|cp)?(437|85[025]|86[02356])|(ibm|cp)819|ibm00858)$/,
  /^(shift_jis|ms_kanji|csshiftjis|euc-jp|euc-kr|cseuckr|gbk|cp936|ms936|windows-936|gb18030|big5|csbig5)$/,
];

function codecFor(name: string): string {
  const lower = name.trim().toLowerCase();
  const codec = { ibm00858: 'cp858', 'latin-9': 'latin9' }[lower] ?? lower;
  if (IANA_NAMES.some((pattern) => pattern.test(lower)) && iconv.encodingExists(codec)) return codec;
  throw new FunctionError(`${quoted(name)} is not the IANA name of a supported encoding, such as UTF-16LE`, 1);
}

function encode(text: string, name: string): string {
  const codec = codecFor(name);
  if (codec === 'utf-16') return encode(text && `\ufeff${text}`, 'utf-16be');
  const bytes = iconv.encode(text, codec);
  if (iconv.decode(bytes, codec, { stripBOM: false }) === text) return toBase64(bytes);
  throw new FunctionError(`the string has characters that ${name} cannot write`, 0);
}

function decodeBytes(bytes: Uint8Array, codec: string): string {
  if (codec.startsWith('utf-16') && bytes.length % 2 === 1) return '\ufffd';
  if (codec !== 'utf-16') return iconv.decode(bytes, codec, { stripBOM: false });
  return iconv.decode(bytes, bytes[0] === 0xff && bytes[1] === 0xfe ? 'utf-16le' : 'utf-16be');
}

function decode(source: string, name: string): string {
  const text = decodeBytes(fromBase64(source), codecFor(name));
  if (/[\ufffd\p{Surrogate}]/u.test(text)) throw new FunctionError(`the decoded bytes are not ${name} text`, 0);
  return text;
}

export function charsetFunctions(): FunctionGroup {
  return {
    textencodebase64: textFunction(['string', 'encoding'], encode),
    textdecodebase64: textFunction(['source', 'encoding'], decode),
  };
}
