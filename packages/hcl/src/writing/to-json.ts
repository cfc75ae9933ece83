import type { Diagnostics, Source } from '../diagnostics/diagnostic.ts';
import { createScope, evaluate } from '../eval/index.ts';
import type { BlockNode, BodyNode, ExpressionNode, ObjectNode } from '../syntax/ast.ts';
import { JSON_NUMBER } from '../syntax/json-parser.ts';
import { escapeSequences } from '../syntax/literal.ts';
import { parseTree } from '../syntax/parser.ts';
import { valueToJson } from '../values/index.ts';
import { jsonNumber, setProperty, type Json, type JsonObject } from '../values/json.ts';
import { terraformDialect, type Dialect, type StringReading } from './dialect.ts';
import { codeOf, templateText } from './template-text.ts';

function keyName(key: ExpressionNode, reading: StringReading): string | undefined {
  if (key.kind === 'literal' && key.value.kind === 'string') return key.value.value;
  const isName = key.kind === 'bareKey' && (key.traversal.steps.length === 0 || reading === 'code');
  return isName ? codeOf(key) : undefined;
}

class JsonWriter {
  private readonly dialect: Dialect;
  private readonly diagnostics: Diagnostics;

  constructor(dialect: Dialect, diagnostics: Diagnostics) {
    this.dialect = dialect;
    this.diagnostics = diagnostics;
  }

  body(body: BodyNode, path: readonly string[]): JsonObject {
    const json: JsonObject = {};
    /** -1 for an attribute. */
    const labelCounts = new Map<string, number>();
    for (const item of body.items) {
      const [name, labels] = item.kind === 'block' ? [item.type, item.labels.length] : [item.name, -1];
      if ((labelCounts.get(name) ?? labels) !== labels) {
        const detail = `In JSON, every "${name}" here must be a block with the same number of labels. Rename one of them.`;
        this.diagnostics.error('not-convertible', 'No JSON form', detail, item.range);
        continue;
      }
      labelCounts.set(name, labels);
      if (item.kind === 'block') this.addBlock(json, item, path);
      else setProperty(json, name, this.value(item.value, [...path, name]));
    }
    return json;
  }

  /** Top-level blocks are grouped by label. Nested ones are listed, because their order may matter. */
  private addBlock(json: JsonObject, { type, labels, body }: BlockNode, path: readonly string[]): void {
    const child = <Child extends Json>(parent: JsonObject, key: string, empty: Child): Child => {
      if (!Object.hasOwn(parent, key)) setProperty<Json>(parent, key, empty);
      return parent[key] as Child;
    };
    let keys = [type, ...labels];
    let parent = json;
    if (path.length > 0 && labels.length > 0) {
      parent = {};
      child<Json[]>(json, type, []).push(parent);
      keys = [...labels];
    }
    for (const key of keys.slice(0, -1)) parent = child<JsonObject>(parent, key, {});
    child<Json[]>(parent, keys.at(-1)!, []).push(this.body(body, [...path, type]));
  }

  private value(node: ExpressionNode, path: readonly string[]): Json {
    if (node.kind === 'tuple') return node.items.map((item) => this.value(item, path));
    const reading = this.dialect.readingAt(path);
    const object = node.kind === 'object' && this.object(node, path, reading);
    if (object) return object;
    if (JSON_NUMBER.test(codeOf(node))) return jsonNumber(codeOf(node));
    const isPlain = node.kind === 'literal' && (node.value.kind !== 'string' || reading === 'code');
    if (isPlain || reading === 'text') {
      const value = evaluate(node, createScope({}), this.diagnostics);
      return value.whollyKnown ? valueToJson(value, value.type) : null;
    }
    return reading === 'code' ? codeOf(node) : templateText(node, escapeSequences);
  }

  /** Nothing if a key is computed: JSON would refuse two that turn out the same. */
  private object(node: ObjectNode, path: readonly string[], reading: StringReading): JsonObject | undefined {
    const names = node.items.map(({ key }) => keyName(key, reading));
    if (!names.every((name) => name !== undefined)) return undefined;
    const json: JsonObject = {};
    for (const [at, name] of names.entries()) {
      const key = reading === 'template' ? escapeSequences(name) : name;
      setProperty(json, key, this.value(node.items[at]!.value, [...path, name]));
    }
    return json;
  }
}

/** A file in HCL's JSON syntax, as plain data. An expression becomes `"${...}"`, and comments are left out. */
export function toJson(source: Source, diagnostics: Diagnostics, dialect: Dialect = terraformDialect): JsonObject {
  return new JsonWriter(dialect, diagnostics).body(parseTree(source, diagnostics).body, []);
}
