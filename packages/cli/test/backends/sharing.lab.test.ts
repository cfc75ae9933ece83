// Real: OpenTofu, kube-apiserver and SeaweedFS. Stand-ins: the emulator for Cloud Storage, and the http server.
import { setTimeout as sleep } from 'node:timers/promises';
import { startEmulator, type Emulator } from '@clusterkit/providers-gcp/emulator';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startApiServer, type ApiServer } from '../../../../test/lab/api-server.ts';
import { peerOutput, runPeer } from '../../../../test/lab/programs.ts';
import { startS3Server, type S3Server } from '../../../../test/lab/s3-server.ts';
import {
  backendBlock,
  encryptedBy,
  folderAt,
  GATED,
  makeBucket,
  onlyError,
  passphraseMethod,
  RESOURCES,
  SECRET,
  type Env,
} from './folder.ts';
import { startStateServer } from './state-server.ts';

let http: Awaited<ReturnType<typeof startStateServer>>;
let emulator: Emulator;
let kubernetes: ApiServer;
let s3: S3Server;

beforeAll(async () => {
  [http, emulator, s3] = await Promise.all([startStateServer(), startEmulator(), startS3Server()]);
  await makeBucket(emulator, 'states');
});
afterAll(() => Promise.all([http?.stop(), emulator?.close(), s3?.stop()]));

/** For each backend, the settings of a state with this name. */
const SETTINGS: Record<string, (name: string) => string> = {
  gcs: (name) => `bucket = "states"\nprefix = "team/${name}"`,
  http: (name) => `${http.settings(name)}headers = { X-Team = "a \\"b\\"" }`,
  kubernetes: (name) =>
    `secret_suffix = "${name}"\nconfig_path = "${kubernetes.kubeconfigPath}"\nlabels = { team = "a" }`,
  s3: (name) => `
    bucket = "${s3.bucket}"
    key = "team (a)/${name}.tfstate"
    region = "us-east-1"
    endpoints = { s3 = "${s3.url}" }
    use_path_style = true
    use_lockfile = true
    state_tags = { team = "a" }
    skip_credentials_validation = true
    skip_requesting_account_id = true`,
};

function folder(files: Record<string, string>, extra: Env = {}) {
  const keys = { AWS_ACCESS_KEY_ID: s3.accessKey, AWS_SECRET_ACCESS_KEY: s3.secretKey };
  const own = folderAt(emulator.url, files, { ...emulator.env, ...keys, ...extra });
  const options = (env?: Env) => ({ cwd: own.cwd, env: { ...own.env, TF_CLI_ARGS: '-no-color', ...env } });
  return {
    ...own,
    tofu: (line: string, env?: Env) => peerOutput('tofu', line.split(' '), options(env)),
    tryTofu: (line: string) => runPeer('tofu', line.split(' '), options()),
  };
}

/** tofu waits for a lock that is held, but gives up when it loses the race for a free one. */
async function untilLocked(run: () => Promise<string>, attempts = 20): Promise<string> {
  return run().catch((error: Error) => {
    if (attempts === 1 || !error.message.includes('Error acquiring the state lock')) throw error;
    return untilLocked(run, attempts - 1);
  });
}

const lockIdIn = (text: string) => /ID: +(\S+)/.exec(text)![1];

