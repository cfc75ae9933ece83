import { describeConversionError, isConversionError } from '@clusterkit/hcl/internal';

/**
 * Why a value did not convert, as a clause. Throws any other error again. `secret` leaves out the path, with its keys,
 * for a value that is not marked yet; the conversion itself does so for one that is.
 */
export function conversionProblem(error: unknown, secret: boolean = false): string {
  if (!isConversionError(error)) throw error;
  return secret ? error.message : describeConversionError(error);
}
