import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import {
  childrenOf,
  decodeSource,
  Diagnostics,
  nodeOf,
  parse,
  parseExpression,
  parseTemplate,
  parseTree,
  quote,
  renderDiagnostic,
  type ExpressionNode,
} from '../../src/internal.ts';
import {
  awkwardText,
  clean,
  damaged,
  expressionText,
  fileText,
  mistakes,
  outline,
  source,
  valueOf,
} from './examples.ts';

const expression = (text: string) => clean((diagnostics) => parseExpression(source(text), diagnostics));
const fileMistakes = (text: string) => mistakes((diagnostics) => parse(source(text), diagnostics));

describe('expressions', () => {
  test.each<[string, unknown]>([
    ['1 + 2 * 3 - 4', 3],
    ['8 / 2 / 2', 2],
    ['-n * 3', -6],
    ['!yes || 1 < 2 == yes && yes', true],
    ['false ? 1 : false ? 2 : 3', 3],
    ['1.5e2', 150],
    ['list.1', 'b'],
    ['rows[n - 1].ids[0]', 3],
    ['rows[*].ids[0]', [1, 3]],
    ['rows.*.ids[0]', [1, 2]],
    ['rows.*.ids.0', [1, 3]],
    ['[\n1, # one\n2,\n]', [1, 2]],
    ['{ a = 1, "b": 2\n(x) = 3 # c\nnull = 4 }', { a: 1, b: 2, X: 3, null: 4 }],
    ['{\nfor i, v in list :\nx => v... if i > 0\n}', { X: ['b'] }],
    ['"\\n\\t\\"\\\\\\u00e9\\U0001F600"', '\n\t"\\é😀'],
    ['"$${x} %%{x} $$ $$${x} 5%"', '${x} %{x} $$ $${x} 5%'],
    ['"${n}"', 2],
    ['" ${~n}"', '2'],
    ['"a ${~ x ~} b"', 'aXb'],
    ['"${{ a = "}" }.a}"', '}'],
    ['"%{ if !yes }a%{ else }b%{ endif }"', 'b'],
    ['"%{ for i, v in list }${i}${v}%{ endfor }"', '0a1b'],
    ['<<E\n a\\n "b"\n not E\n  E\n', ' a\\n "b"\n not E\n'],
    ['<<E\nE', ''],
    ['<<E\n$ \n${~x} \n${~x}\nE\n', '$ XX\n'],
    ['<<E\r\na\r\nE\r\n', 'a\r\n'],
    ['<<-E\n    a\n \n  ${x}\n  E\n', '  a\n \nX\n'],
    ['<<-E\n  a\n${x}\nE\n', '  a\nX\n'],
    ['<<E\n%{ for v in list ~}\n  ${v}\n%{ endfor ~}\nE\n', '  a\n  b\n'],
    ['<<E\n${<<F\nE\nF\n}E\nE\n', 'E\nE\n'],
  ])('%j', (text, value) => {
    expect(valueOf(expression(text))).toEqual(value);
  });

  test('a bare template has no backslash escapes', () => {
    const template = clean((diagnostics) => parseTemplate(source('"\\n" ${x} $${x}\n'), diagnostics));
    expect(valueOf(template)).toBe('"\\n" X ${x}\n');
  });

  test('references leave out loop names and bare keys', () => {
    const parsed = expression('[for k, v in v.all : { key = f(k, v.id, a.b["c"][d].e, "${p::q::r(g)}") }]');
    const written = parsed.references.map(({ range }) => range.source.text.slice(range.start, range.end));
    expect(written).toEqual(['v.all', 'a.b["c"]', 'd', 'g']);
    expect(parsed.calls.map(({ name }) => name)).toEqual(['f', 'p::q::r']);
    expect(parsed.references).toBe(parsed.references);
  });
});

describe('one error for each mistake', () => {
  test.each([
    ['a = ', '2:6 Invalid expression'],
    ['a = "open', '2:7 Unterminated template string'],
    ['a = "${x"', '2:8 Unclosed template interpolation sequence'],
    ['a = "${HOME:-x}"', '2:14 Extra characters after interpolation expression'],
    ['a = "\\d"', '2:8 Invalid escape sequence'],
    ['a = "\\ud800"', '2:8 Invalid escape sequence'],
    ['a = "%{ if x }"', '2:8 Unexpected end of template'],
    ['a = "%{ if x }%{ endfor }"', '2:17 Unexpected endfor directive'],
    ['a = "%{ fi }"', '2:11 Invalid template directive'],
    ["a = 'x'", '2:7 Invalid character'],
    ['a = x & y', '2:9 Unsupported operator'],
    ['a = 1.2.3', '2:7 Invalid number literal'],
    ['a = x.0.1', '2:9 Invalid legacy index syntax'],
    ['a = x.*.*', '2:11 Nested splat expression not allowed'],
    ['a = [1 2]', '2:10 Missing item separator'],
    ['a = [1', '3:3 Missing item separator'],
    ['a = f([1)', '2:9 Unclosed bracket'],
    ['a = f(x..., y)', '2:13 Missing closing parenthesis'],
    ['a = p::f', '2:11 Missing open parenthesis'],
    ['a = x ? 1', '2:12 Missing false expression in conditional'],
    ['a = {\n    b = 1 c = 2\n    d = 3,\n  }', '3:11 Missing attribute separator'],
    ['a = [for v in x : v => v]', "2:23 Invalid 'for' expression"],
    ['a = 1,', '2:8 Unexpected comma after argument'],
    ['a = <<E \n    text\n  E', '2:7 Invalid heredoc'],
    ['a = <<E\n${1 2}\nserver {\nE', '3:5 Extra characters after interpolation expression'],
    ['a', '2:3 Argument or block definition required'],
    ['"a" = 1', '2:3 Invalid argument name'],
    ['a = 1\n  a = 2', '3:3 Attribute redefined'],
    ['b "${x}" {\n    c = 1\n  }', '2:6 Invalid string literal'],
    ['b "l"\n  {\n  }', '2:8 Invalid block definition'],
    ['b { c = 1, d = 2 }', '2:12 Invalid single-argument block definition'],
  ])('%j', (mistake, expected) => {
    const found = fileMistakes(`block {\n  ${mistake}\n  z = 1\n}\n\nlater {\n  y = )\n}\n`);
    expect(found).toEqual([expected, expect.stringMatching(/:7 Invalid expression$/)]);
  });

  test.each([
    ['a {\n  b {\n}\n', '1:3 Unclosed configuration block'],
    ['a {\nb {\nc {\n', '3:3 Unclosed configuration block'],
    ['a {\n}\n}\n', '3:1 Argument or block definition required'],
    ['a {\nb = {\nc = 1 2\nd = 3,\n}\n}\n', '3:7 Missing attribute separator'],
    ['a = <<E\ntext\n', '1:5 Unterminated template string'],
    ['a = 1 /* never', '1:7 Unterminated comment'],
    ['# note\ra = 1\r', '1:7 Invalid line ending'],
    ['a\0 \0=\0', '1:2 Invalid character encoding'],
  ])('%j', (text, expected) => {
    expect(fileMistakes(text)).toEqual([expected]);
  });

  test('stops after twenty errors', () => {
    expect(fileMistakes('a = )\n'.repeat(100))).toHaveLength(20);
  });
});

