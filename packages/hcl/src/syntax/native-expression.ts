import type { Diagnostics, Range, Source } from '../diagnostics/diagnostic.ts';
import { evaluate } from '../eval/evaluate.ts';
import type { Expression, FunctionUse, Scope, Traversal } from '../expression.ts';
import type { Value } from '../values/value.ts';
import type { ExpressionNode } from './ast.ts';
import { parseNode } from './parser.ts';
import { callsOf, referencesOf } from './references.ts';

class NativeExpression implements Expression {
  readonly node: ExpressionNode;
  readonly range: Range;
  #references: readonly Traversal[] | undefined;
  #calls: readonly FunctionUse[] | undefined;

  constructor(node: ExpressionNode) {
    this.node = node;
    this.range = node.range;
  }

  get syntax(): 'native' {
    return 'native';
  }

  get references(): readonly Traversal[] {
    return (this.#references ??= referencesOf(this.node));
  }

  get calls(): readonly FunctionUse[] {
    return (this.#calls ??= callsOf(this.node));
  }

  evaluate(scope: Scope, diagnostics: Diagnostics): Value {
    return evaluate(this.node, scope, diagnostics);
  }
}

export function expressionOf(node: ExpressionNode): Expression {
  return new NativeExpression(node);
}

/** The tree behind an expression in native syntax. */
export function nodeOf(expression: Expression): ExpressionNode | undefined {
  const native = expression as Partial<NativeExpression>;
  return native.syntax === 'native' ? native.node : undefined;
}

export function constantExpression(value: Value, range: Range): Expression {
  return expressionOf({ kind: 'literal', value, range });
}

export function parseExpression(source: Source, diagnostics: Diagnostics): Expression {
  return expressionOf(parseNode(source, 'expression', diagnostics));
}

/** A template without quotes around it, such as the content of a template file. */
export function parseTemplate(source: Source, diagnostics: Diagnostics): Expression {
  return expressionOf(parseNode(source, 'template', diagnostics));
}
