import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import {
  asCall,
  asIndexed,
  asKeyword,
  asList,
  asMap,
  asTraversal,
  Diagnostics,
  parse,
  parseJsonBody,
  withoutTemplates,
  type BodyShape,
} from '../../src/internal.ts';
import { clean, damaged, mistakes, scope, source, valueOf } from './examples.ts';

const shape: BodyShape = { attributes: ['name', 'size'], required: ['name'], blocks: new Map([['disk', ['id']]]) };
const parserFor = (text: string) => (/^[{[]/.test(text) ? parseJsonBody : parse);
const body = (text: string) => clean((diagnostics) => parserFor(text)(source(text), diagnostics));
const attribute = (text: string) => clean((diagnostics) => body(text).justAttributes(diagnostics)).get('a')!.expression;

describe('content', () => {
  test.each([
    'name = x\ndisk "b" {}\ndisk "a" {}\ndisk "a" {}',
    '{"//": "note", "name": "${x}", "disk": {"b": {}, "a": [{}, {}], "c": null}}',
    '[{"disk": [{"b": {}}, {"a": {}}]}, {"name": "X", "disk": {"a": {}}}]',
  ])('%j', (text) => {
    const { attributes, blocks } = clean((diagnostics) => body(text).content(shape, diagnostics));
    expect(valueOf(attributes.get('name')!.expression)).toBe('X');
    expect(blocks.map(({ labels }) => labels)).toEqual([['b'], ['a'], ['a']]);
  });

  test.each(['name = 1\nother = 2', '{"name": 1, "other": 2}'])('the rest of %j', (text) => {
    const { rest } = clean((diagnostics) => body(text).partialContent(shape, diagnostics));
    expect([...clean((diagnostics) => rest.justAttributes(diagnostics)).keys()]).toEqual(['other']);
  });

  test.each([
    ['size = 1', 'Missing required argument', '"name" is required'],
    ['nmae = 1', 'Unsupported argument', 'Did you mean "name"?'],
    ['name = 1\ndisk = {}', 'Unsupported argument', 'It is a block'],
    ['name {}', 'Unsupported block type', 'It is an argument'],
    ['name = 1\ndisks "a" {}', 'Unsupported block type', 'Did you mean "disk"?'],
    ['name = 1\ndisk {}', 'Missing id for disk', 'disk "ID" {'],
    ['name = 1\ndisk a b {}', 'Extraneous label for disk', 'disk "ID" {'],
    ['{"name": 1, "dsk": {}}', 'Extraneous JSON object property', 'Did you mean "disk"?'],
    ['{"name": 1,\n"name": 2}', 'Attribute redefined', 'line 1'],
    ['{"name": 1, "disk": {}}', 'Missing block label', "block's id"],
    ['{"name": 1, "disk": 3}', 'Incorrect JSON value type', "block's id"],
  ])('%j is refused', (text, summary, detail) => {
    const diagnostics = new Diagnostics();
    body(text).content(shape, diagnostics);
    expect(diagnostics.items).toMatchObject([{ summary, detail: expect.stringContaining(detail) }]);
  });

  test('a block among free attributes is refused', () => {
    expect(mistakes((diagnostics) => body('b {}').justAttributes(diagnostics))).toEqual(['1:1 Unexpected "b" block']);
  });
});

describe('JSON', () => {
  test('keys and strings are templates, unless constants are wanted', () => {
    const expression = attribute('{"a": {"${x}": ["${n}", "\\u00e9\\n$${x}", 1.5, null]}}');
    expect(valueOf(expression)).toEqual({ X: [2, 'é\n${x}', 1.5, null] });
    expect(expression.references.map(({ root }) => root)).toEqual(['x', 'n']);
    expect(valueOf(withoutTemplates(expression))).toEqual({ '${x}': ['${n}', 'é\n$${x}', 1.5, null] });
  });

  test.each([
    ['{"a": 1,\n}', '1:8 Trailing comma in JSON'],
    ['{"a": 1 "b": 2}', '1:9 Missing separator in JSON'],
    ['{a: 1}', '1:2 Invalid object property name'],
    ['{"a": 01}', '1:7 Invalid JSON value'],
    ['{"a": "\\x"}', '1:8 Invalid JSON string'],
    ['{"a": [1', '1:7 Unclosed bracket'],
    ['{} {}', '1:4 Extraneous data after value'],
    ['', '1:1 Missing JSON value'],
    ['"a"', '1:1 Root value must be object'],
    ['['.repeat(300), '1:257 Nesting too deep'],
    ['{"a": "\\u00e9\\n${1 2}"}', '1:20 Extra characters after interpolation expression'],
    ['{"a": {"X": 1, "${x}": 2}}', '1:16 Duplicate object attribute'],
  ])('mistake %#', (text, expected) => {
    const found = mistakes((diagnostics) => {
      const attributes = parseJsonBody(source(text), diagnostics).justAttributes(diagnostics);
      attributes.get('a')?.expression.evaluate(scope, diagnostics);
    });
    expect(found).toEqual([expected]);
  });

  test('accepts exactly what JSON.parse accepts', () => {
    const property = fc.property(damaged(fc.json({ maxDepth: 3 })), (value) => {
      const text = `[${value}]`;
      const refused = mistakes((diagnostics) => parseJsonBody(source(text), diagnostics)).length;
      if (refused > 0) expect(() => JSON.parse(text)).toThrow();
      else expect(JSON.parse(text)).toBeInstanceOf(Array);
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });
});

describe('static readings', () => {
  test.each([
    'a = { p.q = [r.s["t"], list(null), u[n].v[0], "${w}"] }',
    '{"a": {"p.q": ["r.s[\\"t\\"]", "list(null)", "u[n].v[0]", "${w}"]}}',
  ])('%s', (text) => {
    const [entry] = asMap(attribute(text))!;
    const [traversal, call, indexed, template] = asList(entry!.value)!;
    expect(asTraversal(entry!.key)).toMatchObject({ root: 'p', steps: [{ name: 'q' }] });
    expect(asIndexed(entry!.key)).toMatchObject({ root: 'p', steps: ['q'] });
    expect(asTraversal(traversal!)).toMatchObject({ root: 'r', steps: [{ name: 's' }, { key: { value: 't' } }] });
    expect(asCall(call!)!.args.map(asKeyword)).toEqual(['null']);
    expect(asIndexed(indexed!)!.steps.map((step) => (typeof step === 'string' ? step : valueOf(step)))).toEqual([
      2,
      'v',
      0,
    ]);
    expect([asTraversal(indexed!), asKeyword(traversal!)]).toEqual([undefined, undefined]);
    for (const read of [asTraversal, asList, asMap, asCall, asIndexed]) expect(read(template!)).toBeUndefined();
  });

  test.each(['a = [null.b, null.b[n]]', '{"a": ["null.b", "null.b[n]"]}'])('null is a name in %s', (text) => {
    const [plain, indexed] = asList(attribute(text))!;
    expect(asTraversal(plain!)).toMatchObject({ root: 'null', steps: [{ name: 'b' }] });
    expect(asIndexed(indexed!)).toMatchObject({ root: 'null', steps: ['b', expect.anything()] });
  });
});
