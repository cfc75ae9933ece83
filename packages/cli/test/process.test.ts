// What only a real process shows: signals, pipes, the lock between processes and the code cache.
import { execFileSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { once } from 'node:events';
import { chmodSync, existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { cliPath, project, runCli, runInProcess, start, startCli } from '../../../test/cli.ts';

const printed = (started, text) =>
  vi.waitFor(() => expect(started.printed()).toContain(text), { timeout: 30_000, interval: 20 });

const slow = (command) => `resource "terraform_data" "first" {}
resource "terraform_data" "slow" {
  input = terraform_data.first.id
  provisioner "local-exec" { command = "${command}" }
}
resource "terraform_data" "last" { input = terraform_data.slow.id }
`;

test.each(['SIGINT', 'SIGTERM', 'SIGHUP'])('%s stops an apply and saves what was done', async (signal) => {
  const cwd = project({ 'main.tf': slow('echo run$((1+1)); exec sleep 30') });
  const apply = startCli(['apply', '-auto-approve'], { cwd });
  await printed(apply, 'run2');
  apply.child.kill(signal);
  expect(await apply.done).toMatchObject({ code: 1, stderr: expect.stringContaining('Interrupt received') });
  const { resources } = JSON.parse(readFileSync(join(cwd, 'terraform.tfstate'), 'utf8'));
  expect(resources.map(({ name, instances }) => [name, instances[0].status])).toEqual([
    ['first', undefined],
    ['slow', 'tainted'],
  ]);
});

test.concurrent.each([
  ['named by the shell', 'exec env _=/usr/bin/nohup nohup "$@"'],
  ['known by its input', 'exec nohup "$@" 0>/dev/null'],
])('under nohup, %s, SIGHUP changes nothing', async (_, script) => {
  const cwd = project({ 'main.tf': slow('echo run$((1+1)); until test -e go; do sleep 0.05; done') });
  const apply = start('sh', ['-c', script, 'sh', process.execPath, cliPath(), 'apply', '-auto-approve'], { cwd });
  await printed(apply, 'run2');
  apply.child.kill('SIGHUP');
  writeFileSync(join(cwd, 'go'), '');
  expect(await apply.done).toMatchObject({ code: 0, stderr: '' });
});

test('a second signal exits at once, and the journal has what was done', async () => {
  const cwd = project({ 'main.tf': slow("trap '' INT TERM; echo run$((1+1)); sleep 2") });
  const apply = startCli(['apply', '-auto-approve'], { cwd });
  await printed(apply, 'run2');
  apply.child.kill('SIGINT');
  apply.child.kill('SIGTERM');
  expect(await apply.done).toMatchObject({ code: 1, stderr: expect.stringContaining('Interrupted twice') });
  expect((await runInProcess(['state', 'list'], { cwd })).stdout).toContain('terraform_data.first');
});

test.concurrent.each([[['SIGKILL']], [['SIGINT', 'SIGTERM']]])(
  'after %j, a provisioner ends too, and is tainted',
  async (signals) => {
    // The grandchild holds a pipe open, so the pipe's reader ends when it does.
    const cwd = project({ 'main.tf': slow("trap '' TERM; (echo run$((1+1)); exec sleep 600) >pipe & wait") });
    execFileSync('mkfifo', ['pipe'], { cwd });
    const reader = start('cat', ['pipe'], { cwd });
    const apply = startCli(['apply', '-auto-approve'], { cwd });
    await printed(reader, 'run2');
    for (const signal of signals) apply.child.kill(signal);
    await Promise.all([apply.done, reader.done]);
    expect((await runInProcess(['plan'], { cwd })).stdout).toContain('terraform_data.slow is tainted');
  },
);

test('the lock is held while approval is asked, and an interrupt there releases it', async () => {
  const cwd = project({ 'main.tf': 'resource "terraform_data" "a" {}' });
  const apply = startCli(['apply'], { cwd });
  await printed(apply, 'Enter a value');
  expect(await runInProcess(['plan'], { cwd })).toMatchObject({ code: 1, stderr: expect.stringContaining('lock') });
  expect((await runInProcess(['plan', '-lock=false'], { cwd })).code).toBe(0);
  const waiting = runInProcess(['plan', '-lock-timeout=30s'], { cwd });
  apply.child.kill('SIGINT');
  expect([(await apply.done).code, (await waiting).code]).toEqual([1, 0]);
});

test('piped answers reach one question each', async () => {
  const cwd = project({ 'main.tf': 'variable "a" {}\nvariable "b" {}\noutput "o" { value = "${var.a}${var.b}" }' });
  expect((await runCli(['apply'], { cwd, input: 'x\ny\nyes' })).stdout).toContain('Outputs:\n\no = "xy"');
});

test('an apply finishes when its reader goes away', async () => {
  const cwd = project({ 'main.tf': 'resource "terraform_data" "a" { count = 50 }' });
  const apply = startCli(['apply', '-auto-approve'], { cwd });
  apply.child.stdout.destroy();
  expect(await apply.done).toMatchObject({ code: 0, stderr: '' });
  expect((await runInProcess(['plan', '-detailed-exitcode'], { cwd })).code).toBe(0);
});

test('output that cannot be written is an error', async () => {
  const { done } = start('sh', ['-c', '"$0" "$1" version 1</dev/null', process.execPath, cliPath()], {
    cwd: project(),
  });
  expect(await done).toMatchObject({ code: 1, stderr: expect.stringContaining('could not be written') });
});

test('the code cache is private, replaced when it is damaged, and left alone when others can write it', async () => {
  const home = project();
  const folder = join(home, 'clusterkit/code');
  const run = async () =>
    expect((await runCli(['-version'], { cwd: home, env: { XDG_CACHE_HOME: home } })).stdout).toMatch(
      /^clusterkit v\d/,
    );
  await run();
  const file = join(folder, readdirSync(folder)[0]);
  const { ino, mode } = statSync(file);
  await run();
  expect([statSync(folder).mode & 0o777, mode & 0o777, statSync(file).ino]).toEqual([0o700, 0o600, ino]);
  writeFileSync(file, 'damaged');
  chmodSync(folder, 0o777);
  await run();
  expect(readFileSync(file, 'utf8')).toBe('damaged');
  chmodSync(folder, 0o700);
  await run();
  expect(statSync(file).size).toBeGreaterThan(1000);
});

test('a plain plan loads no chunk that it does not need', async () => {
  const cwd = project({ 'main.tf': 'resource "terraform_data" "a" {}' });
  expect(await runCli(['plan'], { cwd, env: { XDG_CACHE_HOME: cwd } })).toMatchObject({ code: 0 });
  // Each chunk that was loaded has left a cache, named after the hash of its text.
  const hashes = readdirSync(join(cwd, 'clusterkit/code')).map((name) => name.split('-')[0]);
  const folder = dirname(cliPath());
  const loaded = readdirSync(folder).filter((name) =>
    hashes.some((start) => hash('sha256', readFileSync(join(folder, name))).startsWith(start)),
  );
  expect(loaded).toContain('core.cjs');
  expect(loaded.filter((name) => /gcp|k3s|compat|cni|got|ssh|semver/.test(name))).toEqual([]);
  expect(loaded.reduce((bytes, name) => bytes + statSync(join(folder, name)).size, 0)).toBeLessThan(1_000_000);
});

test('third-party code loads from its own chunks, with its licences beside them', async () => {
  const cwd = project({
    'main.tf': `resource "tls_private_key" "k" { algorithm = "ED25519" }
resource "tls_cert_request" "r" {
  private_key_pem = tls_private_key.k.private_key_pem
  subject { common_name = "x" }
}
output "o" { value = join(" ", [yamldecode("a: b").a, regex("c+", "acc"), one(fileset(".", "*.tf")), substr(tls_cert_request.r.cert_request_pem, 5, 5)]) }`,
  });
  expect(await runCli(['apply', '-auto-approve'], { cwd })).toMatchObject({
    stderr: '',
    stdout: expect.stringContaining('o = "b cc main.tf BEGIN"'),
  });
  expect(existsSync(join(dirname(cliPath()), 're2js.cjs'))).toBe(true);
  expect(readFileSync(join(dirname(cliPath()), 'THIRD-PARTY-LICENSES.txt'), 'utf8')).toMatch(
    /^re2js \d.*\n\n.*Copyright/ms,
  );
});

test('the bundle downloads a module, makes a request and speaks SSH', async () => {
  const module = project({ 'main.tf': 'output "o" { value = "from the archive" }' });
  const archive = execFileSync('tar', ['-czf', '-', '-C', module, 'main.tf']);
  const server = createServer((request, response) => response.end(request.url === '/m.tar.gz' ? archive : 'hello'));
  let greeting = '';
  server.on('clientError', (error, socket) => {
    greeting += error.rawPacket;
    socket.destroy();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const { port } = server.address();
  const cwd = project({
    'main.tf': `module "m" { source = "http://127.0.0.1:${port}/m.tar.gz" }
data "http" "page" { url = "http://127.0.0.1:${port}/" }
output "o" { value = "\${data.http.page.response_body} \${module.m.o}" }
resource "terraform_data" "a" {
  connection {
    host     = "127.0.0.1"
    port     = ${port}
    password = "x"
    agent    = false
    timeout  = "200ms"
  }
  provisioner "remote-exec" {
    inline     = ["true"]
    on_failure = continue
  }
}`,
  });
  const env = { TF_DATA_DIR: 'data', no_proxy: '*', NO_PROXY: '*' };
  expect(await runCli(['init'], { cwd, env })).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('- m in data/modules/m'),
  });
  expect((await runCli(['apply', '-auto-approve'], { cwd, env })).stdout).toContain('o = "hello from the archive"');
  expect(greeting).toMatch(/^SSH-2\.0-/);
});
