import { convert, fromNative, identical, nullValue, objectValue, pathText, toNative } from '@clusterkit/hcl';
import { unknownValue, valueAt, type MappingValue, type Value } from '@clusterkit/hcl';
import fc from 'fast-check';
import { expect, expectTypeOf, test } from 'vitest';
import * as author from '../../src/provider/index.ts';
import { impliedType } from '../../src/schema/implied-type.ts';

const { blocks, computed, optional, optionalComputed, required, shape } = author;

const machine = author.defineResource({
  version: 1,
  schema: {
    name: required(shape.string, { replace: true }),
    size: optional(shape.range(1, 9), { default: 2 }),
    zone: optionalComputed(shape.string, { conflictsWith: ['token'] }),
    token: optional(shape.string, { writeOnly: true }),
    labels: optional(shape.map(shape.string)),
    id: computed(shape.string),
    revision: computed(shape.integer, { recompute: true }),
    disk: blocks({ kind: optional(shape.oneOf(['ssd', 'hdd']), { default: 'ssd', replace: true }) }),
  },
  create(inputs, change: author.Change<{ region: string }>) {
    expectTypeOf(inputs).toHaveProperty('size').toEqualTypeOf<number>();
    expectTypeOf(inputs).toHaveProperty('zone').toEqualTypeOf<string | null>();
    expectTypeOf(inputs).not.toHaveProperty('id');
    if (inputs.name === 'taken') throw new author.ArgumentError('name', 'Taken', 'Pick another.');
    if (inputs.name === 'half') change.report({ severity: 'error', summary: 'Half made', detail: '' });
    return { id: `${inputs.name}/${inputs.token}`, revision: 1, zone: `${change.client.region}-a` };
  },
  read: () => null,
  update: (_, prior) => ({ revision: prior.revision + 1 }),
  upgrade: (attributes, version) => (version === 0 ? { ...attributes, name: attributes['title']! } : attributes),
});

const factory = author.defineProvider({
  schema: { region: required(shape.string) },
  configure: ({ region }) => ({ region }),
  resources: { machine },
});

async function start(region: Value = fromNative('eu')) {
  const problems: author.Problem[] = [];
  const call = { signal: new AbortController().signal, report: (problem: author.Problem) => problems.push(problem) };
  const provider = factory({ directory: '/', env: {}, allowsVersion: () => true });
  await provider.configure(objectValue([['region', region]]), call);
  const { block } = provider.schema('managed', 'machine')!;
  const type = impliedType(block);

  function configOf(given: Record<string, unknown>, unknown?: string) {
    const blank = Object.fromEntries(Array.from(block.attributes.keys(), (name) => [name, null]));
    const { entries } = convert(fromNative({ ...blank, disk: [], ...given } as never), type) as MappingValue;
    return objectValue(
      Array.from(entries, ([name, v]) => [name, name === unknown ? unknownValue(v.type) : v] as const),
    );
  }
  const plan = (config: Value, prior: Value = nullValue(type)) =>
    provider.plan({ type: 'machine', prior: { value: prior }, config, proposed: config }, call);
  async function apply(config: Value, prior: Value = nullValue(type)) {
    return (await provider.apply({ type: 'machine', prior, planned: await plan(config, prior), config }, call)).value;
  }
  return { provider, call, problems, configOf, plan, apply };
}

const unknownNames = (value: Value) =>
  Array.from((value as MappingValue).entries).flatMap(([name, item]) => (item.whollyKnown ? [] : [name]));

test('a create fills defaults, and hands over a write-only value without storing it', async () => {
  const { configOf, plan, apply } = await start();
  const config = configOf({ name: 'a', token: 't', disk: [{ kind: null }] });
  expect(unknownNames((await plan(config)).value)).toEqual(['id', 'revision', 'zone']);
  expect(toNative(await apply(config))).toMatchObject({
    id: 'a/t',
    size: 2,
    token: null,
    zone: 'eu-a',
    disk: [{ kind: 'ssd' }],
  });
});

