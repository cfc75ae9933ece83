import {
  dynamicType,
  fromNative,
  identical,
  listValue,
  nullValue,
  numberType,
  numberValue,
  objectValue,
  parseNumber,
  setValue,
  stringType,
  stringValue,
  tupleValue,
  unknownValue,
} from '@clusterkit/hcl/internal';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { packValue, unpackValue } from '../../src/plugin/wire-value.ts';

const hex = (value, type = value.type) => Buffer.from(packValue(value, type).msgpack).toString('hex');
const fromHex = (text, type) => unpackValue({ msgpack: Buffer.from(text, 'hex') }, type);

test('unknowns and dynamic values are laid out as go-cty reads them', () => {
  expect(hex(unknownValue(stringType))).toBe('d40000');
  expect(hex(unknownValue(stringType, { notNull: true, prefix: 'a' }))).toBe('c7060c8201c202a161');
  expect(hex(stringValue('a'), dynamicType)).toBe(`92c408${Buffer.from('"string"').toString('hex')}a161`);
  expect(hex(nullValue())).toBe('c0');
  expect(fromHex('c7070c8201c2039205c3', numberType).refinements).toMatchObject({
    notNull: true,
    min: { value: 5, inclusive: true },
  });
});

test('a value that does not fit the schema is an error', () => {
  expect(() => fromHex('01', stringType)).toThrow(/does not fit/);
  expect(() => fromHex('80', fromNative({ a: 1 }).type)).toThrow(/does not fit/);
});

test('every value comes back as it went', () => {
  const text = fc.oneof(
    fc.string({ unit: 'grapheme' }),
    fc.constantFrom('__proto__', 'constructor', '1', `\ufeff${'a'.repeat(300)}`),
  );
  const leaf = fc.oneof(
    text.map(stringValue),
    fc
      .double({ noNaN: true })
      .filter((double) => double !== 0 && Math.abs(double) < 2 ** 53)
      .map((double) => numberValue(double)),
    fc.bigInt().map((integer) => numberValue(integer)),
    fc.constantFrom(
      numberValue(parseNumber('0.1')),
      fromNative(true),
      nullValue(),
      nullValue(stringType),
      unknownValue(),
      unknownValue(numberType),
    ),
  );
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      leaf,
      fc.array(tie('value'), { maxLength: 3 }).map(tupleValue),
      fc.uniqueArray(fc.tuple(text, tie('value')), { maxLength: 3, selector: ([key]) => key }).map(objectValue),
      leaf.map((item) => listValue(item.type, [item])),
      fc.array(text.map(stringValue)).map((items) => setValue(stringType, items)),
    ),
  }));
  const returns = (sent) =>
    [sent.type, dynamicType].every((type) => identical(unpackValue(packValue(sent, type), type), sent));
  fc.assert(fc.property(value, returns), { seed: 1, numRuns: 300 });
});
