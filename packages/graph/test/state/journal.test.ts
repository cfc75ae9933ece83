import * as fs from 'node:fs';
import { join } from 'node:path';
import { attributeStep, Diagnostics } from '@clusterkit/hcl/internal';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { realDisk, type Disk } from '../../src/state/disk.ts';
import { parseJournal } from '../../src/state/journal-format.ts';
import { applyRecord, localStore, serializeState, type JournalRecord } from '../../src/state/index.ts';
import { created, deleted, intent, object, refusal, reopen, scratch, stateOf } from './samples.ts';

const NAME = 'terraform.tfstate';
const request = { operation: 'test' };
/** Only a power cut shows a missing sync, so these tests save the time. */
const quickDisk: Disk = { ...realDisk, sync: async () => {} };
const noSpace = () => Object.assign(new Error('ENOSPC: no space left on device, write'), { code: 'ENOSPC' });

/** The files of a run that ended without a checkpoint. */
async function interruptedRun(records: JournalRecord[]) {
  const directory = scratch();
  const path = join(directory, NAME);
  const store = localStore(path, { disk: quickDisk });
  const unlock = await store.lock(request);
  const stored = await store.checkpoint(stateOf('a.old'));
  await Promise.all(records.map((record) => store.append(record)));
  await unlock();
  return { directory, path, journal: `${path}.journal`, stored };
}

test('the committed journal of format 1 is replayed', async () => {
  const path = join(scratch(), NAME);
  fs.copyFileSync(new URL('fixtures/format-4.tfstate', import.meta.url), path);
  fs.copyFileSync(new URL('fixtures/format-1.journal', import.meta.url), `${path}.journal`);
  const { state, keys, interrupted } = await reopen(path);
  expect(state.objects.get('a.made')).toEqual(object('a.made'));
  expect(keys).not.toContain('random_id.b[10]');
  expect(interrupted).toEqual(['a.begun']);
});

test('a journal of a later format is refused, not skipped', async () => {
  const path = join(scratch(), NAME);
  fs.copyFileSync(new URL('fixtures/later-format.journal', import.meta.url), `${path}.journal`);
  expect(await refusal(() => reopen(path))).toMatchObject({
    code: 'journal-version',
    detail: expect.stringContaining('format 99'),
  });
});

test('torn at any byte, it yields exactly the whole records', async () => {
  const { path, journal } = await interruptedRun([intent('a.é'), created('a.é'), deleted('a.old')]);
  const bytes = fs.readFileSync(journal);
  const after = [['a.old'], ['a.old'], ['a.old'], ['a.old', 'a.é'], ['a.é']];
  for (let length = 0; length <= bytes.length; length++) {
    fs.writeFileSync(journal, bytes.subarray(0, length));
    // A line that lacks only its line feed is whole.
    const lines = bytes.subarray(0, length + 1).filter((byte) => byte === 10).length;
    const { keys, interrupted, warnings } = await reopen(path);
    expect([keys, interrupted, warnings.length]).toEqual([
      after[lines],
      lines === 2 ? ['a.é'] : [],
      lines === 2 ? 1 : 0,
    ]);
  }
});

test('a changed byte never yields a record that was not written', async () => {
  const { journal } = await interruptedRun([intent('a.a'), created('a.a'), deleted('a.old')]);
  const bytes = fs.readFileSync(journal);
  const { entries: written } = parseJournal('j', bytes.toString());
  fc.assert(
    fc.property(fc.nat(bytes.length - 1), fc.nat(255), (at, byte) => {
      const { entries, stranded } = parseJournal(
        'j',
        Buffer.from(bytes)
          .fill(byte, at, at + 1)
          .toString(),
      );
      expect(entries).toEqual(written.slice(0, entries.length));
      expect(stranded).toEqual(written.slice(written.length - stranded.length));
    }),
    { seed: 2, numRuns: 400 },
  );
});

test('the next run writes on after a torn tail', async () => {
  const { path, journal } = await interruptedRun([created('a.a'), intent('a.b'), created('a.b')]);
  fs.truncateSync(journal, fs.statSync(journal).size - 9);
  const store = localStore(path);
  await store.append(created('a.c'));
  expect(await reopen(path)).toMatchObject({ keys: ['a.a', 'a.c', 'a.old'], interrupted: ['a.b'] });
  await store.checkpoint(await store.load(new Diagnostics()));
  expect(fs.existsSync(journal)).toBe(false);
});

