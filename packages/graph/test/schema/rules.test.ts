import { nullValue, objectValue, pathText, toNative, unknownValue } from '@clusterkit/hcl';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  impliedType,
  normalizeLenient,
  plannedDataObject,
  planViolations,
  proposedObject,
  resultViolations,
  sensitivePathsOf,
  withoutWriteOnly,
} from '../../src/schema/index.ts';
import { decode, schema } from './schemas.ts';

const object = (source) => decode(source).value;
const none = nullValue(impliedType(schema));
const rule = (type, port, id = 'null') => `${type} {\nport = ${port}\nid = ${id}\n}\n`;

test('proposes prior values only for what is computed', () => {
  const prior = object(
    'name = "a"\nid = "i"\nnested = [{ port = 1 }]\n' +
      rule('list', 1, '"l"') +
      rule('set', 1, '"s1"') +
      rule('set', 2, '"s2"'),
  );
  const config = object(rule('list', 7) + rule('list', 8) + rule('set', 2) + rule('set', 3));
  const proposed = toNative(proposedObject(schema, prior, config));
  expect(proposed).toMatchObject({
    name: null,
    id: 'i',
    nested: null,
    list: [
      { port: 7, id: 'l' },
      { port: 8, id: null },
    ],
  });
  expect(new Set(proposed.set)).toEqual(
    new Set([
      { port: 2, id: 's2' },
      { port: 3, id: null },
    ]),
  );
});

test('leaves what a deferred data source computes unknown', () => {
  const { entries } = plannedDataObject(schema, object(rule('list', 1)));
  expect([
    entries.get('id').kind,
    entries.get('name').kind,
    entries.get('list').items[0].entries.get('id').kind,
  ]).toEqual(['unknown', 'null', 'unknown']);
});

test('a proposal is a valid plan, and proposing again changes nothing', () => {
  const part = fc
    .tuple(fc.constantFrom('list', 'set'), fc.nat(3), fc.constantFrom('null', '"a"', '"b"'))
    .map((parts) => rule(...parts));
  const objects = fc.array(part, { maxLength: 5 }).map((parts) => object(parts.join('')));
  fc.assert(
    fc.property(objects, objects, (prior, config) => {
      const proposed = proposedObject(schema, prior, config);
      expect(planViolations(schema, prior, config, proposed)).toEqual([]);
      expect(toNative(proposedObject(schema, proposed, config)).list).toEqual(toNative(proposed).list);
      expect(resultViolations(schema, proposed, proposedObject(schema, prior, config))).toEqual([]);
    }),
    { seed: 2, numRuns: 200 },
  );
});

test.each([
  ['', '', 'id = unknown', []],
  ['name = "A"', 'name = "a"', 'name = "A"', []],
  ['', 'single { token = "t" }', 'single {}', []],
  ['', '', 'name = "a"', ['.name']],
  ['', 'id = "a"', 'id = unknown', ['.id']],
  ['', rule('list', 1), '', ['.list']],
  ['', rule('list', 1), rule('list', 2), ['.list[0].port']],
  ['', 'nested = [{ port = 1 }]', 'nested = [{ port = 2, id = "x" }]', ['.nested[0].port']],
  ['', '', 'single {}', ['.single']],
])('prior %j, configured %j, planned %j', (prior, config, planned, places) => {
  const violations = planViolations(schema, prior === '' ? none : object(prior), object(config), object(planned));
  expect(violations.map((text) => text.split(':')[0])).toEqual(places);
});

test.each([
  ['id = unknown', 'id = "a"', []],
  ['id = "ab-${unknown}"', 'id = "ab-c"', []],
  ['id = "ab-${unknown}"', 'id = "x"', ['.id']],
  ['name = "a"', 'name = unknown', ['.name']],
  ['', 'name = "a"', ['.name']],
  [rule('list', 1), rule('list', 2), ['.list[0].port']],
  [rule('set', 1, 'unknown') + rule('set', 2, '"b"'), rule('set', 2, '"b"') + rule('set', 1, '"z"'), []],
  [rule('set', 'unknown') + rule('set', 1), rule('set', 1), []],
  [rule('set', 1, 'unknown'), rule('set', 2, '"a"'), ['.set']],
  [rule('set', 1, 'unknown'), rule('set', 1, '"a"') + rule('set', 1, '"b"'), ['.set']],
  ['mixed { value = secret }', 'mixed { value = { hunter2 = [2] } }', ['.mixed']],
])('planned %j, result %j', (planned, actual, places) => {
  expect(resultViolations(schema, object(planned), object(actual)).map((text) => text.split(':')[0])).toEqual(places);
});

test('finds sensitive attributes and clears write-only ones at any depth', () => {
  const value = object('single { token = "t" }\nmap "k" { token = "t" }');
  expect(sensitivePathsOf(schema, value).map(pathText)).toEqual(['.map["k"].password', '.single.password']);
  expect(toNative(withoutWriteOnly(schema, value))).toMatchObject({
    single: { token: null },
    map: { k: { token: null } },
  });
});

test('mends the collections of blocks that the older SDK returns', () => {
  const types = impliedType(schema).attributes;
  const value = objectValue(
    new Map([...object('').entries, ['list', nullValue(types.get('list'))], ['set', unknownValue(types.get('set'))]]),
  );
  const { entries } = normalizeLenient(schema, value);
  expect(entries.get('list').items).toEqual([]);
  expect(entries.get('set').items[0].entries.get('port').kind).toBe('unknown');
});
