import type { TokenKind } from '../syntax/lexer.ts';
import { checkLength } from '../syntax/limits.ts';
import { graphemeCount } from '../values/graphemes.ts';
import { endsLine, type Token } from './tokens.ts';

/** A line as three columns. Neighbouring lines align their second and third. */
interface Line {
  head: string;
  /** From the `=` on, if the value ends on this line. */
  assignment: string | undefined;
  comment: string | undefined;
}

const INDENT = '  ';
const TIGHT_AFTER: readonly TokenKind[] = ['text', 'openQuote', 'openHeredoc'];
const TIGHT_BEFORE: readonly TokenKind[] = ['text', 'closeQuote', 'closeHeredoc'];
/** After these, a minus negates. */
const BEFORE_OPERAND: readonly string[] = '( { [ = : , ? + * / % - == != > >= < <= && || !'.split(' ');

function bracketChange(kind: TokenKind): number {
  if (kind === '{' || kind === '[' || kind === '(' || kind === '${' || kind === '%{') return 1;
  return kind === '}' || kind === ']' || kind === ')' || kind === 'closeSequence' ? -1 : 0;
}

function bracketBalance(tokens: readonly Token[]): number {
  return tokens.reduce((balance, { kind }) => balance + bracketChange(kind), 0);
}

/** Whether a space goes between two tokens. The first rule that applies decides. */
function isSpaced(earlier: TokenKind | undefined, { kind: left, text }: Token, right: TokenKind): boolean {
  if (right === 'newline' || right === ',' || right === '...' || right === '.' || left === '.') return false;
  if (left === 'name' && (right === '(' || right === '::')) return false;
  if (left === '::' && right === 'name') return false;
  if (left === ',') return true;
  if (TIGHT_AFTER.includes(left) || TIGHT_BEFORE.includes(right)) return false;
  if (left === 'name' && text === 'in' && earlier === 'name') return true;
  if (right === '[' && (left === 'name' || left === 'number' || bracketChange(left) < 0)) return false;
  if (left === '!') return false;
  if (left === '-') return earlier !== undefined && !BEFORE_OPERAND.includes(earlier);
  if (left === '{' || right === '}') return left !== '{' || right !== '}';
  if (left === '${' || left === '%{') return right === '{';
  if (right === 'closeSequence') return left === '}';
  if (left === 'closeSequence' && (right === '${' || right === '%{')) return false;
  return bracketChange(left) <= 0 && bracketChange(right) >= 0;
}

function spaced(tokens: readonly Token[]): string {
  let text = '';
  for (const [at, token] of tokens.entries()) {
    if (at > 0 && isSpaced(at > 1 ? tokens[at - 2]!.kind : undefined, tokens[at - 1]!, token.kind)) text += ' ';
    text += token.text;
  }
  return text;
}

/** One level for each line that leaves brackets open, however many it opens. */
class Indentation {
  private readonly openByLevel: number[] = [];

  /** The level of the next line, given how many more brackets it opens than closes. */
  next(balance: number): number {
    const levels = this.openByLevel;
    if (balance > 0) return levels.push(balance) - 1;
    for (let closed = -balance; closed > 0 && levels.length > 0;) {
      closed -= levels.pop()!;
      if (closed < 0) levels.push(-closed);
    }
    return levels.length;
  }
}

function splitLine(tokens: Token[], indentation: Indentation): Line {
  const comment = tokens.length > 1 && tokens.at(-1)!.kind === 'comment' ? tokens.pop()!.text : undefined;
  const equals = tokens.findIndex(({ kind }, at) => kind === '=' && at > 0);
  const assignment = equals > 0 && bracketBalance(tokens.slice(equals)) === 0 ? tokens.splice(equals) : undefined;
  const heredoc = tokens.findIndex(({ kind }) => kind === 'openHeredoc');
  const level = indentation.next(bracketBalance(heredoc < 0 ? tokens : tokens.slice(0, heredoc)));
  const indent = tokens[0]!.kind === 'newline' ? '' : INDENT.repeat(level);
  return { head: indent + spaced(tokens), assignment: assignment && spaced(assignment), comment };
}

/** Appends a column to the heads, at one offset for each run of lines that have it. */
function align(lines: readonly Line[], column: 'assignment' | 'comment'): void {
  for (let start = 0; start < lines.length; start++) {
    const run: Line[] = [];
    while (lines[start]?.[column] !== undefined) run.push(lines[start++]!);
    const widths = run.map(({ head }) => graphemeCount(head));
    const widest = widths.reduce((a, b) => Math.max(a, b), 0);
    for (const [at, line] of run.entries()) line.head += ' '.repeat(widest - widths[at]! + 1) + line[column]!;
  }
}

/** The tokens with canonical spaces between them. Line breaks stay where they are. Throws if the text gets too long. */
export function layOut(tokens: readonly Token[], name: string = 'the text'): string {
  const indentation = new Indentation();
  const lines: Line[] = [];
  let start = 0;
  for (const [at, token] of tokens.entries()) {
    if (!endsLine(token) && at < tokens.length - 1) continue;
    lines.push(splitLine(tokens.slice(start, at + 1), indentation));
    start = at + 1;
  }
  // Indenting and aligning can multiply the size of a file.
  const checkSize = (): void =>
    checkLength(
      `Once formatted, ${name}`,
      lines.reduce((sum, { head }) => sum + head.length, 0),
    );
  checkSize();
  align(lines, 'assignment');
  checkSize();
  align(lines, 'comment');
  checkSize();
  return lines.map(({ head }) => head).join('');
}
