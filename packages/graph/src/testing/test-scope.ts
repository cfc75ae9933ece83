// The names that only test files have: `run`, and variables that the module does not declare.
import { didYouMean, traverse, unknownValue } from '@clusterkit/hcl/internal';
import type {
  Attribute,
  Body,
  BodyContent,
  Diagnostics,
  Expression,
  Scope,
  Traversal,
  Value,
} from '@clusterkit/hcl/internal';
import type { Values } from './suite.ts';

export interface TestNames {
  readonly variables: Values;
  /** The outputs of each earlier run that applied. */
  readonly runs: Values;
}

function nameOf({ steps: [step] }: Traversal): string {
  if (step?.kind === 'attribute') return step.name;
  return step?.key.kind === 'string' ? step.key.value : '';
}

function claims({ variables }: TestNames, traversal: Traversal): boolean {
  return traversal.root === 'run' || (traversal.root === 'var' && variables.has(nameOf(traversal)));
}

function resolveOwn({ variables, runs }: TestNames, traversal: Traversal, diagnostics: Diagnostics): Value {
  const name = nameOf(traversal);
  const value = (traversal.root === 'run' ? runs : variables).get(name);
  if (value) return traverse(value, traversal.steps, 1, diagnostics);
  const detail = `No earlier run named "${name}" has applied. Only a run with command = apply has outputs.${didYouMean(name, runs.keys())}`;
  diagnostics.error('undeclared-reference', 'Reference to unavailable run block', detail, traversal.range);
  return unknownValue();
}

export function layeredScope(names: TestNames, outer: Scope): Scope {
  return {
    resolve: (traversal, diagnostics) =>
      claims(names, traversal) ? resolveOwn(names, traversal, diagnostics) : outer.resolve(traversal, diagnostics),
    findFunction: (name) => outer.findFunction(name),
  };
}

/** What lies under the test's names in a `variables` block, which is evaluated before the module is. */
export function bareScope(findFunction: Scope['findFunction']): Scope {
  return {
    findFunction,
    resolve(traversal, diagnostics) {
      const detail =
        traversal.root === 'var'
          ? `var.${nameOf(traversal)} has no default, and no value from -var, a variables file or the environment.`
          : 'A variables block can refer only to var.NAME and run.NAME.';
      diagnostics.error('undeclared-reference', 'Invalid reference', detail, traversal.range);
      return unknownValue();
    },
  };
}

/** An expression that the engine can evaluate in a module, since it asks that module only for what the test lacks. */
export function layeredExpression(names: TestNames, expression: Expression): Expression {
  return {
    range: expression.range,
    calls: expression.calls,
    references: expression.references.filter((traversal) => !claims(names, traversal)),
    evaluate: (scope, diagnostics) => expression.evaluate(layeredScope(names, scope), diagnostics),
  };
}

export function layeredBody(names: TestNames, body: Body): Body {
  const layerAll = (attributes: BodyContent['attributes']): Map<string, Attribute> =>
    new Map(
      Array.from(attributes, ([name, each]) => [
        name,
        { ...each, expression: layeredExpression(names, each.expression) },
      ]),
    );
  const layer = ({ attributes, blocks }: BodyContent): BodyContent => ({
    attributes: layerAll(attributes),
    blocks: blocks.map((block) => ({ ...block, body: layeredBody(names, block.body) })),
  });
  return {
    range: body.range,
    content: (shape, diagnostics) => layer(body.content(shape, diagnostics)),
    partialContent(shape, diagnostics) {
      const content = body.partialContent(shape, diagnostics);
      return { ...layer(content), rest: layeredBody(names, content.rest) };
    },
    justAttributes: (diagnostics) => layerAll(body.justAttributes(diagnostics)),
  };
}
