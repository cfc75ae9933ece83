import type { Range } from '../diagnostics/diagnostic.ts';
import { numberValue, parseNumber, stringValue, type Value } from '../values/index.ts';
import { unicodeEscape } from '../values/text.ts';
import type { LiteralNode } from './ast.ts';
import { syntaxError, type Cursor } from './cursor.ts';

const QUOTED_ESCAPE = /\\(?:u[\da-fA-F]{4}|U[\da-fA-F]{8}|.?)|\$\$\{|%%\{/gs;
const SEQUENCE_ESCAPE = /\$\$\{|%%\{/g;
const ESCAPED: Readonly<Record<string, string>> = { n: '\n', r: '\r', t: '\t', '"': '"', '\\': '\\' };
const MAY_NEED_ESCAPE = /["\\]|[$%]\{|[^ -~]/gu;
/** Built on first use, because Unicode classes are slow to compile. */
let invisible: RegExp | undefined;

export function stringLiteral(text: string, range: Range): LiteralNode {
  return { kind: 'literal', value: stringValue(text), range };
}

export function numberLiteral(text: string, range: Range): Value {
  const number = parseNumber(text);
  if (number !== undefined) return numberValue(number);
  throw syntaxError('Invalid number literal', 'This is not a usable number. If it is text, put it in quotes.', range);
}

function unescape(escape: string): string | undefined {
  if (escape[0] !== '\\') return escape.slice(1);
  if (escape.length <= 2) return ESCAPED[escape.slice(1)];
  const code = Number.parseInt(escape.slice(2), 16);
  return code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff) ? undefined : String.fromCodePoint(code);
}

/** What the current `text` token stands for. Backslashes are special only between quotes. */
export function tokenText(cursor: Cursor, quoted: boolean): string {
  const { token } = cursor;
  if (!token.includes('{') && !token.includes('\\')) return token;
  return token.replace(quoted ? QUOTED_ESCAPE : SEQUENCE_ESCAPE, (escape: string, offset: number) => {
    const text = unescape(escape);
    if (text !== undefined) return text;
    throw syntaxError(
      'Invalid escape sequence',
      'The escapes are \\n, \\r, \\t, \\", \\\\, and \\uNNNN or \\UNNNNNNNN for a Unicode character. For a backslash itself, write two.',
      cursor.range(cursor.start + offset, cursor.start + offset + escape.length),
    );
  });
}

/** Doubles the `$` of `${` and the `%` of `%{`, so that a template yields this very text. */
export function escapeSequences(text: string): string {
  return text.replace(/[$%]\{/g, (opener) => opener[0] + opener);
}

/** JSON text with what is unsafe in HTML escaped too, as Go writes it. */
export function htmlSafeJson(json: string): string {
  return json.replace(/[<>&\u2028\u2029]/g, unicodeEscape);
}

/** Text as it is written between quotes. */
export function escapeText(text: string): string {
  return text.replace(MAY_NEED_ESCAPE, (match) => {
    if (match.endsWith('{')) return escapeSequences(match);
    const letter = Object.keys(ESCAPED).find((key) => ESCAPED[key] === match);
    if (letter !== undefined) return `\\${letter}`;
    invisible ??= new RegExp('[\\p{C}\\p{Z}]', 'u');
    return invisible.test(match) ? unicodeEscape(match) : match;
  });
}

/** A string literal that yields exactly this text. */
export function quote(text: string): string {
  return `"${escapeText(text)}"`;
}
