import iconv from 'iconv-lite';
import { toBase64 } from '../values/text.ts';
import { fromBase64 } from './encodings.ts';
import { FunctionError } from './function.ts';
import { quoted, textFunction } from './signature.ts';
import type { FunctionGroup } from './signature.ts';

/**
 * IANA's names and aliases, with the library's name where it differs. The library also knows names that OpenTofu
 * refuses, such as `hex`, and like a browser it takes ASCII and Latin-1 to mean windows-1252.
 */
const ENCODINGS: readonly [names: RegExp, codec?: string][] = [
  [/^(us-ascii|us|ansi_x3\.4-19(68|86)|iso646-us|csascii|(ibm|cp)367)$/, 'cp20127'],
  [/^(iso-8859-1|iso_8859-1(:1987)?|latin1|l1|csisolatin1|iso-ir-100|(ibm|cp)819)$/, 'cp28591'],
  [/^(iso-8859-9|iso_8859-9(:1989)?|latin5|l5|csisolatin5|iso-ir-148)$/, 'cp28599'],
  [/^latin-9$/, 'iso-8859-15'],
  [/^ibm00858$/, 'cp858'],
  [/^csutf8$/, 'utf-8'],
  [/^(utf-8|utf-16(be|le)?|iso-8859-([2-8]|10|1[3-6])|iso_8859-([2-8]|1[4-6])(:\d{4})?)$/],
  [/^((latin|l)([23468]|10)|csisolatin[2346]|iso-ir-(10[19]|110|12[67]|138|144|157|199|226))$/],
  [/^(arabic|cyrillic|greek8?|hebrew|koi8-[ru]|cskoi8r|macintosh|mac|csmacintosh|windows-(874|125[0-8]))$/],
  [/^(ibm|cp)?(437|85[025]|86[02356])$/],
  [/^(shift_jis|ms_kanji|csshiftjis|euc-jp|iso-2022-jp|euc-kr|cseuckr|gbk|cp936|ms936|windows-936|gb18030|(cs)?big5)$/],
];

function codecFor(name: string): string {
  const lower = name.trim().toLowerCase();
  const known = ENCODINGS.find(([names]) => names.test(lower));
  const codec = known?.[1] ?? lower;
  if (known && iconv.encodingExists(codec)) return codec;
  throw new FunctionError(`${quoted(name)} is not the IANA name of a supported encoding, such as UTF-16LE`, 1);
}

function encode(text: string, name: string): string {
  const codec = codecFor(name);
  if (codec === 'utf-16') return encode(`\ufeff${text}`, 'utf-16be');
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
