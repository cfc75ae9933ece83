// Against stand-ins: the emulator for Cloud Storage, and a small server for the http backend.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { startEmulator, type Emulator } from '@clusterkit/providers-gcp/emulator';
import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from 'vitest';
import {
  backendBlock,
  encryptedBy,
  folderAt,
  GATED,
  makeBucket,
  onlyError,
  RESOURCES,
  SECRET,
  type Env,
} from './folder.ts';
import { startStateServer } from './state-server.ts';

let http: Awaited<ReturnType<typeof startStateServer>>;
let emulator: Emulator;
beforeAll(async () => {
  [http, emulator] = await Promise.all([startStateServer(), startEmulator()]);
  await makeBucket(emulator, 'states');
});
afterEach(() => void Object.assign(http.switches, { refusesWrites: false, losesAnswers: 0, overtakes: false }));
afterAll(() => Promise.all([http.stop(), emulator.close()]));

const folder = (files: Record<string, string>, env: Env = {}) =>
  folderAt(emulator.url, files, { ...emulator.env, ...env });
const gcs = (prefix: string) => backendBlock('gcs', `bucket = "states"\nprefix = "${prefix}"`);

async function initialized(backend: string, main: string, env?: Env) {
  const made = folder({ 'backend.tf': backend, 'main.tf': main }, env);
  await made.ok('init');
  return made;
}

describe('init', () => {
  test('moves every workspace to a backend, on to another, and back', async () => {
    const { ok, refusal, write, has } = folder({ 'main.tf': RESOURCES });
    await ok('apply -auto-approve');
    await ok('workspace new b');
    await ok('apply -auto-approve');
    const before = JSON.parse(await ok('state pull'));
    write({ 'backend.tf': gcs('one') });
    expect(await refusal('plan')).toContain('Backend initialization required');
    expect(await refusal('init -input=false')).toContain('-force-copy');
    await ok('init', {}, 'yes\nyes\n');
    expect(has('terraform.tfstate')).toBe(false);
    write({ 'backend.tf': gcs('two') });
    expect(await refusal('apply -auto-approve')).toContain('the block has changed');
    expect(await refusal('init')).toContain('-migrate-state');
    await ok('init -migrate-state -force-copy');
    write({ 'backend.tf': null });
    expect(await refusal('plan')).toContain('the block has gone');
    await ok('init -force-copy');
    expect(JSON.parse(await ok('state pull'))).toMatchObject({ lineage: before.lineage, resources: before.resources });
    await ok('plan -detailed-exitcode', { TF_WORKSPACE: 'default' });
  });

  test('-backend-config lasts, from flags and files, and -reconfigure leaves the state behind', async () => {
    const { ok, run, cwd } = folder({
      'main.tf': backendBlock('gcs', '') + RESOURCES,
      'a.tfbackend': '\uFEFFbucket = "states"\r\nprefix = "x"',
    });
    await ok('init -backend-config=a.tfbackend -backend-config=prefix=flags');
    expect(statSync(join(cwd, '.terraform/terraform.tfstate')).mode & 0o777).toBe(0o600);
    await ok('apply -auto-approve');
    await ok('init');
    await ok('plan -detailed-exitcode');
    await ok('init -reconfigure -backend-config=a.tfbackend');
    expect((await run('plan -detailed-exitcode')).code).toBe(2);
  });

  test('-backend-config sets the path of a local state', async () => {
    const { ok, has } = folder({ 'main.tf': backendBlock('local', '') + RESOURCES });
    await ok('init -backend-config=path=here.tfstate');
    await ok('apply -auto-approve');
    expect([has('here.tfstate'), has('terraform.tfstate')]).toEqual([true, false]);
  });

  test.each([
    ['consul', '', 'The "consul" backend is not supported'],
    ['gcs', '', '"bucket" is required'],
    ['gcs', 'buckit = "a"', 'Did you mean "bucket"?'],
    ['gcs', 'bucket = "absent"', 'bucket does not exist'],
    ['gcs', 'bucket = sensitive("a")', 'sensitive'],
    ['http', 'address = "ftp://127.0.0.1/"', 'must be an http://'],
    ['http', 'address = "http://user:hunter2@127.0.0.1:1/?token=hunter2"\nretry_max = 0', 'got no answer'],
    ['kubernetes', 'secret_suffix = "a"', 'names no cluster'],
    ['kubernetes', 'secret_suffix = "a"\nhost = "https://127.0.0.1:1"', 'ECONNREFUSED'],
    ['s3', 'dynamodb_table = "locks"', '"dynamodb_table" is not supported'],
    ['s3', 'bucket = "a"\nkey = "../b"', 'must not start or end'],
    ['s3', 'bucket = "a"\nkey = "b"\nregion = "r"', 'No AWS credential'],
    [
      's3',
      'bucket = "a"\nkey = "b"\nregion = "r"\nendpoint = "http://127.0.0.1:1"\naccess_key = "a"\nsecret_key = "hunter2"\nmax_retries = 0',
      'got no answer',
    ],
  ])('%s with %j gives one error', async (type, settings, message) => {
    const { refusal, has } = folder({ 'main.tf': backendBlock(type, settings) });
    const text = await refusal('init');
    expect(text).toContain(message);
    expect([text.includes('hunter2'), has('.terraform/terraform.tfstate')]).toEqual([false, false]);
  });
});

