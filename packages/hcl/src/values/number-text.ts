import {
  bitLength,
  divideFloats,
  FULL_PRECISION,
  isArithmeticError,
  magnitudeOf,
  multiplyFloats,
  roundFloat,
  toFloat,
  toNumeric,
} from './number-float.ts';
import type { BigFloat, Numeric } from './value.ts';

const SHORT_INTEGER = /^[-+]?\d{1,15}$/;
const INFINITY = /^[-+]?[Ii]nf$/;
const DECIMAL = /^([-+]?)(\d*)(?:\.(\d*))?(?:([eEpP])([-+]?\d+))?$/;

/** Reads what OpenTofu reads as a number. Undefined for other text, and for a magnitude out of range. */
export function parseNumber(text: string): Numeric | undefined {
  if (SHORT_INTEGER.test(text)) return Number(text);
  if (INFINITY.test(text)) return text.startsWith('-') ? -Infinity : Infinity;
  const match = DECIMAL.exec(text);
  if (!match) return undefined;
  const [, sign = '', whole = '', fraction = '', marker = 'e', power = '0'] = match;
  if (whole === '' && fraction === '') return undefined;
  const mantissa = BigInt(sign + whole + fraction);
  if (mantissa === 0n) return sign === '-' ? -0 : 0;
  const twos = Number(power) - fraction.length;
  if (Math.abs(twos) > 2 ** 31) return undefined;
  const fives = marker.toLowerCase() === 'e' ? twos : -fraction.length;
  const scale = fives < 0 ? divideFloats : multiplyFloats;
  const unscaled = { mantissa, exponent: twos, precision: FULL_PRECISION };
  try {
    return toNumeric(scale(unscaled, powerOfFive(Math.abs(fives)), FULL_PRECISION));
  } catch (error) {
    if (isArithmeticError(error)) return undefined;
    throw error;
  }
}

/** Rounds where Go's `math/big` does, so that even `1e400` has the same last bit. */
function powerOfFive(power: number): BigFloat {
  const exactPart = Math.min(power, 27);
  let result = roundFloat(5n ** BigInt(exactPart), 0, FULL_PRECISION + 64);
  let square = toFloat(5);
  for (let rest = power - exactPart; rest > 0; rest = Math.floor(rest / 2)) {
    if (rest % 2 === 1) result = multiplyFloats(result, square, FULL_PRECISION + 64);
    square = multiplyFloats(square, square, FULL_PRECISION + 128);
  }
  return result;
}

/** The magnitude `0.digits * 10 ** point`. The digits have no zero at either end, so zero has none. */
interface Decimal {
  readonly digits: string;
  readonly point: number;
}

function trimmed(digits: string, point: number): Decimal {
  let end = digits.length;
  while (digits[end - 1] === '0') end--;
  return { digits: digits.slice(0, end), point: end === 0 ? 0 : point };
}

function decimalOf(magnitude: bigint, exponent: number): Decimal {
  const digits = String(exponent >= 0 ? magnitude << BigInt(exponent) : magnitude * 5n ** BigInt(-exponent));
  return trimmed(digits, digits.length + Math.min(exponent, 0));
}

/** Every digit of a finite number. */
export function exactDecimal(n: Numeric): Decimal {
  const { mantissa, exponent } = toFloat(n);
  return decimalOf(magnitudeOf(mantissa), exponent);
}

function cut({ digits, point }: Decimal, length: number, up: boolean): Decimal {
  if (length >= digits.length) return { digits, point };
  const kept = digits.slice(0, length);
  if (!up) return trimmed(kept, point);
  const raised = String(BigInt(kept) + 1n);
  return trimmed(raised, point + raised.length - length);
}

/** Keeps `length` digits, rounding half to even. */
export function roundDecimal(decimal: Decimal, length: number): Decimal {
  if (length < 0) return { digits: '', point: 0 };
  const { digits } = decimal;
  const next = digits.charAt(length);
  const isTie = next === '5' && length + 1 === digits.length;
  return cut(decimal, length, isTie ? Number(digits.charAt(length - 1)) % 2 === 1 : next >= '5');
}

