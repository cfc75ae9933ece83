import { MAX_ALIASED_VALUES, MAX_YAML_DEPTH } from '../limits.ts';
import { quoted } from '../signature.ts';
import type { Cursor } from './cursor.ts';
import { cursorOver, scan } from './scanner.ts';
import type { Token } from './scanner.ts';

type Kind = Token['kind'];

export type ScalarStyle = 'plain' | 'quoted' | 'block';

export interface YamlPair<Value> {
  readonly key: Value;
  readonly keyTag: string;
  readonly value: Value;
  readonly line: number;
}

/** What one program makes of YAML's nodes. Each method may throw a `YamlError`. */
export interface YamlDialect<Value> {
  /** `tag` is in short form, such as `!!str`, or empty. A missing node is empty plain text. */
  scalar(text: string, tag: string, style: ScalarStyle, line: number): Value;
  sequence(items: Value[]): Value;
  /** Repeated keys and `<<` are the dialect's to settle. */
  mapping(pairs: YamlPair<Value>[]): Value;
}

interface Anchored<Value> {
  readonly value: Value;
  /** How many values it holds and how deep they go, with its aliases written out. */
  readonly size: number;
  readonly height: number;
}

const STANDARD_TAGS = 'tag:yaml.org,2002:';
export const KEY_KINDS = 'a key must be a string, a number or a bool';
const OVER = 'the document should be over; check the indentation';
const SCALARS: readonly Kind[] = ['plain', 'quoted', 'block'];
const COLLECTIONS: readonly Kind[] = ['[', '{', 'sequence', 'mapping'];

export class YamlReader<Value> {
  readonly #dialect: YamlDialect<Value>;
  readonly #cursor: Cursor;
  readonly #tokens: readonly Token[];
  readonly #tagPrefixes = new Map([['!!', STANDARD_TAGS]]);
  /** An anchor has no value while its own node is being read. */
  readonly #anchors = new Map<string, Anchored<Value> | undefined>();
  #position = 0;
  #size = 0;
  #aliased = 0;
  #deepest = 0;

  constructor(source: string, dialect: YamlDialect<Value>) {
    this.#dialect = dialect;
    this.#cursor = cursorOver(source);
    this.#tokens = scan(this.#cursor);
  }

  get isEmpty(): boolean {
    return this.#tokens.length === 1;
  }

