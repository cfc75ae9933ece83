import { failure, isDiagnosticsError } from '../diagnostics/diagnostic.ts';
import type { Diagnostics, DiagnosticsError, Range, Source } from '../diagnostics/diagnostic.ts';
import type { CommentNode } from './ast.ts';
import { Lexer, type TokenKind } from './lexer.ts';
import { MAX_CHAIN, MAX_NESTING, tooDeep, tooLong } from './limits.ts';

/** Text to parse that stands in a source in another spelling, as the content of a JSON string does. */
export interface Embedded {
  readonly text: string;
  readonly sourceOffset: (offset: number) => number;
}

export function syntaxError(summary: string, detail: string, range: Range): DiagnosticsError {
  return failure('syntax-error', summary, detail, range);
}

/** The parsers throw at a mistake, and this records it where they can carry on. */
export function report(error: unknown, diagnostics: Diagnostics): void {
  if (!isDiagnosticsError(error)) throw error;
  for (const diagnostic of error.diagnostics) diagnostics.add(diagnostic);
}

function explainInvalid(token: string): [summary: string, detail: string] {
  if (token.startsWith('/*')) return ['Unterminated comment', 'This comment never ends. Close it with "*/".'];
  if (token.startsWith('<<')) {
    return ['Invalid heredoc', 'A heredoc opens with << or <<-, a name such as EOT, and then at once a new line.'];
  }
  switch (token) {
    case '\r':
      return ['Invalid line ending', 'A carriage return alone does not end a line. Save the file with LF or CRLF.'];
    case '\0':
      return ['Invalid character encoding', 'This file is not UTF-8 text. Save it as UTF-8.'];
    case "'":
    case '`':
    case '“':
    case '”':
      return ['Invalid character', 'Strings are written in straight double quotes (").'];
    case ';':
      return ['Invalid character', 'Semicolons are not used. Put each argument on a line of its own.'];
    case '&':
    case '|':
      return ['Unsupported operator', `There are no bitwise operators. Did you mean "${token}${token}"?`];
    case '^':
    case '~':
      return ['Unsupported operator', 'There are no bitwise operators.'];
    case '$':
      return ['Invalid character', '"${ }" belongs inside a quoted string. Elsewhere, write the expression by itself.'];
    default: {
      const code = token.codePointAt(0)!.toString(16).toUpperCase().padStart(4, '0');
      return ['Invalid character', `The character U+${code} may appear only in strings and comments. Remove it.`];
    }
  }
}

/** The parser's place in the text: the current token, and what the brackets around it imply. */
export class Cursor {
  readonly source: Source;
  readonly lexer: Lexer;
  readonly comments: CommentNode[] = [];
  kind: TokenKind = 'newline';
  previousEnd: number = 0;
  /** Line ends matter in bodies and objects, and nowhere else. */
  seesNewlines: boolean;
  depth: number = 0;
  /** The longest chain of operations in the expression being read. */
  chain: number = 0;
  private readonly embedded: Embedded | undefined;

  constructor(source: Source, goal: 'body' | 'expression' | 'template', embedded?: Embedded) {
    this.source = source;
    this.embedded = embedded;
    this.lexer = new Lexer(embedded?.text ?? source.text, goal === 'template' ? 'bare' : 'code');
    this.seesNewlines = goal === 'body';
    this.advance();
  }

  get start(): number {
    return this.lexer.start;
  }

  get token(): string {
    return this.lexer.text.slice(this.lexer.start, this.lexer.end);
  }

  advance(): void {
    const { lexer } = this;
    this.previousEnd = lexer.end;
    let kind = lexer.next();
    while (kind === 'comment' || (kind === 'newline' && !this.seesNewlines)) {
      if (kind === 'comment') this.comments.push({ kind, text: this.token, range: this.tokenRange() });
      kind = lexer.next();
    }
    this.kind = kind;
  }

  at(kind: TokenKind): boolean {
    return this.kind === kind;
  }

  atKeyword(keyword: string): boolean {
    return this.kind === 'name' && this.token === keyword;
  }

  accept(kind: TokenKind): boolean {
    if (this.kind !== kind) return false;
    this.advance();
    return true;
  }

  /** Returns the current token's text and moves on. */
  read(): string {
    const { token } = this;
    this.advance();
    return token;
  }

  /** Steps over a bracket to where line ends do or do not matter, and returns whether they did before. */
  cross(seesNewlines: boolean): boolean {
    const before = this.seesNewlines;
    this.seesNewlines = seesNewlines;
    this.advance();
    return before;
  }

  descend(): void {
    if (++this.depth > MAX_NESTING) throw tooDeep(this.tokenRange());
  }

  lengthenChain(): void {
    if (++this.chain > MAX_CHAIN) throw tooLong(this.tokenRange());
  }

  range(start: number, end: number): Range {
    const { source, embedded } = this;
    if (embedded) return { source, start: embedded.sourceOffset(start), end: embedded.sourceOffset(end) };
    return { source, start, end };
  }

  /** From an offset to the end of the last token read. */
  rangeFrom(start: number): Range {
    return this.range(start, this.previousEnd);
  }

  tokenRange(): Range {
    return this.range(this.lexer.start, this.lexer.end);
  }

  /** The error for a token that does not fit. One that fits nowhere is explained as such. */
  unexpected(summary: string, detail: string, range: Range = this.tokenRange()): DiagnosticsError {
    if (this.kind === 'invalid') return syntaxError(...explainInvalid(this.token), this.tokenRange());
    return syntaxError(summary, detail, range);
  }

  /** The error for a token that neither continues nor closes the bracket at `opener`. */
  unclosed(opener: number, closer: string, summary: string, detail: string): DiagnosticsError {
    const endsSomethingElse = ['end', ')', ']', '}', 'closeSequence'].includes(this.kind);
    if (!endsSomethingElse) return this.unexpected(summary, detail);
    const unmatched = `This "${this.lexer.text[opener]}" has no matching "${closer}". Add one where it should end.`;
    return syntaxError('Unclosed bracket', unmatched, this.range(opener, opener + 1));
  }
}
