import type { Diagnostics, Range } from '../diagnostics/diagnostic.ts';
import { describeConversionError, isConversionError } from '../values/conversion-error.ts';
import { tryConvert } from '../values/convert.ts';
import type { Type } from '../values/type.ts';
import type { Value } from '../values/value.ts';

/** The part that a value plays in an expression, for saying what is wrong with it. */
export interface Role {
  readonly code: string;
  readonly summary: string;
  readonly subject: string;
}

export const OBJECT_KEY: Role = { code: 'invalid-key', summary: 'Invalid object key', subject: 'This key' };
export const CONDITION: Role = { code: 'invalid-condition', summary: 'Invalid condition', subject: 'This condition' };

export function reportNull(role: Role, range: Range, diagnostics: Diagnostics): void {
  const detail = `${role.subject} is null, which is not allowed here. Test for null first, or give it a default.`;
  diagnostics.error(role.code, role.summary, detail, range);
}

/** Reports a value that does not convert, and returns undefined for it. */
export function convertFor(
  value: Value,
  type: Type,
  role: Role,
  range: Range,
  diagnostics: Diagnostics,
): Value | undefined {
  const result = tryConvert(value, type);
  if (!isConversionError(result)) return result;
  diagnostics.error(
    role.code,
    role.summary,
    `${role.subject} is unsuitable: ${describeConversionError(result)}.`,
    range,
  );
  return undefined;
}

/** Like `convertFor`, and refuses null too. */
export function requireType(
  value: Value,
  type: Type,
  role: Role,
  range: Range,
  diagnostics: Diagnostics,
): Value | undefined {
  if (value.kind !== 'null') return convertFor(value, type, role, range, diagnostics);
  reportNull(role, range, diagnostics);
  return undefined;
}

/** Takes over what was collected while it was still open whether it would matter. */
export function adopt(collected: Diagnostics, diagnostics: Diagnostics): void {
  for (const diagnostic of collected.items) diagnostics.add(diagnostic);
}
