// Reads the notation of schemas.ts, in which a block is `name:TYPE` members with spaces between them.
//   TYPE    s, n, b; L, S or M before a list's, set's or map's element; (members) for an object; {members} for a block
//   after it  a block's most items; ! required; ~ optional and computed; = computed; * sensitive
import type { AttributeSchema, BlockSchema, NestedBlockSchema, ResourceSchema } from '@clusterkit/graph/provider';
import { boolType, listType, mapType, numberType, objectType, setType, stringType, type Type } from '@clusterkit/hcl';

const primitives: Readonly<Record<string, Type>> = { s: stringType, n: numberType, b: boolType };
const collections: Readonly<Record<string, (element: Type) => Type>> = { L: listType, S: setType, M: mapType };

class Reader {
  readonly #text: string;
  #at: number = 0;

  constructor(text: string) {
    this.#text = text;
  }

  take(pattern: RegExp): string {
    pattern.lastIndex = this.#at;
    const [found = ''] = pattern.exec(this.#text) ?? [];
    this.#at += found.length;
    return found;
  }

  /** The next member's name, or '' after the last. */
  #name(): string {
    const name = this.take(/ ?\w+:/y)
      .trim()
      .slice(0, -1);
    if (name === '') this.take(/[)}]/y);
    return name;
  }

  #type(): Type {
    const letter = this.take(/./y);
    if (letter !== '(') return primitives[letter] ?? collections[letter]!(this.#type());
    const members = new Map<string, Type>();
    for (let name = this.#name(); name; name = this.#name()) members.set(name, this.#type());
    return objectType(members);
  }

  block(): BlockSchema {
    const attributes = new Map<string, AttributeSchema>();
    const blocks = new Map<string, NestedBlockSchema>();
    for (let name = this.#name(); name; name = this.#name()) {
      const opening = this.take(/[LS]?\{/y);
      if (opening) {
        const nesting = opening === '{' ? 'single' : opening === 'L{' ? 'list' : 'set';
        const block = this.block();
        const maxItems = Number(this.take(/\d+/y)) || undefined;
        blocks.set(name, { nesting, block, maxItems, minItems: this.take(/!/y) ? 1 : undefined });
        continue;
      }
      const type = this.#type();
      const origin = this.take(/[!~=]/y);
      attributes.set(name, {
        type,
        required: origin === '!',
        optional: origin === '' || origin === '~',
        computed: origin === '=' || origin === '~',
        sensitive: this.take(/\*/y) !== '',
      });
    }
    return { attributes, blocks };
  }
}

export function readSchema(text: string): ResourceSchema {
  const reader = new Reader(text);
  return { version: Number(reader.take(/\d+/y)), block: reader.block() };
}