/** The fewest digits that still identify a finite number at its precision. */
function shortestDecimal(n: Numeric): Decimal {
  const exact = exactDecimal(n);
  if (typeof n === 'number') return exact;
  // With one bit more than the precision, the midpoints to both neighbours are one unit away.
  const shift = n.precision + 1 - bitLength(n.mantissa);
  const widened = magnitudeOf(n.mantissa) << BigInt(shift);
  const lower = decimalOf(widened - 1n, n.exponent - shift).digits;
  const upper = decimalOf(widened + 1n, n.exponent - shift).digits;
  const midpointsRoundHere = (widened & 2n) === 0n;
  for (let length = 1; length <= exact.digits.length; length++) {
    const digit = Number(exact.digits.charAt(length - 1));
    const low = Number(lower.charAt(length - 1));
    const high = Number(upper.charAt(length - 1));
    const canGoDown = low !== digit || (midpointsRoundHere && length === lower.length);
    const canGoUp = high !== digit && (midpointsRoundHere || digit + 1 < high || length < upper.length);
    if (canGoDown && canGoUp) return roundDecimal(exact, length);
    if (canGoDown || canGoUp) return cut(exact, length, canGoUp);
  }
  return exact;
}

function positional(decimal: Decimal): string {
  return fixedText(decimal, decimal.digits.length - decimal.point);
}

export function fixedText({ digits, point }: Decimal, places: number): string {
  const whole = point > 0 ? digits.slice(0, point).padEnd(point, '0') : '0';
  const fraction = '0'.repeat(Math.max(0, -point)) + digits.slice(Math.max(0, point));
  return places > 0 ? `${whole}.${fraction.padEnd(places, '0')}` : whole;
}

export function scientificText({ digits, point }: Decimal, places: number): string {
  const exponent = digits === '' ? 0 : point - 1;
  const power = String(Math.abs(exponent)).padStart(2, '0');
  return `${fixedText({ digits, point: 1 }, places)}e${exponent < 0 ? '-' : '+'}${power}`;
}

/** Go's `%g`, without the sign. */
export function compactText(number: Numeric, precision: number | undefined): string {
  const significant = precision === undefined ? 6 : Math.max(1, precision);
  const decimal = precision === undefined ? shortestDecimal(number) : roundDecimal(exactDecimal(number), significant);
  const { digits, point } = decimal;
  return point < -3 || point > significant ? scientificText(decimal, digits.length - 1) : positional(decimal);
}

/** The text that converting to a string gives: never with an exponent. */
export function formatNumber(n: Numeric): string {
  if (typeof n !== 'number') return (n.mantissa < 0n ? '-' : '') + positional(shortestDecimal(n));
  if (Number.isFinite(n)) return Object.is(n, -0) ? '-0' : String(n);
  return n > 0 ? '+Inf' : '-Inf';
}

/** Go's `%.10g`, by which OpenTofu orders the numbers inside a set's members. */
export function formatTenDigits(n: Numeric): string {
  if (typeof n === 'number' && (Math.abs(n) < 1e10 || !Number.isFinite(n))) return formatNumber(n);
  return (toFloat(n).mantissa < 0n ? '-' : '') + compactText(n, 10);
}

/** Equal for numbers that `==` finds equal: integers by value, fractions by how they print. */
export function numberKey(n: Numeric): string {
  if (typeof n === 'number') return String(n);
  return n.exponent >= 0 ? `${n.mantissa}p${n.exponent}` : formatNumber(n);
}

export function numbersEqual(a: Numeric, b: Numeric): boolean {
  if (typeof a === 'number' || typeof b === 'number') return a === b;
  if (a.precision === b.precision && a.mantissa === b.mantissa && a.exponent === b.exponent) return true;
  return numberKey(a) === numberKey(b);
}