test.each<[Record<string, unknown>, string | undefined, string[], string[]]>([
  [{}, undefined, [], []],
  [{ token: 'new' }, undefined, [], []],
  [{ size: null }, undefined, ['revision'], []],
  [{ name: 'b' }, undefined, ['revision'], ['.name']],
  [{}, 'name', ['name', 'revision'], ['.name']],
  [{ disk: [{ kind: 'hdd' }] }, undefined, ['revision'], ['.disk[0].kind']],
  [{ disk: [] }, undefined, ['revision'], ['.disk[0].kind']],
  [{}, 'disk', ['disk', 'revision'], ['.disk']],
])('changing %j with %s unknown', async (change, unknown, unknowns, replaced) => {
  const { configOf, plan, apply } = await start();
  const base = { name: 'a', size: 5, disk: [{ kind: null }] };
  const planned = await plan(configOf({ ...base, ...change }, unknown), await apply(configOf(base)));
  expect(unknownNames(planned.value)).toEqual(unknowns);
  expect(planned.requiresReplace?.map(pathText)).toEqual(replaced);
});

test('after any sequence of applies the next plan is empty', async () => {
  const { configOf, plan, apply } = await start();
  const given = fc.record({
    name: fc.constant('a'),
    size: fc.option(fc.integer({ min: 1, max: 9 })),
    zone: fc.option(fc.constantFrom('x', 'y')),
    labels: fc.option(fc.dictionary(fc.constantFrom('1', 'b', '__proto__'), fc.string())),
    disk: fc.array(fc.record({ kind: fc.constantFrom(null, 'ssd', 'hdd') }), { maxLength: 2 }),
  });
  await fc.assert(
    fc.asyncProperty(fc.array(given, { minLength: 1, maxLength: 4 }), async (steps) => {
      let object: Value = nullValue();
      for (const config of steps.map((step) => configOf(step))) {
        object = await apply(config, object);
        expect(identical((await plan(config, object)).value, object)).toBe(true);
      }
    }),
    { seed: 1, numRuns: 60 },
  );
});

test.each([
  [{ name: null }, '.name', 'is required'],
  [{ size: 10 }, '.size', 'at most 9'],
  [{ id: 'a' }, '.id', 'decided by the provider'],
  [{ zone: 'x', token: 't' }, '.zone', 'together with token'],
  [{ labels: { a: null } }, '.labels["a"]', 'must not be null'],
  [{ disk: [{ kind: 'ssd' }, { kind: 'tape' }] }, '.disk[1].kind', 'one of "ssd", "hdd"'],
])('validation refuses %j', async (given, path, message) => {
  const { provider, call, problems, configOf } = await start();
  await provider.validate('managed', 'machine', configOf({ name: 'a', ...given }), call);
  expect(problems.map((problem) => [pathText(problem.path!), problem.detail])).toEqual([
    [path, expect.stringContaining(message)],
  ]);
});

test('a thrown error leaves nothing, and a reported one keeps the object', async () => {
  const { problems, configOf, apply } = await start();
  expect((await apply(configOf({ name: 'taken' }))).kind).toBe('null');
  expect(toNative(valueAt(await apply(configOf({ name: 'half' })), author.pathTo('id'))!)).toBe('half/null');
  expect(problems).toMatchObject([{ summary: 'Taken', path: author.pathTo('name') }, { summary: 'Half made' }]);
});

test('while the provider’s configuration is unknown, nothing is read or made', async () => {
  const { provider, call, configOf, apply } = await start(unknownValue());
  const current = { value: configOf({ name: 'a' }) };
  expect(await provider.read('machine', current, call)).toBe(current);
  await expect(apply(current.value)).rejects.toThrow('not known yet');
});

test('stored attributes are upgraded, and those of a newer version refused', async () => {
  const { provider, call } = await start();
  const stored = { type: 'machine', attributes: { title: 'a', disk: [{ lost: 1 }] } };
  const value = await provider.upgrade({ ...stored, schemaVersion: 0 }, call);
  expect(toNative(value)).toMatchObject({ name: 'a', size: 2, id: null, disk: [{ kind: 'ssd' }] });
  await expect(provider.upgrade({ ...stored, schemaVersion: 2 }, call)).rejects.toThrow('newer provider');
});
