import { trimEnd, trimStart } from '../values/text.ts';
import type { BinaryOperator } from './ast.ts';

type Bracket = '(' | ')' | '[' | ']' | '{' | '}';
type Punctuation = BinaryOperator | Bracket | '!' | '=' | '=>' | '?' | ':' | '::' | ',' | '.' | '...';
type TemplateToken =
  | 'openQuote'
  | 'closeQuote'
  | 'openHeredoc'
  | 'closeHeredoc'
  | 'text'
  | '${'
  | '%{'
  | 'closeSequence';

/** A `text` token is at most one line. A comment does not include its line end. */
export type TokenKind =
  | Punctuation
  | TemplateToken
  | 'name'
  | 'number'
  | 'newline'
  | 'comment'
  | 'brokenString'
  | 'invalid'
  | 'end';

/** What is being read: code, or the text of one of the three kinds of template. */
type Mode =
  | { readonly kind: 'code'; braces: number }
  | { readonly kind: 'quoted' | 'bare' }
  | { readonly kind: 'heredoc'; readonly marker: string };

const QUOTED: Mode = { kind: 'quoted' };
const NUMBER_PART = /[eE][+-]?\d/y;
const SIGN_AND_BLANK = /[$%][ \t]/;
/** Built on first use, because Unicode classes are slow to compile. */
let unicodeName: RegExp | undefined;

const TAB = 9;
const LINE_FEED = 10;
const CARRIAGE_RETURN = 13;
const SPACE = 32;
const QUOTE = 34;
const DOLLAR = 36;
const PERCENT = 37;
const HYPHEN = 45;
const DOT = 46;
const BACKSLASH = 92;
const UNDERSCORE = 95;
const OPEN_BRACE = 123;
const LAST_ASCII = 127;
const BYTE_ORDER_MARK = 0xfeff;

const isDigit = (code: number): boolean => code >= 48 && code <= 57;
const startsName = (code: number): boolean =>
  (code >= 97 && code <= 122) || (code >= 65 && code <= 90) || code === UNDERSCORE;

/** Where the name that starts at an offset ends; the offset itself if none starts there. */
function nameEnd(text: string, start: number): number {
  let at = start;
  let code = text.charCodeAt(at);
  if (startsName(code)) {
    do code = text.charCodeAt(++at);
    while (startsName(code) || isDigit(code) || code === HYPHEN);
  }
  if (!(code > LAST_ASCII)) return at;
  unicodeName ??= new RegExp('[\\p{ID_Start}_][\\p{ID_Continue}-]*', 'uy');
  unicodeName.lastIndex = start;
  return unicodeName.test(text) ? unicodeName.lastIndex : start;
}

export function isName(text: string): boolean {
  return text !== '' && nameEnd(text, 0) === text.length;
}

/** Reads one token at a time into its own fields, so a file's tokens are never all in memory. */
export class Lexer {
  kind: TokenKind = 'newline';
  start: number = 0;
  end: number = 0;
  readonly text: string;
  private mode: Mode;
  private readonly outerModes: Mode[] = [];

  constructor(text: string, mode: 'code' | 'bare') {
    this.text = text;
    this.mode = mode === 'code' ? { kind: 'code', braces: 0 } : { kind: 'bare' };
    if (text.charCodeAt(0) === BYTE_ORDER_MARK) this.end = 1;
  }

  get inTemplate(): boolean {
    return this.outerModes.length > 0;
  }

  next(): TokenKind {
    this.start = this.end;
    const { mode } = this;
    if (mode.kind === 'code') this.kind = this.readCode(mode);
    else if (this.start >= this.text.length) this.kind = 'end';
    else if (this.opensSequence(this.start)) this.kind = this.readSequenceOpener();
    else if (mode.kind === 'quoted') this.kind = this.readQuoted();
    else if (mode.kind === 'heredoc' && this.closesHeredoc(mode.marker)) this.kind = this.leave('closeHeredoc');
    else this.kind = this.readTemplateLine();
    return this.kind;
  }

  private enter(mode: Mode, kind: TokenKind): TokenKind {
    this.outerModes.push(this.mode);
    this.mode = mode;
    return kind;
  }

  private leave(kind: TokenKind): TokenKind {
    this.mode = this.outerModes.pop()!;
    return kind;
  }

  /** Extends the token over `rest` if that comes next. */
  private take(rest: string): boolean {
    if (this.text.charCodeAt(this.end) !== rest.charCodeAt(0) || !this.text.startsWith(rest, this.end)) return false;
    this.end += rest.length;
    return true;
  }

  private readCode(mode: { braces: number }): TokenKind {
    const { text } = this;
    let start = this.start;
    let code = text.charCodeAt(start);
    while (code === SPACE || code === TAB) code = text.charCodeAt(++start);
    this.start = this.end = start;
    if (start >= text.length) return 'end';
    if (isDigit(code)) return this.readNumber();
    if (startsName(code) || code > LAST_ASCII) {
      this.end = nameEnd(text, start);
      if (this.end > start) return 'name';
    }
    this.end = start + 1;
    return code === LINE_FEED ? 'newline' : this.readSymbol(mode);
  }

