import { isDiagnosticsError } from '@clusterkit/hcl';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseHcl1, type Hcl1Item, type Hcl1Value } from '../../src/converge/hcl1.ts';

const runs = (usual: number) => ({ seed: 5, numRuns: usual * Number(process.env.FUZZ_FACTOR ?? 1) });

const plainItems = (items: readonly Hcl1Item[]) =>
  items.map(({ keys, value }) => [keys.map(({ text }) => text).join(' '), plain(value)]);
const plain = (value: Hcl1Value): unknown =>
  value.kind === 'scalar'
    ? value.value
    : value.kind === 'list'
      ? value.elements.map(plain)
      : { items: plainItems(value.items) };
const parse = (text: string) => plainItems(parseHcl1({ name: 'a.hcl', text }));

test.each([
  ['0755', 493n],
  ['-0x1F', -31n],
  ['1.5e3', 1500],
  ['1e-2', 0.01],
  ['"a\\tb\\u00e9\\303\\251\\x41"', 'a\tbééA'],
  ['"${f("a\\n", {})}\\n"', '${f("a\\n", {})}\n'],
  ['"$${a}"', '$${a}'],
  ['<<E\n a\n\nE', ' a\n\n'],
  ['<<E\r\na\r\nE\r\n', 'a\n'],
  ['<<E \na\nE ', 'a\n'],
  ['<<E\nE \nE', 'E \n'],
  ['<<E\na\n  E\n', 'a\n  '],
  ['<<-E\n   a\n  b\n  E\n', ' a\nb\n'],
  ['<<-E\n   a\n b\n  E\n', '   a\n b\n'],
  ['[1, /* c */ "a", # c\n [true],]', [1n, 'a', [true]]],
  [
    '{ a = 1, "b" "c" {} }',
    {
      items: [
        ['a', 1n],
        ['b c', { items: [] }],
      ],
    },
  ],
])('%j', (text, value) => expect(parse(`a.b-c = ${text}`)).toEqual([['a.b-c', value]]));

test.each([
  ['a = b', 'needs double quotes', 4],
  ['a = "x\n"', 'no closing quote', 4],
  ['a = "\\d"', 'invalid escape', 4],
  ['a = "\\xff"', 'invalid escape', 4],
  ['a = 09', 'not a 64-bit number', 4],
  ['a = 9223372036854775808', 'not a 64-bit number', 4],
  ['a = [1 2]', 'Expected a comma', 7],
  ['a "b" = 1', 'Expected a label', 6],
  ['a { b = 1', 'no closing }', 2],
  ['a = <<E\nx', 'No line with only E', 4],
  ['# a\rb = 1', 'CR alone', 3],
  ['/* a', 'no closing */', 0],
  ['{"a": 1}', 'JSON form', 0],
  [`a = ${'['.repeat(100_000)}`, 'nest at most', 104],
])('mistake %#', (text, message, start) => {
  expect(() => parse(text)).toThrow(
    expect.objectContaining({
      diagnostics: [
        expect.objectContaining({
          detail: expect.stringContaining(message),
          range: expect.objectContaining({ start }),
        }),
      ],
    }),
  );
});

test('what is written is read back, however it is laid out', () => {
  type Sample = readonly [text: string, value: unknown];
  const gap = fc.constantFrom('', ' ', '\n', '\r\n', '\t', ' # }\n', '// "\n', '/* ] */');
  const text = fc.string({ unit: 'binary' }).filter((each) => !each.includes('${'));
  const { item } = fc.letrec<{ value: Sample; item: Sample }>((tie) => ({
    item: fc
      .tuple(text, gap, tie('value'), gap)
      .map(([key, a, [written, value], b]) => [`${JSON.stringify(key)}${a}=${a}${written} ${b}`, [key, value]]),
    value: fc.oneof(
      { maxDepth: 3 },
      fc.oneof(text, fc.boolean()).map((each): Sample => [JSON.stringify(each), each]),
      fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n).map((each): Sample => [String(each), each]),
      fc
        .tuple(fc.array(tie('value'), { maxLength: 3 }), gap)
        .map(([list, a]): Sample => [
          `[${a}${list.map(([each]) => each).join(`,${a}`)}]`,
          list.map(([, each]) => each),
        ]),
      fc
        .array(tie('item'), { maxLength: 3 })
        .map((list): Sample => [`{${list.map(([each]) => each).join('')}}`, { items: list.map(([, each]) => each) }]),
    ),
  }));
  fc.assert(
    fc.property(item, ([written, value]) => {
      expect(parse(written)).toEqual([value]);
    }),
    runs(300),
  );
});

test('any text is read, or refused with a place inside it', () => {
  const fragment = fc.constantFrom(
    ...'a "b" = = { } [ ] , " \\ ${ <<E\n <<-E\n \nE\n /* */ # // 0x 1 - . e true é \\u \0'.split(' '),
    ' ',
    '\n',
    '\r',
  );
  const property = fc.property(fc.array(fragment, { maxLength: 25 }), (fragments) => {
    const text = `a = ${fragments.join('')}`;
    try {
      expect(parse(text)[0]![0]).toBe('a');
    } catch (error) {
      if (!isDiagnosticsError(error)) throw error;
      const { start, end } = error.diagnostics[0]!.range!;
      expect(start >= 0 && start <= end && end <= text.length).toBe(true);
    }
  });
  fc.assert(property, runs(3000));
});
