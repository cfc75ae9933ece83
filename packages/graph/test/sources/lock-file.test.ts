import fc from 'fast-check';
import { expect, test } from 'vitest';
import { lockFileText, parseLockFile } from '../../src/sources/providers/lock-file.ts';

const lock = fc.record({
  address: fc.stringMatching(/^registry\.opentofu\.org\/[a-z]{1,3}\/[a-z]{1,3}$/),
  version: fc.stringMatching(/^\d\.\d\.\d(-rc1)?$/),
  constraints: fc.constantFrom('', '>= 1.0.0, ~> 1.2'),
  hashes: fc.uniqueArray(fc.string()).map((hashes) => hashes.sort()),
});
const savings = [
  (text) => text,
  (text) => `\uFEFF${text}`,
  (text) => text.replaceAll('\n', '\r\n'),
  (text) => text.trimEnd(),
];

test('a lock file reads back, however it was saved', () => {
  const property = fc.property(fc.array(lock, { minLength: 1 }), fc.constantFrom(...savings), (list, save) => {
    const file = { header: '# Kept.\n', locks: new Map(list.map((each) => [each.address, each])) };
    expect(parseLockFile(Buffer.from(save(lockFileText(file))))).toEqual(file);
  });
  fc.assert(property, { seed: 1 });
});

test.each([
  'provider "../a/b" { version = "1.0.0" }',
  'provider "a/b" { version = "1.0.0" }',
  'provider "example.com/a/b" { version = "../../1" }',
])('%s is refused', (text) => {
  expect(() => parseLockFile(Buffer.from(text))).toThrow('Invalid provider lock');
});
