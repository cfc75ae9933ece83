import type { Diagnostics, DiagnosticsError, Range, Source } from '../diagnostics/diagnostic.ts';
import { boolValue, nullValue, type Value } from '../values/index.ts';
import { report, syntaxError } from './cursor.ts';
import { checkLength, MAX_NESTING, tooDeep } from './limits.ts';
import { numberLiteral } from './literal.ts';

export interface JsonString {
  readonly kind: 'string';
  readonly text: string;
  readonly range: Range;
}

export interface JsonProperty {
  readonly key: JsonString;
  readonly value: JsonNode;
}

/** JSON with positions. Properties keep their order, and a name may repeat. */
export type JsonNode =
  | JsonString
  | { readonly kind: 'scalar'; readonly value: Value; readonly range: Range }
  | { readonly kind: 'array'; readonly items: readonly JsonNode[]; readonly range: Range }
  | { readonly kind: 'object'; readonly properties: readonly JsonProperty[]; readonly range: Range };

const SPACE = /[ \t\r\n]*/y;
const WORD = /[\w.+-]*/y;
export const JSON_NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?$/;
const STRING_STOP = /["\\]|[^ -\uffff]/g;
const ESCAPE = /\\(?:["\\/bfnrt]|u[\da-fA-F]{4})/y;

class JsonParser {
  private readonly source: Source;
  private readonly text: string;
  private at: number;

  constructor(source: Source) {
    this.source = source;
    this.text = source.text;
    this.at = source.text.startsWith('\ufeff') ? 1 : 0;
  }

  readDocument(): JsonNode {
    const root = this.readValue(0);
    if (this.peek() === undefined) return root;
    throw this.unexpected('Extraneous data after value', 'A JSON file holds one value. Remove what follows it.');
  }

  /** Moves over what a sticky pattern matches. */
  private skip(pattern: RegExp): boolean {
    pattern.lastIndex = this.at;
    const matched = pattern.test(this.text);
    if (matched) this.at = pattern.lastIndex;
    return matched;
  }

  private peek(): string | undefined {
    this.skip(SPACE);
    return this.text[this.at];
  }

  private accept(character: string): boolean {
    if (this.peek() !== character) return false;
    this.at++;
    return true;
  }

  private rangeFrom(start: number): Range {
    return { source: this.source, start, end: this.at };
  }

  private unexpected(summary: string, detail: string, start: number = this.at): DiagnosticsError {
    return syntaxError(summary, detail, { source: this.source, start, end: Math.min(start + 1, this.text.length) });
  }

  private readValue(depth: number): JsonNode {
    const first = this.peek();
    const start = this.at;
    if (depth >= MAX_NESTING) throw tooDeep(this.rangeFrom(start));
    if (first === '"') return this.readString();
    if (first === '[') {
      const items = this.readMembers(']', () => this.readValue(depth + 1));
      return { kind: 'array', items, range: this.rangeFrom(start) };
    }
    if (first === '{') {
      const properties = this.readMembers('}', () => this.readProperty(depth + 1));
      return { kind: 'object', properties, range: this.rangeFrom(start) };
    }
    this.skip(WORD);
    const word = this.text.slice(start, this.at);
    const range = this.rangeFrom(start);
    if (word === 'true' || word === 'false') return { kind: 'scalar', value: boolValue(word === 'true'), range };
    if (word === 'null') return { kind: 'scalar', value: nullValue(), range };
    if (JSON_NUMBER.test(word)) return { kind: 'scalar', value: numberLiteral(word, range), range };
    const detail = 'Expected a string in double quotes, a number, an object, an array, true, false or null.';
    throw syntaxError(word === '' ? 'Missing JSON value' : 'Invalid JSON value', detail, range);
  }

  private readMembers<Member>(closer: ']' | '}', readMember: () => Member): Member[] {
    const opener = this.at++;
    const members: Member[] = [];
    while (!this.accept(closer)) {
      const comma = this.at;
      if (this.peek() === undefined) throw this.unexpected('Unclosed bracket', `Add the matching "${closer}".`, opener);
      if (members.length > 0) {
        if (!this.accept(',')) throw this.unexpected('Missing separator in JSON', `Expected "," or "${closer}" here.`);
        if (this.peek() === closer) throw this.unexpected('Trailing comma in JSON', 'Remove this comma.', comma);
      }
      members.push(readMember());
    }
    return members;
  }

  private readProperty(depth: number): JsonProperty {
    if (this.peek() !== '"') {
      const detail = 'Expected a name in double quotes. For a comment, use a property named "//".';
      throw this.unexpected('Invalid object property name', detail);
    }
    const key = this.readString();
    if (!this.accept(':')) throw this.unexpected('Missing property value colon', 'A colon must follow the name.');
    return { key, value: this.readValue(depth) };
  }

  private readString(): JsonString {
    const { text } = this;
    const start = this.at++;
    let escaped = false;
    for (;;) {
      STRING_STOP.lastIndex = this.at;
      this.at = STRING_STOP.test(text) ? STRING_STOP.lastIndex - 1 : text.length;
      if (text[this.at] === '"') break;
      if (!this.skip(ESCAPE)) {
        const detail = 'A string ends on its own line, and its backslashes and control characters are escaped.';
        throw this.unexpected('Invalid JSON string', detail);
      }
      escaped = true;
    }
    const written = text.slice(start, ++this.at);
    const content = escaped ? (JSON.parse(written) as string).replace(/\p{Cs}/gu, '\ufffd') : written.slice(1, -1);
    return { kind: 'string', text: content, range: this.rangeFrom(start) };
  }
}

/** Reports the first mistake, and then returns nothing. */
export function parseJsonTree(source: Source, diagnostics: Diagnostics): JsonNode | undefined {
  try {
    checkLength(source.name, source.text.length);
    return new JsonParser(source).readDocument();
  } catch (error) {
    report(error, diagnostics);
    return undefined;
  }
}
