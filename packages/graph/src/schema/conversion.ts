import { describeConversionError, isConversionError } from '@clusterkit/hcl/internal';
import type { Value } from '@clusterkit/hcl/internal';

/** Why a value did not convert, as a clause. Throws any other error again. */
export function conversionProblem(error: unknown, value: Value, secret: boolean = false): string {
  if (!isConversionError(error)) throw error;
  // The path and the message may both quote keys of the value.
  if (secret || value.deepMarks !== 0) return 'it has the wrong type, and no more is shown because it is sensitive';
  return describeConversionError(error);
}
