import type { DiagnosticsError, Range } from '../diagnostics/diagnostic.ts';
import { didYouMean } from '../diagnostics/suggestion.ts';
import { trimEnd, trimStart } from '../values/text.ts';
import type { ExpressionNode, ForNode } from './ast.ts';
import { syntaxError, type Cursor } from './cursor.ts';
import { readExpression, readLoopHeader, type LoopHeader } from './expression-parser.ts';
import { stringLiteral, tokenText } from './literal.ts';

type Closer = 'closeQuote' | 'closeHeredoc' | 'end';

/** At most one line, because that is as far as a strip marker reaches. */
interface TextPiece {
  readonly kind: 'text';
  text: string;
  readonly range: Range;
}

type Sequence =
  | { readonly kind: 'value' | 'if'; readonly node: ExpressionNode }
  | { readonly kind: 'for'; readonly header: LoopHeader }
  | { readonly kind: 'else' | 'endif' | 'endfor' };

/** A template is read flat, since white space is stripped across the bounds of directives, and nested afterwards. */
type Piece = TextPiece | (Sequence & { readonly range: Range });

const DIRECTIVES = ['if', 'else', 'endif', 'for', 'endfor'];

function span(first: Range, last: Range): Range {
  return { source: first.source, start: first.start, end: last.end };
}

function readDirective(cursor: Cursor): Sequence {
  const keyword = cursor.token;
  if (!DIRECTIVES.includes(keyword)) {
    throw cursor.unexpected(
      'Invalid template directive',
      `"%{" starts if, else, endif, for or endfor. For the characters themselves, write "%%{".${didYouMean(keyword, DIRECTIVES)}`,
    );
  }
  if (keyword === 'for') return { kind: 'for', header: readLoopHeader(cursor) };
  cursor.advance();
  return keyword === 'if'
    ? { kind: 'if', node: readExpression(cursor) }
    : { kind: keyword as 'else' | 'endif' | 'endfor' };
}

function readSequence(cursor: Cursor): Piece {
  const { start, kind } = cursor;
  const opener = cursor.tokenRange();
  const outer = cursor.cross(false);
  const sequence: Sequence = kind === '${' ? { kind: 'value', node: readExpression(cursor) } : readDirective(cursor);
  if (!cursor.at('closeSequence')) {
    const remedy = `If "${kind}" is meant as text, for a shell say, write "${kind[0]}${kind}".`;
    throw cursor.at('end') || cursor.at('openQuote')
      ? syntaxError('Unclosed template interpolation sequence', `This "${kind}" needs a "}". ${remedy}`, opener)
      : cursor.unexpected('Extra characters after interpolation expression', `Expected "}" here. ${remedy}`);
  }
  cursor.cross(outer);
  return Object.assign(sequence, { range: cursor.rangeFrom(start) });
}

/** Keeps `open`, the directives not yet ended, up to date. */
function trackDirective(cursor: Cursor, open: Piece[], piece: Piece): void {
  const { kind } = piece;
  if (kind === 'value') return;
  if (kind === 'if' || kind === 'for') {
    cursor.descend();
    open.push(piece);
    return;
  }
  const current = open.pop()?.kind;
  const fits = kind === 'endfor' ? current === 'for' : current === 'if' || (current === 'else' && kind === 'endif');
  if (!fits) {
    const detail = current ? `Expected %{ ${enderOf(current)} } first.` : 'No directive is open here. Remove this one.';
    throw syntaxError(`Unexpected ${kind} directive`, detail, piece.range);
  }
  if (kind === 'else') open.push(piece);
  else cursor.depth--;
}

function enderOf(kind: Piece['kind']): string {
  return kind === 'for' ? 'endfor' : 'endif';
}

export function unterminated(cursor: Cursor, closer: Closer, opener: Range): DiagnosticsError {
  const detail =
    closer === 'closeHeredoc'
      ? 'This heredoc never ends. Put its marker alone on a line after the text.'
      : 'This string has no closing quote on its line. Add one; for several lines, use \\n or a heredoc.';
  return cursor.unexpected('Unterminated template string', detail, opener);
}

function readPieces(cursor: Cursor, closer: Closer, opener: Range): Piece[] {
  const pieces: Piece[] = [];
  const open: Piece[] = [];
  while (!cursor.at(closer)) {
    const previous = pieces.at(-1);
    if (cursor.at('text')) {
      const text = tokenText(cursor, closer === 'closeQuote');
      const stripped = previous && previous.kind !== 'text' && cursor.lexer.text[cursor.start - 2] === '~';
      pieces.push({ kind: 'text', text: stripped ? trimStart(text) : text, range: cursor.tokenRange() });
      cursor.advance();
    } else if (cursor.at('${') || cursor.at('%{')) {
      if (previous?.kind === 'text' && cursor.token.endsWith('~')) previous.text = trimEnd(previous.text);
      const piece = readSequence(cursor);
      trackDirective(cursor, open, piece);
      pieces.push(piece);
    } else {
      throw unterminated(cursor, closer, opener);
    }
  }
  const unended = open.at(-1);
  if (!unended) return pieces;
  throw syntaxError(
    'Unexpected end of template',
    `This directive needs an %{ ${enderOf(unended.kind)} }.`,
    unended.range,
  );
}

