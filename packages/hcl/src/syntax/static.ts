import { Diagnostics, type Range } from '../diagnostics/diagnostic.ts';
import type { Expression, Traversal, TraversalStep } from '../expression.ts';
import type { ExpressionNode } from './ast.ts';
import { isJsonExpression, parseEmbedded } from './json-expression.ts';
import { constantExpression, expressionOf, nodeOf } from './native-expression.ts';

export interface StaticEntry {
  readonly key: Expression;
  readonly value: Expression;
}

export interface StaticCall {
  readonly name: string;
  readonly nameRange: Range;
  readonly args: readonly Expression[];
}

/** A traversal whose keys may be any expression. A string step is an attribute name. */
export interface IndexedTraversal {
  readonly root: string;
  readonly steps: readonly (string | Expression)[];
  readonly range: Range;
}

/** In JSON, what is read statically is written as native syntax inside a string. */
function staticNode(expression: Expression): ExpressionNode | undefined {
  if (!isJsonExpression(expression)) return nodeOf(expression);
  const { json } = expression;
  return json.kind === 'string' ? parseEmbedded(json, 'expression', new Diagnostics()) : undefined;
}

function traversalOf(node: ExpressionNode | undefined): Traversal | undefined {
  if (node?.kind === 'reference' || node?.kind === 'bareKey') return node.traversal;
  if (node?.kind === 'access') {
    // The null provider's configurations are written `null.name`.
    const keyword = traversalOf(node.target);
    return keyword && { root: keyword.root, steps: node.steps, range: node.range };
  }
  if (node?.kind !== 'literal') return undefined;
  const { value, range } = node;
  if (value.kind === 'null') return { root: 'null', steps: [], range };
  return value.kind === 'bool' ? { root: String(value.value), steps: [], range } : undefined;
}

export function asTraversal(expression: Expression): Traversal | undefined {
  return traversalOf(staticNode(expression));
}

/** A single name. */
export function asKeyword(expression: Expression): string | undefined {
  const traversal = asTraversal(expression);
  return traversal?.steps.length === 0 ? traversal.root : undefined;
}

export function asList(expression: Expression): Expression[] | undefined {
  if (isJsonExpression(expression)) return expression.json.kind === 'array' ? [...expression.children] : undefined;
  const node = nodeOf(expression);
  return node?.kind === 'tuple' ? node.items.map(expressionOf) : undefined;
}

export function asMap(expression: Expression): StaticEntry[] | undefined {
  if (isJsonExpression(expression)) return expression.json.kind === 'object' ? expression.entries : undefined;
  const node = nodeOf(expression);
  if (node?.kind !== 'object') return undefined;
  return node.items.map(({ key, value }) => ({ key: expressionOf(key), value: expressionOf(value) }));
}

export function asCall(expression: Expression): StaticCall | undefined {
  const node = staticNode(expression);
  if (node?.kind !== 'call') return undefined;
  return { name: node.name, nameRange: node.nameRange, args: node.args.map(expressionOf) };
}

function indexedStep(step: TraversalStep): string | Expression {
  return step.kind === 'attribute' ? step.name : constantExpression(step.key, step.range);
}

export function asIndexed(expression: Expression): IndexedTraversal | undefined {
  const suffixes: (string | Expression)[][] = [];
  let node = staticNode(expression);
  for (; node?.kind === 'index' || node?.kind === 'access'; node = node.target) {
    suffixes.push(node.kind === 'index' ? [expressionOf(node.key)] : node.steps.map(indexedStep));
  }
  const traversal = traversalOf(node);
  if (!traversal) return undefined;
  const { root, steps } = traversal;
  return { root, steps: [steps.map(indexedStep), ...suffixes.reverse()].flat(), range: expression.range };
}

/** Whether an expression is a string in native syntax, with or without interpolation. */
export function isQuoted(expression: Expression): boolean {
  const node = nodeOf(expression);
  if (node?.kind === 'literal') return node.value.kind === 'string';
  return node?.kind === 'template' || node?.kind === 'templateWrap';
}
