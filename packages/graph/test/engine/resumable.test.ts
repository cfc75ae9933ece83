import { expect, test } from 'vitest';
import { ArgumentError, defineProvider, defineResource, optional, shape } from '../../src/provider/index.ts';
import { codesOf, Workbench } from './workbench.ts';

const store = (size: string) => `resource "cloud_store" "a" {\nsize = "${size}"\n}\n`;

/** An object that fails half made when it is huge, and refuses to shrink. */
function benchWith(size: string, resumable: boolean) {
  const bench = new Workbench(store(size));
  const resource = defineResource({
    resumable,
    schema: { size: optional(shape.string) },
    plan(draft) {
      if (draft.prior && draft.inputs?.size === 'tiny' && !draft.replacing)
        throw new ArgumentError('size', 'No', 'No.');
    },
    create(inputs, change) {
      if (inputs.size === 'huge') change.report({ severity: 'error', summary: 'Half made', detail: '' });
      return {};
    },
  });
  Object.assign(bench.cloud, { provider: defineProvider({ resources: { cloud_store: resource } }) });
  return bench;
}

test.each([
  [true, 'update'],
  [false, 'delete-then-create'],
])('after a failed create (resumable: %s) the next plan is %s', async (resumable, action) => {
  const bench = benchWith('huge', resumable);
  await codesOf(bench.apply());
  expect((await bench.write(store('big')).plan()).changes).toMatchObject([{ action }]);
});

test('an edit that a provider refuses is allowed by -replace', async () => {
  const bench = benchWith('big', true);
  await bench.apply();
  expect(await codesOf(bench.write(store('tiny')).plan())).toEqual(['provider-error']);
  expect((await bench.plan({ replace: ['cloud_store.a'] })).changes).toMatchObject([{ action: 'delete-then-create' }]);
});
