import { JsonError, jsonNumber, setProperty, type Json, type JsonObject } from './json.ts';

/** Values are walked by recursion, so their depth is bounded where they enter. */
const MAX_DEPTH = 1000;

/** Finds every number that a double might change. A match inside a string only costs time. */
const MAYBE_INEXACT = /(?:^|[:,[])\s*(?:-?(?:[\d.]{16}|[\d.]+[eE][-+]?\d+(?!\w))|-0(?:\.0+)?(?![\d.]))/;

/** Half of a surrogate pair reads as U+FFFD in OpenTofu, but the native reader keeps it. */
const SURROGATE_ESCAPE = /\\u[dD][89a-fA-F]/;

/** Throws `JsonError`, whose message quotes nothing from the text. */
export function parseJson(text: string): Json {
  const json = MAYBE_INEXACT.test(text) || SURROGATE_ESCAPE.test(text) ? undefined : parseNatively(text);
  return json !== undefined && fitsDepth(json, MAX_DEPTH) ? json : new JsonParser(text).document();
}

function parseNatively(text: string): Json | undefined {
  try {
    return JSON.parse(text) as Json;
  } catch {
    // The native message has no dependable offset and quotes the text, so the exact parser reports instead.
    return undefined;
  }
}

function fitsDepth(json: Json, allowed: number): boolean {
  if (typeof json !== 'object' || json === null) return true;
  if (allowed === 0) return false;
  if (Array.isArray(json)) return json.every((item) => fitsDepth(item, allowed - 1));
  for (const key in json) {
    if (!fitsDepth((json as JsonObject)[key]!, allowed - 1)) return false;
  }
  return true;
}

class JsonParser {
  private readonly text: string;
  private readonly number: RegExp = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?/y;
  private offset: number = 0;

  constructor(text: string) {
    this.text = text;
  }

  document(): Json {
    const json = this.value(0);
    if (this.peek() !== '') throw this.expected('the end of the text');
    return json;
  }

  private expected(what: string): JsonError {
    const ended = this.offset >= this.text.length;
    return new JsonError(ended ? `the text ends where ${what} is expected` : `expected ${what}`, this.offset);
  }

  /** The next character that is not white space. */
  private peek(): string {
    let code = this.text.charCodeAt(this.offset);
    while (code === 32 || code === 10 || code === 13 || code === 9) code = this.text.charCodeAt(++this.offset);
    return this.text.charAt(this.offset);
  }

  private take(token: string): boolean {
    if (this.peek() !== token[0] || !this.text.startsWith(token, this.offset)) return false;
    this.offset += token.length;
    return true;
  }

  private value(depth: number): Json {
    const next = this.peek();
    if (next === '"') return this.string();
    if (next === '[' || next === '{') {
      if (depth === MAX_DEPTH) throw new JsonError(`nesting is deeper than ${MAX_DEPTH} levels`, this.offset);
      this.offset++;
      return next === '[' ? this.array(depth + 1) : this.object(depth + 1);
    }
    if (this.take('null')) return null;
    if (this.take('true')) return true;
    if (this.take('false')) return false;
    this.number.lastIndex = this.offset;
    const digits = this.number.exec(this.text)?.[0];
    if (digits === undefined) throw this.expected('a value');
    this.offset += digits.length;
    return MAYBE_INEXACT.test(digits) ? jsonNumber(digits) : Number(digits);
  }

  private string(): string {
    const { text, offset: start } = this;
    let isPlain = true;
    let end = start + 1;
    for (let code = text.charCodeAt(end); code !== 34; code = text.charCodeAt(++end)) {
      if (end >= text.length) throw new JsonError('a string has no closing quote', start);
      if (code < 32) throw new JsonError('a control character in a string must be escaped', end);
      if (code === 92) {
        isPlain = false;
        end++;
      }
    }
    this.offset = end + 1;
    const content = isPlain ? text.slice(start + 1, end) : parseNatively(text.slice(start, end + 1));
    if (typeof content !== 'string') throw new JsonError('a string has an invalid escape', start);
    return isPlain ? content : content.replace(/\p{Surrogate}/gu, '\ufffd');
  }

  private array(depth: number): Json[] {
    const items: Json[] = [];
    if (this.take(']')) return items;
    do items.push(this.value(depth));
    while (this.take(','));
    if (!this.take(']')) throw this.expected('a comma or "]"');
    return items;
  }

  private object(depth: number): JsonObject {
    const object: JsonObject = {};
    if (this.take('}')) return object;
    do {
      if (this.peek() !== '"') throw this.expected('a quoted property name');
      const key = this.string();
      if (!this.take(':')) throw this.expected('a colon');
      setProperty(object, key, this.value(depth));
    } while (this.take(','));
    if (!this.take('}')) throw this.expected('a comma or "}"');
    return object;
  }
}
