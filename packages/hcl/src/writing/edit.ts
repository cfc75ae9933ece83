import { Diagnostics, failure, type Source } from '../diagnostics/diagnostic.ts';
import { didYouMean } from '../diagnostics/suggestion.ts';
import type { AttributeNode, BlockNode, BodyNode } from '../syntax/ast.ts';
import { isName } from '../syntax/lexer.ts';
import { quote } from '../syntax/literal.ts';
import { parseNode, parseTree } from '../syntax/parser.ts';
import { closable, endsLine, tokenize } from './tokens.ts';

export interface BlockHeader {
  readonly type: string;
  readonly labels?: readonly string[];
}

export interface BlockSelector extends BlockHeader {
  /** Which of several blocks with this header, from 0. */
  readonly index?: number;
}

/** From the file's top level down to a block. An empty path is the top level itself. */
export type BlockPath = readonly BlockSelector[];

/** A body, and the block that it belongs to unless it is the file's. */
interface Target {
  readonly body: BodyNode;
  readonly block?: BlockNode;
}

const INDENT = '  ';

function validBody(source: Source): BodyNode {
  const diagnostics = new Diagnostics();
  const { body } = parseTree(source, diagnostics);
  diagnostics.throwIfFailed();
  return body;
}

function checkName(name: string): void {
  if (isName(name)) return;
  const detail = `${quote(name)} is not a name. Use letters, digits, "_" and "-", and start with a letter or "_".`;
  throw failure('invalid-name', 'Invalid name', detail);
}

function headerText({ type, labels = [] }: BlockHeader): string {
  return [type, ...labels.map(quote)].join(' ');
}

function findBlock(body: BodyNode, selector: BlockSelector): BlockNode {
  const header = headerText(selector);
  const blocks = body.items.filter((item) => item.kind === 'block');
  const matches = blocks.filter((block) => block.type === selector.type && headerText(block) === header);
  if (matches.length > 1 && selector.index === undefined) {
    const detail = `There are ${matches.length} blocks ${header}. Choose one with "index".`;
    throw failure('ambiguous-block', 'Several blocks match', detail, matches[1]!.typeRange);
  }
  const block = matches[selector.index ?? 0];
  if (block) return block;
  const which = selector.index === undefined ? header : `${header} with index ${selector.index}`;
  const detail = `There is no block ${which} here.${didYouMean(header, blocks.map(headerText))}`;
  throw failure('block-not-found', 'No such block', detail, body.range);
}

function findTarget(source: Source, path: BlockPath): Target {
  let target: Target = { body: validBody(source) };
  for (const selector of path) {
    const block = findBlock(target.body, selector);
    target = { body: block.body, block };
  }
  return target;
}

function findAttribute(body: BodyNode, name: string): AttributeNode | undefined {
  return body.items.find((item): item is AttributeNode => item.kind === 'attribute' && item.name === name);
}

function splice(source: Source, start: number, end: number, text: string): Source {
  return { name: source.name, text: source.text.slice(0, start) + text + source.text.slice(end) };
}

function lineEndOf({ text }: Source): string {
  return text[text.indexOf('\n') - 1] === '\r' ? '\r\n' : '\n';
}

function skipSpaces(text: string, offset: number, direction: 1 | -1): number {
  let at = offset;
  while (/[ \t]/.test(text.charAt(direction > 0 ? at : at - 1))) at += direction;
  return at;
}

function startsLine(text: string, offset: number): boolean {
  return offset === 0 || text[offset - 1] === '\n' || (offset === 1 && text[0] === '\ufeff');
}

/** The length of the line end at an offset: 0 at the end of the text, undefined in the middle of a line. */
function lineEndAt(text: string, offset: number): number | undefined {
  return /^(?:\r?\n|$)/.exec(text.slice(offset, offset + 2))?.[0].length;
}

function indentationOf({ range }: AttributeNode | BlockNode): string {
  const { text } = range.source;
  const lineStart = text.lastIndexOf('\n', range.start) + 1;
  return text.slice(lineStart, skipSpaces(text, lineStart, 1));
}

/** Indents the lines of code after the first and gives them the file's line ends. The text of heredocs is left alone. */
function fitted(code: string, indent: string, lineEnd: string): string {
  let result = '';
  let copied = 0;
  for (const token of tokenize(code).filter(endsLine)) {
    const end = token.start + token.text.length;
    result += code.slice(copied, end).replace(/\r?\n$/, lineEnd) + (lineEndAt(code, end) === undefined ? indent : '');
    copied = end;
  }
  return result + code.slice(copied);
}

