// RFC 6902, on trees that are never changed in place.
import { isList, isMapping, sameTree, textOf, treeAt, type Tree } from './tree.ts';

function stepsOf(operation: Tree, name: string): string[] {
  const pointer = textOf(treeAt(operation, name));
  if (!pointer?.startsWith('/')) throw new Error(`Each operation needs a "${name}" that starts with a slash.`);
  return pointer
    .slice(1)
    .split('/')
    .map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));
}

function childOf(parent: Tree, step: string): Tree | undefined {
  return isList(parent) && /^\d+$/.test(step) ? parent[Number(step)] : treeAt(parent, step);
}

function valueAt(tree: Tree, steps: readonly string[]): Tree {
  return steps.reduce((parent, step, index) => {
    const child = childOf(parent, step);
    if (child === undefined)
      throw new Error(`The configuration has nothing at /${steps.slice(0, index + 1).join('/')}.`);
    return child;
  }, tree);
}

/** Adds `value` at the path, or puts it in place of what is there. Without a value, removes. */
function edit(tree: Tree, steps: readonly string[], adds: boolean, value?: Tree): Tree {
  const [parentSteps, step] = [steps.slice(0, -1), steps.at(-1)!];
  const parent = valueAt(tree, parentSteps);
  if (!adds) valueAt(tree, steps);
  let edited: Tree;
  if (isMapping(parent)) {
    const entries = new Map(parent);
    if (value === undefined) entries.delete(step);
    else entries.set(step, value);
    edited = entries;
  } else if (isList(parent) && (step === '-' || (/^\d+$/.test(step) && Number(step) <= parent.length))) {
    const index = step === '-' ? parent.length : Number(step);
    edited = parent.toSpliced(index, adds ? 0 : 1, ...(value === undefined ? [] : [value]));
  } else {
    throw new Error(`Nothing can be added at /${steps.join('/')}.`);
  }
  return parentSteps.length === 0 ? edited : edit(tree, parentSteps, false, edited);
}

export function applyOperation(tree: Tree, operation: Tree): Tree {
  const path = stepsOf(operation, 'path');
  const value = (): Tree => {
    const given = treeAt(operation, 'value');
    if (given === undefined) throw new Error(`The operation on /${path.join('/')} needs a "value".`);
    return given;
  };
  switch (treeAt(operation, 'op')) {
    case 'add':
      return edit(tree, path, true, value());
    case 'replace':
      return edit(tree, path, false, value());
    case 'remove':
      return edit(tree, path, false);
    case 'copy':
      return edit(tree, path, true, valueAt(tree, stepsOf(operation, 'from')));
    case 'move': {
      const from = stepsOf(operation, 'from');
      return edit(edit(tree, from, false), path, true, valueAt(tree, from));
    }
    case 'test':
      if (sameTree(valueAt(tree, path), value())) return tree;
      throw new Error(`The test of /${path.join('/')} failed.`);
    default:
      throw new Error('Each operation needs an "op": add, remove, replace, move, copy or test.');
  }
}
