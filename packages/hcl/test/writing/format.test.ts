import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Diagnostics, format } from '../../src/index.ts';
import { clean, fileText, mistakes, outline, source } from '../syntax/examples.ts';
import { formatCases } from './format-cases.ts';

const formatted = (text: string) => clean((diagnostics) => format(source(text), diagnostics));

test.each(formatCases)('%j', (text, expected) => {
  expect(formatted(text)).toBe(expected);
});

test.each([
  ['keeps a label that OpenTofu drops', 'b "5$ or 5%" {\n}\n'],
  ['does not unwrap where that breaks the file', 'a = "${x + # why\ny}"\n'],
  ['does not join two legacy indexes', 'a = x.0 .1\n'],
])('%s', (_name, text) => {
  expect(outline(formatted(text))).toBe(outline(text));
});

test('reports an invalid file and leaves it alone', () => {
  const diagnostics = new Diagnostics();
  expect(format(source('a   = ['), diagnostics)).toBe('a   = [');
  expect(diagnostics.errorCount).toBe(1);
});

test('refuses a file that alignment would make huge', () => {
  const text = `${'a'.repeat(200_000)} = 1\n${Array.from({ length: 5000 }, (_, n) => `a${n} = 1\n`).join('')}`;
  expect(mistakes((diagnostics) => format(source(text), diagnostics))).toEqual(['File too large']);
});

test('formatting keeps the tree, and a second pass changes nothing', () => {
  const property = fc.property(fileText, (text) => {
    const once = formatted(text);
    expect(outline(once)).toBe(outline(text));
    expect(formatted(once)).toBe(once);
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});
