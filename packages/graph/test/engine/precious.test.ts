import { expect, test } from 'vitest';
import { defineProvider, defineResource, optional, shape } from '../../src/provider/index.ts';
import { codesOf, Workbench } from './workbench.ts';

const store = (body = '', name = 'a') => `resource "cloud_store" "${name}" {\n${body}\n}\n`;
const signal = (zone: string) => `resource "cloud_signal" "s" {\nzone = "${zone}"\n}\n`;
const TRIGGERED = store('lifecycle {\nreplace_triggered_by = [cloud_signal.s]\n}');

/** A store in the zone "bad" is left half made. */
function benchWith(text: string) {
  const bench = new Workbench(text);
  const schema = { zone: optional(shape.string, { replace: true }) };
  const resources = {
    cloud_signal: defineResource({ schema, create: () => ({}) }),
    cloud_store: defineResource({
      precious: true,
      schema,
      create({ zone }, change) {
        if (zone === 'bad') change.report({ severity: 'error', summary: 'Half made', detail: '' });
        return {};
      },
    }),
  };
  Object.assign(bench.cloud, { provider: defineProvider({ resources }) });
  return bench;
}

const actionsOn = ({ changes }) =>
  changes.filter(({ address }) => address.type === 'cloud_store').map(({ action }) => action);

test.each([
  ['a taint', store('zone = "bad"'), store()],
  ['a trigger', TRIGGERED + signal('a'), TRIGGERED + signal('b')],
  ['an argument', store('zone = "a"'), store('zone = "b"')],
])('%s replaces a precious object only with -replace', async (_, before, after) => {
  const bench = benchWith(before);
  await bench.apply().catch(() => {});
  expect(await codesOf(bench.write(after).plan())).toEqual(['precious']);
  expect(actionsOn(await bench.plan({ replace: ['cloud_store.a'] }))).toEqual(['delete-then-create']);
});

test.each([
  ['its block is removed', signal('a')],
  ['its block is renamed', store('', 'b')],
  ['its count is 0', store('count = 0')],
  ['it gets a for_each', store('for_each = toset(["x"])')],
])('a precious object is deleted only by a destroy when %s', async (_, after) => {
  const bench = benchWith(store());
  await bench.apply();
  expect(await codesOf(bench.write(after).plan())).toEqual(['precious']);
  expect(actionsOn(await bench.plan({ mode: 'destroy', targets: ['cloud_store.a'] }))).toEqual(['delete']);
});

test.each([
  [`${store('', 'b')}moved {\nfrom = cloud_store.a\nto = cloud_store.b\n}`, 'no-op'],
  ['removed {\nfrom = cloud_store.a\nlifecycle {\ndestroy = false\n}\n}', 'forget'],
  ['removed {\nfrom = cloud_store.a\nlifecycle {\ndestroy = true\n}\n}', 'delete'],
])('a block that says what becomes of it is obeyed: %s', async (after, action) => {
  const bench = benchWith(store());
  await bench.apply();
  expect(actionsOn(await bench.write(after).plan())).toEqual([action]);
});
