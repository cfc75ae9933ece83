import type { FunctionUse, Traversal } from '../expression.ts';
import type { ExpressionNode } from './ast.ts';

/** The expressions directly inside a node, in source order. */
export function childrenOf(node: ExpressionNode): readonly ExpressionNode[] {
  switch (node.kind) {
    case 'literal':
    case 'reference':
    case 'splatItem':
    case 'bareKey':
    case 'invalid':
      return [];
    case 'access':
      return [node.target];
    case 'index':
      return [node.target, node.key];
    case 'splat':
      return [node.target, node.each];
    case 'call':
      return node.args;
    case 'unary':
      return [node.operand];
    case 'binary':
      return [node.left, node.right];
    case 'conditional':
      return [node.condition, node.whenTrue, node.whenFalse];
    case 'parentheses':
    case 'templateWrap':
      return [node.inner];
    case 'tuple':
      return node.items;
    case 'object':
      return node.items.flatMap(({ key, value }) => [key, value]);
    case 'for':
      return [node.collection, node.key, node.value, node.condition].filter((child) => child !== undefined);
    case 'template':
      return node.parts;
    case 'templateJoin':
      return [node.loop];
  }
}

function collectReferences(node: ExpressionNode, loopNames: readonly (string | undefined)[], found: Traversal[]): void {
  if (node.kind === 'reference' || (node.kind === 'bareKey' && node.traversal.steps.length > 0)) {
    if (!loopNames.includes(node.traversal.root)) found.push(node.traversal);
  } else if (node.kind === 'for') {
    const inside = [...loopNames, node.keyName, node.valueName];
    for (const child of childrenOf(node))
      collectReferences(child, child === node.collection ? loopNames : inside, found);
  } else {
    for (const child of childrenOf(node)) collectReferences(child, loopNames, found);
  }
}

/** The references of a node, but for those to the names of its own loops. */
export function referencesOf(node: ExpressionNode): Traversal[] {
  const found: Traversal[] = [];
  collectReferences(node, [], found);
  return found;
}

export function callsOf(node: ExpressionNode, found: FunctionUse[] = []): FunctionUse[] {
  if (node.kind === 'call') found.push({ name: node.name, range: node.nameRange });
  for (const child of childrenOf(node)) callsOf(child, found);
  return found;
}
