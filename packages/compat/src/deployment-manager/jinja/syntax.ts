import type { Source } from '@clusterkit/hcl';
import type { Arithmetic, Comparison } from './operators.ts';
import type { Py } from './values.ts';

export interface Argument {
  readonly name?: string;
  readonly spread?: '*' | '**';
  readonly value: Expression;
}

/** A filter or a test, without what it is applied to. */
export interface Application {
  readonly name: string;
  readonly args: readonly Argument[];
}

interface Call {
  readonly kind: 'call';
  readonly callee: Expression;
  readonly args: readonly Argument[];
}

export type Expression =
  | { readonly kind: 'constant'; readonly value: Py }
  | { readonly kind: 'name'; readonly name: string }
  | { readonly kind: 'list' | 'tuple'; readonly items: readonly Expression[] }
  | { readonly kind: 'dict'; readonly pairs: readonly (readonly [Expression, Expression])[] }
  | { readonly kind: 'attribute'; readonly owner: Expression; readonly name: string }
  | { readonly kind: 'item'; readonly owner: Expression; readonly key: Expression }
  | { readonly kind: 'slice'; readonly owner: Expression; readonly bounds: readonly (Expression | undefined)[] }
  | Call
  | ({ readonly kind: 'filter' | 'test'; readonly subject: Expression } & Application)
  | { readonly kind: 'not' | 'negative' | 'positive'; readonly operand: Expression }
  | {
      readonly kind: 'binary';
      readonly operator: Arithmetic | 'and' | 'or';
      readonly left: Expression;
      readonly right: Expression;
    }
  | {
      readonly kind: 'comparison';
      readonly first: Expression;
      readonly rest: readonly (readonly [Comparison, Expression])[];
    }
  | { readonly kind: 'choice'; readonly condition: Expression; readonly yes: Expression; readonly no?: Expression };

/** A name, several targets to unpack into, or the attribute of a namespace. */
export type Target = string | readonly Target[] | { readonly namespace: string; readonly name: string };

export type Body = readonly Statement[];

export interface Macro {
  readonly parameters: readonly { readonly name: string; readonly fallback?: Expression }[];
  /** Every name in its body, among them perhaps `varargs`, `kwargs` and `caller`. */
  readonly mentions: ReadonlySet<string>;
  readonly body: Body;
}

export interface Loop {
  readonly kind: 'for';
  readonly target: Target;
  readonly items: Expression;
  readonly condition?: Expression;
  readonly isRecursive: boolean;
  readonly body: Body;
  readonly otherwise: Body;
}

export type Bare =
  | { readonly kind: 'text'; readonly text: string }
  | { readonly kind: 'print' | 'extends'; readonly value: Expression }
  | { readonly kind: 'if'; readonly condition: Expression; readonly body: Body; readonly otherwise: Body }
  | Loop
  | { readonly kind: 'set'; readonly target: Target; readonly value: Expression }
  /** A `set` block, or without a target a `filter` block. */
  | {
      readonly kind: 'capture';
      readonly target?: Target;
      readonly filters: readonly Application[];
      readonly body: Body;
    }
  | { readonly kind: 'with'; readonly bindings: readonly (readonly [Target, Expression])[]; readonly body: Body }
  | { readonly kind: 'macro'; readonly name: string; readonly macro: Macro }
  | { readonly kind: 'call'; readonly call: Call; readonly macro: Macro }
  | { readonly kind: 'block'; readonly name: string; readonly isScoped: boolean }
  | {
      readonly kind: 'include';
      readonly file: Expression;
      readonly mayBeMissing: boolean;
      readonly hasContext: boolean;
    }
  /** A name for the whole module, or pairs of an exported name and its alias. */
  | {
      readonly kind: 'import';
      readonly file: Expression;
      readonly as: string | readonly (readonly [string, string])[];
      readonly hasContext: boolean;
    };

/** For a tag, `start` and `end` are those of the opening tag. */
export type Statement = Bare & { readonly source: Source; readonly start: number; readonly end: number };

export interface Template {
  readonly body: Body;
  readonly blocks: ReadonlyMap<string, Body>;
}
