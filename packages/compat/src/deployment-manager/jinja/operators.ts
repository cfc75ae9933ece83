import { compareStrings } from '@clusterkit/hcl/internal';
import { MAX_INTEGER_DIGITS } from '../limits.ts';
import { percentFormat } from './formatting.ts';
import { str } from './printing.ts';
import { built, spend } from './steps.ts';
import {
  asKey,
  asString,
  checkLength,
  defined,
  fault,
  isDict,
  isNumeric,
  isSeries,
  isUndefined,
  itemsOf,
  tuple,
  typeName,
} from './values.ts';
import type { Py } from './values.ts';

export type Arithmetic = '+' | '-' | '*' | '/' | '//' | '%' | '**' | '~';
export type Comparison = '==' | '!=' | '<' | '<=' | '>' | '>=' | 'in' | 'not in';

const isOrdered = (value: Py): boolean => Array.isArray(value) || typeName(value) === 'tuple';

function unsupported(operator: string, left: Py, right: Py): never {
  return fault(`${operator} cannot join ${typeName(defined(left))} and ${typeName(defined(right))}`);
}

function sameNumber(left: boolean | bigint | number, right: boolean | bigint | number): boolean {
  return Number(left) === Number(right) && !(left < right) && !(left > right);
}

const zeroWithSignOf = (value: number): number => (value < 0 || Object.is(value, -0) ? -0 : 0);

export function equal(left: Py, right: Py): boolean {
  if (left === right) return true;
  if (isNumeric(left) && isNumeric(right)) return sameNumber(left, right);
  if (typeof left !== 'object' || typeName(left) !== typeName(right)) return false;
  spend(2);
  if (isDict(left) && isDict(right)) {
    return left.size === right.size && [...left].every(([key, item]) => right.has(key) && equal(item, right.get(key)!));
  }
  if (!Array.isArray(left) && !isSeries(left)) return isUndefined(left);
  const [ours, theirs] = [itemsOf(left), itemsOf(right)];
  return ours.length === theirs.length && ours.every((item, index) => equal(item, theirs[index]!));
}

export function order(left: Py, right: Py): number {
  if (isNumeric(left) && isNumeric(right)) {
    if (left < right) return -1;
    if (left > right) return 1;
    return equal(left, right) ? 0 : NaN;
  }
  if (typeof left === 'string' && typeof right === 'string') return compareStrings(left, right);
  if (!isOrdered(left) || typeName(left) !== typeName(right)) return unsupported('a comparison', left, right);
  const [ours, theirs] = [itemsOf(left), itemsOf(right)];
  const index = ours.findIndex((item, at) => at < theirs.length && !equal(item, theirs[at]!));
  return index < 0 ? ours.length - theirs.length : order(ours[index]!, theirs[index]!);
}

function contains(container: Py, item: Py): boolean {
  if (typeof container === 'string') return container.includes(asString(item));
  if (isDict(container)) return !isUndefined(item) && container.has(asKey(item));
  return itemsOf(container).some((candidate) => equal(candidate, item));
}

export function compare(operator: Comparison, left: Py, right: Py): boolean {
  switch (operator) {
    case '==':
      return equal(left, right);
    case '!=':
      return !equal(left, right);
    case '<':
      return order(left, right) < 0;
    case '<=':
      return order(left, right) <= 0;
    case '>':
      return order(left, right) > 0;
    case '>=':
      return order(left, right) >= 0;
    case 'in':
      return contains(right, left);
    case 'not in':
      return !contains(right, left);
  }
}

function checkDigits(count: number): void {
  if (count > MAX_INTEGER_DIGITS) fault(`the result is longer than the limit of ${MAX_INTEGER_DIGITS} digits`);
}

/** Division rounds down, and a remainder has the sign of the divisor. */
function onIntegers(operator: Arithmetic, left: bigint, right: bigint): bigint {
  if (operator === '+') return left + right;
  if (operator === '-') return left - right;
  if (operator === '*') {
    checkDigits(String(left).length + String(right).length);
    return left * right;
  }
  if (operator === '**') {
    checkDigits(Math.log10(Math.abs(Number(left))) * Number(right));
    return left ** right;
  }
  const remainder = ((left % right) + right) % right;
  return operator === '%' ? remainder : (left - remainder) / right;
}

function onFloats(operator: Arithmetic, left: number, right: number): number {
  if (operator === '+') return left + right;
  if (operator === '-') return left - right;
  if (operator === '*') return left * right;
  if (operator === '/') return left / right;
  if (operator === '**')
    return Number.isFinite(left ** right) ? left ** right : fault('the power has no finite real value');
  const truncated = left % right;
  const wraps = truncated !== 0 && truncated < 0 !== right < 0;
  if (operator === '%') return wraps ? truncated + right : truncated || zeroWithSignOf(right);
  return Math.round((left - truncated) / right - Number(wraps)) || zeroWithSignOf(left / right);
}

function repeated(sequence: Py, times: Py): Py | undefined {
  if (typeof times !== 'bigint' && typeof times !== 'boolean') return undefined;
  const count = Math.max(0, Number(times));
  if (typeof sequence === 'string') {
    checkLength(sequence.length * count, 'characters');
    return built(sequence.repeat(count));
  }
  if (!isOrdered(sequence)) return undefined;
  const items = itemsOf(sequence);
  checkLength(items.length * count, 'items');
  const result = Array.from({ length: items.length * count }, (_, index) => items[index % items.length]!);
  return built(Array.isArray(sequence) ? result : tuple(result));
}

export function calculate(operator: Arithmetic, left: Py, right: Py): Py {
  if (operator === '~' || (operator === '+' && typeof left === 'string' && typeof right === 'string')) {
    const text = str(left) + str(right);
    checkLength(text.length, 'characters');
    return text;
  }
  if (isNumeric(left) && isNumeric(right)) {
    if (Number(right) === 0 && ['/', '//', '%'].includes(operator)) fault('this divides by zero');
    const isFloat =
      typeof left === 'number' ||
      typeof right === 'number' ||
      operator === '/' ||
      (operator === '**' && Number(right) < 0);
    return isFloat
      ? onFloats(operator, Number(left), Number(right))
      : onIntegers(operator, BigInt(left), BigInt(right));
  }
  if (operator === '%' && typeof left === 'string') return percentFormat(left, right);
  if (operator === '+' && isOrdered(left) && typeName(left) === typeName(right)) {
    const items = [...itemsOf(left), ...itemsOf(right)];
    checkLength(items.length, 'items');
    return built(Array.isArray(left) ? items : tuple(items));
  }
  return (
    (operator === '*' ? (repeated(left, right) ?? repeated(right, left)) : undefined) ??
    unsupported(operator, left, right)
  );
}
