import { expect, test } from 'vitest';
import { allows, newestAllowed, parseConstraints } from '../src/versions.ts';

test.each([
  ['~> 1.2', ['1.2.0', '1.5.0'], ['1.1.9', '2.0.0', '1.3.0-rc1']],
  ['~> 1.2.3', ['1.2.3', '1.2.10'], ['1.3.0', '1.2.2']],
  ['~> 1', ['1.0.0', '2.0.0'], ['0.9.0']],
  ['>= 1.0, != 1.3.0', ['1.0.0', '1.3.1'], ['1.3.0', '0.9.9']],
  ['1.2', ['1.2.0', 'v1.2.0+build'], ['1.2.1', 'latest']],
  ['>1,<=2', ['1.0.1', '2.0.0'], ['1.0.0', '2.0.1']],
  ['>= 1.0.0-beta.2', ['1.0.0-beta.10', '1.0.0'], ['1.0.0-alpha', '1.1.0-beta.3']],
])('%s', (text, admitted, refused) => {
  expect([...admitted, ...refused].filter((version) => allows(parseConstraints(text), version))).toEqual(admitted);
});

test.each(['', '^1.0', '1.x', '>= 1 < 2', '=> 1', '1,'])('refuses %j', (text) => {
  expect(() => parseConstraints(text)).toThrow('Invalid version constraint');
});

test('picks a pre-release only by its exact name', () => {
  const versions = ['1.9.0', '1.10.0', '2.0.0-rc1', 'junk'];
  expect(newestAllowed([], versions)).toBe('1.10.0');
  expect(newestAllowed(parseConstraints('2.0.0-rc1'), versions)).toBe('2.0.0-rc1');
  expect(newestAllowed(parseConstraints('> 2'), versions)).toBeUndefined();
});
