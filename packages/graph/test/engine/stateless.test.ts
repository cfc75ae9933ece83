import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { apply, loadTerraform, memoryStore, outline, plan, type Module } from '../../src/internal.ts';
import {
  defineProvider,
  defineResource,
  defineStateless,
  optional,
  required,
  shape,
} from '../../src/provider/internal.ts';

async function scene(text: string, mutex?: string) {
  const lit = new Set<string>();
  const mended: string[] = [];
  const load = { now: 0, most: 0 };
  const work = async () => {
    load.most = Math.max(load.most, ++load.now);
    await sleep(5);
    load.now--;
  };
  const provider = defineProvider({
    resources: {
      lamp_switch: defineStateless({
        schema: { name: required(shape.string), on: optional(shape.bool, { default: true }) },
        check: ({ name }) => ({ found: { on: lit.has(name) }, wanted: {} }),
        async update({ name, on }) {
          await work();
          mended.push(name);
          lit[on ? 'add' : 'delete'](name);
        },
      }),
      lamp_stored: defineResource({ schema: {}, create: () => work().then(() => ({})), delete: work }),
    },
  });
  const loaded = await loadTerraform({ directory: '/', files: new Map([['main.tf', text]]) });
  const resources = new Map([...loaded.root.resources].map(([name, resource]) => [name, { ...resource, mutex }]));
  const root: Module = { ...loaded.root, resources };
  const providers = new Map([['hashicorp/lamp', provider]]);
  return { lit, mended, load, options: { configuration: { ...loaded, root }, providers, store: memoryStore() } };
}

const ON_THEN_OFF = `
  resource "lamp_switch" "on" { name = "a" }
  resource "lamp_switch" "off" {
    name = lamp_switch.on.name
    on   = false
  }`;

test('an apply checks afresh what the plan found in order, and stores nothing', async () => {
  const { options, mended, lit } = await scene(ON_THEN_OFF);
  const planned = await plan(options);
  expect(planned.changes.map(({ address, action }) => `${address.name} ${action}`)).toEqual(['off no-op', 'on update']);
  const { changed, state } = await apply(planned, options);
  expect([changed, mended, lit.size, state.objects.size]).toEqual([2, ['a', 'a'], 0, 0]);
});

test('declarations that say the same are mended once', async () => {
  const { options, mended } = await scene('resource "lamp_switch" "x" {\ncount = 5\nname = "a"\n}');
  expect((await apply(await plan(options), options)).changed).toBe(1);
  expect(mended).toEqual(['a']);
});

test.each(['destroy', 'refresh-only'] as const)('a %s run leaves stateless objects alone', async (mode) => {
  const { options, mended } = await scene(`${ON_THEN_OFF}\noutput "o" { value = lamp_switch.off.name }`);
  await apply(await plan({ ...options, mode }), options);
  expect(mended).toEqual([]);
});

test.each([
  [undefined, true],
  ['one', false],
])('with the mutex %s, operations overlap: %s', async (mutex, overlap) => {
  const text =
    'resource "lamp_switch" "x" {\ncount = 3\nname = count.index\n}\nresource "lamp_stored" "y" { count = 3 }';
  const { options, load } = await scene(text, mutex);
  await apply(await plan(options), options);
  await apply(await plan({ ...options, mode: 'destroy' }), options);
  expect(load.most > 1).toBe(overlap);
});

test('the outline tells what waits for what', async () => {
  const nodes = await outline((await scene(ON_THEN_OFF)).options);
  const off = nodes.find(({ text }) => text === 'lamp_switch.off');
  expect(off?.needs.map((position) => nodes[position]?.text)).toContain('lamp_switch.on');
});
