import { parseGoNumber, unescapeGo } from '../go-literals.ts';
import { TemplateError, type Datum } from './datum.ts';

export type Token = { readonly spaced: boolean } & (
  | { readonly kind: 'name' | 'field' | 'variable' | 'sign'; readonly text: string }
  | { readonly kind: 'literal'; readonly text: string; readonly value: Datum }
);

/** Plain text, or the tokens between `{{` and `}}`. */
export type Piece = string | readonly Token[];

const SPACE = /[ \t\r\n]*/y;
const CLOSER = /[ \t\r\n]+-\}\}|[ \t\r\n]*\}\}/y;
const WORDS: ReadonlyMap<string, Datum> = new Map([
  ['true', true],
  ['false', false],
  ['nil', null],
]);
const PATTERNS = [
  ['literal', /[+-]?\.?\d[\w.]*(?:(?<=[eE])[+-]\d+)?|`[^`]*`/y],
  ['field', /\.[\p{L}_][\p{L}\p{Nd}_]*/uy],
  ['variable', /\$[\p{L}\p{Nd}_]*/uy],
  ['name', /[\p{L}_][\p{L}\p{Nd}_]*/uy],
  ['sign', /:=|[|(),.]/y],
] as const;

function matchAt(pattern: RegExp, text: string, offset: number): string | undefined {
  pattern.lastIndex = offset;
  return pattern.exec(text)?.[0];
}

function quotedAt(text: string, start: number): string {
  for (let index = start + 1; index < text.length && text[index] !== '\n'; index++) {
    if (text[index] === '\\') index++;
    else if (text[index] === text[start]) return text.slice(start, index + 1);
  }
  throw new TemplateError(`A ${text[start]} is not closed.`);
}

function literalOf(text: string): Datum | undefined {
  const [quote] = text;
  if (quote === '`') return text.slice(1, -1);
  if (quote !== '"' && quote !== "'") return parseGoNumber(text);
  const value = unescapeGo(text.slice(1, -1), quote);
  if (quote === '"' || value === undefined) return value;
  return /^.$/su.test(value) ? BigInt(value.codePointAt(0)!) : undefined;
}

function literal(text: string, spaced: boolean): Token {
  const value = literalOf(text);
  if (value === undefined) throw new TemplateError(`${text.slice(0, 40)} is not a valid constant.`);
  return { kind: 'literal', text, value, spaced };
}

function tokenAt(source: string, offset: number, spaced: boolean): Token {
  if (source[offset] === '"' || source[offset] === "'") return literal(quotedAt(source, offset), spaced);
  for (const [kind, pattern] of PATTERNS) {
    const text = matchAt(pattern, source, offset);
    if (text === undefined) continue;
    if (kind === 'literal') return literal(text, spaced);
    return WORDS.has(text) ? { kind: 'literal', text, value: WORDS.get(text)!, spaced } : { kind, text, spaced };
  }
  if (offset >= source.length) throw new TemplateError('A {{ has no closing }}.');
  throw new TemplateError(
    source[offset] === '`' ? 'A ` is not closed.' : `${JSON.stringify(source[offset])} is not expected inside {{ }}.`,
  );
}

interface Action {
  /** A comment has none. */
  readonly tokens?: Token[];
  readonly end: number;
  /** Whether the space after it is dropped. */
  readonly trims: boolean;
}

/** The end of an action, if only space lies before it. */
function closingAt(source: string, offset: number): Action | undefined {
  const closer = matchAt(CLOSER, source, offset);
  return closer === undefined ? undefined : { end: offset + closer.length, trims: closer.endsWith('-}}') };
}

function actionAt(source: string, start: number): Action {
  if (source.startsWith('/*', start)) {
    const commentEnd = source.indexOf('*/', start + 2);
    const closing = commentEnd < 0 ? undefined : closingAt(source, commentEnd + 2);
    if (closing) return closing;
    throw new TemplateError('A comment must end with */}}.');
  }
  const tokens: Token[] = [];
  for (let offset = start; ;) {
    const closing = closingAt(source, offset);
    if (closing) return { tokens, ...closing };
    const space = matchAt(SPACE, source, offset)!.length;
    const token = tokenAt(source, offset + space, space > 0);
    tokens.push(token);
    offset += space + token.text.length;
  }
}

function withoutTrailingSpace(text: string): string {
  let end = text.length;
  while (end > 0 && ' \t\r\n'.includes(text[end - 1]!)) end--;
  return text.slice(0, end);
}

export function splitTemplate(source: string): Piece[] {
  const pieces: Piece[] = [];
  let offset = 0;
  for (let open = source.indexOf('{{'); open >= 0; open = source.indexOf('{{', offset)) {
    const text = source.slice(offset, open);
    const trimsBefore = matchAt(/-[ \t\r\n]/y, source, open + 2) !== undefined;
    pieces.push(trimsBefore ? withoutTrailingSpace(text) : text);
    const { tokens, end, trims } = actionAt(source, open + (trimsBefore ? 4 : 2));
    if (tokens) pieces.push(tokens);
    offset = trims ? end + matchAt(SPACE, source, end)!.length : end;
  }
  pieces.push(source.slice(offset));
  return pieces;
}
