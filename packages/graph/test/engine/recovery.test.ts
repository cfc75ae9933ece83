import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { project } from '../../../../test/cli.ts';
import { apply, localStore, memoryStore } from '../../src/index.ts';
import { computed, defineProvider, defineResource, optional, shape } from '../../src/provider/index.ts';
import { codesOf, Workbench } from './workbench.ts';

/** A service whose first answer is lost, either after or before it has made the job. */
function lossy(main: string, { made = true, searchable = true } = {}) {
  const jobs = new Set<string>();
  let requests = 0;
  const bench = new Workbench(main);
  const path = join(project(), 'terraform.tfstate');
  const provider = defineProvider({
    resources: {
      cloud_job: defineResource({
        schema: { image: optional(shape.string, { replace: true }), id: computed(shape.string) },
        async create({ image }, change) {
          const id = `request-${++requests}`;
          await change.journal(id);
          const loses = image === 'lose' && !lost;
          if (made || !loses) jobs.add(id);
          lost ||= loses;
          if (loses) throw new Error('The answer was lost.');
          return { id };
        },
        recover: searchable ? (_, id) => (jobs.has(id!) ? { id } : null) : undefined,
        delete: ({ id }) => void jobs.delete(id),
      }),
    },
  });
  let lost = false;
  Object.assign(bench.cloud, { provider });
  bench.store = localStore(path);
  return { bench, jobs, hasJournal: () => existsSync(`${path}.journal`) };
}

const job = (name: string, image: string, more = '') =>
  `resource "cloud_job" "${name}" {\nimage = "${image}"\n${more}\n}\n`;

test.each([true, false])('a create without an answer ends in exactly one object (made: %s)', async (made) => {
  const { bench, jobs, hasJournal } = lossy(job('a', 'lose'), { made });
  await codesOf(bench.apply());
  expect(hasJournal()).toBe(true);
  await bench.apply();
  expect([[...jobs], await bench.addresses(), hasJournal()]).toEqual([
    [`request-${made ? 1 : 2}`],
    ['cloud_job.a'],
    false,
  ]);
});

test('a destroy finds it, even once its block is gone', async () => {
  const { bench, jobs } = lossy(job('a', 'lose'));
  await codesOf(bench.apply());
  await bench.write('').apply({ mode: 'destroy' });
  expect(jobs.size).toBe(0);
});

test('one whose provisioners never ran is replaced', async () => {
  const { bench } = lossy(job('a', 'lose', 'provisioner "log" { text = "install" }'));
  await codesOf(bench.apply());
  expect(await bench.actions()).toEqual({ 'cloud_job.a': 'delete-then-create' });
});

test('one that was to replace another takes its place', async () => {
  const early = 'lifecycle { create_before_destroy = true }';
  const { bench, jobs } = lossy(job('a', 'old', early));
  await bench.apply();
  await codesOf(bench.write(job('a', 'lose', early)).apply());
  await bench.apply();
  expect([...jobs]).toEqual(['request-2']);
});

test('a saved plan that was cut short is stale', async () => {
  const { bench, jobs } = lossy(job('b', 'x'));
  await bench.apply();
  const saved = await bench.write(job('a', 'lose') + job('b', 'x')).plan();
  await codesOf(apply(saved, await bench.options()));
  expect([await codesOf(apply(saved, await bench.options())), jobs.size]).toEqual([['stale-plan'], 2]);
});

test('a store in memory remembers it until a whole plan is applied', async () => {
  const { bench, jobs } = lossy(job('a', 'lose'));
  bench.store = memoryStore();
  await codesOf(bench.apply());
  await bench.write(job('a', 'lose') + job('b', 'x')).apply({ targets: ['cloud_job.b'] });
  await bench.apply();
  expect([[...jobs], (await bench.state()).interrupted]).toEqual([['request-1', 'request-2'], undefined]);
});

test('a targeted apply does not forget it', async () => {
  const { bench, jobs } = lossy(job('a', 'lose'));
  await codesOf(bench.apply());
  await bench.write(job('a', 'lose') + job('b', 'x')).apply({ targets: ['cloud_job.b'] });
  await bench.apply({ mode: 'destroy' });
  expect(jobs.size).toBe(0);
});

test('a targeted refresh that finds it settles it', async () => {
  const { bench, jobs } = lossy(job('a', 'lose'));
  await codesOf(bench.apply());
  await bench.apply({ mode: 'refresh-only', targets: ['cloud_job.a'] });
  await bench.apply();
  expect([...jobs]).toEqual(['request-1']);
});

test('a provider that cannot look is said to be unable', async () => {
  const { bench } = lossy(job('a', 'lose'), { searchable: false });
  await codesOf(bench.apply());
  expect(await bench.actions()).toEqual({ 'cloud_job.a': 'create' });
  expect(bench.warnings()).toContain('unrecovered');
});
