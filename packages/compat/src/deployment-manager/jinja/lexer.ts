import { failure, type Source } from '@clusterkit/hcl';

export interface Token {
  /** `{{`, `{%` and their ends are operators. */
  readonly kind: 'text' | 'name' | 'string' | 'integer' | 'float' | 'operator' | 'end';
  readonly text: string;
  readonly start: number;
}

const OPENING = /\{([{%#])([-+]?)/g;
const RAW = /\s*raw\s*(?:-%}\s*|%})/y;
const END_RAW = /\{%([-+]?)\s*endraw\s*(?:-%}\s*|\+?%})/g;
const END_COMMENT = /-#}\s*|#}/g;
const CLOSINGS = { '{': /-}}\s*|}}/y, '%': /-%}\s*|\+?%}/y };
const SPACE = /\s*/y;
const WORDS: readonly (readonly [Token['kind'], RegExp])[] = [
  ['name', /[A-Za-z_\u00aa-\uffff][\w\u00aa-\uffff]*/y],
  ['float', /(?<!\.)\d+(?:_\d+)*(?:(?:\.\d+(?:_\d+)*)?e[-+]?\d+|\.\d+(?:_\d+)*)/iy],
  ['integer', /0b(?:_?[01])+|0o(?:_?[0-7])+|0x(?:_?[\da-f])+|[1-9](?:_?\d)*|0(?:_?0)*/iy],
  ['string', /'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*"/sy],
  ['operator', /\*\*|\/\/|[=!<>]=|[-+*/%~[\](){}<>=.:|,]/y],
];
const ESCAPES: Readonly<Record<string, string>> = {
  '\n': '',
  '\\': '\\',
  "'": "'",
  '"': '"',
  a: '\x07',
  b: '\b',
  f: '\f',
  n: '\n',
  r: '\r',
  t: '\t',
  v: '\v',
};

export function syntaxError(source: Source, start: number, problem: string): never {
  throw failure('template-syntax', 'Invalid template', problem, {
    source,
    start,
    end: Math.min(start + 1, source.text.length),
  });
}

/** The text that a string token stands for. */
export function unquoted(written: string): string {
  const escape = /\\(?:([0-7]{1,3})|(x[\da-fA-F]{2}|u[\da-fA-F]{4}|U00(?:0[\da-fA-F]|10)[\da-fA-F]{4})|(.))/gs;
  return written.slice(1, -1).replace(escape, (whole, octal?: string, hex?: string, letter?: string) => {
    if (letter !== undefined) return ESCAPES[letter] ?? whole;
    return String.fromCodePoint(octal ? Number.parseInt(octal, 8) : Number.parseInt(hex!.slice(1), 16));
  });
}

class Lexer {
  readonly tokens: Token[] = [];
  readonly #source: Source;
  readonly #text: string;
  #offset = 0;

  constructor(source: Source) {
    this.#source = source;
    // Jinja drops one final line break.
    this.#text = source.text.replace(/\n$/, '');
    for (let opening; (opening = this.#textUpTo(OPENING, 2));) {
      const { 1: kind, index } = opening;
      if (kind === '#') {
        if (!this.#take(END_COMMENT)) syntaxError(source, index, 'This comment is never closed with #}.');
      } else if (kind === '%' && this.#take(RAW)) {
        if (!this.#textUpTo(END_RAW, 1)) syntaxError(source, index, 'This raw block is never closed with endraw.');
      } else {
        this.#tag(kind as '{' | '%', index);
      }
    }
    this.tokens.push({ kind: 'end', text: '', start: this.#text.length });
  }

  #take(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.#offset;
    const match = pattern.exec(this.#text);
    if (match) this.#offset = pattern.lastIndex;
    return match;
  }

  #textUpTo(pattern: RegExp, signGroup: number): RegExpExecArray | null {
    const start = this.#offset;
    const match = this.#take(pattern);
    const written = this.#text.slice(start, match?.index);
    const text = match?.[signGroup] === '-' ? written.trimEnd() : written;
    if (text !== '') this.tokens.push({ kind: 'text', text, start });
    return match;
  }

  #tag(kind: '{' | '%', opened: number): void {
    const closer = kind === '{' ? '}}' : '%}';
    this.tokens.push({ kind: 'operator', text: `{${kind}`, start: opened });
    // Inside brackets, `}}` may be the ends of two dicts.
    for (let depth = 0; ;) {
      this.#take(SPACE);
      const start = this.#offset;
      if (depth <= 0 && this.#take(CLOSINGS[kind]))
        return void this.tokens.push({ kind: 'operator', text: closer, start });
      const [wordKind] = WORDS.find(([, pattern]) => this.#take(pattern)) ?? [];
      if (!wordKind) {
        const found = start < this.#text.length ? `holds a stray ${this.#text[start]}` : 'is not complete';
        syntaxError(
          this.#source,
          opened,
          `This tag ${found}. Check its quotes and brackets, and that it ends with ${closer}.`,
        );
      }
      const text = this.#text.slice(start, this.#offset);
      if ('([{'.includes(text)) depth++;
      else if (')]}'.includes(text)) depth--;
      this.tokens.push({ kind: wordKind, text, start });
    }
  }
}

export function tokenize(source: Source): Token[] {
  return new Lexer(source).tokens;
}
