// The first HCL, which has literals but no expressions, and does not tell blocks from attributes.
import { failure, type Range, type Source } from '@clusterkit/hcl';
import { parseGoNumber, unescapeGo } from './go-literals.ts';

export type Hcl1Value = { readonly range: Range } & (
  | { readonly kind: 'scalar'; readonly value: string | bigint | number | boolean }
  | { readonly kind: 'list'; readonly elements: readonly Hcl1Value[] }
  | { readonly kind: 'object'; readonly items: readonly Hcl1Item[] }
);

export interface Hcl1Key {
  readonly text: string;
  readonly range: Range;
}

/** `key = value`, or `key "label" { ... }`. */
export interface Hcl1Item {
  readonly keys: readonly [Hcl1Key, ...Hcl1Key[]];
  readonly value: Hcl1Value;
}

const DEEPEST = 100;
const BLANK = /\s+|(?:#|\/\/)[^\n]*/y;
const NAME = /[\p{L}_][\p{L}\p{Nd}_.-]*/uy;
const NUMBER = /-?\.?\d[\w.]*(?:(?<=[eE])[+-]\d+)?/y;
const HEREDOC = /<<(-?)([\p{L}\p{Nd}_]+)([ \t]*)\r?\n/uy;

/** With `<<-`, the marker's indentation is taken off every line, provided that every line has it. */
function unindent(lines: readonly string[], indent: string): readonly string[] {
  return lines.every((line) => line.startsWith(indent)) ? lines.map((line) => line.slice(indent.length)) : lines;
}

class Parser {
  readonly #source: Source;
  readonly #text: string;
  #offset = 0;

  constructor(source: Source) {
    this.#source = source;
    this.#text = source.text;
  }

  file(): Hcl1Item[] {
    if (this.#peek() === '{') this.#fail("HCL's JSON form is not supported. Write the file as HCL.");
    // Otherwise a comment would run on to the end of the file.
    if (!this.#text.includes('\n') && this.#text.includes('\r')) {
      this.#fail('The lines of this file end in CR alone. Save it with LF or CRLF.', this.#text.indexOf('\r'));
    }
    const items: Hcl1Item[] = [];
    while (this.#peek() !== '') items.push(this.#item(0));
    return items;
  }

  #range(start: number, end: number = this.#offset): Range {
    return { source: this.#source, start, end };
  }

  #fail(detail: string, start: number = this.#offset): never {
    throw failure(
      'invalid-syntax',
      'Invalid syntax',
      detail,
      this.#range(start, Math.min(start + 1, this.#text.length)),
    );
  }

  #match(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.#offset;
    const match = pattern.exec(this.#text);
    if (match) this.#offset = pattern.lastIndex;
    return match;
  }

  /** The next character after spaces and comments. Empty at the end. */
  #peek(): string {
    for (;;) {
      if (this.#match(BLANK)) continue;
      if (!this.#text.startsWith('/*', this.#offset)) return this.#text.charAt(this.#offset);
      const end = this.#text.indexOf('*/', this.#offset + 2);
      if (end < 0) this.#fail('This comment has no closing */.');
      this.#offset = end + 2;
    }
  }

  #take(character: string): boolean {
    if (this.#peek() !== character) return false;
    this.#offset++;
    return true;
  }

  #key(expected: string): Hcl1Key {
    const quoted = this.#peek() === '"';
    const start = this.#offset;
    const text = quoted ? this.#string() : (this.#match(NAME)?.[0] ?? this.#fail(`Expected ${expected}.`));
    return { text, range: this.#range(start) };
  }

  #item(depth: number): Hcl1Item {
    const keys: [Hcl1Key, ...Hcl1Key[]] = [this.#key('a name')];
    if (!this.#take('=')) {
      while (this.#peek() !== '{') keys.push(this.#key(keys.length === 1 ? '=, a label or {' : 'a label or {'));
    }
    if (depth + keys.length > DEEPEST) this.#fail(`Blocks may nest at most ${DEEPEST} deep.`);
    const value = this.#value(depth + keys.length);
    this.#take(',');
    return { keys, value };
  }

  #value(depth: number): Hcl1Value {
    const first = this.#peek();
    const start = this.#offset;
    if (depth > DEEPEST) this.#fail(`Lists may nest at most ${DEEPEST} deep.`);
    const closes = (closer: string): boolean =>
      this.#peek() === '' ? this.#fail(`This ${first} has no closing ${closer}.`, start) : this.#take(closer);
    if (this.#take('{')) {
      const items: Hcl1Item[] = [];
      while (!closes('}')) items.push(this.#item(depth));
      return { kind: 'object', items, range: this.#range(start) };
    }
    if (this.#take('[')) {
      const elements: Hcl1Value[] = [];
      while (!closes(']')) {
        elements.push(this.#value(depth + 1));
        if (!this.#take(',') && !['', ']'].includes(this.#peek())) this.#fail('Expected a comma or ].');
      }
      return { kind: 'list', elements, range: this.#range(start) };
    }
    return { kind: 'scalar', value: this.#scalar(first), range: this.#range(start) };
  }

  #scalar(first: string): string | bigint | number | boolean {
    if (first === '"') return this.#string();
    if (first === '<') return this.#heredoc();
    const start = this.#offset;
    const number = this.#match(NUMBER)?.[0];
    if (number !== undefined) return parseGoNumber(number) ?? this.#fail('This is not a 64-bit number.', start);
    const name = this.#match(NAME)?.[0];
    if (name === 'true' || name === 'false') return name === 'true';
    return this.#fail('Expected a value. Text needs double quotes.', start);
  }

  /** From `${` to its closing brace, all is taken as written, quotes and line breaks too. */
  #string(): string {
    const text = this.#text;
    const start = this.#offset;
    let result = '';
    let from = start + 1;
    let braces = 0;
    const flush = (end: number): void => {
      const piece = text.slice(from, end);
      result +=
        braces > 0
          ? piece.replaceAll('\r\n', '\n')
          : (unescapeGo(piece, '"') ??
            this.#fail('This text has an invalid escape. Write \\\\ for a backslash.', start));
      from = end;
    };
    for (let index = from; index < text.length && (braces > 0 || text[index] !== '\n'); index++) {
      const character = text[index];
      if (character === '\\') {
        index++;
      } else if (braces > 0) {
        if (character === '}' && braces === 1) flush(index + 1);
        if (character === '{') braces++;
        else if (character === '}') braces--;
      } else if (text.startsWith('${', index)) {
        flush(index++);
        braces = 1;
      } else if (character === '"') {
        flush(index);
        this.#offset = index + 1;
        return result;
      }
    }
    return this.#fail(`This text has no closing ${braces > 0 ? '} for its ${' : 'quote on its line'}.`, start);
  }

  #heredoc(): string {
    const start = this.#offset;
    const [, dash, marker, padding] =
      this.#match(HEREDOC) ?? this.#fail('Expected << and a marker, alone on the rest of the line.');
    const lines: string[] = [];
    while (this.#offset < this.#text.length) {
      const line = this.#match(/([^\n]*)\n?/y)![1]!.replace(/\r$/, '');
      // Spaces after the closing marker are overlooked only in a file that has them after the opening one too.
      if ((padding ? line.trim() : line.trimStart()) === marker) {
        const indent = line.slice(0, line.indexOf(marker));
        // Without the dash, HCL1 leaves the marker's indentation at the end of the text.
        return (dash ? unindent(lines, indent) : lines).map((each) => `${each}\n`).join('') + (dash ? '' : indent);
      }
      lines.push(line);
    }
    return this.#fail(`No line with only ${marker} ends this text.`, start);
  }
}

/** Throws a `DiagnosticsError` at the first mistake. */
export function parseHcl1(source: Source): Hcl1Item[] {
  return new Parser(source).file();
}
