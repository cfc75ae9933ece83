// Bounds the time and memory of one expression. Values are charged as they are built, so no function can forget to.

export const MAX_STEPS: number = 20_000_000;
/** Of one string that an expression builds, or one file that it reads. A file of 64 MiB fits in base64. */
export const MAX_TEXT_LENGTH: number = 96 * 1024 * 1024;
/** Of one list that an expression builds. */
export const MAX_ELEMENTS: number = 1_000_000;
/** Of a value with its shared parts written out. See `sizeOf`. */
const MAX_SIZE = 10_000_000;

/** A step stands for about 20 bytes or 50 ns. */
export const STEPS = {
  turn: 2,
  scalar: 4,
  sequence: 8,
  item: 1,
  mapping: 24,
  entry: 4,
  mistake: 10,
  template: 300,
} as const;

/** Not a diagnostic, so that `try` and `can` do not turn it into another result. */
export class LimitError extends RangeError {}

// Evaluation is synchronous, and every expression starts afresh, so engines learn nothing of each other through these.
let stepsLeft = MAX_STEPS;
let isMetered = false;

export function spend(steps: number): void {
  if (!isMetered || (stepsLeft -= steps) >= 0) return;
  throw new LimitError(`This expression takes more than the limit of ${MAX_STEPS} steps. Loop over less, or split it.`);
}

/** False inside another expression, whose budget then serves. Otherwise `stopMeter` must follow. */
export function startMeter(): boolean {
  if (isMetered) return false;
  stepsLeft = MAX_STEPS;
  isMetered = true;
  return true;
}

export function stopMeter(): void {
  isMetered = false;
}

function tooLarge(what: string): LimitError {
  return new LimitError(`This expression makes ${what}. Make it smaller.`);
}

export function checkTextLength(length: number): void {
  if (length > MAX_TEXT_LENGTH) throw tooLarge(`a string longer than the limit of ${MAX_TEXT_LENGTH / 2 ** 20} MiB`);
}

export function checkElements(count: number): void {
  if (count > MAX_ELEMENTS) throw tooLarge(`a list longer than the limit of ${MAX_ELEMENTS} elements`);
}

export function checkSize(size: number): void {
  if (size > MAX_SIZE) throw tooLarge(`a value with more than the limit of ${MAX_SIZE} parts`);
}
