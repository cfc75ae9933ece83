import fc from 'fast-check';
import { parseInstanceAddress, parseSelector } from '../src/address-syntax.ts';
import { expect, test } from 'vitest';
import { compareAddresses, declaredText, instanceAddress, keyText, selectorText, selects } from '../src/address.ts';
import { SelectorSet } from '../src/selector-set.ts';

test.each([
  [3, '[3]'],
  ['a b', '["a b"]'],
  ['"\\\n\t', String.raw`["\"\\\n\t"]`],
  ['${a} %{b} $5', '["$${a} %%{b} $5"]'],
  ['é😀\u00a0\u0001\u{e0001}', String.raw`["é😀\u00a0\u0001\U000e0001"]`],
])('writes the key %j', (key, text) => expect(keyText(key)).toBe(text));

test('reads back every address that it writes', () => {
  const key = fc.oneof(
    fc.constant(undefined),
    fc.nat(),
    fc.string({ unit: 'binary' }).map((text) => text.normalize()),
    fc.string({ unit: fc.constantFrom('$', '%', '"', '\\', 'a', '}') }),
  );
  const name = fc.constantFrom('a', 'module', 'data', 'b-c');
  const steps = fc.array(fc.record({ name, key }, { noNullPrototype: true }), { maxLength: 3 });
  fc.assert(
    fc.property(steps, fc.constantFrom('managed', 'data', 'ephemeral'), name, key, (module, mode, label, last) => {
      const address = instanceAddress(module, { mode, type: 't_x', name: label }, last);
      expect(parseInstanceAddress(address.text)).toEqual(address);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test('orders addresses as OpenTofu lists them', () => {
  const texts = [
    'data.z.z',
    'a.a',
    'a.b[2]',
    'a.b[10]',
    'a.b["1"]',
    'module.a[1].a.a',
    'module.b.a.a',
    'module.a.module.a.a.a',
  ];
  expect(
    texts
      .toReversed()
      .map(parseInstanceAddress)
      .sort(compareAddresses)
      .map(({ text }) => text),
  ).toEqual(texts);
});

test.each([
  ['a.b', 'a.b[0]', true, true],
  ['a.b[1]', 'a.b[0]', false, true],
  ['a.b', 'data.a.b', false, false],
  ['a.b', 'module.m.a.b', false, false],
  ['module.m', 'module.m["x"].module.n.a.b', true, true],
  ['module.m["y"]', 'module.m["x"].a.b', false, true],
  ['module.m.a.b', 'module.m[0].a.b', false, true],
  ['module.m.module.n', 'module.m.a.b', false, false],
])('%s against %s', (selector, address, exactly, declared) => {
  expect(selectorText(parseSelector(selector))).toBe(selector);
  expect(selects(parseSelector(selector), parseInstanceAddress(address))).toBe(exactly);
  const set = new SelectorSet([parseSelector('t.unrelated'), parseSelector(selector)]);
  expect(set.selects(parseInstanceAddress(address))).toBe(exactly);
  expect(set.touches(parseInstanceAddress(address))).toBe(declared);
});

test('drops every key from a declared address', () => {
  expect(declaredText(parseInstanceAddress('module.m[0].data.a.b["k"]'))).toBe('module.m.data.a.b');
});

test.each(['', 'a', 'data.a', 'a.b.c', 'a.b[1.5]', 'a.b[0][1]', 'a.b[x]', 'module', 'module.m', 'a.b['])(
  'refuses %j',
  (text) => {
    expect(() => parseInstanceAddress(text)).toThrow('Invalid address');
  },
);
