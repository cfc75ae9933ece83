import type { Diagnostics, Source } from '../diagnostics/diagnostic.ts';
import type { ExpressionNode, FileNode } from './ast.ts';
import { BodyParser } from './body-parser.ts';
import { Cursor, report, syntaxError, type Embedded } from './cursor.ts';
import { readExpression } from './expression-parser.ts';
import { checkLength } from './limits.ts';
import { readBareTemplate } from './template-parser.ts';

/** Checked before parsing, because a comment would otherwise swallow the rest of such a file in silence. */
function checkLineEnds(source: Source): void {
  const start = source.text.indexOf('\r');
  if (start < 0 || source.text.includes('\n')) return;
  const detail = 'The lines of this file end in a carriage return alone. Save it with LF or CRLF line endings.';
  throw syntaxError('Invalid line ending', detail, { source, start, end: start + 1 });
}

/** The tree of a file in native syntax. An attribute or block header with a mistake is reported and left out. */
export function parseTree(source: Source, diagnostics: Diagnostics): FileNode {
  const range = { source, start: 0, end: source.text.length };
  try {
    checkLength(source.name, source.text.length);
    checkLineEnds(source);
  } catch (error) {
    report(error, diagnostics);
    return { kind: 'file', body: { kind: 'body', items: [], range }, comments: [], range };
  }
  const cursor = new Cursor(source, 'body');
  const body = new BodyParser(cursor, diagnostics).readFile();
  return { kind: 'file', body, comments: cursor.comments, range };
}

/** A whole text as one expression or one template. */
export function parseNode(
  source: Source,
  goal: 'expression' | 'template',
  diagnostics: Diagnostics,
  embedded?: Embedded,
): ExpressionNode {
  const cursor = new Cursor(source, goal, embedded);
  try {
    checkLength(source.name, source.text.length);
    const node = goal === 'template' ? readBareTemplate(cursor) : readExpression(cursor);
    if (cursor.at('end')) return node;
    throw cursor.unexpected('Extra characters after expression', 'The expression is complete before this. Remove it.');
  } catch (error) {
    report(error, diagnostics);
    return { kind: 'invalid', range: cursor.range(0, cursor.lexer.text.length) };
  }
}
