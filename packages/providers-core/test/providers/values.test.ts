import { compareSync } from 'bcryptjs';
import { expect, test } from 'vitest';
import { project } from '../../../../test/cli.ts';
import { applied, attempt, pinned, stateWith } from './scene.ts';

test('random values follow their arguments', async () => {
  const { state } = await applied(`
    resource "random_string" "a" {
      length           = 40
      upper            = false
      numeric          = false
      min_special      = 30
      override_special = "😀"
    }
    resource "random_password" "a" { length = 90 }
    resource "random_uuid7" "a" {}
    resource "random_pet" "a" {
      length    = 3
      prefix    = "P"
      separator = "_"
    }
    resource "random_integer" "a" {
      count = 60
      min   = -1
      max   = 1
    }`);
  expect(state['random_string.a'].result).toMatch(/^(?=(.*?😀){30})[a-z😀]{40}$/u);
  expect(state['random_string.a'].number).toBe(false);
  expect(compareSync(state['random_password.a'].result, state['random_password.a'].bcrypt_hash)).toBe(true);
  const uuid = state['random_uuid7.a'].result;
  expect(uuid).toMatch(/^[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$/);
  expect(Math.abs(parseInt(uuid.replace('-', '').slice(0, 12), 16) - Date.now())).toBeLessThan(3_600_000);
  expect(state['random_pet.a'].id).toMatch(/^P_[a-z]+ly_[a-z]+_[a-z]+$/);
  const drawn = Array.from({ length: 60 }, (_, index) => state[`random_integer.a[${index}]`].result);
  expect(new Set(drawn)).toEqual(new Set([-1, 0, 1]));
});

test('random 2 has b64, and keeps a password that it stored', async () => {
  const stored = { id: 'none', length: 3, number: true, result: 'abc', override_special: '', bcrypt_hash: null };
  const { state, text } = await applied(
    `${pinned('random', '~> 2.2')}
    resource "random_id" "a" { byte_length = 4 }
    resource "random_password" "a" {
      length = 3
      number = true
    }`,
    project({ 'terraform.tfstate': stateWith([['random_password', 0, stored]]) }),
  );
  expect(state['random_id.a'].b64).toBe(state['random_id.a'].id);
  expect(state['random_password.a'].result).toBe('abc');
  expect(compareSync('abc', state['random_password.a'].bcrypt_hash)).toBe(true);
  expect(text).not.toContain('Warning');
});

test('a rotation that is past is created again', async () => {
  const source = 'resource "time_rotating" "a" {\n rfc3339 = "2020-01-31T00:00:00Z"\n rotation_months = 1\n}';
  const { cwd, state } = await applied(source);
  expect(state['time_rotating.a'].rotation_rfc3339).toBe('2020-03-02T00:00:00Z');
  expect((await applied(source, cwd)).text).toContain('1 added');
});

test('an offset that is unknown in the plan is worked out in the apply', async () => {
  const source = (days: number) => `
    resource "terraform_data" "a" { input = ${days} }
    resource "time_offset" "a" {
      base_rfc3339 = "2020-01-01T00:00:00Z"
      offset_days  = terraform_data.a.output
    }`;
  const { cwd } = await applied(source(1));
  expect((await applied(source(2), cwd)).state['time_offset.a']).toMatchObject({ day: 3, unix: 1578009600 });
});

test('an imported time is kept although the configuration has no triggers', async () => {
  const source = 'import {\n to = time_static.a\n id = "2020-01-01T00:00:00Z"\n}\nresource "time_static" "a" {}';
  expect((await applied(source)).state['time_static.a'].year).toBe(2020);
});

test.each(['{}', '{ a = null }'])('a null_resource that gains the triggers %s is kept', async (triggers) => {
  const cwd = project({});
  const before = await applied('resource "null_resource" "a" {}', cwd);
  const after = await applied(`resource "null_resource" "a" { triggers = ${triggers} }`, cwd);
  expect(after.state['null_resource.a'].id).toBe(before.state['null_resource.a'].id);
});

test('remote state is read from a workspace', async () => {
  const other = stateWith([], { name: { value: 'x', type: 'string' } });
  const { state } = await applied(
    'data "terraform_remote_state" "a" {\n backend = "local"\n workspace = "w"\n config = { workspace_dir = "d" }\n}',
    project({ 'd/w/terraform.tfstate': other }),
  );
  expect(state['data.terraform_remote_state.a'].outputs.value).toEqual({ name: 'x' });
});

test.each([
  ['resource random_string', 'length = 0', 'length must be at least 1'],
  ['resource random_string', 'length = 1.5', 'length must be a whole number'],
  ['resource random_string', 'length = 1e9', 'length must be at most 1048576'],
  ['resource random_password', 'length = 1; min_upper = 2', 'at least the sum'],
  ['resource random_string', 'length = 1; number = true; numeric = false', 'number and numeric differ'],
  ['resource random_integer', 'min = 2; max = 1', 'not be less than min'],
  ['resource local_file', 'filename = "a"', 'Set exactly one of content'],
  ['resource local_file', 'filename = "a"; content = ""; file_permission = "rwx"', 'octal mode'],
  ['resource local_file', 'filename = "a"; content_base64 = "a!"', 'Invalid base64'],
  ['resource local_file', 'filename = "main.tf/a"; content = ""', 'Cannot write the file'],
  ['data local_file', 'filename = "absent"', 'Cannot read the file'],
  ['data local_command', 'command = "./absent"', 'Cannot run the command'],
  ['data http', 'url = "file:///a"', 'starts with http:// or https://'],
  ['data http', 'url = "http://127.0.0.1"; request_headers = { a = "b\\nc: d" }', 'line break'],
  ['data http', 'url = "http://127.0.0.1"; client_cert_pem = ""', 'needs client_key_pem'],
  ['data tls_public_key', 'private_key_pem = "text"', 'not an unencrypted private key'],
  ['data tls_certificate', 'content = "text"', 'no PEM block'],
  ['resource tls_private_key', 'algorithm = "RSA"; rsa_bits = 1000000', 'from 1024 to 16384'],
  ['resource tls_cert_request', 'private_key_pem = ""; ip_addresses = ["a"]', 'ip_addresses[0] must be an IP'],
  ['resource time_sleep', 'create_duration = "1d"', 'followed by ms, s, m or h'],
  ['resource time_static', 'rfc3339 = "2023-02-30T00:00:00Z"', 'RFC 3339'],
  ['resource time_offset', 'offset_years = 1e9', 'outside the years'],
  ['data cloudinit_config', 'base64_encode = false; part { content = "" }', 'gzip needs base64_encode'],
  ['data cloudinit_config', 'part {; content = ""; filename = "a\\nb"; }', 'part[0].filename must be one line'],
  ['data terraform_remote_state', 'backend = "pg"', 'names the "pg" backend'],
  ['data terraform_remote_state', 'backend = "local"; config = { bucket = "a" }', 'no argument "bucket"'],
  ['data terraform_remote_state', 'backend = "local"; config = { path = "a" }', 'Unable to find remote state'],
])('%s refuses %s', async (header, body, message) => {
  const { code, text } = await attempt(`${header} a {\n${body.replaceAll('; ', '\n')}\n}`);
  expect(text).toContain(message);
  expect(text).toContain('main.tf line');
  expect([code, text.match(/Error: /g)?.length]).toEqual([1, 1]);
});

test.each([
  ['>= 99', 1],
  ['< 1', 1],
  ['~> 2.1', 0],
  ['= 3.2.4', 0],
])('null pinned to %s exits with %i', async (pin, code) => {
  const result = await attempt(`${pinned('null', pin)}resource "null_resource" "a" {}`);
  expect(result.code).toBe(code);
  expect(result.text.includes('stands in for versions 1.0 to 3.3')).toBe(code === 1);
});