  document(): Value {
    if (this.isEmpty) this.#fail('there is no document');
    const value = this.#document();
    if (this.#at('---')) this.#fail('a second document starts; split the text on "---" and decode each part');
    this.#expect('end', OVER);
    return value;
  }

  documents(): Value[] {
    const values: Value[] = [];
    while (!this.#at('end')) {
      if (values.length > 0 && !this.#at('---') && !this.#at('directive')) this.#fail(OVER);
      values.push(this.#document());
    }
    return values;
  }

  #document(): Value {
    for (let directive; (directive = this.#take('directive'));) this.#directive(directive.text);
    if (!this.#take('---') && (this.#position > 0 || this.#at('...'))) this.#fail('--- is expected');
    const value = this.#node(0);
    while (this.#take('...'));
    return value;
  }

  get #next(): Token {
    return this.#tokens[this.#position]!;
  }

  #at(kind: Kind): boolean {
    return this.#next.kind === kind;
  }

  #take(kind: Kind): Token | undefined {
    return this.#at(kind) ? this.#tokens[this.#position++] : undefined;
  }

  #expect(kind: Kind, problem: string): void {
    if (!this.#take(kind)) this.#fail(problem);
  }

  #fail(problem: string, line: number = this.#next.line): never {
    return this.#cursor.fail(problem, line);
  }

  #directive(text: string): void {
    const [name, first = '', prefix = ''] = text.split(/[ \t]+/);
    if (name === '%TAG' && /^!(?:[\w-]*!)?$/.test(first) && prefix) this.#tagPrefixes.set(first, prefix);
    else if (name !== '%YAML' || first !== '1.1') this.#fail('only %YAML 1.1 and %TAG are supported');
  }

  /** The tag is in short form, such as `!!str`, or empty. */
  #properties(): [anchor: string | undefined, tag: string] {
    const anchor = this.#take('anchor');
    const written = this.#take('tag')?.text;
    if (!written) return [anchor?.text, ''];
    const expand = (handle: string): string => this.#tagPrefixes.get(handle) ?? handle;
    const tag = written.startsWith('!<') ? written.slice(2, -1) : written.replace(/^!(?:[\w-]*!)?/, expand);
    return [(anchor ?? this.#take('anchor'))?.text, tag.replace(STANDARD_TAGS, '!!')];
  }

  /** Where there is no node, gives null. A mapping's value may be a sequence that is level with its key. */
  #node(depth: number, mayBeLevel: boolean = false): Value {
    if (this.#at('alias')) return this.#alias(depth);
    const [anchor, tag] = this.#properties();
    if (anchor === undefined) return this.#content(tag, depth, mayBeLevel);

    const [size, deepest] = [this.#size, this.#deepest];
    this.#anchors.set(anchor, undefined);
    this.#deepest = depth;
    const value = this.#content(tag, depth, mayBeLevel);
    this.#anchors.set(anchor, { value, size: this.#size - size, height: this.#deepest - depth });
    this.#deepest = Math.max(deepest, this.#deepest);
    return value;
  }

  #count(size: number, depth: number): void {
    if (depth > MAX_YAML_DEPTH) this.#fail(`nesting is deeper than the limit of ${MAX_YAML_DEPTH} levels`);
    this.#size += size;
    this.#deepest = Math.max(this.#deepest, depth);
  }

  #alias(depth: number): Value {
    const { text } = this.#next;
    const anchored =
      this.#anchors.get(text) ?? this.#fail(`the anchor ${quoted(text)} must be complete before its alias`);
    this.#aliased += anchored.size;
    if (this.#aliased > MAX_ALIASED_VALUES)
      this.#fail(`aliases stand for more than the limit of ${MAX_ALIASED_VALUES} values`);
    this.#count(anchored.size, depth + anchored.height);
    this.#position++;
    return anchored.value;
  }

  #content(tag: string, depth: number, mayBeLevel: boolean): Value {
    this.#count(1, depth);
    const { kind } = this.#next;
    if (!COLLECTIONS.includes(kind) && !(kind === '-' && mayBeLevel)) return this.#scalar(tag);
    const isMapping = kind === '{' || kind === 'mapping';
    if (tag !== '' && tag !== (isMapping ? '!!map' : '!!seq')) this.#fail(`the tag ${quoted(tag)} is not supported`);
    if (kind !== '-') this.#position++;
    return isMapping ? this.#mapping(kind, depth + 1) : this.#sequence(kind, depth + 1);
  }

  #scalar(tag: string): Value {
    const { kind, text, line } = this.#next;
    if (!SCALARS.includes(kind)) return this.#dialect.scalar('', tag, 'plain', line);
    this.#position++;
    // Long text counts for more, or a few aliases of it could stand for gigabytes.
    this.#size += text.length >> 5;
    return this.#dialect.scalar(text, tag, kind as ScalarStyle, line);
  }

  #flowEntries(closer: Kind, read: () => void): void {
    while (!this.#take(closer)) {
      if (this.#at(',')) this.#fail('a value is expected before the comma');
      read();
      if (!this.#at(closer)) this.#expect(',', `a comma or ${closer} is expected`);
    }
  }

  #sequence(opener: Kind, depth: number): Value {
    const items: Value[] = [];
    if (opener === '[') {
      this.#flowEntries(']', () =>
        items.push(this.#at('?') ? this.#dialect.mapping([this.#pair(depth + 1)]) : this.#node(depth)),
      );
    } else {
      while (this.#take('-')) items.push(this.#node(depth));
      if (opener === 'sequence') this.#expect('dedent', 'a - is expected; check the indentation');
    }
    return this.#dialect.sequence(items);
  }

  #mapping(opener: Kind, depth: number): Value {
    const pairs: YamlPair<Value>[] = [];
    const read = (): void => void pairs.push(this.#pair(depth, opener === 'mapping'));
    if (opener === '{') {
      this.#flowEntries('}', read);
    } else {
      while (this.#at('?')) read();
      this.#expect('dedent', 'a key is expected; check the indentation');
    }
    return this.#dialect.mapping(pairs);
  }

  #pair(depth: number, inBlock: boolean = false): YamlPair<Value> {
    const { line } = this.#next;
    const isKey = this.#take('?');
    const [, keyTag] = this.#properties();
    if (COLLECTIONS.includes(this.#next.kind) || this.#at('alias')) this.#fail(KEY_KINDS, line);
    const key = this.#scalar(keyTag);
    const value = isKey && this.#take(':') ? this.#node(depth, inBlock) : this.#dialect.scalar('', '', 'plain', line);
    return { key, keyTag, value, line };
  }
}
