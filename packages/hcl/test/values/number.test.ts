import fc from 'fast-check';
import { expect, test } from 'vitest';
import * as hcl from '../../src/values/index.ts';
import { decimalText, SEEDED } from './arbitraries.ts';

const n = (text: string) => hcl.parseNumber(text)!;
const finiteDouble = fc.double({ noNaN: true, noDefaultInfinity: true });

test.each([
  ['0.10', '0.1'],
  ['1e21', '1000000000000000000000'],
  ['-1.5E-7', '-0.00000015'],
  ['9007199254740993', '9007199254740993'],
  ['.5', '0.5'],
  ['5.', '5'],
  ['+007', '7'],
  ['1p3', '8'],
  ['-0.0', '-0'],
  ['inf', '+Inf'],
])('%s prints as %s', (text, printed) => {
  expect(hcl.formatNumber(n(text))).toBe(printed);
});

test.each([
  '',
  '.',
  '1e',
  ' 1',
  '0x10',
  '1_0',
  'NaN',
  'Infinity',
  '1e999999999',
  '1e-999999999',
  '1e99999999999999999999',
])('"%s" is refused', (text) => expect(hcl.parseNumber(text)).toBeUndefined());

test('fractions are binary, with the precision of their operands', () => {
  expect(hcl.formatNumber(hcl.add(n('0.1'), n('0.2')))).toBe('0.3');
  expect(hcl.formatNumber(hcl.subtract(n('0.3'), n('0.1')))).toMatch(/^0\.20{150,}2$/);
  expect(hcl.formatNumber(hcl.divide(1, 3))).toMatch(/^0\.3{154}5$/);
  expect(hcl.formatNumber(hcl.divide(1, 3, hcl.INT64_PRECISION))).toBe('0.33333333333333333334');
});

test('zero and infinity follow OpenTofu', () => {
  expect([hcl.divide(-1, 0), hcl.modulo(5, 0), hcl.modulo(-4, 2), hcl.multiply(n('-0.5'), 0)]).toEqual([
    -Infinity,
    5,
    0,
    -0,
  ]);
  expect(() => hcl.divide(0, 0)).toThrow(hcl.ArithmeticError);
  expect(() => hcl.subtract(Infinity, Infinity)).toThrow(hcl.ArithmeticError);
  expect(() => hcl.multiply(n('1e300000'), n('1e300000'))).toThrow(/magnitude/);
});

test('integer arithmetic agrees with BigInt on both sides of the safe range', () => {
  const integer = fc.oneof(fc.bigInt(-(2n ** 54n), 2n ** 54n), fc.bigInt(-(2n ** 200n), 2n ** 200n));
  fc.assert(
    fc.property(integer, integer, (a, b) => {
      fc.pre(b !== 0n);
      const results = [hcl.add, hcl.subtract, hcl.multiply, hcl.modulo].map((operate) =>
        operate(n(String(a)), n(String(b))),
      );
      expect(results.map(hcl.toBigInt)).toEqual([a + b, a - b, a * b, a % b]);
      for (const result of results) expect(typeof result === 'number').toBe(Number.isSafeInteger(hcl.toDouble(result)));
      expect(hcl.compareNumbers(n(String(a)), n(String(b)))).toBe(Math.sign(Number(a - b)));
    }),
    SEEDED,
  );
});

test('at 53 bits, sums and quotients round as the processor does', () => {
  const ordinary = fc.double({ min: 1e-9, max: 1e9, noNaN: true });
  fc.assert(
    fc.property(ordinary, ordinary, (a, b) => {
      const [x, y] = [hcl.numberValue(a).value, hcl.numberValue(b).value];
      expect([hcl.add(x, y, 53), hcl.subtract(x, y, 53), hcl.divide(x, y, 53)].map(hcl.toDouble)).toEqual([
        a + b,
        a - b,
        a / b,
      ]);
    }),
    SEEDED,
  );
});

test('a printed number reads back the same, and its double is the nearest', () => {
  fc.assert(
    fc.property(decimalText, (text) => {
      expect(n(hcl.formatNumber(n(text)))).toEqual(n(text));
      expect(hcl.toDouble(n(text))).toBe(Number(text));
    }),
    SEEDED,
  );
});

test('every double survives', () => {
  fc.assert(
    fc.property(finiteDouble, (double) => Object.is(hcl.toDouble(hcl.numberValue(double).value), double)),
    SEEDED,
  );
});