describe('limits', () => {
  const many = 20_000;
  test.each([
    ['brackets', `a = ${'['.repeat(many)}`, 'Nesting too deep'],
    ['blocks', 'a {\n'.repeat(many), 'Nesting too deep'],
    ['templates', `a = ${'"${'.repeat(many)}`, 'Nesting too deep'],
    ['directives', `a = "${'%{if x}'.repeat(many)}"`, 'Nesting too deep'],
    ['negations', `a = ${'!'.repeat(many)}x`, 'Nesting too deep'],
    ['conditionals', `a = ${'x ? 1 : '.repeat(many)}1`, 'Nesting too deep'],
    ['splats', `a = x${'[*]'.repeat(many)}`, 'Nesting too deep'],
    ['sums', `a = 1${' + 1'.repeat(many)}`, 'Expression too long'],
    ['indexes', `a = x${'[x]'.repeat(many)}`, 'Expression too long'],
    ['sums of sums', `a = ${'('.repeat(50)}1${`${'+1'.repeat(500)})`.repeat(50)}`, 'Expression too long'],
    ['size', ' '.repeat(2 ** 24 + 1), 'File too large'],
  ])('%s', (_name, text, summary) => {
    expect(fileMistakes(text)).toEqual([expect.stringContaining(summary)]);
  });

  test('the highest tree allowed can be evaluated and walked', () => {
    const highest = expression(`${'[for v in [1] : '.repeat(250)}n${' + 1'.repeat(1000)}${']'.repeat(250)}`);
    expect([valueOf(highest)].flat(Infinity as 1)).toEqual([1002]);
    expect(highest.references).toHaveLength(1);
    expect(highest.calls).toEqual([]);
  });
});

describe('files', () => {
  test('the tree has comments and positions', () => {
    const text = '# top\r\nb "l" {\n  a = 1 /* in */ + 2 // end\n}';
    const { body, comments } = clean((diagnostics) => parseTree(source(text), diagnostics));
    expect(comments.map((comment) => comment.text)).toEqual(['# top', '/* in */', '// end']);
    expect(body.items).toMatchObject([
      { type: 'b', labels: ['l'], range: { start: 7, end: text.length }, body: { items: [{ range: { start: 17 } }] } },
    ]);
  });

  test('a BOM, CRLF and no final newline change nothing', () => {
    const bytes = new TextEncoder().encode('\ufeffb {\r\n  a = 1 # c\r\n}');
    const { text } = clean((diagnostics) => decodeSource('main.tf', bytes, diagnostics));
    expect(text[0]).toBe('b');
    expect(outline(text)).toBe(outline('b {\n  a = 1\n}\n'));
  });

  test.each([Buffer.from('a = "é" # é', 'latin1'), Buffer.from('\ufeffa = 1', 'utf16le')])('not UTF-8 %#', (bytes) => {
    const found = mistakes((diagnostics) => parse(decodeSource('main.tf', bytes, diagnostics), diagnostics));
    expect(found).toEqual(['Invalid character encoding']);
  });
});

describe('properties', () => {
  const options = { seed: 1, numRuns: 300 };

  test('a quoted text reads back as itself', () => {
    fc.assert(
      fc.property(awkwardText, (text) => valueOf(expression(quote(text))) === text),
      options,
    );
  });

  test('every node lies within its parent, and the root spans the text', () => {
    const check = (node: ExpressionNode): void => {
      for (const child of childrenOf(node)) {
        expect(child.range.start >= node.range.start && child.range.end <= node.range.end).toBe(true);
        check(child);
      }
    };
    const property = fc.property(expressionText, (text) => {
      const root = nodeOf(expression(text))!;
      expect([root.range.start, root.range.end]).toEqual([0, text.length]);
      check(root);
    });
    fc.assert(property, options);
  });

  test('damaged files give errors that can be shown, and nothing is thrown', () => {
    const property = fc.property(damaged(fileText), (text) => {
      const diagnostics = new Diagnostics();
      parse(source(text), diagnostics);
      for (const item of diagnostics.items) expect(renderDiagnostic(item)).toMatch(/on main\.tf line \d+/);
    });
    fc.assert(property, options);
  });
});
