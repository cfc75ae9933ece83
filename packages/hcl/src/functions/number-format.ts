import { compareNumbers, isInfinite } from '../values/index.ts';
import type { Numeric } from '../values/index.ts';
import { compactText, exactDecimal, fixedText, roundDecimal, scientificText } from '../values/number-text.ts';

/** One `%` directive of `format`. */
export interface Verb {
  readonly flags: string;
  readonly width: number;
  readonly precision: number | undefined;
  readonly letter: string;
}

function magnitude(number: Numeric, letter: string, precision: number | undefined): string {
  if (letter === 'g') return compactText(number, precision);
  const exact = exactDecimal(number);
  const places = precision ?? 6;
  if (letter === 'e') return scientificText(roundDecimal(exact, places + 1), places);
  return fixedText(roundDecimal(exact, exact.point + places), places);
}

function signOf(isNegative: boolean, flags: string): string {
  if (isNegative) return '-';
  return ['+', ' '].find((flag) => flags.includes(flag)) ?? '';
}

function padded(lead: string, digits: string, { flags, width }: Verb, withZeros: boolean): string {
  if (withZeros) return lead + digits.padStart(width - lead.length, '0');
  return flags.includes('-') ? (lead + digits).padEnd(width) : (lead + digits).padStart(width);
}

/** `%e`, `%f` and `%g`, in either case. */
export function formatFraction(number: Numeric, verb: Verb): string {
  const sign = signOf(compareNumbers(number, 0) < 0 || Object.is(number, -0), verb.flags);
  if (isInfinite(number))
    return padded(signOf(sign === '-', verb.flags.replaceAll('+', '')) || '+', 'Inf', verb, false);
  const letter = verb.letter.toLowerCase();
  const digits = magnitude(number, letter, verb.precision);
  return padded(sign, letter === verb.letter ? digits : digits.toUpperCase(), verb, verb.flags.includes('0'));
}

const BASES: Readonly<Record<string, [radix: number, prefix: string]>> = {
  b: [2, '0b'],
  o: [8, '0'],
  d: [10, ''],
  x: [16, '0x'],
};

/** `%b`, `%o`, `%d`, `%x` and `%X`. */
export function formatInteger(integer: bigint, verb: Verb): string {
  const { flags, precision, letter } = verb;
  if (integer === 0n && precision === 0) return '';
  const [radix, prefix] = BASES[letter.toLowerCase()]!;
  const digits = (integer < 0n ? -integer : integer).toString(radix).padStart(precision ?? 0, '0');
  const lead = signOf(integer < 0n, flags) + (flags.includes('#') ? prefix : '');
  const text = padded(lead, digits, verb, flags.includes('0') && !flags.includes('-') && precision === undefined);
  return letter === 'X' ? text.toUpperCase() : text;
}
