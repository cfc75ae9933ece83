import { pathText } from './path.ts';
import type { Path, PathStep } from './value.ts';

/** A value does not fit a type. Neither the message nor the path tells what a marked value holds. */
export class ConversionError extends Error {
  override readonly name: string = 'ConversionError';
  /** Where in the value the problem is. */
  path: Path;

  constructor(message: string, path: Path = []) {
    super(message);
    this.path = path;
  }
}

export function isConversionError(error: unknown): error is ConversionError {
  return error instanceof Error && error.name === 'ConversionError';
}

/** The message, after the place in the value if there is one. */
export function describeConversionError({ message, path }: ConversionError): string {
  return path.length === 0 ? message : `at ${pathText(path)}, ${message}`;
}

/** Paths are built while an error unwinds, so that success pays nothing for them. */
export function under(step: PathStep, error: unknown): unknown {
  if (isConversionError(error)) error.path = [step, ...error.path];
  return error;
}
