import type { Attribute, Block, Body, BodyContent, BodyShape } from '../body.ts';
import type { Diagnostics, Range, Source } from '../diagnostics/diagnostic.ts';
import { redefined } from './body-parser.ts';
import { report } from './cursor.ts';
import { JsonExpression } from './json-expression.ts';
import { parseJsonTree, type JsonNode, type JsonProperty, type JsonString } from './json-parser.ts';
import { checkShape, type Stray } from './shape.ts';

export const COMMENT_KEY = '//';

function wrongType(expected: string, json: JsonNode, diagnostics: Diagnostics): void {
  diagnostics.error('wrong-json-type', 'Incorrect JSON value type', `Expected ${expected} here.`, json.range);
}

function isNull(json: JsonNode): boolean {
  return json.kind === 'scalar' && json.value.kind === 'null';
}

/** An array of objects stands for one object, which lets an author fix an order or repeat a name. */
export function propertiesOf(json: JsonNode, role: string, diagnostics: Diagnostics): readonly JsonProperty[] {
  if (isNull(json)) return [];
  return (json.kind === 'array' ? json.items : [json]).flatMap((item) => {
    if (item.kind === 'object') return item.properties;
    wrongType(`an object whose keys are ${role}`, item, diagnostics);
    return [];
  });
}

/** Calls `visit` for each block that a property holds. Every label is one more level of objects. */
export function unpackBlocks(
  { key: type, value }: JsonProperty,
  labelNames: readonly string[],
  diagnostics: Diagnostics,
  visit: (labels: readonly JsonString[], body: JsonNode) => void,
): void {
  const unpack = (json: JsonNode, labels: readonly JsonString[]): void => {
    const labelName = labelNames[labels.length];
    if (labelName !== undefined) {
      const errorsBefore = diagnostics.errorCount;
      const properties = propertiesOf(json, `each ${type.text} block's ${labelName}`, diagnostics);
      if (properties.length === 0 && diagnostics.errorCount === errorsBefore) {
        const detail = `This needs at least one property, whose key is the ${type.text} block's ${labelName}.`;
        diagnostics.error('missing-label', 'Missing block label', detail, json.range);
      }
      for (const property of properties) unpack(property.value, [...labels, property.key]);
    } else if (json.kind === 'array') {
      for (const item of json.items) visit(labels, item);
    } else if (json.kind === 'object') {
      visit(labels, json);
    } else if (!isNull(json)) {
      wrongType(`an object, or an array of objects, for the ${type.text} block`, json, diagnostics);
    }
  };
  unpack(value, []);
}

function addAttribute(
  attributes: Map<string, Attribute>,
  { key, value }: JsonProperty,
  diagnostics: Diagnostics,
): void {
  const name = key.text;
  const earlier = attributes.get(name);
  if (earlier) return report(redefined(name, earlier.nameRange, key.range), diagnostics);
  const range = { ...key.range, end: value.range.end };
  attributes.set(name, { name, expression: new JsonExpression(value, true), nameRange: key.range, range });
}

class JsonBody implements Body {
  readonly range: Range;
  private readonly json: JsonNode;

  constructor(json: JsonNode) {
    this.json = json;
    this.range = { ...json.range, end: Math.min(json.range.start + 1, json.range.end) };
  }

  content(shape: BodyShape, diagnostics: Diagnostics): BodyContent {
    const { attributes, blocks, others } = this.select(shape, diagnostics);
    const strays = others.map(({ key }): Stray => ({ kind: 'property', name: key.text, range: key.range }));
    checkShape(shape, attributes, strays, this.range, diagnostics);
    return { attributes, blocks };
  }

  partialContent(shape: BodyShape, diagnostics: Diagnostics): BodyContent & { readonly rest: Body } {
    const { attributes, blocks, others } = this.select(shape, diagnostics);
    checkShape(shape, attributes, [], this.range, diagnostics);
    return { attributes, blocks, rest: new JsonBody({ kind: 'object', properties: others, range: this.json.range }) };
  }

  justAttributes(diagnostics: Diagnostics): ReadonlyMap<string, Attribute> {
    const attributes = new Map<string, Attribute>();
    if (this.json.kind !== 'object') {
      wrongType('an object of arguments', this.json, diagnostics);
      return attributes;
    }
    for (const property of this.json.properties) {
      if (property.key.text !== COMMENT_KEY) addAttribute(attributes, property, diagnostics);
    }
    return attributes;
  }

  private select(shape: BodyShape, diagnostics: Diagnostics): BodyContent & { readonly others: JsonProperty[] } {
    const attributes = new Map<string, Attribute>();
    const blocks: Block[] = [];
    const others: JsonProperty[] = [];
    for (const property of propertiesOf(this.json, 'arguments and block types', diagnostics)) {
      const { key } = property;
      const labelNames = shape.blocks?.get(key.text);
      if (shape.attributes?.includes(key.text)) {
        addAttribute(attributes, property, diagnostics);
      } else if (labelNames) {
        unpackBlocks(property, labelNames, diagnostics, (labels, json) => {
          blocks.push({
            type: key.text,
            labels: labels.map(({ text }) => text),
            labelRanges: labels.map(({ range }) => range),
            body: new JsonBody(json),
            headerRange: (labels.at(-1) ?? key).range,
          });
        });
      } else if (key.text !== COMMENT_KEY) {
        others.push(property);
      }
    }
    return { attributes, blocks, others };
  }
}

/** A file in HCL's JSON syntax, such as `main.tf.json`. */
export function parseJsonBody(source: Source, diagnostics: Diagnostics): Body {
  const root = parseJsonTree(source, diagnostics);
  if (root?.kind === 'object' || root?.kind === 'array') return new JsonBody(root);
  if (root)
    diagnostics.error('wrong-json-type', 'Root value must be object', 'Put the content inside { }.', root.range);
  return new JsonBody({ kind: 'object', properties: [], range: { source, start: 0, end: 0 } });
}
