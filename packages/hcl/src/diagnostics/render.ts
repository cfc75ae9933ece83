import { graphemeCount } from '../values/graphemes.ts';
import { unicodeEscape } from '../values/text.ts';
import { withoutLiteralSecrets } from './credentials.ts';
import type { Diagnostic, Range } from './diagnostic.ts';
import { lineAt } from './position.ts';

export interface RenderOptions {
  /** Use ANSI colours. */
  readonly color?: boolean;
  /** The detail is wrapped to this many columns. Without it, lines are left as they are. */
  readonly width?: number;
}

const MAX_EXCERPT = 160;
const LEAD_IN = 40;
const BOLD = '1';
const RED = '1;31';
const YELLOW = '1;33';

/** Control characters but tab and line feed, and the marks that reorder text. */
const UNPRINTABLE = /[^\t\n -~\u00a0-\u2029\u202f-\u2065\u206a-\uffff]/g;

/** Spells out the characters that a terminal would act on. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, unicodeEscape);
}

function oneLine(text: string): string {
  return printable(text).replaceAll('\n', '\\n').replaceAll('\t', '  ');
}

/** Indented lines are quoted output or code, and stay as they are. */
function wrap(line: string, width: number): string {
  if (line.length <= width || /^\s/.test(line)) return line;
  const lines: string[] = [];
  let current = '';
  for (const word of line.split(' ')) {
    if (current !== '' && current.length + 1 + word.length > width) {
      lines.push(current);
      current = word;
    } else {
      current = current === '' ? word : `${current} ${word}`;
    }
  }
  lines.push(current);
  return lines.join('\n');
}

/** The first line of a range, cropped around its start, and the marker to print beneath it. */
function excerpt({ source, start, end }: Range, lineStart: number): { code: string; indent: number; marker: string } {
  const { text } = source;
  const lineFeed = text.indexOf('\n', start);
  const lineEnd = lineFeed < 0 ? text.length : lineFeed - (text[lineFeed - 1] === '\r' ? 1 : 0);
  const from = lineEnd - lineStart > MAX_EXCERPT ? Math.max(lineStart, start - LEAD_IN) : lineStart;
  const to = Math.min(lineEnd, from + MAX_EXCERPT);
  const line = withoutLiteralSecrets(text.slice(lineStart, lineEnd));
  const head = from > lineStart ? '...' : '';
  return {
    code: head + oneLine(line.slice(from - lineStart, to - lineStart)) + (to < lineEnd ? '...' : ''),
    indent: head.length + graphemeCount(oneLine(text.slice(from, Math.min(start, to)))),
    marker: '^'.repeat(Math.max(1, graphemeCount(oneLine(text.slice(start, Math.min(end, to)))))),
  };
}

/** The text of a diagnostic, ending in one newline. */
export function renderDiagnostic(diagnostic: Diagnostic, { color = false, width }: RenderOptions = {}): string {
  const { severity, summary, detail, range, address } = diagnostic;
  const paint = (style: string, text: string): string => (color ? `\u001b[${style}m${text}\u001b[0m` : text);
  const accent = severity === 'error' ? RED : YELLOW;
  const paragraphs = [
    `${paint(accent, severity === 'error' ? 'Error:' : 'Warning:')} ${paint(BOLD, oneLine(summary))}`,
  ];

  const place: string[] = [];
  if (address !== undefined) place.push(`  with ${oneLine(address)}${range ? ',' : ''}`);
  if (range) {
    const { line, start } = lineAt(range.source, range.start);
    place.push(`  on ${oneLine(range.source.name)} line ${line}:`);
    const { code, indent, marker } = excerpt(range, start);
    const gutter = `${String(line).padStart(4)}: `;
    if (code !== '') place.push(gutter + code, ' '.repeat(gutter.length + indent) + paint(accent, marker));
  }
  if (place.length > 0) paragraphs.push(place.join('\n'));

  const lines = printable(detail.replaceAll('\r\n', '\n')).trimEnd().split('\n');
  if (detail !== '') paragraphs.push(lines.map((line) => wrap(line, width || Infinity)).join('\n'));
  return `${paragraphs.join('\n\n')}\n`;
}
