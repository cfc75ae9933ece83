import { FunctionError } from '../function.ts';

const isBreak = (character: string): boolean => character === '\n' || character === '\u2028' || character === '\u2029';
export const isBlank = (character: string): boolean => character === ' ' || character === '\t';
/** White space or the end of the text. */
export const isGap = (character: string): boolean => character === '' || isBlank(character) || isBreak(character);

export class YamlError extends FunctionError {
  readonly problem: string;
  readonly line: number;

  constructor(problem: string, line: number) {
    super(`the YAML is invalid on its line ${line}: ${problem}`, 0);
    this.problem = problem;
    this.line = line;
  }
}

/** A place in a YAML text whose CR, CRLF and NEL have become LF. */
export class Cursor {
  readonly text: string;
  offset = 0;
  line = 1;
  #lineStart = 0;

  constructor(text: string) {
    this.text = text;
  }

  get column(): number {
    return this.offset - this.#lineStart;
  }

  peek(ahead: number = 0): string {
    return this.text.charAt(this.offset + ahead);
  }

  /** Passes over what a sticky pattern matches here, which must not hold a line break. */
  take(pattern: RegExp): string {
    const start = (pattern.lastIndex = this.offset);
    if (pattern.test(this.text)) this.offset = pattern.lastIndex;
    return this.text.slice(start, this.offset);
  }

  /** Passes over one line break, if there is one. */
  takeBreak(): string {
    const character = this.peek();
    if (!isBreak(character)) return '';
    this.#lineStart = ++this.offset;
    this.line++;
    return character;
  }

  takeRestOfLine(): string {
    return this.take(/[^\n\u2028\u2029]*/y);
  }

  isAtDocumentMarker(): boolean {
    if (this.column > 0 || !isGap(this.peek(3))) return false;
    return this.text.startsWith('---', this.offset) || this.text.startsWith('...', this.offset);
  }

  fail(problem: string, line: number = this.line): never {
    throw new YamlError(problem, line);
  }
}