/** Adds lines at the end of a body. A block on one line is first opened up. */
function append(source: Source, { body, block }: Target, code: string, setApart: boolean): Source {
  const { text } = source;
  const lineEnd = lineEndOf(source);
  const outer = block ? indentationOf(block) : '';
  const last = body.items.at(-1);
  const lastOnOwnLine = last && startsLine(text, skipSpaces(text, last.range.start, -1));
  const usualIndent = block ? outer + INDENT : '';
  const indent = lastOnOwnLine ? indentationOf(last) : usualIndent;
  const lines = (setApart && last ? lineEnd : '') + indent + fitted(code, indent, lineEnd) + lineEnd;

  const close = block ? body.range.end - 1 : text.length;
  const contentEnd = skipSpaces(text, close, -1);
  let result: Source;
  if (startsLine(text, contentEnd)) result = splice(source, contentEnd, contentEnd, lines);
  else if (block) result = splice(source, contentEnd, close, lineEnd + lines + outer);
  else result = splice(source, close, close, lineEnd + lines);

  const opening = block && last ? tokenize(text.slice(body.range.start, last.range.start)) : undefined;
  if (!opening || opening.some(endsLine)) return result;
  const afterBrace = body.range.start + 1;
  return splice(result, afterBrace, skipSpaces(text, afterBrace, 1), lineEnd + indent);
}

/** Takes the item's lines too, unless something else, such as a comment, is on them. */
function remove(source: Source, { range }: AttributeNode | BlockNode): Source {
  const before = skipSpaces(source.text, range.start, -1);
  const after = skipSpaces(source.text, range.end, 1);
  const lineEnd = lineEndAt(source.text, after);
  if (lineEnd === undefined) return splice(source, range.start, after, '');
  return splice(source, before, startsLine(source.text, before) ? after + lineEnd : after, '');
}

/** One expression without what surrounds it, in parentheses if its line breaks need them. */
export function valueCode(expression: Source): string {
  const diagnostics = new Diagnostics();
  const { start, end } = parseNode(expression, 'expression', diagnostics).range;
  diagnostics.throwIfFailed();
  const code = expression.text.slice(start, end);
  if (code.includes('\n')) parseTree({ name: '', text: `value = ${code}\n` }, diagnostics);
  return diagnostics.errorCount === 0 ? code : `(${closable(code)})`;
}

/**
 * Gives an attribute a new value, or adds it at the end of its body. `expression` is HCL code: `quote` makes it from
 * text and `valueToHcl` from data. Like the other edits, this keeps every other byte and throws a `DiagnosticsError`
 * if the file is invalid or the block is not there.
 */
export function setAttribute(source: Source, path: BlockPath, name: string, expression: string): Source {
  checkName(name);
  const code = valueCode({ name: `<value of ${name}>`, text: expression });
  const target = findTarget(source, path);
  const attribute = findAttribute(target.body, name);
  if (!attribute) return append(source, target, `${name} = ${code}`, false);
  const { start, end } = attribute.value.range;
  const fits = closable(code) === code || lineEndAt(source.text, end) !== undefined;
  const value = fits ? code : `(${closable(code)})`;
  return splice(source, start, end, fitted(value, indentationOf(attribute), lineEndOf(source)));
}

/** Changes nothing if the attribute is not set. */
export function removeAttribute(source: Source, path: BlockPath, name: string): Source {
  const attribute = findAttribute(findTarget(source, path).body, name);
  return attribute ? remove(source, attribute) : source;
}

/** Adds a block at the end of a body. `content` is HCL code for the inside of its braces. */
export function addBlock(source: Source, path: BlockPath, header: BlockHeader, content: string = ''): Source {
  checkName(header.type);
  validBody({ name: `<content of ${header.type}>`, text: content });
  const inside = content.trim() === '' ? '' : fitted(`\n${content.trim()}`, INDENT, '\n');
  return append(source, findTarget(source, path), `${headerText(header)} {${inside}\n}`, true);
}

export function removeBlock(source: Source, path: BlockPath): Source {
  const { block } = findTarget(source, path);
  if (!block) throw failure('block-not-found', 'No such block', 'The path is empty. Name the block to remove.');
  return remove(source, block);
}
