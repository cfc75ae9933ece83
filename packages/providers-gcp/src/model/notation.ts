// Reads the notation of schemas.ts, in which a block is `name:TYPE` members with spaces between them.
//   TYPE    s, n, b; L, S or M before a list's, set's or map's element; (members) for an object; {members} for a block
//   after it  a block's most items; ! required; ~ optional and computed; = computed; * sensitive
import type { AttributeSchema, BlockSchema, NestedBlockSchema, ResourceSchema } from '@clusterkit/graph/provider';
import { boolType, listType, mapType, numberType, objectType, setType, stringType, type Type } from '@clusterkit/hcl';

const primitives: Readonly<Record<string, Type>> = { s: stringType, n: numberType, b: boolType };
const collections: Readonly<Record<string, (element: Type) => Type>> = { L: listType, S: setType, M: mapType };
const nestings: Readonly<Record<string, 'list' | 'set'>> = { L: 'list', S: 'set' };
const DIGITS = '0123456789';

class Reader {
  readonly #text: string;
  #at: number = 0;

  constructor(text: string) {
    this.#text = text;
  }

  /** Passes over the next character if it is one of these, and gives it. */
  #take(letters: string): string {
    const letter = this.#text.charAt(this.#at);
    if (!letters.includes(letter)) return '';
    this.#at++;
    return letter;
  }

  /** 0 when no digit follows. */
  number(): number {
    let number = 0;
    for (let digit = this.#take(DIGITS); digit; digit = this.#take(DIGITS)) number = number * 10 + Number(digit);
    return number;
  }

  /** The next member's name, or '' after the last. */
  #name(): string {
    this.#take(' ');
    if (this.#at >= this.#text.length || this.#take(')}')) return '';
    const start = this.#at;
    this.#at = this.#text.indexOf(':', start) + 1;
    return this.#text.slice(start, this.#at - 1);
  }

  #type(): Type {
    const letter = this.#text.charAt(this.#at++);
    if (letter !== '(') return primitives[letter] ?? collections[letter]!(this.#type());
    const members: [string, Type][] = [];
    for (let name = this.#name(); name; name = this.#name()) members.push([name, this.#type()]);
    return objectType(new Map(members.sort(([left], [right]) => (left < right ? -1 : 1))));
  }

  block(): BlockSchema {
    const attributes = new Map<string, AttributeSchema>();
    const blocks = new Map<string, NestedBlockSchema>();
    for (let name = this.#name(); name; name = this.#name()) {
      const collection = this.#text.charAt(this.#at + 1) === '{' ? this.#take('LS') : '';
      if (this.#take('{')) {
        const nesting = nestings[collection] ?? 'single';
        const block = this.block();
        const maxItems = this.number() || undefined;
        blocks.set(name, { nesting, block, maxItems, minItems: this.#take('!') ? 1 : undefined });
        continue;
      }
      const type = this.#type();
      const origin = this.#take('!~=');
      attributes.set(name, {
        type,
        required: origin === '!',
        optional: origin === '' || origin === '~',
        computed: origin === '=' || origin === '~',
        sensitive: this.#take('*') !== '',
      });
    }
    return { attributes, blocks };
  }
}

export function readSchema(text: string): ResourceSchema {
  const reader = new Reader(text);
  return { version: reader.number(), block: reader.block() };
}
