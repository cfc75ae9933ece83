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
  const hex = code.toString(16);
  if (code < 0x80) return `\\x${hex.padStart(2, '0')}`;
  return code < 0x10000 ? `\\u${hex.padStart(4, '0')}` : `\\U${hex.padStart(8, '0')}`;
}
