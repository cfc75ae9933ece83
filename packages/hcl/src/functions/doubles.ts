// `log` and `pow` round as Go's do on x86-64. JavaScript's own often differ in the last digit, which would show up as a change.

import { add, multiply, numberValue, toDouble } from '../values/index.ts';
import { timesPowerOfTwo } from '../values/number.ts';

/** Splits a finite, non-zero number into a fraction of magnitude in [0.5, 1) and a power of two. */
function split(x: number): [fraction: number, exponent: number] {
  let exponent = Math.floor(Math.log2(Math.abs(x))) + 1;
  if (Math.abs(timesPowerOfTwo(x, -exponent)) < 0.5) exponent--;
  if (Math.abs(timesPowerOfTwo(x, -exponent)) >= 1) exponent++;
  return [timesPowerOfTwo(x, -exponent), exponent];
}

const LN2_HIGH = 0.6931471803691238;
const LN2_LOW = 1.9082149292705877e-10;
const ODD_TERMS = [0.6666666666666735, 0.2857142874366239, 0.1818357216161805, 0.14798198605116586];
const EVEN_TERMS = [0.3999999999940942, 0.22222198432149784, 0.15313837699209373];

const polynomial = (terms: number[], x: number): number => terms.reduceRight((sum, term) => term + x * sum);

export function logarithm(x: number): number {
  if (!(x > 0 && x < Infinity)) return Math.log(x);
  const [fraction, exponent] = split(x);
  const [f, k] = fraction < Math.SQRT1_2 ? [fraction * 2 - 1, exponent - 1] : [fraction - 1, exponent];
  const s = f / (2 + f);
  const s2 = s * s;
  const s4 = s2 * s2;
  const series = s2 * polynomial(ODD_TERMS, s4) + s4 * polynomial(EVEN_TERMS, s4);
  const halfSquare = 0.5 * f * f;
  return k * LN2_HIGH - (halfSquare - (s * (halfSquare + series) + k * LN2_LOW) - f);
}

/** `a * b + c`, rounded once. */
function fused(a: number, b: number, c: number): number {
  const EXACT = 512;
  return toDouble(add(multiply(numberValue(a).value, numberValue(b).value, EXACT), numberValue(c).value, EXACT));
}

/** A Taylor series for a sixteenth of the reduced argument, which is then squared four times. */
function exponential(x: number): number {
  if (Number.isNaN(x)) return x;
  // Adding a large number rounds half to even, which `Math.round` does not.
  const k = x * Math.LOG2E + 2 ** 52 * 1.5 - 2 ** 52 * 1.5;
  const small = fused(-k, 2.8235290563031577e-13, fused(-k, 0.693147180559663, x)) / 16;
  const terms = [40320, 5040, 720, 120, 24, 6, 2, 1].map((factorial) => 1 / factorial);
  let lessOne = small * terms.reduce((sum, term) => fused(sum, small, term));
  for (let squarings = 0; squarings < 3; squarings++) lessOne *= lessOne + 2;
  return timesPowerOfTwo(fused(lessOne, lessOne + 2, 1), k);
}

export function power(base: number, exponent: number): number {
  if (base === 1 || (base === -1 && Math.abs(exponent) === Infinity)) return 1;
  if (base === 0 || !Number.isFinite(base) || Math.abs(exponent) >= 2 ** 53) return base ** exponent;
  if (Math.abs(exponent) === 0.5) return exponent > 0 ? Math.sqrt(base) : 1 / Math.sqrt(base);

  let whole = Math.trunc(Math.abs(exponent));
  let rest = Math.abs(exponent) - whole;
  if (rest > 0.5) [whole, rest] = [whole + 1, rest - 1];
  let result = rest === 0 ? 1 : exponential(rest * logarithm(base));
  let resultExponent = 0;
  for (let [square, squareExponent] = split(base); whole > 0; whole = Math.floor(whole / 2)) {
    if (whole % 2 === 1) {
      result *= square;
      resultExponent += squareExponent;
    }
    square *= square;
    squareExponent *= 2;
    if (square < 0.5) [square, squareExponent] = [square * 2, squareExponent - 1];
  }
  return exponent < 0 ? timesPowerOfTwo(1 / result, -resultExponent) : timesPowerOfTwo(result, resultExponent);
}
