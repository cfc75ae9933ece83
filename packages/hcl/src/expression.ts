import type { Diagnostics, Range } from './diagnostics/diagnostic.ts';
import type { HclFunction } from './functions/function.ts';
import type { PathStep, Value } from './values/value.ts';

export type TraversalStep = PathStep & { readonly range: Range };

/** A name and the constant steps after it, such as `var.servers["a"].ip`. */
export interface Traversal {
  readonly root: string;
  readonly steps: readonly TraversalStep[];
  readonly range: Range;
}

export interface FunctionUse {
  /** With its namespace, such as `provider::time::rfc3339_parse`. */
  readonly name: string;
  readonly range: Range;
}

/** What names mean. A scope gets the whole traversal, so it never has to build an object such as `var`. */
export interface Scope {
  /** Reports a name that it does not have, and returns an unknown for it. */
  resolve(traversal: Traversal, diagnostics: Diagnostics): Value;
  findFunction(name: string): HclFunction | undefined;
}

/** Anything that yields a value: HCL in either syntax, or another language's template. */
export interface Expression {
  readonly range: Range;
  /** Every free name that evaluation may resolve. */
  readonly references: readonly Traversal[];
  readonly calls: readonly FunctionUse[];
  /** Reports mistakes and returns an unknown in their place; it does not throw. */
  evaluate(scope: Scope, diagnostics: Diagnostics): Value;
}
