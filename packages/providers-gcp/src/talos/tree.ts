// Talos reads a scalar by the type of its field, so `0644` or `off` must reach it as it was written.
import {
  isList,
  isMapping,
  NULL_SCALAR,
  TYPED_SCALAR,
  writeYaml,
  YamlError,
  YamlReader,
} from '@clusterkit/hcl/internal/yaml';
import type { Tree, YamlDialect } from '@clusterkit/hcl/internal/yaml';

export { isList, isMapping, type Mapping, type Tree } from '@clusterkit/hcl/internal/yaml';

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
    if (NULL_SCALAR.test(text)) return null;
    return TYPED_SCALAR.test(text) ? { literal: text } : text;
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

/** As talosctl lays them out. */
export function writeDocuments(documents: readonly Tree[]): string {
  return documents.map((document) => writeYaml(document, 4)).join('---\n');
}
