import { Diagnostics, type Source } from '../diagnostics/diagnostic.ts';
import type { AttributeNode, BlockNode, BodyNode } from '../syntax/ast.ts';
import { report } from '../syntax/cursor.ts';
import { quote } from '../syntax/literal.ts';
import { parseTree } from '../syntax/parser.ts';
import { layOut } from './layout.ts';
import { tokenize, type Token } from './tokens.ts';

/** Replaces the tokens between two offsets. */
interface Rewrite {
  readonly start: number;
  readonly end: number;
  readonly apply: (tokens: readonly Token[]) => readonly Token[];
}

/** Quoted types date from before `any`, when the elements of a collection were strings. */
const MODERN_TYPES: Readonly<Record<string, string>> = {
  list: 'list(any)',
  map: 'map(any)',
  set: 'set(any)',
  '"string"': 'string',
  '"list"': 'list(string)',
  '"map"': 'map(string)',
};

function modernType(tokens: readonly Token[]): readonly Token[] {
  const written = tokens.map(({ text }) => text).join('');
  return Object.hasOwn(MODERN_TYPES, written) ? tokenize(MODERN_TYPES[written]!) : tokens;
}

/** `"${x}"` becomes `x`, in parentheses if it spans lines. */
function unwrapped(tokens: readonly Token[]): readonly Token[] {
  const inside = tokens.slice(2, -2);
  let quotes = 0;
  for (const { kind } of inside) {
    if (kind === 'openQuote') quotes++;
    else if (kind === 'closeQuote') quotes--;
    // A sequence in a heredoc, which OpenTofu takes for a second one of the outer string.
    else if (kind === 'closeSequence' && quotes === 0) return tokens;
  }
  const isCode = ({ kind }: Token): boolean => kind !== 'newline';
  const code = inside.slice(inside.findIndex(isCode), inside.findLastIndex(isCode) + 1);
  if (code.every(isCode) || (code[0]!.kind === '(' && code.at(-1)!.kind === ')')) return code;
  return [...tokenize('('), ...code, ...tokenize(')')];
}

function attributeRewrite({ name, value }: AttributeNode, inVariable: boolean): Rewrite | undefined {
  const { source, start, end } = value.range;
  if (inVariable && name === 'type') return { start, end, apply: modernType };
  return value.kind === 'templateWrap' && source.text[start] === '"' ? { start, end, apply: unwrapped } : undefined;
}

/** Labels are quoted, and comments before and between them go. */
function labelRewrite({ typeRange, labels, labelRanges }: BlockNode): Rewrite | undefined {
  if (labels.length === 0) return undefined;
  const quoted = labels.map((label) => quote(label.normalize('NFC'))).join(' ');
  return { start: typeRange.end, end: labelRanges.at(-1)!.end, apply: () => tokenize(quoted) };
}

/** In source order. `path` is the types of the blocks around the body, each followed by a dot. */
function collectRewrites(body: BodyNode, path: string, rewrites: Rewrite[]): Rewrite[] {
  for (const item of body.items) {
    const rewrite = item.kind === 'block' ? labelRewrite(item) : attributeRewrite(item, path === 'variable.');
    if (rewrite) rewrites.push(rewrite);
    if (item.kind === 'block') collectRewrites(item.body, `${path}${item.type}.`, rewrites);
  }
  return rewrites;
}

function rewritten(tokens: readonly Token[], rewrites: readonly Rewrite[]): Token[] {
  const parts: (readonly Token[])[] = [];
  let next = 0;
  const takeUpTo = (offset: number): Token[] => {
    const first = next;
    while (next < tokens.length && tokens[next]!.start < offset) next++;
    return tokens.slice(first, next);
  };
  for (const { start, end, apply } of rewrites) parts.push(takeUpTo(start), apply(takeUpTo(end)));
  parts.push(takeUpTo(Infinity));
  return parts.flat();
}

function isValid(text: string): boolean {
  const diagnostics = new Diagnostics();
  parseTree({ name: '', text }, diagnostics);
  return diagnostics.errorCount === 0;
}

function formatValid({ name, text }: Source, body: BodyNode): string {
  const tokens = tokenize(text);
  const last = tokens.at(-1);
  const finalSpaces = ' '.repeat(text.length - (last ? last.start + last.text.length : 0));
  const rewrites = collectRewrites(body, '', []);
  // In rare cases OpenTofu's rules break a valid file, as by unwrapping "${a + # comment\n b}". Then we do less.
  for (const attempt of [rewrites, rewrites.filter(({ apply }) => apply !== unwrapped)]) {
    const formatted = layOut(rewritten(tokens, attempt), name) + finalSpaces;
    if (formatted === text || isValid(formatted)) return formatted;
  }
  return text;
}

/** The text as `tofu fmt` writes it. A text with a syntax error is reported and returned as it is. */
export function format(source: Source, diagnostics: Diagnostics): string {
  const errorsBefore = diagnostics.errorCount;
  const { body } = parseTree(source, diagnostics);
  try {
    if (diagnostics.errorCount === errorsBefore) return formatValid(source, body);
  } catch (error) {
    report(error, diagnostics);
  }
  return source.text;
}
