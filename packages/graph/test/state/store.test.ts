import * as fs from 'node:fs';
import { join } from 'node:path';
import { Diagnostics } from '@clusterkit/hcl';
import { describe, expect, test } from 'vitest';
import { realDisk } from '../../src/state/disk.ts';
import { isAbsent, localStore, memoryStore, serializeState, stateDigest } from '../../src/state/index.ts';
import { created, intent, keysOf, refusal, reopen, scratch, stateOf } from './samples.ts';

const request = { operation: 'test' };
const INFO = '.terraform.tfstate.lock.info';

function place() {
  const directory = scratch();
  const path = join(directory, 'terraform.tfstate');
  return { directory, path, files: () => fs.readdirSync(directory).sort() };
}

async function store(path: string, ...addresses: string[]) {
  return localStore(path).checkpoint(stateOf(...addresses));
}

describe.each([
  ['memoryStore', () => memoryStore()],
  ['localStore', () => localStore(place().path)],
])('%s', (_, create) => {
  test('picks a lineage, and counts only changes', async () => {
    const subject = create();
    expect(isAbsent(await subject.load(new Diagnostics()))).toBe(true);
    const first = await subject.checkpoint(stateOf('a.a'));
    expect(first).toMatchObject({ serial: 1, lineage: expect.stringMatching(/^[\da-f-]{36}$/) });
    expect((await subject.checkpoint(stateOf('a.a'))).serial).toBe(1);
    const second = await subject.checkpoint(stateOf('a.b'));
    expect(second).toMatchObject({ serial: 2, lineage: first.lineage });
    expect(stateDigest(await subject.load(new Diagnostics()))).toBe(stateDigest(second));
  });

  test('loads what was appended, under another digest', async () => {
    const subject = create();
    const stored = await subject.checkpoint(stateOf('a.a'));
    await subject.append(created('a.b'));
    const loaded = await subject.load(new Diagnostics());
    expect(keysOf(loaded)).toEqual(['a.a', 'a.b']);
    expect(stateDigest(loaded)).not.toBe(stateDigest(stored));
  });

  test('stores the objects as they were at the call', async () => {
    const objects = new Map(stateOf('a.a').objects);
    const pending = create().checkpoint({ ...stateOf(), objects });
    objects.clear();
    expect(keysOf(await pending)).toEqual(['a.a']);
  });

  test('has one holder of the lock, for whom others may wait until interrupted', async () => {
    const subject = create();
    const unlock = await subject.lock(request);
    expect((await refusal(() => subject.lock({ ...request, timeoutMs: 60 }))).code).toBe('state-locked');
    const signal = AbortSignal.timeout(10);
    expect((await refusal(() => subject.lock({ ...request, timeoutMs: 1e9, signal }))).code).toBe('state-locked');
    const waiting = subject.lock({ ...request, timeoutMs: 1e9 });
    await unlock();
    const unlockSecond = await waiting;
    await unlock();
    expect((await refusal(() => subject.lock(request))).code).toBe('state-locked');
    await unlockSecond();
  });
});

describe('files', () => {
  test('a run that writes nothing leaves nothing', async () => {
    const { path, files } = place();
    const subject = localStore(path);
    const unlock = await subject.lock(request);
    await subject.load(new Diagnostics());
    await unlock();
    expect(files()).toEqual([]);
  });

  test('every file is private, the backup is from before the run, and the journal goes', async () => {
    const { path, directory, files } = place();
    await store(path, 'a.a');
    fs.chmodSync(path, 0o644);
    fs.writeFileSync(`${path}.123-abc.tmp`, 'left by a kill');
    const before = fs.readFileSync(path, 'utf8');
    const subject = localStore(path);
    const unlock = await subject.lock(request);
    await subject.checkpoint(stateOf('a.b'));
    await subject.append(created('a.c'));
    expect(files().map((name) => fs.statSync(join(directory, name)).mode & 0o777)).toEqual(Array(4).fill(0o600));
    await subject.checkpoint(stateOf('a.b', 'a.c'));
    await unlock();
    expect(files()).toEqual(['terraform.tfstate', 'terraform.tfstate.backup']);
    expect(fs.readFileSync(`${path}.backup`, 'utf8')).toBe(before);
  });

  test('the state is parsed once under a lock, and afresh after it', async () => {
    const { path } = place();
    await store(path, 'a.a');
    const subject = localStore(path);
    const unlock = await subject.lock(request);
    expect(await subject.load(new Diagnostics())).toBe(await subject.load(new Diagnostics()));
    await unlock();
    await store(path, 'a.b');
    expect(keysOf(await subject.load(new Diagnostics()))).toEqual(['a.b']);
  });

  test('a symbolic link stays one, even if it led nowhere, and a hard link keeps its contents', async () => {
    const { path, directory } = place();
    fs.symlinkSync('real', path);
    const subject = localStore(path);
    const unlock = await subject.lock(request);
    await subject.checkpoint(stateOf('a.a'));
    fs.linkSync(join(directory, 'real'), join(directory, 'copy'));
    await subject.checkpoint(stateOf('a.b'));
    await unlock();
    expect(fs.readlinkSync(path)).toBe('real');
    expect((await reopen(join(directory, 'real'))).keys).toEqual(['a.b']);
    expect((await reopen(join(directory, 'copy'))).keys).toEqual(['a.a']);
  });

  test('readFrom starts from a file that stays as it is', async () => {
    const { path, directory, files } = place();
    const first = await store(path, 'a.a');
    const out = join(directory, 'out');
    await localStore(out, { readFrom: path }).checkpoint(first);
    expect((await reopen(out)).state).toMatchObject({ lineage: first.lineage, serial: 1 });
    expect(files()).toEqual(['out', 'terraform.tfstate']);
    await localStore(path).append(created('a.b'));
    expect((await refusal(() => localStore(out, { readFrom: path }).checkpoint(first))).code).toBe('journal-pending');
  });

  test('a folder in place of the state is a diagnostic', async () => {
    expect((await refusal(() => reopen(scratch()))).code).toBe('state-unreadable');
  });
});

