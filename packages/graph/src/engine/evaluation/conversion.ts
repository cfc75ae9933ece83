import { convert, failure } from '@clusterkit/hcl/internal';
import type { Diagnostics, Expression, Scope, Type, Value } from '@clusterkit/hcl/internal';
import { conversionProblem } from '../../schema/conversion.ts';

/** The value of a meta-argument: of the given type, and not null. Throws for a mistake. */
export function evaluateAs(
  expression: Expression,
  type: Type,
  argument: string,
  scope: Scope,
  diagnostics: Diagnostics,
): Value {
  const errors = diagnostics.errorCount;
  const value = expression.evaluate(scope, diagnostics);
  if (diagnostics.errorCount > errors) diagnostics.throwIfFailed();
  let problem = 'it must not be null';
  try {
    if (value.kind !== 'null') return convert(value, type);
  } catch (error) {
    problem = conversionProblem(error);
  }
  throw failure(
    'invalid-argument',
    `Invalid ${argument} argument`,
    `The value is unsuitable: ${problem}.`,
    expression.range,
  );
}
