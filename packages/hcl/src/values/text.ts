/** Nothing below U+0300 composes or decomposes under normal form C. */
const MAY_NEED_NORMALIZING = /[\u0300-\uffff]/;

export function normalizeText(text: string): string {
  return MAY_NEED_NORMALIZING.test(text) ? text.normalize('NFC') : text;
}

/** Orders by code point, as comparing UTF-8 does. `<` would put an emoji before U+E000. */
export function compareStrings(a: string, b: string): number {
  const shared = Math.min(a.length, b.length);
  for (let i = 0; i < shared; i++) {
    const left = a.charCodeAt(i);
    const right = b.charCodeAt(i);
    if (left !== right) return codePointRank(left) - codePointRank(right);
  }
  return a.length - b.length;
}

function codePointRank(unit: number): number {
  return unit >= 0xd800 && unit <= 0xdfff ? unit + 0x10000 : unit;
}

/** For sorting the entries of a Map or an object. */
export function compareKeys(a: readonly [string, unknown], b: readonly [string, unknown]): number {
  return compareStrings(a[0], b[0]);
}

/** Unicode's white space, which differs from JavaScript's in two characters. */
const WHITE_SPACE = /[^\S\ufeff]|\u0085/;

export function trimStart(text: string): string {
  let start = 0;
  while (WHITE_SPACE.test(text.charAt(start))) start++;
  return text.slice(start);
}

export function trimEnd(text: string): string {
  let end = text.length;
  while (WHITE_SPACE.test(text.charAt(end - 1))) end--;
  return text.slice(0, end);
}

export function unicodeEscape(character: string): string {
  const digits = character.codePointAt(0)!.toString(16);
  return digits.length > 4 ? `\\U${digits.padStart(8, '0')}` : `\\u${digits.padStart(4, '0')}`;
}

const BASE64_CHUNK = 4096;

export function toBase64(bytes: Uint8Array): string {
  let binary = '';
  for (let start = 0; start < bytes.length; start += BASE64_CHUNK) {
    binary += Reflect.apply(String.fromCharCode, undefined, bytes.subarray(start, start + BASE64_CHUNK));
  }
  return btoa(binary);
}

const PLAIN_ASCII = /^[ !#-[\]-~]*$/;
const SHORT_ESCAPED = '"\\\u0007\b\f\n\r\t\v';
const SHORT_ESCAPES = '"\\abfnrtv';

/** Quotes as Go's `%q` does. The order of a set's members depends on this spelling. */
export function goQuote(text: string): string {
  if (PLAIN_ASCII.test(text)) return `"${text}"`;
  // Not a constant of the module, because building Unicode classes would slow every start.
  const needsEscape = /["\\]|[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/gu;
  return `"${text.replace(needsEscape, goEscape)}"`;
}

function goEscape(character: string): string {
  const short = SHORT_ESCAPED.indexOf(character);
  if (short >= 0) return `\\${SHORT_ESCAPES[short]}`;
  const code = character.codePointAt(0)!;
  return code < 0x80 ? `\\x${code.toString(16).padStart(2, '0')}` : unicodeEscape(character);
}
