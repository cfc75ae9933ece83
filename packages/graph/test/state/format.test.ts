import { readFileSync } from 'node:fs';
import { attributeStep, indexStep, numberValue } from '@clusterkit/hcl/internal';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { instanceAddress } from '../../src/address.ts';
import { decodeState, parseState, serializeState, stateDigest } from '../../src/state/index.ts';
import { object, PROVIDER, refusal, stateOf } from './samples.ts';

const fixture = readFileSync(new URL('fixtures/format-4.tfstate', import.meta.url), 'utf8');
const parse = (text: string) => parseState({ name: 'terraform.tfstate', text });

test('a state with every feature, and foreign fields at every level, is written back byte for byte', () => {
  expect(serializeState(parse(fixture))).toBe(fixture);
});

test('the fields are understood', () => {
  const { objects, outputs, checks } = parse(fixture);
  expect(objects.get('random_id.b[2]')).toMatchObject({
    tainted: true,
    createBeforeDestroy: true,
    private: 'bnVsbA==',
    schemaVersion: 1,
    dependencies: ['data.http.a'],
    sensitivePaths: [[attributeStep('list'), { kind: 'index', key: { value: 0 } }]],
  });
  expect(objects.get('random_id.b[2] (deposed object 0a1b2c3d)')?.attributes).toEqual({ id: 'old' });
  expect(objects.get('module.m["a.b"].module.n[0].null_resource.c[""]')).toMatchObject({
    provider: 'module.m.provider["registry.opentofu.org/hashicorp/null"].zones',
    providerKey: 'e"u]',
  });
  expect(outputs.get('secret')).toMatchObject({ sensitive: true, value: { kind: 'set' } });
  expect(checks[0]).toMatchObject({ kind: 'check', status: 'fail', instances: [{ messages: ['down'] }] });
});

test('a byte order mark and CRLF change nothing', () => {
  const saved = `\ufeff${fixture.replaceAll(',"mode"', ',\r\n"mode"').trimEnd()}`;
  expect(serializeState(decodeState('s', Buffer.from(saved)))).toBe(fixture);
});

test.each([
  ['{"serial":1,"meta":{},"encrypted_data":"AA==","encryption_version":"v0"}', 'state-encrypted', 'encryption'],
  ['{"version":3}', 'state-version', 'format 3'],
  ['{"version":5}', 'state-version', 'format 5'],
  ['{}', 'state-damaged', '"version"'],
  [fixture.slice(0, 300), 'state-damaged', 'line 1'],
  [fixture.replace('"attributes":{"id":"ten"}', '"attributes_flat":{"id":"x"}'), 'state-flatmap', 'random_id.b[10]'],
  [fixture.replace('"deposed":"0a1b2c3d",', ''), 'state-damaged', 'random_id.b[2] appears twice'],
  [fixture.replace('"tainted"', '"hunter2"'), 'state-damaged', 'random_id.b[2], "status"'],
  [fixture.replace('["set","string"]', '["set","number"]'), 'state-damaged', 'output "secret"'],
  [fixture.replace('module.n[0]', 'module.'), 'state-damaged', 'invalid module'],
])('refusal %# names its cause and shows no value', async (text, code, cause) => {
  const diagnostic = await refusal(() => parse(text));
  expect(diagnostic).toMatchObject({ code, detail: expect.stringContaining(cause) });
  expect(JSON.stringify(diagnostic)).not.toContain('hunter2');
});

test('text that is not UTF-8 is refused', async () => {
  expect((await refusal(() => decodeState('s', Buffer.from(`\ufeff${fixture}`, 'utf16le')))).detail).toContain('UTF-8');
});

test('a state past the size limit is refused unread', async () => {
  expect((await refusal(() => decodeState('s', { length: 2 ** 29 } as Uint8Array))).code).toBe('state-too-large');
});

test('an output that JSON cannot hold is refused by name', async () => {
  const outputs = new Map([['huge', { value: numberValue(Infinity), sensitive: false }]]);
  expect((await refusal(() => serializeState({ ...stateOf(), outputs }))).detail).toContain('"huge"');
});

test('a resource takes the provider of its current object, not of a deposed one', () => {
  const old = object('a.b[0]', { deposed: '00000001', provider: `${PROVIDER}.old` });
  expect(JSON.parse(serializeState(stateOf(old, 'a.b[1]'))).resources[0].provider).toBe(PROVIDER);
});

test('the digest follows the contents, also of a copy', () => {
  const state = parse(fixture);
  expect(stateDigest({ ...state })).toBe(stateDigest(state));
  expect(stateDigest({ ...state, objects: new Map() })).not.toBe(stateDigest(state));
});

const text = fc.string({ unit: 'grapheme', maxLength: 4 }).map((each) => each.normalize());
const key = fc.oneof(fc.constant(undefined), fc.nat(12), text, fc.constantFrom('${a}', '"', '\\', '0', '\n'));
const name = fc.constantFrom('a', 'b-c', 'data', 'é');
const objects = fc
  .record({
    module: fc.array(fc.record({ name, key }), { maxLength: 2 }),
    resource: fc.record({ mode: fc.constantFrom('managed', 'data'), type: fc.constant('t'), name }),
    key,
    deposed: fc.constantFrom(undefined, '00000001', 'ffffffff'),
    providerKey: key,
    attributes: fc.jsonValue({ maxDepth: 2 }).map((json) => JSON.parse(JSON.stringify(json))),
    sensitivePaths: fc.array(fc.array(fc.oneof(text.map(attributeStep), text.map(indexStep)), { maxLength: 2 }), {
      maxLength: 2,
    }),
    tainted: fc.boolean(),
    createBeforeDestroy: fc.boolean(),
  })
  .map(({ module, resource, key, ...fields }) =>
    object('a.b', { address: instanceAddress(module, resource, key), ...fields }),
  );

test('any state survives a round trip, and its text does not depend on the order of its objects', () => {
  fc.assert(
    fc.property(fc.array(objects, { maxLength: 8 }), (items) => {
      const state = stateOf(...items);
      const written = serializeState(state);
      expect(Object.fromEntries(parse(written).objects)).toEqual(Object.fromEntries(state.objects));
      expect(serializeState(stateOf(...[...state.objects.values()].reverse()))).toBe(written);
    }),
    { seed: 1, numRuns: 150 },
  );
});

test('a state with any part replaced is read or refused, and never crashes', () => {
  const slots = (json: any): [any, string][] =>
    typeof json === 'object' && json
      ? Object.keys(json).flatMap((at) => [[json, at], ...slots(json[at])] as [any, string][])
      : [];
  const document = JSON.parse(fixture);
  let refused = 0;
  for (const [parent, at] of slots(document)) {
    const original = parent[at];
    for (const other of [null, -1.5, 'x', true, [], [7], {}]) {
      parent[at] = other;
      try {
        serializeState(parse(JSON.stringify(document)));
      } catch (error) {
        expect(error).toMatchObject({ name: 'DiagnosticsError' });
        refused++;
      }
    }
    parent[at] = original;
  }
  expect(refused).toBeGreaterThan(300);
});
