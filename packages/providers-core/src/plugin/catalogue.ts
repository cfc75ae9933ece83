import type { BlockSchema, ResourceMode, ResourceSchema } from '@clusterkit/graph/provider';
import { compareStrings, objectType, type Type } from '@clusterkit/hcl/internal';
import type { Description } from './description.ts';
import type { Reply, WireEntry } from './messages.ts';
import type { Protocol } from './protocol.ts';
import { blockOf, problemOf, typeOf } from './wire-schema.ts';

export interface IdentitySchema {
  readonly version: number;
  readonly type: Type;
}

/** Decodes each entry when it is first asked for: a large provider has over a thousand. */
class LazyTable<Item> {
  private readonly encoded: ReadonlyMap<string, Uint8Array>;
  private readonly decoded = new Map<string, Item>();
  private readonly decode: (bytes: Uint8Array) => Item;

  constructor(entries: readonly WireEntry[] | undefined, decode: (bytes: Uint8Array) => Item) {
    this.encoded = new Map(entries?.map(({ name, content }) => [name, content ?? new Uint8Array()]));
    this.decode = decode;
  }

  names(): string[] {
    return [...this.encoded.keys()].sort();
  }

  get(name: string): Item | undefined {
    const bytes = this.encoded.get(name);
    if (bytes && !this.decoded.has(name)) this.decoded.set(name, this.decode(bytes));
    return this.decoded.get(name);
  }
}

/** The types that a plugin has, and what else it offers. */
export class Catalogue {
  readonly configSchema: BlockSchema;
  readonly metaSchema: BlockSchema | undefined;
  readonly offers: NonNullable<Reply['offers']>;
  readonly functions: readonly WireEntry[];
  readonly types: Readonly<Record<ResourceMode, LazyTable<ResourceSchema>>>;
  readonly identities: LazyTable<IdentitySchema>;

  constructor(protocol: Protocol, description: Description, residence: ResourceSchema['residence']) {
    const reply = protocol.reply('GetProviderSchema', description.schemas);
    const fault = reply.problems?.map(problemOf).find(({ severity }) => severity === 'error');
    if (fault)
      throw new Error(`The provider ${protocol.plugin.name} has no usable schema: ${fault.summary}. ${fault.detail}`);
    const table = (mode: ResourceMode): LazyTable<ResourceSchema> =>
      new LazyTable(reply[mode], (bytes) => {
        const { version = 0, block } = protocol.decode('Schema', bytes);
        return { version, block: blockOf(block), residence };
      });
    this.configSchema = blockOf(reply.provider?.block);
    this.metaSchema = reply.meta && blockOf(reply.meta.block);
    this.offers = reply.offers ?? {};
    this.functions = reply.functions ?? [];
    this.types = { managed: table('managed'), data: table('data'), ephemeral: table('ephemeral') };
    const { identities } = protocol.reply('GetResourceIdentitySchemas', description.identities);
    this.identities = new LazyTable(identities, (bytes) => {
      const { version = 0, members = [] } = protocol.decode('IdentitySchema', bytes);
      const sorted = members.toSorted((left, right) => compareStrings(left.name, right.name));
      return { version, type: objectType(new Map(sorted.map(({ name, type }) => [name, typeOf(type)]))) };
    });
  }
}
