// OpenTofu reads libyaml's dialect of YAML 1.1. A YAML 1.2 parser refuses files that it takes, such as a flow sequence
// that is not indented, and gives other values, as for a block scalar at the end of a file with no final newline.
import { Cursor, isGap } from './cursor.ts';
import { blockScalar, plainScalar, quotedScalar, TAB_IN_INDENT } from './scalars.ts';

type Punctuation = '[' | ']' | '{' | '}' | ',' | '-' | '?' | ':' | '---' | '...';
type Structure = 'sequence' | 'mapping' | 'dedent' | 'end';

/** Indentation becomes `sequence`, `mapping` and `dedent`, and every key has a `?` before it. */
export interface Token {
  readonly kind: Punctuation | Structure | 'plain' | 'quoted' | 'block' | 'anchor' | 'alias' | 'tag' | 'directive';
  readonly text: string;
  readonly line: number;
}

/** A node that turns out to be a key if a colon follows on its line. */
interface PossibleKey {
  readonly index: number;
  readonly offset: number;
  readonly line: number;
  readonly column: number;
  /** It is level with the keys before it, so it can be nothing else. */
  readonly isRequired: boolean;
}

const MAX_KEY_LENGTH = 1024;
const MAX_TOKENS = 2_000_000;
const ANCHOR = /[&*][\w-]+(?=[ \t\n\u2028\u2029?:,\]}%@`]|$)/y;
const TAG = /(?:!<[-\w;/?:@&=+$,.!~*'()[\]%]+>|![-\w;/?:@&=+$,.!~*'()[\]%]*)(?=[ \t\n\u2028\u2029]|$)/y;

class Scanner {
  readonly #cursor: Cursor;
  readonly #tokens: Token[] = [];
  /** The columns of the open block collections. */
  readonly #indents: number[] = [-1];
  /** One for the block level and one for each open flow collection. */
  readonly #keys: (PossibleKey | undefined)[] = [undefined];
  #keyMayStart = true;

  constructor(cursor: Cursor) {
    this.#cursor = cursor;
  }

  get #inFlow(): boolean {
    return this.#keys.length > 1;
  }

  get #indent(): number {
    return this.#indents.at(-1)!;
  }

  scan(): Token[] {
    for (this.#skipGap(); this.#cursor.peek() !== ''; this.#skipGap()) {
      this.#dedentTo(this.#cursor.column);
      this.#token();
    }
    this.#endSection();
    this.#add('end');
    return this.#tokens;
  }

  #add(kind: Token['kind'], text: string = '', line: number = this.#cursor.line): void {
    if (this.#tokens.push({ kind, text, line }) > MAX_TOKENS)
      this.#cursor.fail(`the text has more than the limit of ${MAX_TOKENS} values and marks`);
  }

  #skipGap(): void {
    const cursor = this.#cursor;
    for (;;) {
      cursor.take(this.#inFlow || !this.#keyMayStart ? /[ \t]*/y : / */y);
      if (cursor.peek() === '#') cursor.takeRestOfLine();
      if (!cursor.takeBreak()) return;
      if (!this.#inFlow) this.#keyMayStart = true;
    }
  }

  #dedentTo(column: number): void {
    for (; !this.#inFlow && this.#indent > column; this.#indents.pop()) this.#add('dedent');
  }

  #indentTo(column: number, kind: Structure, index: number): void {
    if (this.#inFlow || this.#indent >= column) return;
    this.#indents.push(column);
    this.#tokens.splice(index, 0, { kind, text: '', line: this.#cursor.line });
  }

  #dropKey(): void {
    const key = this.#keys.at(-1);
    if (key?.isRequired) this.#cursor.fail('a key and a colon are expected here; check the indentation', key.line);
    this.#keys[this.#keys.length - 1] = undefined;
  }

  #startNode(): void {
    if (!this.#keyMayStart) return;
    this.#dropKey();
    const { offset, line, column } = this.#cursor;
    const isRequired = !this.#inFlow && column === this.#indent;
    this.#keys[this.#keys.length - 1] = { index: this.#tokens.length, offset, line, column, isRequired };
    this.#keyMayStart = false;
  }

  #endSection(): void {
    this.#dedentTo(-1);
    this.#dropKey();
    this.#keyMayStart = false;
  }

  #token(): void {
    const cursor = this.#cursor;
    const first = cursor.peek();
    if (cursor.isAtDocumentMarker()) {
      this.#endSection();
      this.#add(cursor.take(/.../y) as Punctuation);
    } else if (first === '%' && cursor.column === 0) {
      this.#endSection();
      this.#add('directive', cursor.takeRestOfLine());
      cursor.takeBreak();
    } else if ('[]{},'.includes(first)) {
      this.#flowPunctuation(first as Punctuation);
    } else if (this.#isIndicator(first)) {
      if (first !== ':' || !this.#confirmKey()) this.#startEntry(first);
      this.#add(first as Punctuation);
      cursor.offset++;
    } else if ((first === '|' || first === '>') && !this.#inFlow) {
      const { line } = cursor;
      this.#dropKey();
      this.#keyMayStart = true;
      this.#add('block', blockScalar(cursor, this.#indent), line);
    } else {
      this.#startNode();
      this.#inlineNode(first);
    }
  }

  #isIndicator(first: string): boolean {
    if (first !== '-' && first !== '?' && first !== ':') return false;
    return isGap(this.#cursor.peek(1)) || (this.#inFlow && first !== '-');
  }

  #flowPunctuation(kind: Punctuation): void {
    const opens = kind === '[' || kind === '{';
    if (opens) {
      this.#startNode();
      this.#keys.push(undefined);
    } else {
      this.#dropKey();
      if (kind !== ',' && this.#inFlow) this.#keys.pop();
    }
    this.#keyMayStart = opens || kind === ',';
    this.#add(kind);
    this.#cursor.offset++;
  }

  /** At a colon, marks the node before it as a key, if it can be one. */
  #confirmKey(): boolean {
    const key = this.#keys.at(-1);
    if (key?.line !== this.#cursor.line || this.#cursor.offset > key.offset + MAX_KEY_LENGTH) return false;
    this.#tokens.splice(key.index, 0, { kind: '?', text: '', line: key.line });
    this.#indentTo(key.column, 'mapping', key.index);
    this.#keys[this.#keys.length - 1] = undefined;
    this.#keyMayStart = false;
    return true;
  }

  #startEntry(indicator: string): void {
    this.#dropKey();
    if (!this.#inFlow && !this.#keyMayStart) {
      this.#cursor.fail(`"${indicator}" is not allowed here; check the indentation, or put the text in quotes`);
    }
    this.#indentTo(this.#cursor.column, indicator === '-' ? 'sequence' : 'mapping', this.#tokens.length);
    this.#keyMayStart = !this.#inFlow || indicator === '-';
  }

  #inlineNode(first: string): void {
    const cursor = this.#cursor;
    const { line } = cursor;
    if (first === '&' || first === '*') {
      const name = cursor.take(ANCHOR).slice(1) || cursor.fail(`${first} needs a name of letters, digits, - and _`);
      this.#add(first === '&' ? 'anchor' : 'alias', name);
    } else if (first === '!') {
      this.#add('tag', cursor.take(TAG) || cursor.fail('this is not a tag; put the text in quotes'));
    } else if (first === '"' || first === "'") {
      this.#add('quoted', quotedScalar(cursor), line);
    } else if ('\t|>%@`'.includes(first)) {
      cursor.fail(first === '\t' ? TAB_IN_INDENT : `text that starts with ${first} must be in quotes`);
    } else {
      const [text, endsLine] = plainScalar(cursor, this.#indent + 1, this.#inFlow);
      this.#add('plain', text, line);
      this.#keyMayStart = endsLine;
    }
  }
}

export function cursorOver(source: string): Cursor {
  const cursor = new Cursor(source.replace(/^\ufeff/, '').replace(/\r\n?|\u0085/g, '\n'));
  const control = cursor.text.search(/[^\t\n -~\u00a0-\ufefe\uff00-\ufffd]/);
  if (control >= 0) cursor.fail('control characters must be escaped', cursor.text.slice(0, control).split('\n').length);
  return cursor;
}

export function scan(cursor: Cursor): Token[] {
  return new Scanner(cursor).scan();
}
