import { isBlank } from './cursor.ts';
import type { Cursor } from './cursor.ts';

export const NULL_SCALAR: RegExp = /^(?:|~|null|Null|NULL)$/;
export const ESCAPE_LETTERS = '0abtnvfre"\\N_LP';
export const ESCAPED_CHARACTERS = '\0\u0007\b\t\n\v\f\r\u001b"\\\u0085\u00a0\u2028\u2029';
const HEX_DIGITS: Readonly<Record<string, number>> = { x: 2, u: 4, U: 8 };

const BLANKS = /[ \t]*/y;
export const TAB_IN_INDENT = 'indent with spaces, not tabs';

/** One line break between words is a space; of several, the first is dropped. */
function fold(breaks: string): string {
  return breaks.startsWith('\n') ? breaks.slice(1) || ' ' : breaks;
}

/** Passes over line breaks and the indentation after each. Gives the breaks. */
function takeBreaks(cursor: Cursor, indent: number = 0): string {
  let breaks = '';
  for (let next = cursor.takeBreak(); next; next = cursor.takeBreak()) {
    breaks += next;
    const tab = cursor.take(BLANKS).indexOf('\t');
    if (tab >= 0 && tab < indent) cursor.fail(TAB_IN_INDENT);
  }
  return breaks;
}

const PLAIN_RUN = /[^ \t\n\u2028\u2029:]*/y;
const PLAIN_RUN_IN_FLOW = /[^ \t\n\u2028\u2029:,?[\]{}]*/y;
const INNER_COLON = /:(?=[^ \t\n\u2028\u2029])/y;

/** `indent` is the least column of a continuation line. Also tells whether a line break follows the last word. */
export function plainScalar(cursor: Cursor, indent: number, inFlow: boolean): [text: string, endsLine: boolean] {
  let text = '';
  let gap = '';
  let breaks = '';
  while (!cursor.isAtDocumentMarker() && cursor.peek() !== '#') {
    const start = cursor.offset;
    do cursor.take(inFlow ? PLAIN_RUN_IN_FLOW : PLAIN_RUN);
    while (cursor.take(INNER_COLON));
    if (cursor.offset === start) break;
    text += gap + cursor.text.slice(start, cursor.offset);
    const blanks = cursor.take(BLANKS);
    breaks = takeBreaks(cursor, indent);
    gap = breaks ? fold(breaks) : blanks;
    if (gap === '' || (!inFlow && cursor.column < indent)) break;
  }
  return [text, breaks !== ''];
}

/** Starts after the backslash. */
function escaped(cursor: Cursor): string {
  const letter = cursor.peek();
  if (letter === '') cursor.fail('a quote is never closed');
  const breaks = takeBreaks(cursor);
  if (breaks) return breaks.slice(1);
  cursor.offset++;
  if (" \t'".includes(letter)) return letter;
  const length = HEX_DIGITS[letter];
  if (!length) return ESCAPED_CHARACTERS[ESCAPE_LETTERS.indexOf(letter)] ?? cursor.fail(`\\${letter} is not an escape`);
  const digits = cursor.text.slice(cursor.offset, (cursor.offset += length));
  const code = /^[\da-f]+$/i.test(digits) ? Number.parseInt(digits, 16) : Infinity;
  if (code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff)) cursor.fail(`\\${letter} needs the code of a character`);
  return String.fromCodePoint(code);
}

export function quotedScalar(cursor: Cursor): string {
  const { line } = cursor;
  const quote = cursor.peek();
  const word = quote === '"' ? /[^ \t\n\u2028\u2029"\\]*/y : /[^ \t\n\u2028\u2029']*/y;
  let text = '';
  cursor.offset++;
  for (;;) {
    if (cursor.isAtDocumentMarker() || cursor.peek() === '') cursor.fail('a quote is never closed', line);
    text += cursor.take(word);
    const next = cursor.peek();
    if (next === quote) {
      cursor.offset++;
      if (quote === '"' || !cursor.take(/'/y)) return text;
      text += quote;
    } else if (next === '\\') {
      cursor.offset++;
      text += escaped(cursor);
    } else {
      const blanks = cursor.take(BLANKS);
      text += fold(takeBreaks(cursor)) || blanks;
    }
  }
}

/** Passes over empty lines and then up to `indent` spaces. Also gives the widest indentation that it saw. */
function takeEmptyLines(cursor: Cursor, indent: number): [breaks: string, widest: number] {
  let breaks = '';
  let widest = 0;
  for (;;) {
    while (cursor.column < indent && cursor.peek() === ' ') cursor.offset++;
    if (cursor.column < indent && cursor.peek() === '\t') cursor.fail(TAB_IN_INDENT);
    widest = Math.max(widest, cursor.column);
    const next = cursor.takeBreak();
    if (!next) return [breaks, widest];
    breaks += next;
  }
}

/** A `|` or `>` scalar inside a collection at `parentIndent`, which is -1 at the top. */
export function blockScalar(cursor: Cursor, parentIndent: number): string {
  const header = cursor.take(/[|>](?:[-+][1-9]?|[1-9][-+]?)?/y);
  cursor.take(BLANKS);
  if (/^[^#]/.test(cursor.takeRestOfLine())) cursor.fail(`the text must start on the line after ${header}`);
  cursor.takeBreak();

  const stated = Number(header.replace(/\D/g, ''));
  let indent = stated ? Math.max(0, parentIndent) + stated : Infinity;
  const [leading, widest] = takeEmptyLines(cursor, indent);
  if (!stated) indent = Math.max(widest, parentIndent + 1, 1);

  let text = '';
  let lineEnd = '';
  let emptyLines = leading;
  let wasIndented = false;
  while (cursor.column === indent && cursor.peek() !== '') {
    const isIndented = isBlank(cursor.peek());
    const folds = header.startsWith('>') && lineEnd !== '' && !wasIndented && !isIndented;
    text += (folds ? fold(lineEnd + emptyLines) : lineEnd + emptyLines) + cursor.takeRestOfLine();
    wasIndented = isIndented;
    lineEnd = cursor.takeBreak();
    [emptyLines] = takeEmptyLines(cursor, indent);
  }
  if (header.includes('-')) return text;
  return text + lineEnd + (header.includes('+') ? emptyLines : '');
}
