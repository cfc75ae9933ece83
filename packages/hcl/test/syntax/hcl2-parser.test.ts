import { createRequire } from 'node:module';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { quote, toJson } from '../../src/index.ts';
import { clean, source } from './examples.ts';

const { parseToObject } = createRequire(import.meta.url)('hcl2-parser');

// hcl2-parser rounds large numbers and mishandles "$${", so neither is generated.
const text = fc.string({ unit: fc.constantFrom('a', ' ', '"', '\\', '\n', '\t', '#', '}', 'é', '😀'), maxLength: 6 });
const entries = (value: fc.Arbitrary<string>) =>
  fc.dictionary(fc.constantFrom('a', 'b_c', 'd-e'), value).map((all) =>
    Object.entries(all)
      .map(([name, code]) => `${name} = ${code} # note\n`)
      .join(''),
  );

const { literal } = fc.letrec<{ literal: string }>((tie) => ({
  literal: fc.oneof(
    { maxDepth: 2 },
    fc.oneof(text.map(quote), fc.nat().map(String), fc.constantFrom('true', 'false', 'null', '0.25', '1e3', '-7')),
    fc.array(tie('literal'), { maxLength: 3 }).map((items) => `[${items.join(',\n')}]`),
    entries(tie('literal')).map((inside) => `{\n${inside}}`),
  ),
}));
const heredoc = fc
  .tuple(fc.constantFrom('<<', '<<-'), fc.array(fc.constantFrom('  a', '    b \\n', '', '\tc', ' "d" E')))
  .map(([opener, lines]) => `doc = ${opener}E\n${lines.map((line) => `${line}\n`).join('')}  E\n`);
const block = fc
  .tuple(fc.constantFrom('one x', 'one "y z"', 'two "p" q', 'none'), entries(literal), heredoc, entries(literal))
  .map(([header, own, doc, inner]) => `${header} {\n${own}${doc}inner {\n${inner}}\n}\n`);

test('hcl2-parser finds the same blocks and literals', () => {
  const property = fc.property(entries(literal), fc.array(block, { maxLength: 3 }), (attributes, blocks) => {
    const file = attributes + blocks.join('/* between */\n');
    const ours = clean((diagnostics) => toJson(source(file), diagnostics));
    const asDoubles = JSON.stringify(ours, (_key, value) => (value?.text === undefined ? value : Number(value.text)));
    expect(JSON.parse(asDoubles)).toEqual(parseToObject(file)[0]);
  });
  fc.assert(property, { seed: 1, numRuns: 40 });
});
