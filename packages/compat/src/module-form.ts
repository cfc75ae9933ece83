// The parts of the engine's module form that other languages leave empty or always fill the same way.
import type { Lifecycle, Module, Variable } from '@clusterkit/graph/internal';
import type { Attribute, Body, BodyShape, Expression, Range, Traversal } from '@clusterkit/hcl';

export const NO_LIFECYCLE: Lifecycle = {
  createBeforeDestroy: false,
  preventDestroy: false,
  ignoreChanges: [],
  replaceTriggeredBy: [],
  preconditions: [],
  postconditions: [],
};

export function moduleOf(parts: Partial<Module>): Module {
  return {
    directory: '.',
    variables: new Map(),
    locals: new Map(),
    outputs: new Map(),
    resources: new Map(),
    calls: new Map(),
    requiredProviders: new Map(),
    providers: new Map(),
    checks: new Map(),
    moved: [],
    removed: [],
    imports: [],
    ...parts,
  };
}

export function variableOf(name: string, range: Range): Variable {
  return { name, nullable: true, sensitive: false, ephemeral: false, validations: [], range };
}

export function reference(root: string, name: string, range: Range): Traversal {
  return { root, steps: [{ kind: 'attribute', name, range }], range };
}

export function referenceExpression(traversal: Traversal): Expression {
  const { range } = traversal;
  return {
    range,
    references: [traversal],
    calls: [],
    evaluate: (scope, diagnostics) => scope.resolve(traversal, diagnostics),
  };
}

export function waitingFor(expression: Expression, others: readonly Traversal[]): Expression {
  const { range, calls, references } = expression;
  return {
    range,
    calls,
    references: [...references, ...others],
    evaluate: (scope, diagnostics) => expression.evaluate(scope, diagnostics),
  };
}

/** A body of attributes whose names have been checked already. */
export function bodyOf(attributes: ReadonlyMap<string, Attribute>, range: Range): Body {
  const named = (shape: BodyShape, wanted: boolean): Map<string, Attribute> =>
    new Map([...attributes].filter(([name]) => (shape.attributes?.includes(name) ?? false) === wanted));
  return {
    range,
    content: (shape) => ({ attributes: named(shape, true), blocks: [] }),
    partialContent: (shape) => ({
      attributes: named(shape, true),
      blocks: [],
      rest: bodyOf(named(shape, false), range),
    }),
    justAttributes: () => attributes,
  };
}