describe.each(Object.keys(SETTINGS))('%s', (type) => {
  beforeAll(async () => {
    if (type === 'kubernetes') kubernetes = await startApiServer();
  });
  afterAll(() => (type === 'kubernetes' ? kubernetes?.stop() : undefined));
  const shared = (name: string, main: string, env?: Env) =>
    folder({ 'backend.tf': backendBlock(type, SETTINGS[type](name)), 'main.tf': main }, env);

  test("each tool plans clean on the other's encrypted state, in a folder that the other initialized", async () => {
    const env = { TF_ENCRYPTION: encryptedBy('correct horse battery') };
    const [ours, theirs] = [shared('clean', RESOURCES, env), shared('clean', RESOURCES, env)];
    await ours.ok('init');
    await ours.ok('apply -auto-approve');
    await ours.tofu('plan -detailed-exitcode');
    await theirs.tofu('init');
    const [mine, other] = [ours, theirs].map(({ read }) => JSON.parse(read('.terraform/terraform.tfstate')).backend);
    expect(mine).toEqual(other);
    await theirs.tofu('apply -auto-approve -replace=terraform_data.a');
    await theirs.ok('plan -detailed-exitcode');
    expect(await ours.refusal('plan', { TF_ENCRYPTION: encryptedBy('a wrong passphrase') })).toContain(
      'Decryption failed',
    );
    expect(await ours.refusal('plan', { TF_ENCRYPTION: '' })).toContain('is encrypted');
  });

  test('each tool is locked out while the other applies, and a lock that tofu breaks stops our run', async () => {
    const [holder, waiter] = [shared('lock', GATED), shared('lock', GATED)];
    await Promise.all([holder.ok('init'), waiter.ok('init')]);
    const theirs = holder.tofu('apply -auto-approve');
    await holder.entered();
    expect(await waiter.refusal('plan')).toMatch(/Error acquiring the state lock.*OperationTypeApply/);
    holder.write({ go: '' });
    await theirs;

    holder.closeGate();
    holder.write({ second: null });
    const ours = holder.run('apply -auto-approve -replace=terraform_data.first -replace=terraform_data.second');
    await holder.entered();
    const refused = await waiter.tryTofu('plan');
    expect([refused.status, refused.stderr]).toEqual([1, expect.stringMatching(/state lock[^]*clusterkit, process/)]);
    await waiter.tofu(`force-unlock -force ${lockIdIn(refused.stderr.split('Lock Info')[1])}`);
    await sleep(1100);
    holder.write({ go: '' });
    expect(onlyError(await ours)).toMatch(/The state lock was lost.*state push/);
    // An http server tells of a lost lock only at the next write.
    if (type !== 'http') expect(holder.has('second')).toBe(false);
    await holder.ok('state push errored.tfstate');
    expect(await waiter.tofu('state list')).toContain('terraform_data.first');
  });

  test('ten concurrent applies, two of them by tofu, lose no update', async () => {
    const folders = Array.from({ length: 10 }, () => shared('ten', 'resource "terraform_data" "n" { count = 10 }'));
    await Promise.all(folders.map(({ ok }) => ok('init')));
    // Without a state, tofu takes a lock to store an empty one, and does not wait for that lock.
    await folders[0].ok('apply -auto-approve -refresh-only');
    await Promise.all(
      folders.map(async ({ ok, tofu }, index) => {
        const line = `apply -auto-approve -lock-timeout=2m -target=terraform_data.n[${index}]`;
        await (index < 2 ? untilLocked(() => tofu(line)) : ok(line));
      }),
    );
    expect((await folders[0].ok('state list')).trim().split('\n')).toHaveLength(10);
  });

  if (type !== 'http')
    test('workspaces are shared, and terraform_remote_state reads them', async () => {
      const { ok, tofu } = shared('spaces', RESOURCES);
      await ok('init');
      await tofu('workspace new theirs');
      await ok('workspace new ours');
      await ok('apply -auto-approve');
      const source = `data "terraform_remote_state" "a" {\nbackend = "${type}"\nworkspace = "ours"\nconfig = {\n${SETTINGS[type]('spaces')}\n}\n}`;
      const reader = folder({ 'main.tf': `${source}\noutput "a" { value = data.terraform_remote_state.a.outputs.a }` });
      expect(await reader.ok('apply -auto-approve')).toContain(SECRET);
      expect((await ok('workspace list')).trim()).toBe('default\n* ours\n  theirs');
      await ok('workspace delete theirs');
      expect((await tofu('workspace list')).trim()).toBe('default\n* ours');
    });

  if (type === 's3')
    test('takes a profile, and names a wrong secret and a missing bucket', async () => {
      const credentials = `[team]\naws_access_key_id = ${s3.accessKey}\naws_secret_access_key = ${s3.secretKey}\n`;
      const { ok, refusal } = folder({
        'main.tf': backendBlock('s3', SETTINGS.s3('login')),
        '.aws/credentials': credentials,
      });
      const wrong = { AWS_SECRET_ACCESS_KEY: 'wrong' };
      expect(await refusal('init', wrong)).toContain('SignatureDoesNotMatch');
      expect(await refusal('init -backend-config=bucket=absent')).toContain('NoSuchBucket');
      await ok('init -backend-config=profile=team', wrong);
      await ok('apply -auto-approve', wrong);
    });
});

test('a local state, with a chained key, an alias and aad, opens in both tools', async () => {
  const encryption = `${passphraseMethod('base', 'correct horse battery')}
    key_provider "pbkdf2" "next" {
      chain                    = key_provider.pbkdf2.base
      iterations               = 200000
      key_length               = 16
      encrypted_metadata_alias = "renamed"
    }
    method "aes_gcm" "next" {
      keys = key_provider.pbkdf2.next
      aad  = [1, 2, 3]
    }
    state { method = method.aes_gcm.next }
    plan { method = method.aes_gcm.next }`;
  const { ok, tofu, refusal, leaks } = folder({
    'main.tf': `terraform {\nencryption {\n${encryption}\n}\n}\n${RESOURCES}`,
  });
  await ok('apply -auto-approve');
  await tofu('plan -detailed-exitcode -out=theirs.plan');
  expect(await refusal('apply theirs.plan')).toContain('saved by OpenTofu');
  await tofu('apply -auto-approve -replace=terraform_data.a');
  await ok('plan -detailed-exitcode');
  expect(leaks()).toEqual([]);
});
