// Talos reads a scalar by the type of its field, so `0644` or `off` must reach it as it was written.
import { YamlError, YamlReader, type YamlDialect } from '@clusterkit/hcl/yaml';

/** Unquoted text that may be something other than a string. */
export interface Literal {
  readonly literal: string;
}
export type Mapping = ReadonlyMap<string, Tree>;
export type Tree = null | string | Literal | readonly Tree[] | Mapping;

const NULL = /^(?:|~|null|Null|NULL)$/;
const AMBIGUOUS =
  /^(?:y|n|yes|no|on|off|true|false|[-+]?\.inf|\.nan|[-+]?(?:0[box][\da-f_]+|\.?\d[\d_:]*(?:\.[\d_]*)?(?:e[-+]?\d+)?)|\d{4}-\d\d?-\d\d?(?:[t ].*)?)$/i;
const PLAIN = /^(?!.*(?:: | #|[: ]$))(?!---|\.\.\.|<<$)(?:[\w./+$(=]|-(?=\S))[ -~]*$/;
const FITS_BLOCK = /^[!-~][ -~\n]*\n[ -~]*$/;
const INDENT = 4;

export const isMapping = (tree: Tree | undefined): tree is Mapping => tree instanceof Map;
export const isList = (tree: Tree | undefined): tree is readonly Tree[] => Array.isArray(tree);

export function textOf(tree: Tree | undefined): string | undefined {
  if (typeof tree === 'string') return tree;
  return tree && 'literal' in tree ? tree.literal : undefined;
}

export function treeAt(tree: Tree | undefined, ...path: string[]): Tree | undefined {
  return path.reduce((parent, key) => (isMapping(parent) ? parent.get(key) : undefined), tree);
}

export function sameTree(left: Tree | undefined, right: Tree | undefined): boolean {
  if (isList(left)) {
    return isList(right) && left.length === right.length && left.every((item, index) => sameTree(item, right[index]));
  }
  if (isMapping(left)) {
    return (
      isMapping(right) && left.size === right.size && [...left].every(([key, item]) => sameTree(item, right.get(key)))
    );
  }
  return left === right || (textOf(left) !== undefined && textOf(left) === textOf(right));
}

export type Data = undefined | string | number | boolean | readonly Data[] | { readonly [key: string]: Data };

/** Undefined members are left out. */
export function treeOf(data: Data): Tree {
  if (typeof data === 'string') return data;
  if (typeof data !== 'object') return data === undefined ? null : { literal: String(data) };
  if (Array.isArray(data)) return data.map(treeOf);
  return new Map(Object.entries(data).flatMap(([key, item]) => (item === undefined ? [] : [[key, treeOf(item)]])));
}

const dialect: YamlDialect<Tree> = {
  scalar(text, tag, style, line) {
    if (tag !== '' && tag !== '!!str') throw new YamlError('tags other than !!str are not supported', line);
    if (style !== 'plain' || tag !== '') return text;
    if (NULL.test(text)) return null;
    return AMBIGUOUS.test(text) ? { literal: text } : text;
  },
  sequence: (items) => items,
  mapping(pairs) {
    const entries = new Map<string, Tree>();
    const inherited: [string, Tree][] = [];
    for (const { key, value, line } of pairs) {
      const name = textOf(key) ?? '';
      if (entries.has(name)) throw new YamlError('a key is repeated', line);
      if (name !== '<<') entries.set(name, value);
      else if (isMapping(value)) value.forEach((item, merged) => inherited.push([merged, item]));
      else throw new YamlError('<< merges exactly one mapping', line);
    }
    return new Map([...inherited, ...entries]);
  },
};

/** The documents that are not empty. */
export function parseDocuments(text: string): Tree[] {
  try {
    return new YamlReader(text, dialect).documents().filter((document) => document !== null);
  } catch (error) {
    if (!(error instanceof YamlError)) throw error;
    // What the reader quotes may be part of a secret.
    throw new Error(`Its line ${error.line} is not valid YAML: ${error.problem.replace(/ "[^"]{2,}"/g, '')}.`);
  }
}

function inlineText(text: string): string {
  if (PLAIN.test(text) && !NULL.test(text) && !AMBIGUOUS.test(text)) return text;
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(text).replace(/[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g, escape);
}

function scalarLines(tree: Tree, indent: number): string {
  if (typeof tree !== 'string') return `${isList(tree) ? '[]' : isMapping(tree) ? '{}' : (textOf(tree) ?? 'null')}\n`;
  if (!FITS_BLOCK.test(tree) || / \n|[ \n]\n$| $/.test(tree)) return `${inlineText(tree)}\n`;
  const lines = tree.replace(/^(?=.)/gm, ' '.repeat(indent));
  return tree.endsWith('\n') ? `|\n${lines}` : `|-\n${lines}\n`;
}

const isBlock = (tree: Tree): boolean => (isList(tree) ? tree.length > 0 : isMapping(tree) && tree.size > 0);

/** As talosctl lays it out. The first line's indentation is already written. */
function lines(tree: Tree, indent: number): string {
  if (!isBlock(tree)) return scalarLines(tree, indent);
  const margin = ' '.repeat(indent);
  if (isList(tree)) return tree.map((item) => `- ${lines(item, indent + 2)}`).join(margin);
  const inner = indent - (indent % INDENT) + INDENT;
  return Array.from(
    tree as Mapping,
    ([key, item]) => `${inlineText(key)}:${isBlock(item) ? `\n${' '.repeat(inner)}` : ' '}${lines(item, inner)}`,
  ).join(margin);
}

export function writeDocuments(documents: readonly Tree[]): string {
  return documents.map((document) => lines(document, 0)).join('---\n');
}
