import type { Type } from '@clusterkit/hcl';

export type Nesting = 'single' | 'group' | 'list' | 'set' | 'map';

export interface AttributeSchema {
  /** The whole type, also when `nested` describes its inside. */
  readonly type: Type;
  /** Attributes with flags of their own inside this one, as plugin protocol 6 has them. */
  readonly nested?: { readonly nesting: Nesting; readonly block: BlockSchema };
  /** With `nested`: it may be written as blocks too, as an earlier version of its provider had it. */
  readonly alsoBlock?: boolean;
  readonly required?: boolean;
  readonly optional?: boolean;
  readonly computed?: boolean;
  readonly sensitive?: boolean;
  /** Reaches the provider, but is null in every plan and state. */
  readonly writeOnly?: boolean;
  /** The sibling that this attribute repeats. Text for people masks it wherever that sibling is sensitive. */
  readonly copyOf?: string;
  /** What to use in its place. */
  readonly deprecated?: string;
  readonly description?: string;
}

export interface NestedBlockSchema {
  readonly nesting: Nesting;
  readonly block: BlockSchema;
  readonly minItems?: number;
  readonly maxItems?: number;
}

export interface BlockSchema {
  readonly attributes: ReadonlyMap<string, AttributeSchema>;
  readonly blocks: ReadonlyMap<string, NestedBlockSchema>;
}

export interface ResourceSchema {
  readonly version: number;
  readonly block: BlockSchema;
  /**
   * Where the object lives: only in state (a random value), on this machine (a file), or, by default, elsewhere.
   * The first kind cannot be orphaned, so it needs no intent record. Only the last can be a machine with a host key.
   */
  readonly residence?: 'state' | 'local' | 'remote';
  /** An update can finish what a failed create left, so that object is not tainted. */
  readonly resumable?: boolean;
  /** It holds data that no apply can make again, so only a destroy, `-replace` or a `removed` block deletes it. */
  readonly precious?: boolean;
  /** A data source whose result expires, such as a token. An apply reads it again, unless a planned change holds its value. */
  readonly perishable?: boolean;
  /** No record is kept. `check` takes the place of `read` and `plan`, and runs again just before `apply`. */
  readonly stateless?: boolean;
}
