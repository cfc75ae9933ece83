import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import {
  apply,
  importObject,
  loadCiphers,
  loadTerraform,
  localStore,
  parseInstanceAddress,
  plan,
  runTests,
  validate,
} from '../../src/index.ts';
import { codesOf, errorsOf, server, Workbench } from './workbench.ts';

const methods = `
key_provider "pbkdf2" "main" {
  passphrase = "correct horse battery staple"
  iterations = 200000
}
method "aes_gcm" "main" { keys = key_provider.pbkdf2.main }
state { method = method.aes_gcm.main }
`;
const backend = 'backend "s3" {}';
const encryption = `encryption {${methods}}`;
const withSettings = (...blocks: string[]) => `terraform {\n${blocks.join('\n')}\n}\n${server('a')}`;

test.each([
  ['backend', backend],
  ['backend', 'backend "local" { path = "elsewhere.tfstate" }'],
  ['encryption', encryption],
] as const)('every run refuses a %s block that the program has not handled (%#)', async (setting, block) => {
  const bench = new Workbench(withSettings(block));
  const options = await bench.options();
  const handled = { ...options, handled: [setting] };
  const planned = await plan(handled);

  const [error, ...others] = await errorsOf(plan(options));
  expect(others).toEqual([]);
  expect(error).toMatchObject({ code: `unhandled-${setting}`, summary: expect.stringContaining(`"${setting}" block`) });
  expect(error!.range).toMatchObject({ source: { name: 'main.tf' }, start: 'terraform {\n'.length });
  expect(await codesOf(apply(planned, options))).toEqual([error!.code]);
  expect(await codesOf(importObject(parseInstanceAddress('cloud_server.a'), 'a-1', options))).toEqual([error!.code]);
  expect(bench.cloud.log).toEqual([]);

  expect((await apply(planned, handled)).added).toBe(1);
});

test('handling one block does not vouch for the other', async () => {
  const options = await new Workbench(withSettings(backend, encryption)).options();
  expect(await codesOf(plan(options))).toEqual(['unhandled-backend', 'unhandled-encryption']);
  expect(await codesOf(plan({ ...options, handled: ['backend'] }))).toEqual(['unhandled-encryption']);
});

test('TF_ENCRYPTION counts as a block, unless it is blank', async () => {
  const options = await new Workbench(server('a')).options();
  expect(await codesOf(plan({ ...options, env: { TF_ENCRYPTION: methods } }))).toEqual(['unhandled-encryption']);
  expect((await plan({ ...options, env: { TF_ENCRYPTION: ' ' } })).changes).toHaveLength(1);
});

test('validating and testing use no stored state, and so refuse neither', async () => {
  const bench = new Workbench(withSettings(backend, encryption), { 'a.tftest.hcl': 'run "first" {}' });
  const files = new Map(Object.entries(bench.files));
  const configuration = await loadTerraform({ directory: '/project', files, testDirectory: 'tests' });
  const { providers } = await bench.options();
  await validate({ configuration, providers });
  await runTests({ configuration, providers });
  expect(bench.cloud.log).toEqual(['create a', 'delete a']);
});

test('loadCiphers encrypts the state as TF_ENCRYPTION asks', async () => {
  const [main, env] = [server('a'), { TF_ENCRYPTION: methods }];
  const directory = mkdtempSync(join(tmpdir(), 'ciphers-'));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  const path = join(directory, 'terraform.tfstate');
  const configuration = await loadTerraform({ directory, files: new Map([['main.tf', main]]) });
  const { state: cipher } = await loadCiphers(configuration, { env });
  const options = { ...(await new Workbench(main).options()), env, handled: ['encryption'] as const };
  const encrypted = { ...options, store: localStore(path, { cipher }) };
  await apply(await plan(encrypted), encrypted);

  expect(readFileSync(path, 'utf8')).not.toContain('cloud_server');
  expect((await plan(encrypted)).changes.map(({ action }) => action)).toEqual(['no-op']);
  expect(await codesOf(plan({ ...options, store: localStore(path) }))).toEqual(['state-encrypted']);
});