describe('an empty or torn state', () => {
  test.each([0, 40])('of %i bytes is refused beside a backup, and left for a person', async (size) => {
    const { path } = place();
    await store(path, 'a.a');
    await store(path, 'a.b');
    fs.truncateSync(path, size);
    const subject = localStore(path);
    const unlock = await subject.lock(request);
    expect((await refusal(() => subject.load(new Diagnostics()))).detail).toContain(`${path}.backup`);
    expect((await refusal(() => subject.checkpoint(stateOf()))).code).toBe('state-damaged');
    await unlock();
    expect(fs.statSync(path).size).toBe(size);
  });

  test('is no state when there is no backup', async () => {
    const { path } = place();
    fs.writeFileSync(path, '');
    expect(isAbsent((await reopen(path)).state)).toBe(true);
  });

  test('is not confused with the file made for the lock, during the run or after a kill', async () => {
    const { path } = place();
    fs.writeFileSync(`${path}.backup`, serializeState(stateOf('a.old')));
    const subject = localStore(path);
    const unlock = await subject.lock(request);
    expect(isAbsent(await subject.load(new Diagnostics()))).toBe(true);
    await subject.append(created('a.a'));
    expect((await reopen(path)).keys).toEqual(['a.a']);
    await unlock();
  });
});

describe('the lock', () => {
  test('names its holder, and holds across checkpoints', async () => {
    const { path, directory } = place();
    const subject = localStore(path);
    const unlock = await subject.lock({ operation: 'OperationTypeApply' });
    await subject.append(intent('a.a'));
    await subject.checkpoint(stateOf('a.b'));
    const { ID } = JSON.parse(fs.readFileSync(join(directory, INFO), 'utf8'));
    const { detail } = await refusal(() => localStore(path).lock(request));
    expect(detail).toContain(ID);
    expect(detail).toContain('OperationTypeApply');
    expect((await refusal(() => localStore(path).forceUnlock(ID))).detail).toContain('running process');
    await unlock();
  });

  test('is not blocked by the info file of a dead holder, which force-unlock also clears', async () => {
    const { path, directory, files } = place();
    const subject = localStore(path);
    expect((await refusal(() => subject.forceUnlock('x'))).detail).toContain('not locked');
    fs.writeFileSync(join(directory, INFO), '{"ID":"x"}');
    await (
      await subject.lock(request)
    )();
    fs.writeFileSync(join(directory, INFO), '{"ID":"x"}');
    expect((await refusal(() => subject.forceUnlock('y'))).detail).toContain('another ID');
    await subject.forceUnlock('x');
    expect(files()).toEqual([]);
  });

  test('without the addon still excludes our own runs, and says what it cannot do', async () => {
    const { path, files } = place();
    const options = { disk: { ...realDisk, loadLock: async () => undefined } };
    const subject = localStore(path, options);
    const unlock = await subject.lock(request);
    const diagnostics = new Diagnostics();
    await subject.load(diagnostics);
    expect(diagnostics.items.map(({ code }) => code)).toEqual(['state-lock-weak']);
    expect((await refusal(() => localStore(path, options).lock(request))).detail).toContain('force-unlock');
    await subject.checkpoint(stateOf('a.a'));
    await unlock();
    expect(files()).toEqual(['terraform.tfstate']);
  });
});
