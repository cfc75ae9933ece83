import { Lexer, type TokenKind } from '../syntax/lexer.ts';

/** Here a comment that runs to the end of its line holds that line end, and no `newline` token follows it. */
export interface Token {
  readonly kind: TokenKind;
  readonly text: string;
  readonly start: number;
}

/** Every token but the last, which marks the end. */
export function tokenize(text: string): Token[] {
  const lexer = new Lexer(text, 'code');
  const tokens: Token[] = [];
  while (lexer.next() !== 'end') {
    const { kind, start } = lexer;
    if (kind === 'comment' && !text.startsWith('/*', start)) lexer.next();
    tokens.push({ kind, text: text.slice(start, lexer.end), start });
  }
  return tokens;
}

export function endsLine({ kind, text }: Token): boolean {
  return kind === 'newline' || (kind === 'comment' && text.endsWith('\n'));
}

/** Code that a closing bracket may follow: a heredoc's last marker needs its line to itself. */
export function closable(code: string): string {
  return code.includes('<<') && tokenize(code).at(-1)?.kind === 'closeHeredoc' ? `${code}\n` : code;
}
