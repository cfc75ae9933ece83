import {
  addFloats,
  ArithmeticError,
  bitLength,
  divideFloats,
  DOUBLE_PRECISION,
  FULL_PRECISION,
  INT64_PRECISION,
  multiplyFloats,
  roundFloat,
  toFloat,
  toNumeric,
} from './number-float.ts';
import type { Numeric } from './value.ts';

export function isInfinite(n: Numeric): boolean {
  return n === Infinity || n === -Infinity;
}

export function isInteger(n: Numeric): boolean {
  return typeof n === 'number' ? Number.isFinite(n) : n.exponent >= 0;
}

export function fromDouble(double: number): Numeric {
  if (Number.isSafeInteger(double) || isInfinite(double)) return double;
  if (Number.isNaN(double)) throw new ArithmeticError('the result is not a number');
  let scaled = double;
  let exponent = 0;
  for (; !Number.isInteger(scaled); exponent -= 32) scaled *= 2 ** 32;
  return roundFloat(BigInt(scaled), exponent, DOUBLE_PRECISION);
}

export function fromBigInt(integer: bigint, precision: number = FULL_PRECISION): Numeric {
  return toNumeric(roundFloat(integer, 0, Math.max(precision, bitLength(integer))));
}

/** The nearest double. */
export function toDouble(n: Numeric): number {
  if (typeof n === 'number') return n;
  const bitsAboveSmallest = bitLength(n.mantissa) + n.exponent + 1074;
  if (bitsAboveSmallest < 0) return n.mantissa < 0n ? -0 : 0;
  const { mantissa, exponent } = roundFloat(n.mantissa, n.exponent, Math.min(DOUBLE_PRECISION, bitsAboveSmallest));
  return timesPowerOfTwo(Number(mantissa), exponent);
}

/** In two steps, because the power alone may be out of range when the product is not. */
export function timesPowerOfTwo(double: number, exponent: number): number {
  const half = Math.trunc(exponent / 2);
  return double * 2 ** half * 2 ** (exponent - half);
}

/** Drops the fraction, towards zero. */
export function toBigInt(n: Numeric): bigint {
  if (isInfinite(n)) throw new ArithmeticError('infinity is not a whole number');
  if (typeof n === 'number') return BigInt(n);
  return n.exponent >= 0 ? n.mantissa << BigInt(n.exponent) : n.mantissa / (1n << BigInt(-n.exponent));
}

/** Stands in for a number where only its sign matters: beside zero or an infinity. */
function standIn(n: Numeric): number {
  if (typeof n === 'number') return n;
  return n.mantissa < 0n ? -1 : 1;
}

function isZeroOrInfinite(n: Numeric): boolean {
  return n === 0 || isInfinite(n);
}

function checked(result: number, problem: string): number {
  if (Number.isNaN(result)) throw new ArithmeticError(problem);
  return result;
}

function precisionOf(n: Numeric): number {
  return typeof n === 'number' ? FULL_PRECISION : n.precision;
}

function widerPrecision(a: Numeric, b: Numeric): number {
  return Math.max(precisionOf(a), precisionOf(b));
}

/** -1, 0 or 1. */
export function compareNumbers(a: Numeric, b: Numeric): number {
  if ((typeof a === 'number' && typeof b === 'number') || isInfinite(a) || isInfinite(b)) {
    return Number(standIn(a) > standIn(b)) - Number(standIn(a) < standIn(b));
  }
  return Number(addFloats(toFloat(a), toFloat(negate(b)), 1).mantissa);
}

export function negate(n: Numeric): Numeric {
  return typeof n === 'number' ? -n : { mantissa: -n.mantissa, exponent: n.exponent, precision: n.precision };
}

export function add(a: Numeric, b: Numeric, precision: number = widerPrecision(a, b)): Numeric {
  if (typeof a === 'number' && typeof b === 'number' && Number.isSafeInteger(a + b)) return a + b;
  if (isInfinite(a) || isInfinite(b)) return checked(standIn(a) + standIn(b), 'opposite infinities have no sum');
  return toNumeric(addFloats(toFloat(a), toFloat(b), precision));
}

export function subtract(a: Numeric, b: Numeric, precision: number = widerPrecision(a, b)): Numeric {
  return add(a, negate(b), precision);
}

/** A product grows past `precision`, up to full precision, rather than lose bits. */
export function multiply(a: Numeric, b: Numeric, precision: number = widerPrecision(a, b)): Numeric {
  if (typeof a === 'number' && typeof b === 'number' && Number.isSafeInteger(a * b)) return a * b;
  if (isZeroOrInfinite(a) || isZeroOrInfinite(b)) {
    return checked(standIn(a) * standIn(b), 'zero cannot be multiplied by infinity');
  }
  const { mantissa, exponent } = multiplyFloats(toFloat(a), toFloat(b), FULL_PRECISION);
  return toNumeric({ mantissa, exponent, precision: Math.max(precision, bitLength(mantissa)) });
}

export function divide(a: Numeric, b: Numeric, precision: number = widerPrecision(a, b)): Numeric {
  if (isZeroOrInfinite(a) || isZeroOrInfinite(b)) {
    return checked(standIn(a) / standIn(b), 'zero cannot be divided by zero, nor infinity by infinity');
  }
  if (typeof a === 'number' && typeof b === 'number' && a % b === 0) return a / b;
  return toNumeric(divideFloats(toFloat(a), toFloat(b), precision));
}

/** `a - b * trunc(a / b)`, rounded at each step. As in OpenTofu, `a % 0` is `a`. */
export function modulo(
  a: Numeric,
  b: Numeric,
  dividendPrecision: number = precisionOf(a),
  divisorPrecision: number = precisionOf(b),
): Numeric {
  if (b === 0) return a;
  if (isInfinite(a) || isInfinite(b)) throw new ArithmeticError('a remainder needs finite numbers');
  if (a === 0) return standIn(b) > 0 ? a : 0;
  const exact = dividendPrecision >= INT64_PRECISION;
  if (typeof a === 'number' && typeof b === 'number' && exact) return (a % b) + 0;
  const quotient = toBigInt(divide(a, b, Math.max(dividendPrecision, divisorPrecision)));
  const multiple = multiplyFloats(toFloat(b), roundFloat(-quotient, 0, dividendPrecision), dividendPrecision);
  return toNumeric(addFloats(toFloat(a), multiple, dividendPrecision));
}
