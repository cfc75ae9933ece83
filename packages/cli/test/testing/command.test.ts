import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { project, runInProcess, startCli, writeFiles } from '../../../../test/cli.ts';
import { outcomeOf, suites } from './suites.ts';

const read = (cwd: string, name: string) =>
  existsSync(join(cwd, name)) ? readFileSync(join(cwd, name), 'utf8') : undefined;

test.each(Object.entries(suites))('%s', async (_name, { files, args = [], env, runs, code, left = [], log }) => {
  const cwd = project(files);
  const result = await runInProcess(['test', '-json', '-verbose', ...args], { cwd, env });
  expect(outcomeOf(result.stdout), result.stdout).toMatchObject({ runs, left });
  expect(result.code).toBe(code);
  expect(read(cwd, 'order.log')).toBe(log);
  expect(read(cwd, 'terraform.tfstate')).toBeUndefined();
});

test("the guide's example passes, and -verbose shows its plan and state", async () => {
  const guide = readFileSync(join(import.meta.dirname, '../../../../docs/testing.md'), 'utf8');
  const files = Object.fromEntries(
    Array.from(guide.matchAll(/```hcl\n# (\S+)\n([^`]*)```/g), ([, name, text]) => [name, text]),
  );
  const { code, stdout } = await runInProcess(['test', '-verbose'], { cwd: project(files) });
  expect(stdout).toMatch(/^tests\/names.tftest.hcl... pass\n {2}run "refuses_capitals"... pass\n/);
  expect(stdout).toContain('resource "local_file" "name" {');
  expect(stdout).toMatch(/\nSuccess! 2 passed, 0 failed.\n$/);
  expect(code).toBe(0);
});

test('what is left is saved privately, never over an earlier state, and can be destroyed', async () => {
  const cwd = project(suites['a clean-up that fails']!.files);
  await runInProcess(['test'], { cwd });
  const { stderr } = await runInProcess(['test'], { cwd });
  expect(stderr).toContain('Their state is in errored_test.2.tfstate.\n  - terraform_data.stuck\n');
  expect(statSync(join(cwd, 'errored_test.tfstate')).mode & 0o777).toBe(0o600);
  writeFiles(cwd, { 'main.tf': '' });
  const destroyed = await runInProcess(['destroy', '-auto-approve', '-state=errored_test.tfstate'], { cwd });
  expect(destroyed.stdout).toContain('1 destroyed');
});

test.each([
  ['run "a" { command = "plan" }', 'Invalid "command" keyword'],
  ['run "a" { state_key = "b" }', 'state_key'],
  ['run "a" { expect_failures = [local.a] }', 'Invalid expect_failures reference'],
  ['run "a" { providers = { tls = tls.b } }', 'Missing provider definition for tls.b'],
  ['variables {}\nvariables {}', 'Duplicate variables block'],
  ['mock_provider "tls" { source = "./mocks" }', 'source'],
  ['override_data { target = tls_private_key.a }', 'Invalid override_data target'],
  ['override_resource { target = tls_private_key.a[0] }', 'with no keys'],
  ['run "a" {\nmodule { source = "./absent" }\n}', 'Unreadable module directory'],
])('init, validate and test refuse %s', async (text, message) => {
  const cwd = project({ 'main.tf': '', 'tests/a.tftest.hcl': text });
  for (const command of ['init', 'validate', 'test']) {
    const { code, stderr } = await runInProcess([command], { cwd });
    expect([code, stderr]).toEqual([1, expect.stringContaining(message)]);
    expect(stderr).toContain('tests/a.tftest.hcl line');
  }
  expect((await runInProcess(['validate', '-no-tests'], { cwd })).code).toBe(0);
});

test("validate checks a run's local module, and fmt rewrites test files", async () => {
  const cwd = project({
    'main.tf': '',
    'setup/main.tf': 'output "a" { value = var.absent }',
    'a.tftest.hcl': 'run "a" {\nmodule { source = "./setup" }\n}\n',
  });
  expect((await runInProcess(['validate'], { cwd })).stderr).toContain('setup/main.tf line 1');
  expect((await runInProcess(['fmt'], { cwd })).stdout).toBe('a.tftest.hcl\n');
});

test('a provider block may use earlier runs, and an assertion a function of a provider', async () => {
  const cwd = project({
    'main.tf':
      'terraform {\nrequired_providers {\ntime = {}\ntls = {}\n}\n}\nresource "tls_private_key" "a" { algorithm = "ED25519" }',
    'setup/main.tf': 'output "url" { value = "ftp://refused.invalid" }',
    'a.tftest.hcl': `provider "tls" {\nproxy { url = run.setup.url }\n}
      run "setup" {\nmodule { source = "./setup" }\n}
      run "main" {}`,
    'b.tftest.hcl': `run "main" {\nassert {
      condition = provider::time::rfc3339_parse("2020-01-02T00:00:00Z").day == 2 && tls_private_key.a.id != ""
      error_message = "no"\n}\n}`,
  });
  const { stdout } = await runInProcess(['test', '-json'], { cwd });
  expect(outcomeOf(stdout).runs).toEqual([
    'a.tftest.hcl/setup pass',
    'a.tftest.hcl/main error',
    'b.tftest.hcl/main pass',
  ]);
  expect(stdout).toContain('must be a URL that starts with http');
});

const waiting = (onDestroy: string) => ({
  'main.tf': `resource "terraform_data" "a" {
    provisioner "local-exec" {\nwhen = destroy\ncommand = "${onDestroy}"\n}
  }
  resource "terraform_data" "b" {
    input = terraform_data.a.id
    provisioner "local-exec" { command = "touch creating; sleep 20" }
  }`,
  'a.tftest.hcl': 'run "first" {}\nrun "second" {}',
});

test('an interrupt skips the other runs and still cleans up', async () => {
  const cwd = project(waiting('touch destroyed'));
  const { child, done } = startCli(['test'], { cwd });
  await vi.waitUntil(() => read(cwd, 'creating') === '', 15_000);
  child.kill('SIGINT');
  const { code, stdout } = await done;
  expect(stdout).toContain('run "second"... skip');
  expect([code, read(cwd, 'destroyed'), read(cwd, 'errored_test.tfstate')]).toEqual([1, '', undefined]);
});

test('a second interrupt tells exactly what is left', async () => {
  const cwd = project(waiting('touch destroying; sleep 5'));
  const { child, done } = startCli(['test'], { cwd });
  for (const marker of ['creating', 'destroying']) {
    await vi.waitUntil(() => read(cwd, marker) === '', 15_000);
    child.kill('SIGINT');
  }
  const { code, stderr } = await done;
  expect(stderr).toMatch(/Their state is in errored_test.tfstate.\n {2}- terraform_data.a\n$/);
  expect(JSON.parse(read(cwd, 'errored_test.tfstate')!).resources).toMatchObject([{ name: 'a' }]);
  expect(code).toBe(1);
});
