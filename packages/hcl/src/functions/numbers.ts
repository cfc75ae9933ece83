import {
  compareNumbers,
  countValue,
  DOUBLE_PRECISION,
  INT64_PRECISION,
  isInteger,
  negate,
  numberType,
  numberValue,
  toBigInt,
  toDouble,
  unknownValue,
  withMarks,
} from '../values/index.ts';
import type { Value } from '../values/index.ts';
import { logarithm, power } from './doubles.ts';
import { FunctionError } from './function.ts';
import type { HclFunction } from './function.ts';
import {
  anyParameter,
  convertArgument,
  define,
  integerOf,
  isSequenceType,
  itemsOf,
  numberOf,
  numberParameter,
  numericOf,
  plus,
  quoted,
  textOf,
} from './signature.ts';
import type { FunctionGroup } from './signature.ts';

const DIGITS = '0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ';

function rounding(direction: 1 | -1): HclFunction {
  return define({
    parameters: [numberParameter('num')],
    returns: numberType,
    call([value]) {
      const { value: number, precision } = numberOf(value);
      if (typeof number === 'number') return numberValue(number + 0, precision);
      if (isInteger(number)) return value;
      const isCutShort = compareNumbers(number, 0) * direction > 0;
      return numberValue(toBigInt(number) + BigInt(isCutShort ? direction : 0), precision);
    },
  });
}

function extreme(direction: 1 | -1): HclFunction {
  return define({
    parameters: [],
    variadic: numberParameter('numbers', { allowDynamicType: true }),
    returns: numberType,
    call(args) {
      if (args.length === 0) throw new FunctionError('at least one number is required');
      return args.reduce((best, next) =>
        compareNumbers(numericOf(next), numericOf(best)) * direction > 0 ? next : best,
      );
    },
  });
}

function doubleOf(value: Value, argument: number): number {
  const number = numericOf(value);
  const double = toDouble(number);
  if (typeof number === 'number' || Number.isFinite(double)) return double;
  throw new FunctionError('the number is too large for 64-bit floating point', argument);
}

function onDoubles(second: string, compute: (a: number, b: number) => number): HclFunction {
  return define({
    parameters: [numberParameter('num'), numberParameter(second)],
    returns: numberType,
    call([a, b]) {
      const result = compute(doubleOf(a, 0), doubleOf(b, 1));
      if (Number.isNaN(result)) throw new FunctionError('the result is not a real number');
      return numberValue(result, DOUBLE_PRECISION);
    },
  });
}

/** Halves the digits each time, which keeps a very long number from taking quadratic time. */
function fromDigits(digits: readonly number[], base: bigint): bigint {
  if (digits.length <= 32) return digits.reduce((sum, digit) => sum * base + BigInt(digit), 0n);
  const low = digits.length >> 1;
  return fromDigits(digits.slice(0, -low), base) * base ** BigInt(low) + fromDigits(digits.slice(-low), base);
}

function parseInteger(text: string, base: number): bigint {
  if (base < 2 || base > DIGITS.length) throw new FunctionError('the base must be from 2 to 62', 1);
  const unsigned = text.replace(/^[+-]/, '');
  const spelling = base <= 36 ? unsigned.replace(/[A-Z]+/g, (letters) => letters.toLowerCase()) : unsigned;
  const digits = Array.from(spelling, (character) => DIGITS.indexOf(character));
  if (digits.length === 0 || digits.some((digit) => digit < 0 || digit >= base)) {
    throw new FunctionError(`${quoted(text)} is not a whole number in base ${base}`, 0);
  }
  return fromDigits(digits, BigInt(base)) * (text.startsWith('-') ? -1n : 1n);
}

export function numberFunctions(): FunctionGroup {
  return {
    abs: define({
      parameters: [numberParameter('num', { allowDynamicType: true, allowMarked: true })],
      returns: numberType,
      call([value]) {
        const { value: number, precision } = numberOf(value);
        const isNegative = compareNumbers(number, 0) < 0 || Object.is(number, -0);
        return isNegative ? withMarks(numberValue(negate(number), precision), value.marks) : value;
      },
    }),
    ceil: rounding(1),
    floor: rounding(-1),
    max: extreme(1),
    min: extreme(-1),
    log: onDoubles('base', (number, base) => logarithm(number) / logarithm(base)),
    pow: onDoubles('power', power),
    signum: define({
      parameters: [numberParameter('num')],
      returns: numberType,
      call: ([value]) => countValue(Math.sign(integerOf(value, 0))),
    }),
    parseint: define({
      parameters: [anyParameter('number'), numberParameter('base')],
      returns([text]) {
        if (text.type.kind !== 'string') throw new FunctionError('a string is required', 0);
        return numberType;
      },
      call: ([text, base]) => numberValue(parseInteger(textOf(text), integerOf(base, 1)), INT64_PRECISION),
    }),
    sum: define({
      parameters: [anyParameter('list')],
      returns: numberType,
      call([list]) {
        if (!isSequenceType(list.type)) throw new FunctionError('a list, set or tuple of numbers is required', 0);
        if (itemsOf(list).length === 0) throw new FunctionError('an empty list has no sum; add a 0 to it', 0);
        if (!list.whollyKnown) return unknownValue(numberType);
        return itemsOf(list)
          .map((item) => numberOf(convertArgument(item, numberType, 0)))
          .reduce(plus);
      },
    }),
  };
}
