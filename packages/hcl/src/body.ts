import type { Diagnostics, Range } from './diagnostics/diagnostic.ts';
import type { Expression } from './expression.ts';

export interface Attribute {
  readonly name: string;
  readonly expression: Expression;
  readonly nameRange: Range;
  readonly range: Range;
}

export interface Block {
  readonly type: string;
  readonly labels: readonly string[];
  readonly labelRanges: readonly Range[];
  readonly body: Body;
  /** The type and the labels. */
  readonly headerRange: Range;
}

/** What a body may hold. JSON needs it to tell blocks from attributes. */
export interface BodyShape {
  readonly attributes?: readonly string[];
  /** Those of `attributes` that must be present. */
  readonly required?: readonly string[];
  /** Each block type with the names of its labels. */
  readonly blocks?: ReadonlyMap<string, readonly string[]>;
}

export interface BodyContent {
  readonly attributes: ReadonlyMap<string, Attribute>;
  readonly blocks: readonly Block[];
}

/** Attributes and blocks in any syntax, read once their shape is known. */
export interface Body {
  /** Where to point when something is missing from the body. */
  readonly range: Range;
  /** Reports everything that the shape does not name. */
  content(shape: BodyShape, diagnostics: Diagnostics): BodyContent;
  /** Leaves what the shape does not name in `rest`. */
  partialContent(shape: BodyShape, diagnostics: Diagnostics): BodyContent & { readonly rest: Body };
  /** For a body of freely named attributes; a block is an error. */
  justAttributes(diagnostics: Diagnostics): ReadonlyMap<string, Attribute>;
}
