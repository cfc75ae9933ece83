import { convert, dynamicType, nullValue, objectValue, stringType, tupleValue } from '../../values/index.ts';
import type { Value } from '../../values/index.ts';
import { FunctionError } from '../function.ts';
import { MAX_ALIASED_VALUES, MAX_YAML_DEPTH } from '../limits.ts';
import { define, quoted, stringParameter, textOf } from '../signature.ts';
import type { FunctionGroup } from '../signature.ts';
import type { Cursor } from './cursor.ts';
import { resolveScalar } from './resolution.ts';
import { cursorOver, scan } from './scanner.ts';
import type { Token } from './scanner.ts';

type Kind = Token['kind'];

interface Anchored {
  readonly value: Value;
  /** How many values it holds and how deep they go, with its aliases written out. */
  readonly size: number;
  readonly height: number;
}

const STANDARD_TAGS = 'tag:yaml.org,2002:';
const SCALARS: readonly Kind[] = ['plain', 'quoted', 'block'];
const COLLECTIONS: readonly Kind[] = ['[', '{', 'sequence', 'mapping'];

class YamlReader {
  readonly #cursor: Cursor;
  readonly #tokens: readonly Token[];
  readonly #tagPrefixes = new Map([['!!', STANDARD_TAGS]]);
  /** An anchor has no value while its own node is being read. */
  readonly #anchors = new Map<string, Anchored | undefined>();
  #position = 0;
  #size = 0;
  #aliased = 0;
  #deepest = 0;

  constructor(source: string) {
    this.#cursor = cursorOver(source);
    this.#tokens = scan(this.#cursor);
  }

  document(): Value {
    if (this.#at('end')) this.#fail('there is no document');
    for (let directive; (directive = this.#take('directive'));) this.#directive(directive.text);
    if (!this.#take('---') && (this.#position > 0 || this.#at('...'))) this.#fail('--- is expected');
    const value = this.#node(0);
    while (this.#take('...'));
    if (this.#at('---')) this.#fail('a second document starts; split the text on "---" and decode each part');
    this.#expect('end', 'the document should be over; check the indentation');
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
    if (!COLLECTIONS.includes(kind) && !(kind === '-' && mayBeLevel)) {
      const value = this.#scalar(tag);
      // OpenTofu resolves a block scalar like a plain one, and then makes it a string again.
      return kind === 'block' && tag === '' ? convert(value, stringType) : value;
    }
    const isMapping = kind === '{' || kind === 'mapping';
    if (tag !== '' && tag !== (isMapping ? '!!map' : '!!seq')) this.#fail(`the tag ${quoted(tag)} is not supported`);
    if (kind !== '-') this.#position++;
    return isMapping ? this.#mapping(kind, depth + 1) : this.#sequence(kind, depth + 1);
  }

  #scalar(tag: string): Value {
    const { kind, text, line } = this.#next;
    const isWritten = SCALARS.includes(kind);
    if (isWritten) this.#position++;
    try {
      return resolveScalar(isWritten ? text : '', tag, kind === 'quoted');
    } catch (error) {
      if (error instanceof FunctionError) this.#fail(error.message, line);
      throw error;
    }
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
      this.#flowEntries(']', () => items.push(this.#at('?') ? objectValue(this.#pair(depth + 1)) : this.#node(depth)));
    } else {
      while (this.#take('-')) items.push(this.#node(depth));
      if (opener === 'sequence') this.#expect('dedent', 'a - is expected; check the indentation');
    }
    return tupleValue(items);
  }

  #mapping(opener: Kind, depth: number): Value {
    const entries = new Map<string, Value>();
    const read = (): void => {
      for (const [key, value] of this.#pair(depth, opener === 'mapping')) entries.set(key, value);
    };
    if (opener === '{') {
      this.#flowEntries('}', read);
    } else {
      while (this.#at('?')) read();
      this.#expect('dedent', 'a key is expected; check the indentation');
    }
    return objectValue(entries);
  }

  /** One entry, or all that the key `<<` merges in. */
  #pair(depth: number, inBlock: boolean = false): Iterable<[string, Value]> {
    const { line } = this.#next;
    const isKey = this.#take('?');
    const [, tag] = this.#properties();
    const key = convert(this.#scalar(tag), stringType);
    if (key.kind !== 'string') this.#fail('a key must be a string, a number or a bool', line);
    const value = isKey && this.#take(':') ? this.#node(depth, inBlock) : nullValue();
    if (key.value !== '<<' || tag !== '') return [[key.value, value]];
    return value.kind === 'object' ? value.entries : this.#fail('<< merges exactly one mapping', line);
  }
}

export function yamlReaderFunctions(): FunctionGroup {
  return {
    yamldecode: define({
      parameters: [stringParameter('src')],
      returns: dynamicType,
      notNull: false,
      call: ([text]) => new YamlReader(textOf(text)).document(),
    }),
  };
}
