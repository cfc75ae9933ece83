import { attributeStep, conformsTo, indexStep, SENSITIVE, toNative } from '@clusterkit/hcl/internal';
import { expect, test } from 'vitest';
import { impliedType } from '../../src/schema/index.ts';
import { block, decode, schema } from './schemas.ts';

const dynamic = (type, each, content, more = '') =>
  `dynamic "${type}" {\nfor_each = ${each}\n${more}\ncontent {\n${content}\n}\n}\n`;
const port = (number) => ({ port: number, id: null });

test.each([
  ['', { name: null, legacy: null, list: [], set: [], map: {}, single: null, group: { name: null }, mixed: [] }],
  ['name = 5', { name: '5' }],
  ['nested = [{ port = "1" }]', { nested: [port(1)] }],
  ['legacy { a = 1 }', { legacy: [{ a: '1', b: null }] }],
  ['legacy = []', { legacy: [] }],
  [dynamic('legacy', '[]', ''), { legacy: null }],
  ['set { port = 1 }\nset { port = 1 }', { set: [port(1)] }],
  ['mixed { value = 1 }\nmixed { value = "a" }', { mixed: [{ value: 1 }, { value: 'a' }] }],
  ['list { port = 9 }\n' + dynamic('list', '[5]', 'port = list.key + list.value'), { list: [port(9), port(5)] }],
  [dynamic('map', '{ k = "u" }', 'user = it.value', 'iterator = it\nlabels = [it.key]'), { map: { k: { user: 'u' } } }],
])('decodes %j', (source, expected) => {
  const { value, problems, body } = decode(source);
  expect(problems).toEqual([]);
  expect(body.references).toEqual([]);
  expect(toNative(value)).toMatchObject(expected);
  expect(conformsTo(value.type, impliedType(schema))).toBe(true);
});

test.each([
  ['nmae = 1', 'Unsupported argument', 'nmae'],
  ['arn = 1', 'Value for unconfigurable attribute', 'arn'],
  ['old = 1', 'Argument is deprecated', 'old'],
  ['name = [1]', 'Incorrect attribute value type', '[1]'],
  ['nested = [{}]', 'Incorrect attribute value type', '[{}]'],
  ['list { port = null }', 'Missing required argument', 'null'],
  ['single {}\nsingle {}', 'Duplicate single block', 'single'],
  ['map "a" {}\nmap "a" {}', 'Duplicate map block', 'map "a"'],
  [dynamic('list', '[1, 2, 3]', 'port = 1'), 'Too many list blocks', 'dynamic "list"'],
  [dynamic('list', 'null', 'port = 1'), 'Invalid dynamic for_each value', 'null'],
  [dynamic('lst', '[]', ''), 'Unsupported block type', '"lst"'],
  [dynamic('map', 'secret', '', 'labels = [map.key]'), 'Invalid dynamic block label', 'map.key'],
  ['nested = secret', 'Incorrect attribute value type', 'secret'],
])('reports %j', (source, summary, text) => {
  const { problems } = decode(source);
  expect(problems.map(({ summary, range }) => [summary, source.slice(range.start, range.end)])).toEqual([
    [summary, text],
  ]);
  expect(problems[0].detail).not.toContain('hunter2');
});

test('counts blocks only when their number is known', () => {
  const needsOne = block({}, { rule: { nesting: 'list', block: block({}), minItems: 1 } });
  expect(decode('', needsOne).problems).toMatchObject([{ summary: 'Insufficient rule blocks' }]);
  expect(decode(dynamic('rule', '[]', ''), needsOne).problems).toMatchObject([{ summary: 'Insufficient rule blocks' }]);
  const { value, problems, body } = decode(dynamic('rule', 'unknown', ''), needsOne);
  expect(problems).toEqual([]);
  expect(value.entries.get('rule')).toMatchObject({ kind: 'unknown', type: { kind: 'list' } });
  expect(body.references).toMatchObject([{ root: 'unknown' }]);
});

test('marks the blocks made from a sensitive collection', () => {
  const { value } = decode(dynamic('list', 'secret', 'port = 1') + dynamic('set', 'secret', 'port = 1'));
  expect(value.entries.get('list').items[0].marks).toBe(SENSITIVE);
  expect(value.entries.get('set').marks).toBe(SENSITIVE);
});

test('finds where a value is written', () => {
  const source = 'list { port = 11 }\nlist { port = 22 }';
  const { start, end } = decode(source).body.rangeOf([attributeStep('list'), indexStep(1), attributeStep('port')]);
  expect(source.slice(start, end)).toBe('22');
});
