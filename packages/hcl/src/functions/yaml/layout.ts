// YAML for people: keys in their own order, and quotes only where some reader would need them.
import { unicodeEscape } from '../../values/text.ts';
import { NULL_SCALAR } from './scalars.ts';

/** Unquoted text that may be something other than a string. */
interface Literal {
  readonly literal: string;
}
export type Mapping = ReadonlyMap<string, Tree>;
export type Tree = null | string | Literal | readonly Tree[] | Mapping;

/** What some reader takes for a bool, a number or a date. */
export const TYPED_SCALAR =
  /^(?:y|n|yes|no|on|off|true|false|[-+]?\.inf|\.nan|[-+]?(?:0[box][\da-f_]+|\.?\d[\d_:]*(?:\.[\d_]*)?(?:e[-+]?\d+)?)|\d{4}-\d\d?-\d\d?(?:[t ].*)?)$/i;
const PLAIN = /^(?!.*(?:: | #|[: ]$))(?!---|\.\.\.|=$)(?:[\w./+$(=]|-(?=\S))[ -~]*$/;
const FITS_BLOCK = /^[!-~][ -~\n]*\n[ -~]*$/;

export const isMapping = (tree: Tree | undefined): tree is Mapping => tree instanceof Map;
export const isList = (tree: Tree | undefined): tree is readonly Tree[] => Array.isArray(tree);

function inlineText(text: string): string {
  if (PLAIN.test(text) && !NULL_SCALAR.test(text) && !TYPED_SCALAR.test(text)) return text;
  return JSON.stringify(text).replace(/[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g, unicodeEscape);
}

function scalarLines(tree: Tree, indent: number): string {
  if (isList(tree)) return '[]\n';
  if (isMapping(tree)) return '{}\n';
  if (typeof tree !== 'string') return `${tree?.literal ?? 'null'}\n`;
  if (!FITS_BLOCK.test(tree) || / \n|[ \n]\n$| $/.test(tree)) return `${inlineText(tree)}\n`;
  const lines = tree.replace(/^(?=.)/gm, ' '.repeat(indent));
  return tree.endsWith('\n') ? `|\n${lines}` : `|-\n${lines}\n`;
}

const isBlock = (tree: Tree): boolean => (isList(tree) ? tree.length > 0 : isMapping(tree) && tree.size > 0);

/** The first line's indentation is already written. */
function lines(tree: Tree, indent: number, step: number): string {
  if (!isBlock(tree)) return scalarLines(tree, indent);
  const margin = ' '.repeat(indent);
  if (isList(tree)) return tree.map((item) => `- ${lines(item, indent + 2, step)}`).join(margin);
  const inner = indent - (indent % step) + step;
  return Array.from(
    tree as Mapping,
    ([key, item]) => `${inlineText(key)}:${isBlock(item) ? `\n${' '.repeat(inner)}` : ' '}${lines(item, inner, step)}`,
  ).join(margin);
}

/** A mapping's values start at the next multiple of `step`. */
export function writeYaml(tree: Tree, step: number): string {
  return lines(tree, 0, step);
}
