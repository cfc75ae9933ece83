import { failure } from '@clusterkit/hcl';
import { expect, test } from 'vitest';
import type { JournalRecord } from '../../src/index.ts';
import { codesOf, server, Workbench } from './workbench.ts';

/** Makes each record durable a moment after it is appended, and lists those that are. */
function slowJournal(bench: Workbench, fails: (record: JournalRecord) => boolean = () => false): string[] {
  const { store } = bench;
  const durable: string[] = [];
  let tail = Promise.resolve();
  bench.store = {
    ...store,
    append: (record) =>
      (tail = tail.then(async () => {
        await new Promise((resolve) => setImmediate(resolve));
        if (fails(record)) throw failure('disk-full', 'Cannot write', 'The disk is full.');
        await store.append(record);
        durable.push(`${record.kind} ${record.key}`);
      })),
  };
  return durable;
}

test('a provider is called only after its intent and all earlier results are durable', async () => {
  const bench = new Workbench(`resource "cloud_note" "n" { text = "x" }\n${server('a', 'size = cloud_note.n.text')}`);
  const durable = slowJournal(bench);
  const seen: string[][] = [];
  bench.cloud.before = () => void seen.push([...durable]);
  await bench.apply();
  expect(seen).toEqual([['result cloud_note.n', 'intent cloud_server.a']]);
});

test('a change is announced as complete only once it is durable, and in order', async () => {
  const bench = new Workbench(server('a') + server('b', 'size = cloud_server.a.id'));
  const durable = slowJournal(bench);
  const announced: string[] = [];
  bench.events.push = (event) =>
    event.type === 'operation'
      ? announced.push(`${event.status} ${event.address.name} ${durable.includes(`result ${event.address.text}`)}`)
      : 0;
  await bench.apply();
  expect(announced).toEqual(['started a false', 'complete a true', 'started b false', 'complete b true']);
});

test('nothing more is created once the journal fails', async () => {
  const bench = new Workbench(server('a', 'count = 5', 'name = "a${count.index}"'));
  slowJournal(bench, ({ kind, key }) => kind === 'intent' && key.endsWith('[2]'));
  expect(await codesOf(bench.apply({ parallelism: 1 }))).toEqual(['disk-full']);
  expect(bench.cloud.log).toEqual(['create a0', 'create a1']);
  expect(await bench.addresses()).toEqual(['cloud_server.a[0]', 'cloud_server.a[1]']);
});

test('an abort records the work in flight and starts no more', async () => {
  const bench = new Workbench(server('a', 'count = 5'));
  const controller = new AbortController();
  bench.cloud.before = () => controller.abort();
  expect(await codesOf(bench.apply({ parallelism: 1, signal: controller.signal }))).toEqual(['interrupted']);
  expect(await bench.addresses()).toEqual(['cloud_server.a[0]']);
});

test('an object is on record as tainted while its provisioners run, and stays so if one fails', async () => {
  const bench = new Workbench(server('a', 'provisioner "log" { text = "install" }'));
  let during: string[] = [];
  bench.cloud.before = async () => void (during = await bench.addresses());
  bench.cloud.failing.add('install');
  await codesOf(bench.apply());
  expect([during, await bench.addresses()]).toEqual([['cloud_server.a tainted'], ['cloud_server.a tainted']]);
  bench.cloud.failing.clear();
  expect(await bench.apply()).toEqual(['delete a', 'create a', 'install']);
  expect(await bench.addresses()).toEqual(['cloud_server.a']);
});

test('a host is traced to the machine that supplies it, and only that machine ends its key', async () => {
  const main = `${server('vm')}${server('firewall', 'size = cloud_server.vm.ip')}
resource "cloud_note" "setup" {
  for_each   = { one = cloud_server.vm.ip }
  text       = each.value
  depends_on = [cloud_server.firewall]
  connection { host = each.value }
  provisioner "log" { text = "install" }
}`;
  const bench = new Workbench(main);
  expect(await bench.apply()).toContain('install via [cloud_server.vm]');
  expect(await bench.apply({ replace: ['cloud_note.setup["one"]'] })).toEqual(['install via [cloud_server.vm]']);
  expect(await bench.apply({ replace: ['cloud_server.vm'] })).toContain('forget key of cloud_server.vm');
});
