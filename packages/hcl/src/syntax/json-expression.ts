import { Diagnostics, type Diagnostic, type Range } from '../diagnostics/diagnostic.ts';
import { evaluate } from '../eval/evaluate.ts';
import type { Expression, FunctionUse, Scope, Traversal } from '../expression.ts';
import { objectValue, stringValue, tupleValue, valueKey, type Value } from '../values/index.ts';
import { normalizeText } from '../values/text.ts';
import type { ExpressionNode, ObjectItem } from './ast.ts';
import type { Embedded } from './cursor.ts';
import type { JsonNode, JsonString } from './json-parser.ts';
import { stringLiteral } from './literal.ts';
import { parseNode } from './parser.ts';
import { callsOf, referencesOf } from './references.ts';

function embeddedIn({ text, range }: JsonString): Embedded {
  const first = range.start + 1;
  if (range.end - range.start - 2 === text.length) return { text, sourceOffset: (offset) => first + offset };
  const written = range.source.text;
  const offsets = [first];
  for (let at = first; offsets.length <= text.length; offsets.push(at)) {
    if (written[at] !== '\\') at++;
    else at += written[at + 1] === 'u' ? 6 : 2;
  }
  return { text, sourceOffset: (offset) => offsets[offset]! };
}

/** The content of a JSON string, read as native syntax. */
export function parseEmbedded(
  json: JsonString,
  goal: 'expression' | 'template',
  diagnostics: Diagnostics,
): ExpressionNode {
  if (goal === 'template' && !json.text.includes('{')) return stringLiteral(json.text, json.range);
  return parseNode(json.range.source, goal, diagnostics, embeddedIn(json));
}

function reportRepeat(key: Range, diagnostics: Diagnostics): void {
  const detail = 'This object already has a property of this name. Remove one of the two.';
  diagnostics.error('duplicate-key', 'Duplicate object attribute', detail, key);
}

/** With every string taken as it stands. */
function plainValue(json: JsonNode, diagnostics: Diagnostics): Value {
  if (json.kind === 'scalar') return json.value;
  if (json.kind === 'string') return stringValue(json.text);
  if (json.kind === 'array') return tupleValue(json.items.map((item) => plainValue(item, diagnostics)));
  const entries = new Map<string, Value>();
  for (const { key, value } of json.properties) {
    const name = normalizeText(key.text);
    if (entries.has(name)) reportRepeat(key.range, diagnostics);
    entries.set(name, plainValue(value, diagnostics));
  }
  return objectValue(entries);
}

interface Template {
  readonly node: ExpressionNode;
  /** Reported on evaluation, because a string that is only read statically need not be a valid template. */
  readonly mistakes: readonly Diagnostic[];
}

export class JsonExpression implements Expression {
  readonly json: JsonNode;
  readonly range: Range;
  private readonly hasTemplates: boolean;
  #template: Template | undefined;
  #children: readonly JsonExpression[] | undefined;
  #references: readonly Traversal[] | undefined;
  #calls: readonly FunctionUse[] | undefined;

  constructor(json: JsonNode, hasTemplates: boolean) {
    this.json = json;
    this.range = json.range;
    this.hasTemplates = hasTemplates;
  }

  get syntax(): 'json' {
    return 'json';
  }

  /** An array's items, or an object's keys and values in turn. */
  get children(): readonly JsonExpression[] {
    const { json } = this;
    const wrap = (child: JsonNode): JsonExpression => new JsonExpression(child, this.hasTemplates);
    if (json.kind === 'array') return (this.#children ??= json.items.map(wrap));
    if (json.kind !== 'object') return [];
    return (this.#children ??= json.properties.flatMap(({ key, value }) => [wrap(key), wrap(value)]));
  }

  get entries(): { readonly key: JsonExpression; readonly value: JsonExpression }[] {
    const { children } = this;
    return Array.from({ length: children.length / 2 }, (_, at) => ({
      key: children[2 * at]!,
      value: children[2 * at + 1]!,
    }));
  }

  get references(): readonly Traversal[] {
    const { json } = this;
    if (!this.hasTemplates) return [];
    return (this.#references ??=
      json.kind === 'string'
        ? referencesOf(this.template(json).node)
        : this.children.flatMap((child) => child.references));
  }

  get calls(): readonly FunctionUse[] {
    const { json } = this;
    if (!this.hasTemplates) return [];
    return (this.#calls ??=
      json.kind === 'string' ? callsOf(this.template(json).node) : this.children.flatMap((child) => child.calls));
  }

  evaluate(scope: Scope, diagnostics: Diagnostics): Value {
    const { json } = this;
    if (!this.hasTemplates) return plainValue(json, diagnostics);
    switch (json.kind) {
      case 'scalar':
        return json.value;
      case 'array':
        return tupleValue(this.children.map((item) => item.evaluate(scope, diagnostics)));
      case 'object':
        return this.evaluateObject(scope, diagnostics);
      case 'string': {
        const { node, mistakes } = this.template(json);
        for (const mistake of mistakes) diagnostics.add(mistake);
        return evaluate(node, scope, diagnostics);
      }
    }
  }

  private template(json: JsonString): Template {
    if (this.#template) return this.#template;
    const diagnostics = new Diagnostics();
    const node = parseEmbedded(json, 'template', diagnostics);
    return (this.#template = { node, mistakes: diagnostics.items });
  }

  /** As a native object, but that a key may not repeat. */
  private evaluateObject(scope: Scope, diagnostics: Diagnostics): Value {
    const seen = new Set<string>();
    const items = this.entries.map(({ key, value }): ObjectItem => {
      const name = key.evaluate(scope, diagnostics);
      if (name.whollyKnown) {
        const spelling = valueKey(name);
        if (seen.has(spelling)) reportRepeat(key.range, diagnostics);
        seen.add(spelling);
      }
      return {
        key: { kind: 'literal', value: name, range: key.range },
        value: { kind: 'literal', value: value.evaluate(scope, diagnostics), range: value.range },
      };
    });
    return evaluate({ kind: 'object', items, range: this.range }, scope, diagnostics);
  }
}

export function isJsonExpression(expression: Expression): expression is JsonExpression {
  return (expression as Partial<JsonExpression>).syntax === 'json';
}

/** For places that take constants, where a JSON string is plain text. Any other expression is returned as it is. */
export function withoutTemplates(expression: Expression): Expression {
  return isJsonExpression(expression) ? new JsonExpression(expression.json, false) : expression;
}
