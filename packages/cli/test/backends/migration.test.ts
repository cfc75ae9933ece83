// Ways in which a change of backend could lose a state, against the emulator and a small http server as stand-ins.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { startEmulator, type Emulator } from '@clusterkit/providers-gcp/emulator';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { backendBlock, folderAt, makeBucket, RESOURCES } from './folder.ts';
import { startStateServer } from './state-server.ts';

let http: Awaited<ReturnType<typeof startStateServer>>;
let emulator: Emulator;
beforeAll(async () => {
  [http, emulator] = await Promise.all([startStateServer(), startEmulator()]);
  await makeBucket(emulator, 'states');
});
afterAll(() => Promise.all([http.stop(), emulator.close()]));

const MORE = 'resource "terraform_data" "more" {}';
const folder = (files = {}) => folderAt(emulator.url, { 'main.tf': RESOURCES, ...files }, emulator.env);
const gcs = (prefix: string) => ({ 'backend.tf': backendBlock('gcs', `bucket = "states"\nprefix = "${prefix}"`) });
const at = (name: string, more = '') => ({ 'backend.tf': backendBlock('http', http.settings(name) + more) });

test('addresses that differ only in their query are two places, and other settings leave it one', async () => {
  const { ok, write } = folder(at('query?name=a'));
  await ok('init');
  await ok('apply -auto-approve');
  write(at('query?name=b'));
  expect(await ok('init -force-copy')).toContain('Copied');
  await ok('plan -detailed-exitcode');
  write(at('query?name=b', 'retry_max = 1'));
  expect(await ok('init -force-copy')).not.toContain('Copied');
  await ok('plan -detailed-exitcode');
});

test('an empty workspace is created, but never replaces a state', async () => {
  const [full, empty] = [folder(gcs('full')), folder(gcs('empty'))];
  for (const { ok } of [full, empty]) {
    await ok('init');
    await ok('workspace new b');
  }
  await full.ok('apply -auto-approve');
  await empty.ok('workspace new c');
  empty.write(gcs('full'));
  await empty.ok('init -force-copy');
  await full.ok('plan -detailed-exitcode');
  await full.ok('workspace select c');
});

test('only an answer puts an old copy over a newer serial', async () => {
  const first = folder();
  await first.ok('apply -auto-approve');
  const late = folder({ ...gcs('stale'), 'terraform.tfstate': first.read('terraform.tfstate') });
  first.write({ ...gcs('stale'), 'more.tf': MORE });
  await first.ok('init -force-copy');
  await first.ok('apply -auto-approve');
  expect(await late.refusal('init -force-copy')).toContain('out of date');
  expect(await late.ok('init -migrate-state', {}, 'no\n')).toContain('NEWER');
  await first.ok('plan -detailed-exitcode');
});

test('a migration that stops half way leaves every local state in use, and can be repeated', async () => {
  const { ok, run, write, has } = folder();
  await ok('apply -auto-approve');
  await ok('workspace new b');
  await ok('apply -auto-approve');
  write(gcs('half'));
  expect((await run('init', {}, 'yes\n')).code).toBe(1);
  write({ 'backend.tf': null });
  await ok('plan -detailed-exitcode', { TF_WORKSPACE: 'default' });
  write(gcs('half'));
  await ok('init -force-copy');
  await ok('plan -detailed-exitcode', { TF_WORKSPACE: 'default' });
  expect(has('terraform.tfstate')).toBe(false);
});

test('s3: where listing is denied, the selected workspace is copied and the others are warned of', async () => {
  const { ok, run, write, read } = folder();
  await ok('apply -auto-approve');
  const state = read('terraform.tfstate');
  const server = createServer(({ url }, response) => {
    if (url!.includes('list-type')) response.writeHead(403).end('<Error><Code>AccessDenied</Code></Error>');
    else if (url === '/b/env%3A/hidden/k') response.writeHead(200, { etag: '"1"' }).end(state);
    else response.writeHead(404).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const endpoint = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const settings = `bucket = "b"\nkey = "k"\nregion = "r"\naccess_key = "a"\nsecret_key = "s"\nendpoint = "${endpoint}"`;
  write({ 'terraform.tfstate': null, 'backend.tf': backendBlock('s3', settings) });
  await ok('init');
  write(gcs('unlisted'));
  const env = { TF_WORKSPACE: 'hidden' };
  expect((await run('init -force-copy', env)).stderr).toContain('Workspaces may be left behind');
  await ok('plan -detailed-exitcode', env);
});

test('a new local block does not leave the state behind', async () => {
  const { ok, refusal, write } = folder();
  await ok('apply -auto-approve');
  write({ 'backend.tf': backendBlock('local', 'path = "moved.tfstate"') });
  expect(await refusal('apply -auto-approve')).toContain('Backend initialization required');
  await ok('init -force-copy');
  await ok('plan -detailed-exitcode');
});

test('a first plan is not applied to another backend, though both are empty', async () => {
  const { ok, refusal } = folder({ 'backend.tf': backendBlock('gcs', 'bucket = "states"') });
  await ok('init -backend-config=prefix=staging');
  await ok('plan -out=p');
  await ok('init -reconfigure -backend-config=prefix=production');
  expect(await refusal('apply p')).toContain('made for gs://states/staging/default.tfstate');
  await ok('init -reconfigure -backend-config=prefix=staging');
  await ok('apply p');
});
