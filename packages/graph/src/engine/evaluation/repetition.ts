import {
  boolType,
  describeType,
  EPHEMERAL,
  failure,
  isMapping,
  numberType,
  countValue,
} from '@clusterkit/hcl/internal';
import { SENSITIVE, stringValue, withoutMarks } from '@clusterkit/hcl/internal';
import type { Diagnostics, Expression, Scope, Value } from '@clusterkit/hcl/internal';
import type { InstanceKey } from '../../address.ts';
import type { Repetition } from '../../module.ts';
import { evaluateAs } from './conversion.ts';

export const MOST_INSTANCES = 250_000;

/** One instance of a repeated block, with what `count.index`, `each.key` and `each.value` mean in it. */
export interface Member {
  readonly key: InstanceKey;
  readonly keyValue?: Value;
  readonly each?: Value;
}

export const SINGLE: Member = { key: undefined };

export function memberFor(key: InstanceKey, each?: Value): Member {
  if (key === undefined) return SINGLE;
  return { key, keyValue: typeof key === 'number' ? countValue(key) : stringValue(key), each };
}

/** Whether instances have keys. */
export function isRepeated(repetition: Repetition | undefined): boolean {
  return repetition !== undefined && repetition.kind !== 'enabled';
}

/** Undefined when the instances are not known yet. Throws for a mistake. */
export function membersOf(
  repetition: Repetition | undefined,
  scope: Scope,
  diagnostics: Diagnostics,
): readonly Member[] | undefined {
  if (!repetition) return [SINGLE];
  const { kind, expression } = repetition;
  if (kind === 'for_each') return forEachMembers(expression, scope, diagnostics, false);
  const value = evaluateAs(expression, kind === 'count' ? numberType : boolType, kind, scope, diagnostics);
  // A sensitive count is allowed, as in OpenTofu.
  refuseMarked(kind, kind === 'count' ? withoutMarks(value, SENSITIVE) : value, expression);
  if (value.kind === 'bool') return value.value ? [SINGLE] : [];
  if (value.kind !== 'number') return undefined;
  const count = value.value;
  if (typeof count !== 'number' || count < 0 || count > MOST_INSTANCES) {
    throw invalid(kind, `It must be a whole number from 0 to ${MOST_INSTANCES}, which is the limit.`, expression);
  }
  return Array.from({ length: count }, (_, index) => memberFor(index));
}

/** An `import` block may also go through a tuple. */
export function forEachMembers(
  expression: Expression,
  scope: Scope,
  diagnostics: Diagnostics,
  allowTuple: boolean,
): readonly Member[] | undefined {
  const value = expression.evaluate(scope, diagnostics);
  diagnostics.throwIfFailed();
  refuseMarked('for_each', value, expression);
  const { type } = value;
  const suitable =
    ['dynamic', 'map', 'object'].includes(type.kind) ||
    (type.kind === 'tuple' && allowTuple) ||
    (type.kind === 'set' && (type.element.kind === 'string' || type.element.kind === 'dynamic'));
  if (!suitable || value.kind === 'null') {
    const given = value.kind === 'null' ? 'null' : describeType(type);
    const remedy = type.kind === 'list' || type.kind === 'tuple' ? ' toset() turns a list of strings into a set.' : '';
    throw invalid('for_each', `It must be a map or a set of strings, not ${given}.${remedy}`, expression);
  }
  if (isMapping(value)) return Array.from(value.entries, ([key, each]) => memberFor(key, each));
  if (value.kind === 'tuple') return value.items.map((each, index) => memberFor(index, each));
  if (value.kind !== 'set' || !value.whollyKnown) return undefined;
  return value.items.map((item) => {
    if (item.kind !== 'string') throw invalid('for_each', 'The set must not contain null.', expression);
    return { key: item.value, keyValue: item, each: item };
  });
}

export function unknownRepetition({ kind, expression }: Repetition): Error {
  const what = kind === 'for_each' ? 'Its keys depend' : 'It depends';
  const detail = `${what} on values that are known only after apply, so the instances cannot be planned. Build it from known values, or first apply what it needs with -target.`;
  return invalid(kind, detail, expression);
}

function refuseMarked(kind: string, { marks }: Value, expression: Expression): void {
  if (marks === 0) return;
  const mark = marks & EPHEMERAL ? 'ephemeral' : 'sensitive';
  throw invalid(kind, `It must not be ${mark}, because the instances are shown and stored.`, expression);
}

function invalid(kind: string, detail: string, { range }: Expression): Error {
  return failure('invalid-repetition', `Invalid ${kind} argument`, detail, range);
}
