import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { appendFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { encryptedBy, folderAt, GATED, passphraseMethod, RESOURCES, SECRET, type Env } from './folder.ts';

const KMS_KEY = 'projects/p/locations/global/keyRings/r/cryptoKeys/k';
const wrapped = new Map<string, string>();
/** A stand-in for Cloud KMS, which hands out tickets in place of ciphertext. */
const kms = createServer(async (request, response) => {
  const { plaintext, ciphertext = btoa(randomUUID()) } = (await json(request)) as Record<string, string>;
  if (request.headers.authorization !== 'Bearer token') return void response.writeHead(403).end('{}');
  if (request.url === `/v1/${KMS_KEY}:encrypt`) wrapped.set(ciphertext, plaintext);
  response.end(
    JSON.stringify(request.url === `/v1/${KMS_KEY}:decrypt` ? { plaintext: wrapped.get(ciphertext) } : { ciphertext }),
  );
});
beforeAll(() => once(kms.listen(0, '127.0.0.1'), 'listening'));
afterAll(() => kms.close().closeAllConnections());

function folder(files: Record<string, string>, env: Env = {}) {
  const url = `http://127.0.0.1:${(kms.address() as AddressInfo).port}`;
  return folderAt(url, files, { GOOGLE_KMS_CUSTOM_ENDPOINT: `${url}/v1/`, GOOGLE_OAUTH_ACCESS_TOKEN: 'token', ...env });
}

const GOOD = { TF_ENCRYPTION: encryptedBy('correct horse battery') };
const stateBy = (method: string, fallback: string) =>
  `state {\nmethod = method.${method}\nfallback { method = method.${fallback} }\n}`;

test('a plain state is encrypted through a fallback, given a new key, and decrypted again', async () => {
  const { ok, refusal, leaks } = folder({ 'main.tf': RESOURCES });
  const methods = `${passphraseMethod('main', 'correct horse battery')}${passphraseMethod('new', 'another long passphrase')}method "unencrypted" "plain" {}\n`;
  const migrate = (to: string, from: string) =>
    ok('apply -auto-approve', { TF_ENCRYPTION: methods + stateBy(to, from) });
  await ok('apply -auto-approve');
  expect(await refusal('plan', GOOD)).toContain('is not encrypted');
  await migrate('aes_gcm.main', 'unencrypted.plain');
  expect(leaks()).toEqual([]);
  await ok('plan -detailed-exitcode', GOOD);
  await migrate('aes_gcm.new', 'aes_gcm.main');
  expect(await refusal('plan', GOOD)).toContain('Decryption failed');
  await migrate('unencrypted.plain', 'aes_gcm.new');
  expect(await ok('output -raw a')).toBe(SECRET);
});

test('plans, backups and moved states are encrypted, with a passphrase from a sensitive variable', async () => {
  const block = `variable "pass" { sensitive = true }\nterraform {\nencryption {\n${encryptedBy('${var.pass}')}}\n}\n`;
  const { ok, refusal, leaks, read } = folder(
    { 'main.tf': block + RESOURCES },
    { TF_VAR_pass: 'correct horse battery' },
  );
  await ok('plan -out=p');
  expect(JSON.parse(read('p'))).toMatchObject({ encryption_version: 'v0' });
  expect(await refusal('apply p', { TF_VAR_pass: 'a wrong passphrase' })).toContain('Decryption failed');
  await ok('apply p');
  await ok('state mv -state-out=other.tfstate terraform_data.a terraform_data.a');
  expect(await ok('show other.tfstate')).toContain(SECRET);
  expect(leaks()).toEqual([]);
});

test('the journal is encrypted, and replays up to a torn line', async () => {
  const running = folder(
    { 'main.tf': RESOURCES + GATED.replace('provisioner', 'depends_on = [terraform_data.a]\nprovisioner') },
    GOOD,
  );
  const applying = running.ok('apply -auto-approve');
  await running.entered();
  const crashed = folder(
    { 'main.tf': RESOURCES, 'terraform.tfstate.journal': running.read('terraform.tfstate.journal') },
    GOOD,
  );
  running.write({ go: '' });
  await applying;
  appendFileSync(join(crashed.cwd, 'terraform.tfstate.journal'), '{"meta":{"key_prov');
  expect(crashed.leaks()).toEqual([]);
  expect(await crashed.refusal('plan', { TF_ENCRYPTION: '' })).toContain('is encrypted');
  expect(await crashed.ok('state show terraform_data.a')).toContain(SECRET);
});

test('gcp_kms wraps the key, and remote_state_data_sources picks a method by name', async () => {
  const methods = `key_provider "gcp_kms" "k" {\nkms_encryption_key = "${KMS_KEY}"\nkey_length = 32\n}\nmethod "aes_gcm" "k" { keys = key_provider.gcp_kms.k }\n`;
  const source = folder({ 'main.tf': RESOURCES }, { TF_ENCRYPTION: `${methods}state { method = method.aes_gcm.k }` });
  await source.ok('apply -auto-approve');
  const { meta } = JSON.parse(source.read('terraform.tfstate'));
  expect(wrapped.has(JSON.parse(atob(meta['key_provider.gcp_kms.k'])).ciphertext)).toBe(true);
  expect(await source.refusal('plan', { GOOGLE_OAUTH_ACCESS_TOKEN: 'other' })).toContain(
    'Cannot get the encryption key',
  );

  const { ok, refusal } = folder({
    'main.tf': `data "terraform_remote_state" "net" {\nbackend = "local"\nconfig = { path = "${source.cwd}/terraform.tfstate" }\n}
      output "a" { value = data.terraform_remote_state.net.outputs.a }`,
  });
  const reading = (header: string) => ({
    TF_ENCRYPTION: `${methods}remote_state_data_sources {\n${header} { method = method.aes_gcm.k }\n}`,
  });
  expect(await ok('plan', reading('default'))).toContain(SECRET);
  expect(await ok('plan', reading('remote_state_data_source "net"'))).toContain(SECRET);
  expect(await refusal('plan', reading('remote_state_data_source "other"'))).toContain('is encrypted');
});

test('TF_ENCRYPTION may be JSON, and cannot lift "enforced"', async () => {
  const { ok, refusal, leaks } = folder({
    'main.tf': `terraform {\nencryption {\nstate { enforced = true }\n}\n}\n${RESOURCES}`,
  });
  expect(await refusal('plan')).toContain('has no "method"');
  const plain = 'method "unencrypted" "a" {}\nstate {\nmethod = method.unencrypted.a\nenforced = false\n}';
  expect(await refusal('plan', { TF_ENCRYPTION: plain })).toContain('forbidden');
  const settings = {
    key_provider: { pbkdf2: { a: { passphrase: 'correct horse battery', iterations: 200_000 } } },
    method: { aes_gcm: { a: { keys: '${key_provider.pbkdf2.a}' } } },
    state: { method: 'method.aes_gcm.a' },
  };
  await ok('apply -auto-approve', { TF_ENCRYPTION: JSON.stringify(settings) });
  expect(leaks()).toEqual([]);
});

test.each([
  ['"aws_kms" "a" { region = "hunter2" }', 'The key provider "aws_kms" is not supported'],
  ['"pbkdf2" "a" { passphrase = "hunter2" }', 'at least 16 characters'],
  ['"pbkdf2" "a" { passphrase = "hunter2 }', 'In TF_ENCRYPTION, line 1'],
  ['"pbkdf2" "a" { pasphrase = "hunter2" }', 'Did you mean "passphrase"?'],
  ['"pbkdf2" "a" { iterations = 5 }', 'at least 200000'],
  ['"pbkdf2" "a" { chain = key_provider.pbkdf2.a }', 'chained to itself'],
  ['"pbkdf2" "a" {\npassphrase = "hunter2 hunter2 hunter2"\nkey_length = 20\n}', '16, 24 or 32 bytes'],
])('key_provider %j gives one error, which shows no secret, before anything is made', async (block, message) => {
  const type = block.split('"')[1];
  const env = {
    TF_ENCRYPTION: `key_provider ${block}\nmethod "aes_gcm" "a" { keys = key_provider.${type}.a }\nstate { method = method.aes_gcm.a }`,
  };
  const { refusal, has } = folder({ 'main.tf': GATED, go: '' }, env);
  const text = await refusal('apply -auto-approve');
  expect(text).toContain(message);
  expect([text.includes('hunter2'), has('entered')]).toEqual([false, false]);
});