/** Takes the least indentation off every line of a `<<-` heredoc. Blank lines neither count nor change. */
function removeIndentation(pieces: readonly Piece[]): void {
  const lineOpeners: TextPiece[] = [];
  let least = Infinity;
  let atLineStart = true;
  for (const piece of pieces) {
    const endsLine = piece.kind === 'text' && piece.text.endsWith('\n');
    if (atLineStart) {
      if (piece.kind !== 'text') return;
      const content = trimStart(piece.text);
      if (content !== '' || !endsLine) {
        least = Math.min(least, piece.text.length - content.length);
        lineOpeners.push(piece);
      }
    }
    atLineStart = endsLine;
  }
  for (const piece of lineOpeners) piece.text = piece.text.slice(least);
}

/** Turns balanced pieces into nodes. */
class Nester {
  private readonly pieces: readonly Piece[];
  private next: number = 0;

  constructor(pieces: readonly Piece[]) {
    this.pieces = pieces;
  }

  /** Up to the end, or to the directive that ends the current one. */
  parts(): ExpressionNode[] {
    const parts: ExpressionNode[] = [];
    for (let piece = this.pieces[this.next]; piece; piece = this.pieces[this.next]) {
      if (piece.kind === 'else' || piece.kind === 'endif' || piece.kind === 'endfor') break;
      this.next++;
      if (piece.kind === 'text') parts.push(this.text(piece));
      else if (piece.kind === 'value') parts.push(piece.node);
      else if (piece.kind === 'if') parts.push(this.conditional(piece.node, piece.range));
      else if (piece.kind === 'for') parts.push(this.loop(piece.header, piece.range));
    }
    return parts;
  }

  private text(first: TextPiece): ExpressionNode {
    let { text } = first;
    for (let piece = this.pieces[this.next]; piece?.kind === 'text'; piece = this.pieces[++this.next])
      text += piece.text;
    return stringLiteral(text, span(first.range, this.last.range));
  }

  private get last(): Piece {
    return this.pieces[this.next - 1]!;
  }

  /** What follows a directive, with the directive that ends it. */
  private branch(): ExpressionNode {
    const { source, end: start } = this.last.range;
    const parts = this.parts();
    const range = { source, start, end: this.pieces[this.next++]!.range.start };
    return parts.length === 0 ? stringLiteral('', range) : { kind: 'template', parts, range };
  }

  private conditional(condition: ExpressionNode, opener: Range): ExpressionNode {
    const whenTrue = this.branch();
    const whenFalse = this.last.kind === 'else' ? this.branch() : stringLiteral('', this.last.range);
    return { kind: 'conditional', condition, whenTrue, whenFalse, range: span(opener, this.last.range) };
  }

  private loop(header: LoopHeader, opener: Range): ExpressionNode {
    const value = this.branch();
    const range = span(opener, this.last.range);
    const loop: ForNode = {
      kind: 'for',
      ...header,
      key: undefined,
      value,
      condition: undefined,
      grouped: false,
      range,
    };
    return { kind: 'templateJoin', loop, range };
  }
}

function assemble(pieces: readonly Piece[], range: Range): ExpressionNode {
  const [first] = pieces;
  if (pieces.length === 1 && first?.kind === 'value') return { kind: 'templateWrap', inner: first.node, range };
  let text = '';
  for (const piece of pieces) {
    if (piece.kind !== 'text') return { kind: 'template', parts: new Nester(pieces).parts(), range };
    text += piece.text;
  }
  return stringLiteral(text, range);
}

/** A quoted string or a heredoc. */
export function readTemplate(cursor: Cursor): ExpressionNode {
  const { start } = cursor;
  const closer = cursor.at('openQuote') ? 'closeQuote' : 'closeHeredoc';
  const indented = closer === 'closeHeredoc' && cursor.token.startsWith('<<-');
  const opener = cursor.tokenRange();
  cursor.advance();
  const pieces = readPieces(cursor, closer, opener);
  cursor.advance();
  if (indented) removeIndentation(pieces);
  return assemble(pieces, cursor.rangeFrom(start));
}

/** A whole text, such as a template file. */
export function readBareTemplate(cursor: Cursor): ExpressionNode {
  const range = cursor.range(0, cursor.lexer.text.length);
  return assemble(readPieces(cursor, 'end', range), range);
}
