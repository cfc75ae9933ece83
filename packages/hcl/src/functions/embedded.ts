import { position } from '../diagnostics/index.ts';
import type { Diagnostics } from '../diagnostics/index.ts';
import { FunctionError } from './function.ts';

/** Fails the call with the first error in the HCL that a function was given. */
export function failOnError(diagnostics: Diagnostics): void {
  const error = diagnostics.items.find(({ severity }) => severity === 'error');
  if (!error) return;
  const { range, summary, detail } = error;
  const place = range ? `${range.source.name} line ${position(range.source, range.start).line}: ` : '';
  throw new FunctionError(`${place}${summary}. ${detail}`);
}
