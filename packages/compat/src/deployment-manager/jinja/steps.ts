// Counts the work of templates, so that neither loops nor large values can go on without end.
import { MAX_STEPS } from '../limits.ts';
import { fault, isDict, isSeries, type Py } from './values.ts';

export interface Meter {
  steps: number;
}

/** Rendering is synchronous, so there is one at most. */
let current: Meter | undefined;

export function metered<Result>(meter: Meter, work: () => Result): Result {
  current = meter;
  try {
    return work();
  } finally {
    current = undefined;
  }
}

export function spend(steps: number): void {
  if (current && (current.steps += steps) > MAX_STEPS)
    fault(`the templates take more than the limit of ${MAX_STEPS} steps; loop over less, or build smaller values`);
}

/** Charges for a value that was just built. */
export function built<Value extends Py>(value: Value): Value {
  if (typeof value === 'string') spend(value.length >> 6);
  else if (Array.isArray(value)) spend(value.length >> 3);
  else if (isDict(value)) spend(value.size >> 1);
  else if (isSeries(value)) spend(value.items.length);
  return value;
}
