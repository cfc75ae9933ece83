import fc from 'fast-check';
import { expect, test } from 'vitest';
import { InvalidReference, selectPath } from '../../src/deployment-manager/json-path.ts';

test('the path to a value finds it, in any spelling', () => {
  const step = fc.tuple(fc.oneof(fc.nat(3), fc.stringMatching(/^[a-z][\w-]{0,5}$/)), fc.nat(2));
  const property = fc.property(fc.array(step, { minLength: 1 }), (steps) => {
    const json = steps.reduceRight<any>(
      (inner, [key]) => (typeof key === 'string' ? { [key]: inner, _: 0 } : [...Array(key).fill(0), inner, 0]),
      'found',
    );
    const path = steps.map(([key, spelling]) => [`.${key}`, `[${key}]`, `[ '${key}' ]`][spelling]).join('');
    expect(selectPath(json, path)).toBe('found');
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test.each([
  [`a${'.'.repeat(120)}`, 'is not a JSONPath'],
  ['a[?(@.b == 01)]', 'is not supported'],
  ['a[ ]', 'is not supported'],
  [`a${'[0,0,0,0]'.repeat(12)}`, 'limit of 1000000 values'],
])('mistake %#', (path, message) => {
  const select = () => selectPath({ a: [[[[[[[[[[[[1]]]]]]]]]]]] }, path);
  expect(select).toThrow(
    expect.objectContaining({ constructor: InvalidReference, message: expect.stringContaining(message) }),
  );
});