  private readSymbol(mode: { braces: number }): TokenKind {
    const { text, start } = this;
    const character = text[start];
    switch (character) {
      case '=':
        if (this.take('=')) return '==';
        return this.take('>') ? '=>' : '=';
      case '"':
        return this.enter(QUOTED, 'openQuote');
      case '.':
        return this.take('..') ? '...' : '.';
      case ',':
      case '(':
      case ')':
      case '[':
      case ']':
      case '?':
      case '+':
      case '-':
      case '*':
      case '%':
        return character;
      case '{':
        mode.braces++;
        return '{';
      case '}':
        return mode.braces-- === 0 && this.inTemplate ? this.leave('closeSequence') : '}';
      case '~':
        return mode.braces === 0 && this.inTemplate && this.take('}') ? this.leave('closeSequence') : 'invalid';
      case '#':
        return this.readLineComment();
      case '/':
        if (this.take('/')) return this.readLineComment();
        return this.take('*') ? this.readInlineComment() : '/';
      case ':':
        return this.take(':') ? '::' : ':';
      case '!':
        return this.take('=') ? '!=' : '!';
      case '>':
        return this.take('=') ? '>=' : '>';
      case '<':
        if (this.take('<')) return this.readHeredocOpener();
        return this.take('=') ? '<=' : '<';
      case '&':
        return this.take('&') ? '&&' : 'invalid';
      case '|':
        return this.take('|') ? '||' : 'invalid';
      case '\r':
        return this.take('\n') ? 'newline' : 'invalid';
      default:
        if (text.codePointAt(start)! > 0xffff) this.end++;
        return 'invalid';
    }
  }

  /** Takes in any dots between digits, as in `1.2.3`, which the parser then refuses as a whole. */
  private readNumber(): TokenKind {
    const { text } = this;
    for (let at = this.start; ;) {
      const code = text.charCodeAt(at);
      NUMBER_PART.lastIndex = at;
      if (isDigit(code)) this.end = ++at;
      else if (code === DOT) at++;
      else if (startsName(code) && NUMBER_PART.test(text)) this.end = at = NUMBER_PART.lastIndex;
      else return 'number';
    }
  }

  /** The offset of the LF or CRLF that ends the current line. */
  private lineEnd(): number {
    const lineFeed = this.text.indexOf('\n', this.start);
    if (lineFeed < 0) return this.text.length;
    return this.text.charCodeAt(lineFeed - 1) === CARRIAGE_RETURN ? lineFeed - 1 : lineFeed;
  }

  private readLineComment(): TokenKind {
    this.end = this.lineEnd();
    return 'comment';
  }

  private readInlineComment(): TokenKind {
    const close = this.text.indexOf('*/', this.end);
    this.end = close < 0 ? this.text.length : close + 2;
    return close < 0 ? 'invalid' : 'comment';
  }

  private readHeredocOpener(): TokenKind {
    this.take('-');
    const marker = this.text.slice(this.end, nameEnd(this.text, this.end));
    this.end += marker.length;
    if (marker === '' || !(this.take('\n') || this.take('\r\n'))) return 'invalid';
    return this.enter({ kind: 'heredoc', marker }, 'openHeredoc');
  }

  private closesHeredoc(marker: string): boolean {
    if (this.text.charCodeAt(this.start - 1) !== LINE_FEED) return false;
    const lineEnd = this.lineEnd();
    const line = this.text.slice(this.start, lineEnd);
    if (!line.includes(marker) || trimStart(trimEnd(line)) !== marker) return false;
    this.end = lineEnd;
    return true;
  }

  private opensSequence(at: number): boolean {
    const code = this.text.charCodeAt(at);
    return (code === DOLLAR || code === PERCENT) && this.text.charCodeAt(at + 1) === OPEN_BRACE;
  }

  private readSequenceOpener(): TokenKind {
    this.end += 2;
    this.take('~');
    return this.enter({ kind: 'code', braces: 0 }, this.text.charCodeAt(this.start) === DOLLAR ? '${' : '%{');
  }

  /** Where literal text stops: at a sequence, at a line end or, in a quoted string, at the closing quote. */
  private textEnd(quoted: boolean): number {
    const { text } = this;
    let at = this.start;
    for (; at < text.length; at++) {
      const code = text.charCodeAt(at);
      if (code > BACKSLASH) continue;
      if (code === LINE_FEED || code === CARRIAGE_RETURN || (quoted && code === QUOTE)) break;
      if (code === DOLLAR || code === PERCENT) {
        if (this.opensSequence(at)) break;
        if (text.charCodeAt(at + 1) === code && this.opensSequence(at + 1)) at += 2;
      } else if (quoted && code === BACKSLASH && text.charCodeAt(at + 1) >= SPACE) {
        at++;
      }
    }
    return at;
  }

  private readQuoted(): TokenKind {
    if (this.take('"')) return this.leave('closeQuote');
    this.end = this.textEnd(true);
    if (this.end > this.start) return 'text';
    // A missing quote or brace has left strings open. Closing them all lets the next line read as it was meant.
    while (this.mode.kind !== 'heredoc' && this.inTemplate) this.leave('brokenString');
    return 'brokenString';
  }

  private readTemplateLine(): TokenKind {
    this.end = this.textEnd(false);
    // After "$ " OpenTofu makes the line end a token of its own, so a strip marker below it leaves the space.
    if (this.end - this.start >= 2 && SIGN_AND_BLANK.test(this.text.slice(this.end - 2, this.end))) return 'text';
    if (this.take('\n') || this.take('\r\n') || this.text.charCodeAt(this.end) !== CARRIAGE_RETURN) return 'text';
    if (this.mode.kind === 'heredoc') {
      this.start = this.end++;
      return 'invalid';
    }
    // OpenTofu reads no more sequences after a lone carriage return in a template file.
    this.end = this.text.length;
    return 'text';
  }
}
