import type { Diagnostics } from '../diagnostics/diagnostic.ts';
import { didYouMean } from '../diagnostics/suggestion.ts';
import type { Scope, Traversal } from '../expression.ts';
import type { HclFunction } from '../functions/function.ts';
import { unknownValue } from '../values/construct.ts';
import type { Value } from '../values/value.ts';
import { traverse } from './access.ts';

export interface ScopeOptions {
  readonly variables?: ReadonlyMap<string, Value>;
  readonly functions?: ReadonlyMap<string, HclFunction>;
}

/** With no options, a scope for constant expressions. */
export function createScope({ variables = new Map(), functions }: ScopeOptions = {}): Scope {
  const resolve = ({ root, range }: Traversal, diagnostics: Diagnostics): Value => {
    if (variables.size === 0) {
      diagnostics.error(
        'variables-not-allowed',
        'Variables not allowed',
        `"${root}" cannot be used here. Write a constant value.`,
        range,
      );
    } else {
      const detail = `There is no variable named "${root}".${didYouMean(root, variables.keys())}`;
      diagnostics.error('unknown-variable', 'Unknown variable', detail, range);
    }
    return unknownValue();
  };
  return childScope({ resolve, findFunction: (name) => functions?.get(name) }, variables);
}

/** The variables hide names of the parent. The Map is not copied. */
export function childScope(parent: Scope, variables: ReadonlyMap<string, Value>): Scope {
  return {
    resolve(traversal: Traversal, diagnostics: Diagnostics): Value {
      const value = variables.get(traversal.root);
      return value ? traverse(value, traversal.steps, 0, diagnostics) : parent.resolve(traversal, diagnostics);
    },
    findFunction: (name) => parent.findFunction(name),
  };
}
