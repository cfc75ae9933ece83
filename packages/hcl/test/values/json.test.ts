import fc from 'fast-check';
import { expect, test } from 'vitest';
import * as hcl from '../../src/values/index.ts';
import { anyType, anyValue, SEEDED } from './arbitraries.ts';

test.each([
  '9007199254740993',
  '[0.10000000000000000000001]',
  '{"a":[1e400,"x"],"b":{}}',
  '[-0]',
  '{"__proto__":1e400}',
])('%s keeps its text', (text) => expect(hcl.stringifyJson(hcl.parseJson(text))).toBe(text));

test('the exact reader and writer agree with the native ones', () => {
  fc.assert(
    fc.property(fc.jsonValue({ maxDepth: 3 }), fc.constantFrom('', '  '), (json, indent) => {
      // The order of such keys differs on purpose.
      fc.pre(!/"\d+":/.test(JSON.stringify(json)));
      const text = JSON.stringify({ a: [json, 'EXACT'], b: json }, null, indent).replace('"EXACT"', '1e400');
      expect(hcl.stringifyJson(hcl.parseJson(text), indent)).toBe(text);
    }),
    SEEDED,
  );
});

test('text is refused exactly when the native reader refuses it', () => {
  const piece = fc.constantFrom(
    '[',
    ']',
    '{',
    '}',
    ',',
    ':',
    '"a"',
    '"',
    '\\',
    '1e9',
    '0',
    '-',
    '.',
    'null',
    ' ',
    '\n',
  );
  const accepts = (read: (text: string) => unknown, text: string) => {
    try {
      return read(text) !== undefined;
    } catch (error) {
      return read === JSON.parse || hcl.isJsonError(error) ? false : error;
    }
  };
  fc.assert(
    fc.property(
      fc.string({ unit: piece, maxLength: 6 }),
      (text) => accepts(hcl.parseJson, text) === accepts(JSON.parse, text),
    ),
    { ...SEEDED, numRuns: 3000 },
  );
});

test.each([
  ['', 0],
  ['{"secret": tru}', 11],
  ['[1,]', 3],
  ['"a\nb"', 2],
  ['{} x', 3],
  ['['.repeat(5000) + ']'.repeat(5000), 1000],
])('bad text %# is refused with its offset', (text, offset) => {
  expect(() => hcl.parseJson(text)).toThrow(
    expect.objectContaining({ offset, message: expect.not.stringContaining('secret') }),
  );
});

test('half of a surrogate pair reads as the replacement character', () => {
  expect(hcl.parseJson('{"\\ud800":"\\ud83d\\ude00\\uDE00"}')).toEqual({ '\ufffd': '😀\ufffd' });
});

test('types survive JSON', () => {
  fc.assert(
    fc.property(anyType, (type) => hcl.typesEqual(hcl.typeFromJson(hcl.typeToJson(type)), type)),
    SEEDED,
  );
  const optional = ['object', { a: 'dynamic' }, ['a']];
  expect(hcl.typeToJson(hcl.typeFromJson(optional))).toEqual(optional);
  expect(hcl.typeFromJson(['tuple', null])).toEqual(hcl.tupleType([]));
  expect(() => hcl.typeFromJson(['list'])).toThrow(hcl.ConversionError);
});

test('values survive JSON text, with their type given or wrapped', () => {
  fc.assert(
    fc.property(anyValue, fc.boolean(), (value, wrapped) => {
      const type = wrapped ? hcl.dynamicType : value.type;
      return hcl.identical(
        hcl.valueFromJson(hcl.parseJson(hcl.stringifyJson(hcl.valueToJson(value, type))), type),
        value,
      );
    }),
    SEEDED,
  );
});

test('a dynamic position is wrapped, and an absent attribute is null', () => {
  const type = hcl.typeFromJson(['object', { id: 'string', input: 'dynamic' }]);
  const input = { value: [1], type: ['tuple', ['number']] };
  expect(hcl.valueToJson(hcl.valueFromJson({ input }, type), type)).toEqual({ id: null, input });
  expect(() => hcl.valueFromJson({ other: 1 }, type)).toThrow('"other" is not expected');
});

test.each([hcl.unknownValue(hcl.numberType), hcl.numberValue(Infinity)])(
  'a value with no JSON form is refused by path',
  (item) => {
    const value = hcl.tupleValue([item]);
    expect(() => hcl.valueToJson(value, value.type)).toThrow(expect.objectContaining({ path: [hcl.indexStep(0)] }));
  },
);

test('native data survives, and other objects are refused', () => {
  const data = { a: [0.1, 2n ** 70n, null, true], b: 'x' };
  expect(hcl.toNative(hcl.fromNative(data))).toEqual(data);
  expect(hcl.toNative(hcl.fromNative(1e300))).toBe(1e300);
  expect(() => hcl.fromNative(new Date())).toThrow('Date is not plain data');
  expect(() => hcl.fromNative(NaN)).toThrow(hcl.ConversionError);
});

test('keys that look like numbers are sorted as text', () => {
  expect(hcl.stringifyJson({ z: [{ a: 1, 2: 2, 10: 3, '-': 4 }], b: 5 })).toBe(
    '{"z":[{"-":4,"10":3,"2":2,"a":1}],"b":5}',
  );
});
