import { convert, describeConversionError, failure, isConversionError } from '@clusterkit/hcl/internal';
import type { Diagnostics, Expression, Scope, Type, Value } from '@clusterkit/hcl/internal';

/** Why a conversion failed. Any other error is thrown on. */
export function conversionProblem(error: unknown, withPath: boolean = true): string {
  if (!isConversionError(error)) throw error;
  return withPath ? describeConversionError(error) : error.message;
}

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
