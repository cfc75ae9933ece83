import { isAlias, isMap, isScalar, isSeq, parseAllDocuments } from 'yaml';
import type { ParsedNode, Scalar, YAMLMap } from 'yaml';
import { convert, dynamicType, nullValue, objectValue, stringType, tupleValue } from '../values/index.ts';
import type { Value } from '../values/index.ts';
import { FunctionError } from './function.ts';
import { MAX_ALIASED_VALUES, MAX_YAML_DEPTH } from './limits.ts';
import { define, quoted, stringParameter, textOf } from './signature.ts';
import type { FunctionGroup } from './signature.ts';
import { resolveScalar } from './yaml-scalar.ts';

interface Anchored {
  readonly value: Value;
  /** How many values it holds and how deep they go, with its aliases written out. */
  readonly size: number;
  readonly height: number;
}

const shortTag = (node: { tag?: string }): string => node.tag?.replace('tag:yaml.org,2002:', '!!') ?? '';

function scalarValue(node: Scalar.Parsed): Value {
  return resolveScalar(node.source, shortTag(node), node.type === 'QUOTE_DOUBLE' || node.type === 'QUOTE_SINGLE');
}

class YamlReader {
  /** Where the node that is being read starts. */
  offset = 0;
  /** An anchor has no value while its own node is being read. */
  readonly #anchors = new Map<string, Anchored | undefined>();
  #size = 0;
  #aliased = 0;
  #deepest = 0;

  read(node: ParsedNode | null, depth: number): Value {
    if (!node) return nullValue();
    this.offset = node.range[0];
    if (isAlias(node)) return this.#alias(node.source, depth);
    if (!node.anchor) return this.#content(node, depth);

    const [size, deepest] = [this.#size, this.#deepest];
    this.#anchors.set(node.anchor, undefined);
    this.#deepest = depth;
    const value = this.#content(node, depth);
    this.#anchors.set(node.anchor, { value, size: this.#size - size, height: this.#deepest - depth });
    this.#deepest = Math.max(deepest, this.#deepest);
    return value;
  }

  #count(size: number, depth: number): void {
    if (depth > MAX_YAML_DEPTH) throw new FunctionError(`nesting is deeper than the limit of ${MAX_YAML_DEPTH} levels`);
    this.#size += size;
    this.#deepest = Math.max(this.#deepest, depth);
  }

  #alias(name: string, depth: number): Value {
    const anchored = this.#anchors.get(name);
    if (!anchored) throw new FunctionError(`the anchor ${quoted(name)} must be complete before an alias uses it`);
    this.#aliased += anchored.size;
    if (this.#aliased > MAX_ALIASED_VALUES) {
      throw new FunctionError(`aliases stand for more than the limit of ${MAX_ALIASED_VALUES} values`);
    }
    this.#count(anchored.size, depth + anchored.height);
    return anchored.value;
  }

  #content(node: ParsedNode, depth: number): Value {
    this.#count(1, depth);
    if (isScalar(node)) {
      const value = scalarValue(node);
      // OpenTofu resolves a block scalar like a plain one, and then makes it a string again.
      return node.type !== 'PLAIN' && !node.tag ? convert(value, stringType) : value;
    }
    if (node.tag && shortTag(node) !== (isMap(node) ? '!!map' : '!!seq')) {
      throw new FunctionError(`the tag ${quoted(shortTag(node))} is not supported`);
    }
    if (isSeq(node)) return tupleValue(node.items.map((item) => this.read(item, depth + 1)));
    return this.#mapping(node as YAMLMap.Parsed, depth);
  }

  #mapping(node: YAMLMap.Parsed, depth: number): Value {
    const entries = new Map<string, Value>();
    for (const { key, value } of node.items) {
      this.offset = key.range[0];
      const name = isScalar(key) ? convert(scalarValue(key), stringType) : nullValue();
      if (name.kind !== 'string') throw new FunctionError('a key must be a string, a number or a bool');
      const entry = this.read(value, depth + 1);
      if (name.value !== '<<' || key.tag) entries.set(name.value, entry);
      else if (entry.kind === 'object') for (const [merged, each] of entry.entries) entries.set(merged, each);
      else throw new FunctionError('<< merges exactly one mapping');
    }
    return objectValue(entries);
  }
}

function decode(source: string): Value {
  const text = source.replace(/\r\n?/g, '\n');
  const fail = (problem: string, offset: number): never => {
    throw new FunctionError(
      `the YAML is invalid on its line ${text.slice(0, offset).split('\n').length}: ${problem}`,
      0,
    );
  };
  const [document, second] = parseAllDocuments(text, {
    schema: 'failsafe',
    uniqueKeys: false,
    merge: false,
    prettyErrors: false,
    resolveKnownTags: false,
  });
  if (!document) throw new FunctionError('the YAML holds no document', 0);
  for (const { message, pos } of document.errors) fail(message, pos[0]);
  if (second) fail('a second document starts; split the text on "---" and decode each part', second.range[0]);

  const reader = new YamlReader();
  try {
    return reader.read(document.contents, 0);
  } catch (error) {
    if (error instanceof FunctionError) fail(error.message, reader.offset);
    throw error;
  }
}

export function yamlReaderFunctions(): FunctionGroup {
  return {
    yamldecode: define({
      parameters: [stringParameter('src')],
      returns: dynamicType,
      notNull: false,
      call: ([text]) => decode(textOf(text)),
    }),
  };
}
