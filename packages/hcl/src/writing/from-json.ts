import type { Diagnostics, Source } from '../diagnostics/diagnostic.ts';
import { redefined } from '../syntax/body-parser.ts';
import { report } from '../syntax/cursor.ts';
import { COMMENT_KEY, propertiesOf, unpackBlocks } from '../syntax/json-body.ts';
import { parseEmbedded } from '../syntax/json-expression.ts';
import { parseJsonTree, type JsonNode, type JsonProperty, type JsonString } from '../syntax/json-parser.ts';
import { isName } from '../syntax/lexer.ts';
import { escapeText, quote } from '../syntax/literal.ts';
import { parseNode } from '../syntax/parser.ts';
import { terraformDialect, type Dialect, type StringReading } from './dialect.ts';
import { valueCode } from './edit.ts';
import { layOut } from './layout.ts';
import { codeOf, templateText } from './template-text.ts';
import { closable, tokenize } from './tokens.ts';

function writtenText({ range }: JsonNode): string {
  return range.source.text.slice(range.start, range.end);
}

class NativeWriter {
  private readonly dialect: Dialect;
  private readonly diagnostics: Diagnostics;

  constructor(dialect: Dialect, diagnostics: Diagnostics) {
    this.dialect = dialect;
    this.diagnostics = diagnostics;
  }

  body(json: JsonNode, path: readonly string[]): string {
    const attributes = new Map<string, JsonString>();
    let text = '';
    let afterBlock = false;
    const add = (lines: string, isBlock: boolean): void => {
      text += text !== '' && (isBlock || afterBlock) ? `\n${lines}\n` : `${lines}\n`;
      afterBlock = isBlock;
    };
    for (const property of propertiesOf(json, 'arguments and block types', this.diagnostics)) {
      const { key, value } = property;
      const inner = [...path, key.text];
      const labelNames = this.dialect.labelsAt(inner);
      const earlier = attributes.get(key.text);
      if (key.text === COMMENT_KEY) {
        add((value.kind === 'string' ? value.text : writtenText(value)).replace(/^|(?<=\n)/g, '# '), false);
      } else if (!isName(key.text)) {
        const detail = 'Native syntax needs a name of letters, digits, "_" and "-" here. Rename this property.';
        this.diagnostics.error('not-convertible', 'No native form', detail, key.range);
      } else if (labelNames) {
        unpackBlocks(property, labelNames, this.diagnostics, (labels, body) => {
          const header = [key.text, ...labels.map((label) => quote(label.text))].join(' ');
          add(`${header} {\n${this.body(body, inner)}}`, true);
        });
      } else if (earlier) {
        report(redefined(key.text, earlier.range, key.range), this.diagnostics);
      } else {
        attributes.set(key.text, key);
        add(`${key.text} = ${this.value(value, inner)}`, false);
      }
    }
    return text;
  }

  private value(json: JsonNode, path: readonly string[]): string {
    switch (json.kind) {
      case 'scalar':
        return writtenText(json);
      case 'string':
        return this.string(json, this.dialect.readingAt(path));
      case 'array': {
        const items = json.items.map((item) => this.value(item, path));
        const line = `[${items.join(', ')}]`;
        // A tuple that opens with the word "for" is a loop.
        if (/^for\b(?!-)/.test(items[0] ?? '')) items[0] = `(${items[0]})`;
        else if (line.length <= 80 && !line.includes('\n')) return line;
        return `[\n${items.map((item) => `${item},\n`).join('')}]`;
      }
      case 'object':
        if (json.properties.length === 0) return '{}';
        return `{\n${json.properties.map((property) => this.entry(property, path)).join('')}}`;
    }
  }

  private entry({ key, value }: JsonProperty, path: readonly string[]): string {
    const reading = this.dialect.readingAt(path);
    let name = isName(key.text) && key.text !== 'for' ? key.text : this.string(key, reading);
    if (name !== key.text && !name.startsWith('"')) name = `(${name})`;
    return `${name} = ${this.value(value, [...path, key.text])}\n`;
  }

  private string(json: JsonString, reading: StringReading): string {
    if (reading === 'text') return quote(json.text);
    const goal = reading === 'code' ? 'expression' : 'template';
    // The first parse places mistakes in the JSON file; the second has offsets into the string itself.
    if (parseEmbedded(json, goal, this.diagnostics).kind === 'invalid') return 'null';
    const node = parseNode({ name: json.range.source.name, text: json.text }, goal, this.diagnostics);
    if (reading === 'template' && node.kind !== 'templateWrap') return `"${templateText(node, escapeText)}"`;
    const inner = reading === 'template' && node.kind === 'templateWrap' ? node.inner : node;
    const code = valueCode({ name: json.range.source.name, text: codeOf(inner) });
    return closable(code) === code ? code : `(${closable(code)})`;
  }
}

/** A file in HCL's JSON syntax as formatted native syntax. The dialect says which properties are blocks. */
export function fromJson(source: Source, diagnostics: Diagnostics, dialect: Dialect = terraformDialect): string {
  const root = parseJsonTree(source, diagnostics);
  try {
    if (root) return layOut(tokenize(new NativeWriter(dialect, diagnostics).body(root, [])), source.name);
  } catch (error) {
    report(error, diagnostics);
  }
  return '';
}