describe('during an apply', () => {
  test('a state that cannot be saved is kept, encrypted, and no further resource is started', async () => {
    const env = { TF_ENCRYPTION: encryptedBy('correct horse battery') };
    const { run, ok, write, has, entered, leaks, cwd } = await initialized(
      backendBlock('http', http.settings('down')),
      RESOURCES + GATED,
      env,
    );
    const applying = run('apply -auto-approve');
    await entered();
    http.switches.refusesWrites = true;
    await vi.waitUntil(() => has('errored.tfstate'), { timeout: 30_000 });
    write({ go: '' });
    expect(onlyError(await applying)).toMatch(/Failed to save state.*503.*clusterkit state push/);
    expect([has('second'), leaks(), statSync(join(cwd, 'errored.tfstate')).mode & 0o777]).toEqual([false, [], 0o600]);
    expect(await ok('state list'), 'the journal knows').toContain('terraform_data.a');
    http.switches.refusesWrites = false;
    await ok('state push errored.tfstate');
    expect(await ok('apply -auto-approve')).toContain('1 added');
    expect(http.states.get('/down')).not.toContain(SECRET);
  });

  test.each(['gcs', 'http'])('%s: a newer state is never overwritten', async (type) => {
    const backend = type === 'gcs' ? gcs('race') : backendBlock('http', http.settings('race'));
    const [slow, quick] = [await initialized(backend, GATED), await initialized(backend, RESOURCES)];
    const applying = slow.run('apply -auto-approve -lock=false');
    await slow.entered();
    await quick.ok('apply -auto-approve');
    slow.write({ go: '' });
    expect(onlyError(await applying)).toContain('changed by another run');
    await quick.ok('plan -detailed-exitcode');
  });

  test('http: a write that follows ours at once is not taken for ours', async () => {
    const { refusal } = await initialized(backendBlock('http', http.settings('overtaken')), RESOURCES);
    http.switches.overtakes = true;
    expect(await refusal('apply -auto-approve')).toContain('changed by another run');
  });

  test('the commands that an error gives name a workspace that is not the selected one', async () => {
    const [holder, other] = [await initialized(gcs('named'), GATED), await initialized(gcs('named'), GATED)];
    const env = { TF_WORKSPACE: 'b' };
    const applying = holder.run('apply -auto-approve', env);
    await holder.entered();
    const [, id] = /TF_WORKSPACE='?b'? clusterkit force-unlock (\d+)/.exec(await other.refusal('plan', env))!;
    await other.ok(`force-unlock -force ${id}`, env);
    holder.write({ go: '' });
    expect(onlyError(await applying)).toMatch(/TF_WORKSPACE='?b'? clusterkit state push/);
  });

  test('force-unlock takes only the right ID', async () => {
    const [holder, other] = [await initialized(gcs('force'), GATED), await initialized(gcs('force'), GATED)];
    const applying = holder.run('apply -auto-approve');
    await holder.entered();
    const [, id] = /force-unlock (\d+)/.exec(await other.refusal('plan'))!;
    expect(await other.refusal('force-unlock -force 1')).toContain('another ID');
    await other.ok(`force-unlock -force ${id}`);
    holder.write({ go: '' });
    expect(onlyError(await applying)).toContain('The state lock was lost');
    expect(await other.ok('state pull')).toBe('');
  });

  test('a lock whose answer was lost is still ours', async () => {
    const { ok } = await initialized(backendBlock('http', http.settings('twice')), RESOURCES);
    http.switches.losesAnswers = 1;
    await ok('apply -auto-approve');
    expect(http.locks.has('/twice')).toBe(false);
  });
});

test('saved plans and state edits work on a remote state, and flags for files are refused', async () => {
  const { ok, refusal } = await initialized(gcs('edits'), RESOURCES);
  await ok('plan -out=p');
  await ok('apply p');
  expect(await refusal('apply p')).toContain('stale');
  await ok('state mv terraform_data.a terraform_data.b');
  expect(await ok('state list')).toBe('terraform_data.b\n');
  expect(await ok('show -state')).toContain('terraform_data.b');
  expect(await refusal('plan -state=x')).toContain('remote backend');
});

test('-emulate keeps its state on this machine, and never opens the backend', async () => {
  const { ok } = await initialized(gcs('real'), RESOURCES);
  const seen = emulator.requests.length;
  await ok('apply -emulate -auto-approve');
  expect(await ok('state list -emulate')).toBe('terraform_data.a\n');
  expect(emulator.requests).toHaveLength(seen);
  expect(await ok('state pull')).toBe('');
});

test("a deployment is a workspace of its folder's backend", async () => {
  const resources = [{ name: 'net', type: 'compute.v1.network', properties: { autoCreateSubnetworks: false } }];
  const { ok, refusal, write } = folder({ 'a.yaml': JSON.stringify({ resources }) });
  const [named, local] = ['a.yaml -deployment=demo -project=p', 'deployments.tfstate.d/p/demo.tfstate'];
  await ok(`apply -auto-approve ${named}`);
  write({ 'backend.tf': gcs('deployments') });
  await ok('init');
  expect(await refusal(`plan ${named}`)).toContain('TF_WORKSPACE=p.demo clusterkit state push');
  await ok(`state push ${local}`, { TF_WORKSPACE: 'p.demo' });
  write({ [local]: null });
  await ok(`plan -detailed-exitcode -out=p ${named}`);
  await ok('apply p');
  expect(await ok(`destroy -auto-approve ${named}`)).toContain('1 destroyed');
  expect(await ok('workspace list')).toContain('p.demo');
});

test('the k3s commands that plan can read a remote state too', async () => {
  const main = `data "terraform_remote_state" "a" {
      backend = "http"
      config  = { address = "${http.url}/absent" }
    }
    resource "k3s_cluster" "a" {
      server {
        name = "a"
        host = data.terraform_remote_state.a.outputs.host
      }
    }`;
  const { refusal } = folder({ 'main.tf': main, 'monday.db': 'data' });
  expect(await refusal('k3s restore monday.db')).toContain('No state is stored there');
});
