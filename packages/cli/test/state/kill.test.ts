import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { project, runInProcess, startCli, writeFiles } from '../../../../test/cli.ts';
import { succeed } from './scenario.ts';

const COUNT = 100;
const configuration = `
  resource "local_file" "f" {
    count    = ${COUNT}
    filename = "out/\${count.index}"
    content  = "x"
  }
  # Keeps the first run alive, however late the kill comes.
  variable "pause" { default = "0s" }
  resource "time_sleep" "last" {
    create_duration = var.pause
    depends_on      = [local_file.f]
  }`;

const created = (cwd: string) => (existsSync(join(cwd, 'out')) ? readdirSync(join(cwd, 'out')) : []);

test.each([1, 20, 60])(
  'after kill -9 at file %i, every file is in the state or named in a warning',
  async (reached) => {
    const cwd = project({ 'main.tf': configuration });
    const run = startCli(['apply', '-auto-approve', '-parallelism=2', '-var=pause=1m'], { cwd });
    await vi.waitUntil(() => created(cwd).length >= reached, { interval: 1, timeout: 30_000 });
    run.child.kill('SIGKILL');
    const killed = await run.done;
    expect(killed.code).toBeNull();

    const { stdout, stderr } = await runInProcess(['state', 'list'], { cwd });
    const listed = stdout.split('\n');
    const doubtful = Array.from(stderr.matchAll(/(\S+) may exist/g), ([, address]) => address);
    for (const index of created(cwd)) expect([...listed, ...doubtful]).toContain(`local_file.f[${index}]`);
    for (const [, address] of killed.stdout.matchAll(/(\S+): Creation complete/g)) expect(listed).toContain(address);

    await succeed(['apply', '-auto-approve'], { cwd });
    expect(created(cwd)).toHaveLength(COUNT);
    await succeed(['destroy', '-auto-approve'], { cwd });
    expect(created(cwd)).toEqual([]);
    expect(readdirSync(cwd).filter((name) => /journal|lock|tmp/.test(name))).toEqual([]);
  },
);

test('after kill -9, a refresh hands everything to the state file, and no warning shows a secret', async () => {
  const cwd = project({ 'main.tf': configuration.replace(/"out\/.*"/, 'sensitive($&)') });
  const run = startCli(['apply', '-auto-approve', '-var=pause=1m'], { cwd });
  await vi.waitUntil(() => created(cwd).length > 15, { interval: 1, timeout: 30_000 });
  run.child.kill('SIGKILL');
  await run.done;
  const listed = await succeed(['state', 'list'], { cwd });
  const { code, stderr } = await runInProcess(['apply', '-refresh-only', '-auto-approve'], { cwd });
  expect(code).toBe(0);
  expect(stderr).not.toContain('out/');
  expect(existsSync(join(cwd, 'terraform.tfstate.journal'))).toBe(false);
  const expected = [...listed.split('\n'), ...created(cwd).map((index) => `local_file.f[${index}]`)];
  expect(new Set((await succeed(['state', 'list'], { cwd })).split('\n'))).toEqual(new Set(expected));
});

test('state push keeps the intent of a create that a kill cut short', async () => {
  const cwd = project({ 'main.tf': 'resource "terraform_data" "first" {}' });
  await succeed(['apply', '-auto-approve'], { cwd });
  const input = await succeed(['state', 'pull'], { cwd });
  // Nothing writes to the pipe, so the create never ends.
  execFileSync('mkfifo', ['pipe'], { cwd });
  writeFiles(cwd, { 'more.tf': 'resource "local_file" "cut" {\nfilename = "cut"\nsource = "pipe"\n}' });
  const run = startCli(['apply', '-auto-approve'], { cwd });
  const journal = join(cwd, 'terraform.tfstate.journal');
  const isRecorded = () => existsSync(journal) && /local_file.*\n/.test(readFileSync(journal, 'utf8'));
  await vi.waitUntil(isRecorded, { interval: 10, timeout: 30_000 });
  run.child.kill('SIGKILL');
  await run.done;

  await succeed(['state', 'push', '-force', '-'], { cwd, input });
  const { stdout, stderr } = await runInProcess(['state', 'list'], { cwd });
  expect(stdout).toBe('terraform_data.first\n');
  expect(stderr).toContain('local_file.cut may exist');
});
