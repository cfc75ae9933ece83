import fc from 'fast-check';
import { expect, test } from 'vitest';
import * as hcl from '../../src/values/index.ts';
import { anyType, anyValue, SEEDED, valueOf } from './arbitraries.ts';

const { fromNative, toNative, SENSITIVE, EPHEMERAL } = hcl;
const setOf = (...data: unknown[]) => hcl.setValue(fromNative(data[0]).type, data.map(fromNative));

test('text is normalised, and keys are in code point order', () => {
  const object = hcl.objectValue(['😀', '\uff5e', 'e\u0301', '9', '10', 'é'].map((key) => [key, hcl.stringValue(key)]));
  expect([...object.entries.keys()]).toEqual(['10', '9', 'é', '\uff5e', '😀']);
  expect(hcl.stringValue('e\u0301').value).toBe('é');
});

test('a set orders primitives by value and other members by their spelling, with null last', () => {
  expect(toNative(setOf(10, null, 9, 10))).toEqual([9, 10, null]);
  expect(toNative(setOf([9], [10], [1]))).toEqual([[10], [1], [9]]);
  expect(toNative(setOf(['a'], ['a\n'], ['a b']))).toEqual([['a b'], ['a'], ['a\n']]);
});

test("a set keeps every unknown, and takes over its members' marks", () => {
  const unknown = hcl.unknownValue(hcl.stringType);
  const set = hcl.setValue(hcl.stringType, [unknown, hcl.withMarks(hcl.stringValue('a'), SENSITIVE), unknown]);
  expect(set).toMatchObject({ marks: SENSITIVE, whollyKnown: false, items: [hcl.stringValue('a'), unknown, unknown] });
});

test('a set does not depend on the order or repetition of its members', () => {
  fc.assert(
    fc.property(
      anyType.chain((type) => fc.tuple(fc.constant(type), fc.array(valueOf(type), { maxLength: 5 }))),
      ([type, items]) =>
        hcl.identical(hcl.setValue(type, items), hcl.setValue(type, [...items.toReversed(), ...items])),
    ),
    SEEDED,
  );
});

test('keys, identity and == agree', () => {
  fc.assert(
    fc.property(
      anyType.chain((type) => fc.tuple(valueOf(type), valueOf(type))),
      ([a, b]) => {
        expect(hcl.valueKey(a) === hcl.valueKey(b)).toBe(hcl.identical(a, b));
        expect(toNative(hcl.equals(a, b))).toBe(hcl.identical(a, b));
      },
    ),
    SEEDED,
  );
});

test('marks can be taken off as paths and put back', () => {
  fc.assert(
    fc.property(anyValue, fc.infiniteStream(fc.constantFrom(0, 0, SENSITIVE, EPHEMERAL)), (value, marks) => {
      const marked = hcl.transform(value, (part) => hcl.withMarks(part, marks.next().value));
      const paths = hcl.markedPaths(marked);
      expect(hcl.unmarkDeep(marked).deepMarks).toBe(0);
      expect(hcl.unmarkDeep(marked, EPHEMERAL).deepMarks).toBe(marked.deepMarks & SENSITIVE);
      expect(hcl.markedPaths(hcl.markPaths(hcl.unmarkDeep(marked), paths))).toEqual(paths);
      for (const { path, marks: found } of paths) expect(hcl.valueAt(marked, path)!.marks & found).toBe(found);
    }),
    SEEDED,
  );
});

test('paths are printed without their marked keys', () => {
  const secret = { kind: 'index', key: hcl.withMarks(hcl.stringValue('x'), SENSITIVE) } as const;
  expect(hcl.pathText([hcl.attributeStep('a'), hcl.indexStep(0), hcl.indexStep('k'), secret])).toBe(
    '.a[0]["k"][(sensitive)]',
  );
});

test('unknowns become nulls of their type', () => {
  const list = (item: hcl.Value) => hcl.listValue(hcl.numberType, [item]);
  expect(hcl.unknownAsNull(list(hcl.unknownValue()))).toEqual(list(hcl.nullValue(hcl.numberType)));
});

test('a conversion gives the wanted type or a ConversionError, and a second one changes nothing', () => {
  fc.assert(
    fc.property(anyValue, anyType, (value, type) => {
      expect(hcl.convert(value, structuredClone(value.type))).toBe(value);
      const result = hcl.tryConvert(value, type);
      if (hcl.isConversionError(result)) return;
      expect(hcl.canConvert(value.type, type) && hcl.typesEqual(result.type, type)).toBe(true);
      expect(hcl.convert(result, type)).toBe(result);
    }),
    { ...SEEDED, numRuns: 1000 },
  );
});

// With objects OpenTofu may unify in two steps, the first of which drops attributes.
test('every type without objects converts to what it unifies as', () => {
  fc.assert(
    fc.property(fc.array(anyType, { minLength: 1, maxLength: 3 }), (types) => {
      fc.pre(!JSON.stringify(types).includes('object'));
      const unified = hcl.unify(types);
      return !unified || types.every((type) => hcl.canConvert(type, unified));
    }),
    { ...SEEDED, numRuns: 1000 },
  );
});

test('a conversion error has a path, except inside a marked value', () => {
  const value = fromNative({ key: ['x'] });
  const type = hcl.mapType(hcl.listType(hcl.numberType));
  const describe = (given: hcl.Value) =>
    hcl.describeConversionError(hcl.tryConvert(given, type) as hcl.ConversionError);
  expect(describe(value)).toBe('at .key[0], a number is required');
  expect(describe(hcl.withMarks(value, SENSITIVE))).not.toContain('key');
});

test('a large value is converted once', () => {
  const tuple = fromNative(Array.from({ length: 1000 }, (_, i) => i));
  expect(hcl.convert(tuple, hcl.listType(hcl.stringType))).toBe(hcl.convert(tuple, hcl.listType(hcl.stringType)));
});