test('an intent without a result says what may exist, without secrets', async () => {
  const planned = object('a.a', {
    attributes: { name: 'web', host: 'hunter2', key: 'hunter2' },
    sensitivePaths: [[attributeStep('host')]],
  });
  const { path } = await interruptedRun([
    { kind: 'intent', key: 'a.a', action: 'create', planned },
    { kind: 'intent', key: 'a.old', action: 'delete' },
  ]);
  const { warnings } = await reopen(path);
  expect(warnings.map(({ code }) => code)).toEqual(['journal-interrupted']);
  expect(warnings[0]!.detail).toContain('  - a.a may exist (name = "web")\n  - a.old may have been deleted\n');
});

describe('records that cannot be replayed are reported and kept', () => {
  async function expectKept(path: string, keys: string[], reported: string) {
    const bytes = fs.readFileSync(`${path}.journal`);
    const { state, warnings, ...seen } = await reopen(path);
    expect(seen.keys).toEqual(keys);
    expect(warnings).toMatchObject([{ code: 'journal-unapplied', detail: expect.stringContaining(reported) }]);
    await localStore(path).checkpoint(state);
    expect(fs.readFileSync(/moves the journal to (.*)\.$/.exec(warnings[0]!.detail)![1]!)).toEqual(bytes);
    expect(await reopen(path)).toMatchObject({ keys, warnings: [] });
  }

  test.each([{ serial: 2 }, { lineage: 'other' }])('when another tool has stored %j', async (change) => {
    const { path, stored } = await interruptedRun([created('a.a'), intent('a.b')]);
    fs.writeFileSync(path, serializeState({ ...stored, objects: stateOf('a.theirs').objects, ...change }));
    await expectKept(path, ['a.theirs'], 'a.a was created or changed (id = "id of a.a")\n  - a.b may exist');
  });

  test('when they follow a damaged line', async () => {
    const { path, journal } = await interruptedRun([created('a.a'), created('a.b'), created('a.c')]);
    fs.writeFileSync(journal, fs.readFileSync(journal, 'utf8').replace('id of a.b', 'id of a.x'));
    await expectKept(path, ['a.a', 'a.old'], 'a.c was created');
  });
});

test('records appended together share their syncs', async () => {
  let syncs = 0;
  const path = join(scratch(), NAME);
  const store = localStore(path, {
    disk: {
      ...realDisk,
      sync: async () => {
        syncs++;
      },
    },
  });
  for (let index = 0; index < 2000; index++) void store.append(created(`a.a[${index}]`));
  await store.append(created('a.last'));
  expect(syncs).toBe(2);
  expect((await reopen(path)).keys).toHaveLength(2001);
});

test('after a failed write every append rejects, unheard or not, and a checkpoint can still save all', async () => {
  let full = false;
  const write: Disk['write'] = (descriptor, data) => {
    if (full) throw noSpace();
    realDisk.write(descriptor, data);
  };
  const path = join(scratch(), NAME);
  const store = localStore(path, { disk: { ...quickDisk, write } });
  await store.append(intent('a.a'));
  full = true;
  void store.append(created('a.a'));
  expect((await refusal(() => store.append(intent('a.b')))).detail).toContain('no space left');
  full = false;
  void store.append(intent('a.c'));
  await new Promise((resolve) => setTimeout(resolve, 5));
  expect((await refusal(() => store.append(intent('a.d')))).code).toBe('state-write-failed');
  await store.checkpoint(stateOf('a.a'));
  expect(await reopen(path)).toMatchObject({ keys: ['a.a'], warnings: [] });
});

