import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { start } from '../../../../test/cli.ts';
import { peerEnvironment, program, runPeer, type Peer } from '../../../../test/lab/programs.ts';
import { localStore } from '../../src/state/index.ts';
import { created, refusal, reopen, scratch, stateOf } from './samples.ts';

const request = { operation: 'OperationTypeApply' };

function place() {
  const cwd = scratch();
  writeFileSync(join(cwd, 'main.tf'), 'resource "terraform_data" "theirs" {}');
  return { cwd, path: join(cwd, 'terraform.tfstate') };
}

function startPeer(peer: Peer, args: string[], cwd: string, env = {}) {
  return start(program(peer), args, { cwd, env: peerEnvironment(env) });
}

const peers = ['tofu', 'terraform'] as const;

test.each(peers)('our lock keeps %s out, also after a checkpoint', async (peer) => {
  const { cwd, path } = place();
  const store = localStore(path);
  const unlock = await store.lock(request);
  const { ID } = JSON.parse(readFileSync(join(cwd, '.terraform.tfstate.lock.info'), 'utf8'));
  const blocked = { status: 1, stderr: expect.stringContaining(ID) };
  expect(await runPeer(peer, ['plan'], { cwd })).toMatchObject(blocked);
  await store.checkpoint(stateOf('terraform_data.ours'));
  expect(await runPeer(peer, ['plan'], { cwd })).toMatchObject(blocked);
  await unlock();
  expect((await runPeer(peer, ['plan'], { cwd })).status).toBe(0);
});

test.each(peers)('the lock of %s keeps us out until it has saved', async (peer) => {
  const { cwd, path } = place();
  const run = startPeer(peer, ['apply'], cwd);
  await vi.waitUntil(() => run.printed().includes('Enter a value'), 30_000);
  const store = localStore(path);
  expect((await refusal(() => store.lock(request))).detail).toContain('Operation: OperationTypeApply');
  const waiting = store.lock({ ...request, timeoutMs: 30_000 });
  run.child.stdin.end('yes\n');
  const unlock = await waiting;
  expect((await reopen(path)).keys).toEqual(['terraform_data.theirs']);
  await unlock();
  expect((await run.done).code).toBe(0);
});

test.each(peers)('%s, having waited for the lock, does not apply from the file that we replaced', async (peer) => {
  const { cwd, path } = place();
  const store = localStore(path);
  const unlock = await store.lock(request);
  const run = startPeer(peer, ['apply', '-auto-approve', '-no-color', '-lock-timeout=30s'], cwd, { TF_LOG: 'trace' });
  await vi.waitUntil(() => run.printed().includes('Filesystem: locking'), 30_000);
  await store.checkpoint(stateOf('terraform_data.ours'));
  await unlock();
  const { code, stdout, stderr } = await run.done;
  expect({ code, applied: stdout.includes('Creating') }).toEqual({ code: 1, applied: false });
  expect(stderr).toMatch(/replaced\s+while\s+this\s+command\s+waited/);
  expect((await reopen(path)).keys).toEqual(['terraform_data.ours']);
});

test('a journal is not replayed over what OpenTofu applied afterwards', async () => {
  const { cwd, path } = place();
  const store = localStore(path);
  const unlock = await store.lock(request);
  await store.checkpoint(stateOf());
  await store.append(created('terraform_data.ours'));
  await unlock();
  expect((await runPeer('tofu', ['apply', '-auto-approve'], { cwd })).status).toBe(0);
  expect(await reopen(path)).toMatchObject({
    keys: ['terraform_data.theirs'],
    warnings: [{ code: 'journal-unapplied', detail: expect.stringContaining('terraform_data.ours') }],
  });
});
