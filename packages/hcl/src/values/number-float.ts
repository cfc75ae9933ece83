import type { BigFloat, Numeric } from './value.ts';

/** The precision of a number read from text. */
export const FULL_PRECISION = 512;
/** The precision of a length, a position or any other machine integer. */
export const INT64_PRECISION = 64;
export const DOUBLE_PRECISION = 53;

/** Printing takes time and memory in proportion to the exponent, so magnitudes stay within 2 ** ±this. */
const MAX_EXPONENT = 1 << 20;

/** An operation has no numeric result, as with `0 / 0`. */
export class ArithmeticError extends Error {
  override readonly name: string = 'ArithmeticError';
}

export function isArithmeticError(error: unknown): error is ArithmeticError {
  return error instanceof Error && error.name === 'ArithmeticError';
}

export function magnitudeOf(integer: bigint): bigint {
  return integer < 0n ? -integer : integer;
}

export function bitLength(integer: bigint): number {
  if (integer === 0n) return 0;
  const hex = magnitudeOf(integer).toString(16);
  return (hex.length - 1) * 4 + 32 - Math.clz32(parseInt(hex.charAt(0), 16));
}

/** Rounds half to even. The mantissa comes out odd or zero, so that each number has one form. */
export function roundFloat(mantissa: bigint, exponent: number, precision: number): BigFloat {
  if (mantissa === 0n) return { mantissa, exponent: 0, precision };
  let magnitude = magnitudeOf(mantissa);
  const excess = Math.max(0, bitLength(magnitude) - precision);
  if (excess > 0) {
    const dropped = BigInt.asUintN(excess, magnitude);
    const half = 1n << BigInt(excess - 1);
    magnitude >>= BigInt(excess);
    if (dropped > half || (dropped === half && (magnitude & 1n) === 1n)) magnitude++;
  }
  const zeros = bitLength(magnitude & -magnitude) - 1;
  magnitude >>= BigInt(zeros);
  return { mantissa: mantissa < 0n ? -magnitude : magnitude, exponent: exponent + excess + zeros, precision };
}

/** The number must be finite. */
export function toFloat(n: Numeric): BigFloat {
  return typeof n === 'number' ? roundFloat(BigInt(n), 0, FULL_PRECISION) : n;
}

/** Takes what `roundFloat` returns, and gives a safe integer its plain form. */
export function toNumeric(float: BigFloat): Numeric {
  const integerBits = bitLength(float.mantissa) + float.exponent;
  if (float.exponent >= 0 && integerBits <= 53) return Number(float.mantissa << BigInt(float.exponent));
  if (!(Math.abs(integerBits) <= MAX_EXPONENT)) {
    throw new ArithmeticError(`a number's magnitude must be between 2^-${MAX_EXPONENT} and 2^${MAX_EXPONENT}`);
  }
  return float;
}

export function multiplyFloats(a: BigFloat, b: BigFloat, precision: number): BigFloat {
  return roundFloat(a.mantissa * b.mantissa, a.exponent + b.exponent, precision);
}

export function divideFloats(a: BigFloat, b: BigFloat, precision: number): BigFloat {
  const shift = Math.max(0, precision + 2 + bitLength(b.mantissa) - bitLength(a.mantissa));
  const dividend = magnitudeOf(a.mantissa) << BigInt(shift);
  const divisor = magnitudeOf(b.mantissa);
  // The extra low bit records a remainder, which tells "just over half" from "half".
  const quotient = ((dividend / divisor) << 1n) | (dividend % divisor === 0n ? 0n : 1n);
  const negative = a.mantissa < 0n !== b.mantissa < 0n;
  return roundFloat(negative ? -quotient : quotient, a.exponent - b.exponent - shift - 1, precision);
}

export function addFloats(a: BigFloat, b: BigFloat, precision: number): BigFloat {
  const exponent = Math.min(a.exponent, b.exponent);
  const sum = (a.mantissa << BigInt(a.exponent - exponent)) + (b.mantissa << BigInt(b.exponent - exponent));
  return roundFloat(sum, exponent, precision);
}
