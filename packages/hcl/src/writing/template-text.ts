import type { ExpressionNode } from '../syntax/ast.ts';
import { quote } from '../syntax/literal.ts';
import { closable } from './tokens.ts';

export function codeOf({ range }: ExpressionNode): string {
  return range.source.text.slice(range.start, range.end);
}

function interpolation(node: ExpressionNode): string {
  return `\${${closable(codeOf(node))}}`;
}

/** Such text would merge with a sequence after it, vanish, or end the reading of sequences. */
const NEEDS_INTERPOLATION = /^$|[$%]$|\r(?!\n)|^\ufeff/;

function partText(node: ExpressionNode, escape: (text: string) => string): string {
  const inside = (branch: ExpressionNode): string =>
    branch.kind === 'template' ? branch.parts.map((part) => partText(part, escape)).join('') : '';
  if (node.kind === 'literal' && node.value.kind === 'string') {
    const text = node.value.value;
    return NEEDS_INTERPOLATION.test(text) ? `\${${quote(text)}}` : escape(text);
  }
  if (node.kind === 'conditional' && codeOf(node).startsWith('%{')) {
    const otherwise = inside(node.whenFalse);
    const rest = otherwise === '' ? '' : `%{else}${otherwise}`;
    return `%{if ${closable(codeOf(node.condition))}}${inside(node.whenTrue)}${rest}%{endif}`;
  }
  if (node.kind !== 'templateJoin') return interpolation(node);
  const { keyName, valueName, collection, value } = node.loop;
  const names = keyName === undefined ? valueName : `${keyName}, ${valueName}`;
  return `%{for ${names} in ${closable(codeOf(collection))}}${inside(value)}%{endfor}`;
}

/** A template, without quotes, that yields what a node yields. `escape` writes its literal text. */
export function templateText(node: ExpressionNode, escape: (text: string) => string): string {
  if (node.kind === 'literal' && node.value.kind === 'string' && !node.value.value.startsWith('\ufeff')) {
    return escape(node.value.value);
  }
  if (node.kind === 'template') return node.parts.map((part) => partText(part, escape)).join('');
  return interpolation(node.kind === 'templateWrap' ? node.inner : node);
}