describe('a run with checkpoints among its records', () => {
  const step = fc.record({ name: fc.constantFrom('a.a', 'a.b', 'a.c'), checkpoint: fc.boolean(), wait: fc.boolean() });
  const scripts = fc.sample(fc.array(step, { minLength: 6, maxLength: 9 }), { seed: 3, numRuns: 5 });

  /** Calls `inspect` before each call to the disk, with every view that a reader might rightly have then. */
  async function play(
    script: (typeof scripts)[number],
    path: string,
    inspect: (call: string, allowed: string[]) => void,
  ) {
    const objects = new Map(stateOf('a.old').objects);
    fs.writeFileSync(path, serializeState({ ...stateOf('a.old'), lineage: 'l', serial: 1 }));
    const open = new Set<string>();
    const views = [view([...objects.keys()], [])];
    let durable = 0;
    const before = (call: string) => inspect(call, views.slice(durable));
    const disk: Disk = {
      ...realDisk,
      write(descriptor, data) {
        const bytes = Buffer.from(data);
        realDisk.write(descriptor, bytes.subarray(0, bytes.length >> 1));
        before('write');
        realDisk.write(descriptor, bytes.subarray(bytes.length >> 1));
      },
      sync: async () => before('sync'),
      rename: (from, to) => (before('rename'), realDisk.rename(from, to)),
      remove: (file) => (before('remove'), realDisk.remove(file)),
    };
    const store = localStore(path, { disk });
    const unlock = await store.lock(request);
    const pending: Promise<unknown>[] = [];
    let failed = false;
    const noteFailure = (error: Error) => {
      expect(error.name).toBe('DiagnosticsError');
      failed = true;
    };
    const track = (work: Promise<unknown>, position: number) =>
      pending.push(work.then(() => (durable = failed ? durable : position), noteFailure));
    for (const { name, checkpoint, wait } of script) {
      const record = !open.has(name) ? intent(name) : objects.has(name) ? deleted(name) : created(name);
      if (!open.delete(name)) open.add(name);
      applyRecord(objects, record);
      track(store.append(record), views.push(view([...objects.keys()], [...open])) - 1);
      if (checkpoint) track(store.checkpoint({ ...stateOf(), objects }), views.length - 1);
      if (wait) await Promise.all(pending);
    }
    await Promise.all(pending);
    await unlock();
    return views.slice(durable);
  }

  const view = (keys: string[], open: string[]) => `${keys.sort().join()} open ${open.sort().join()}`;

  test.each(scripts.map((script) => [script]))('loses nothing when killed at any step (%#)', async (script) => {
    const directory = scratch();
    const copies = scratch();
    const crashes: { copy: string; allowed: string[] }[] = [];
    await play(script, join(directory, NAME), (_, allowed) => {
      const copy = join(copies, String(crashes.length));
      fs.cpSync(directory, copy, { recursive: true });
      crashes.push({ copy: join(copy, NAME), allowed });
    });
    expect(crashes.length).toBeGreaterThan(20);
    for (const { copy, allowed } of crashes) {
      const { state, keys, interrupted, warnings } = await reopen(copy);
      expect(allowed).toContain(view(keys, interrupted));
      expect(warnings.map(({ code }) => code)).not.toContain('journal-unapplied');
      await localStore(copy, { disk: quickDisk }).checkpoint(state);
      expect(await reopen(copy)).toMatchObject({ keys, warnings: [] });
    }
  });

  test('keeps what was acknowledged when the disk fills at any write', async () => {
    for (let room = 0, filled = true; filled; room++) {
      const directory = scratch();
      let writes = 0;
      const allowed = await play(scripts[0]!, join(directory, NAME), (call) => {
        if (call === 'write' && writes++ >= room) throw noSpace();
      });
      const { keys, interrupted } = await reopen(join(directory, NAME));
      expect(allowed).toContain(view(keys, interrupted));
      expect(fs.readdirSync(directory).filter((name) => name.endsWith('.tmp'))).toEqual([]);
      filled = writes > room;
    }
  });
});

test('a checkpoint syncs each file before its rename and the folder after, and drops the journal last', async () => {
  const { path } = await interruptedRun([]);
  const calls: string[] = [];
  const disk: Disk = {
    ...realDisk,
    sync: async (descriptor) => void calls.push(fs.fstatSync(descriptor).isFile() ? 'file' : 'folder'),
    rename: (from, to) => (calls.push(to.replace(path, 'state')), realDisk.rename(from, to)),
    remove: (file) => (calls.push(file.replace(path, 'remove state')), realDisk.remove(file)),
  };
  const store = localStore(path, { disk });
  await store.append(created('a.a'));
  await store.checkpoint(stateOf('a.old', 'a.a'));
  expect(calls.join(' ')).toBe(
    'file state.journal folder file file state.backup folder file state folder remove state.journal',
  );
});
