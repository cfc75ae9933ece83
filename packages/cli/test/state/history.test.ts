import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { backendBlock, encryptedBy, folderAt, passphraseMethod, SECRET } from '../backends/folder.ts';
import { startStateServer } from '../backends/state-server.ts';

const MAIN = `variable "n" {}\nresource "terraform_data" "a" {\ncount = var.n\ninput = "${SECRET}"\n}\n`;

/** After this many applies, serial N holds N objects. */
async function applied(times: number, remote = false) {
  const server = await startStateServer();
  onTestFinished(() => server.stop());
  const backend = remote ? backendBlock('http', `address = "${server.url}/state"`) : '';
  const folder = folderAt(server.url, { 'main.tf': backend + MAIN });
  await folder.ok('init');
  for (let n = 1; n <= times; n++) await folder.ok(`apply -auto-approve -var=n=${n}`);
  const history = async (env = {}) =>
    (await folder.ok('state history', env)).match(/^[\d-]+ +[\d-]+/gm).map((row) => row.replace(/ +/, ':'));
  return { ...folder, history };
}

test('the backup and ten versions before it are kept, privately', async () => {
  const { cwd, history } = await applied(13);
  expect(await history()).toEqual([13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2].map((n) => `${n}:${n}`));
  const folder = join(cwd, 'terraform.tfstate.history');
  const modes = ['.', ...readdirSync(folder)].map((name) => statSync(join(folder, name)).mode & 0o777);
  expect(modes).toEqual([0o700, ...Array(10).fill(0o600)]);
});

test.each([false, true])('a restore asks first, counts on, and can be undone (remote: %s)', async (remote) => {
  const { ok, run, refusal, history } = await applied(3, remote);
  const declined = await run('state restore 1', {}, 'no\n');
  expect(declined).toMatchObject({ code: 1, stdout: expect.stringMatching(/forgotten.*\n.*a\[1]\n.*a\[2]\n/) });
  expect(await refusal('state restore -auto-approve 9')).toContain('No earlier version');
  expect(await refusal('state restore -input=false 1')).toContain('Approval is needed');
  await ok('state restore 1', {}, 'yes\n');
  expect((await history()).sort()).toEqual(['1:1', '2:2', '3:3', '4:1']);
  await ok('state restore -auto-approve 3');
  await ok('plan -detailed-exitcode -var=n=3');
});

test.each(['', '{"version":4,"seri', null])('a state that became %j is restored', async (content) => {
  const { cwd, ok, refusal, write, history } = await applied(3);
  const backup = readFileSync(join(cwd, 'terraform.tfstate.backup'), 'utf8');
  write({ 'terraform.tfstate': content });
  if (content !== null) expect(await refusal('plan -var=n=3')).toMatch(/clusterkit\s+state\s+restore/);
  expect((await history()).slice(-2)).toEqual(['2:2', '1:1']);
  await ok('state restore -auto-approve terraform.tfstate.backup');
  expect(readFileSync(join(cwd, 'terraform.tfstate'), 'utf8')).toBe(backup);
  await ok('plan -detailed-exitcode -var=n=2');
});

test.each([false, true])('encrypting a state leaves no version in the clear (remote: %s)', async (remote) => {
  const { ok, leaks, history } = await applied(3, remote);
  const methods = `${passphraseMethod('main', 'correct horse battery')}method "unencrypted" "plain" {}\n`;
  const state = 'state {\nmethod = method.aes_gcm.main\nfallback { method = method.unencrypted.plain }\n}';
  await ok('apply -auto-approve -var=n=3', { TF_ENCRYPTION: methods + state });
  expect([leaks(), await history({ TF_ENCRYPTION: encryptedBy('correct horse battery') })]).toEqual([
    [],
    ['4:3', '3:3'],
  ]);
});
