import { failure, type DiagnosticsError, type Range } from '../diagnostics/diagnostic.ts';

const MAX_SOURCE_LENGTH = 16 * 1024 * 1024;
/** Of blocks, brackets, templates and conditionals together. */
export const MAX_NESTING = 256;
/** Operators, indexes and splats in a row, each of which makes the tree one level higher. */
export const MAX_CHAIN = 1000;
/** Parsing stops after this many errors in one file. */
export const MAX_ERRORS = 20;

export function checkLength(name: string, length: number): void {
  if (length <= MAX_SOURCE_LENGTH) return;
  const detail = `${name} is larger than the limit of ${MAX_SOURCE_LENGTH / 2 ** 20} MiB. Split it into several files.`;
  throw failure('file-too-large', 'File too large', detail);
}

export function tooDeep(range: Range): DiagnosticsError {
  const detail = `At most ${MAX_NESTING} levels may be nested. Move the inner part into a value of its own.`;
  return failure('nesting-too-deep', 'Nesting too deep', detail, range);
}

export function tooLong(range: Range): DiagnosticsError {
  const detail = `An expression may chain at most ${MAX_CHAIN} operations. Split it up, or put the operands in a list and call a function on that.`;
  return failure('expression-too-long', 'Expression too long', detail, range);
}
