// Real providers under the bundled command line: switching to and from them, interrupts, crashes and kill -9.
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { startCli } from '../../../../test/cli.ts';
import { peerEnvironment } from '../../../../test/lab/programs.ts';
import { folder } from './folder.ts';

const { TF_CLI_CONFIG_FILE } = peerEnvironment();
const ALL = { CLUSTERKIT_PLUGINS: 'null,random,local,tls,time' };
const NONE = { CLUSTERKIT_PLUGINS: undefined };
const STACK = `
  resource "random_password" "a" { length = 12 }
  resource "random_id" "a" { byte_length = 4 }
  resource "time_static" "a" {}
  resource "tls_private_key" "a" { algorithm = "ECDSA" }
  resource "null_resource" "a" { triggers = { id = random_id.a.hex } }
  resource "local_file" "a" {
    filename = "key.pub"
    content  = tls_private_key.a.public_key_pem
  }`;

test.each([
  ['to the built-in providers', ALL, NONE],
  ['to the real providers', NONE, ALL],
])('a switch %s changes no resource', async (_, first, second) => {
  const { ok, read } = folder(STACK, { TF_CLI_CONFIG_FILE });
  const attributes = () =>
    JSON.parse(read('terraform.tfstate')).resources.map(({ instances }) => instances[0].attributes);
  await ok('init', ALL);
  await ok('apply -auto-approve', first);
  const before = attributes();
  expect(await ok('apply -auto-approve', second)).toContain('0 added, 0 changed, 0 destroyed');
  expect(attributes()).toEqual(before);
  expect(await ok('destroy -auto-approve', second)).toContain('6 destroyed');
});

const proc = (pid, name) => {
  try {
    return readFileSync(`/proc/${pid}/${name}`, 'utf8');
  } catch {
    return '';
  }
};
const childrenOf = (pid) =>
  readdirSync(`/proc/${pid}/task`)
    .flatMap((task) => proc(pid, `task/${task}/children`).match(/\d+/g) ?? [])
    .map(Number);

/** An apply that is in the middle of three creates. */
async function sleeping() {
  const env = { TF_CLI_CONFIG_FILE, ...ALL };
  const work = folder(
    ['a', 'b', 'c'].map((name) => `resource "time_sleep" "${name}" { create_duration = "1h" }\n`).join(''),
    env,
  );
  await work.ok('init');
  const run = startCli(['apply', '-auto-approve'], { cwd: work.cwd, env });
  await vi.waitFor(() => expect(run.printed().match(/Creating/g)).toHaveLength(3), 30_000);
  const [plugin] = childrenOf(run.child.pid);
  const sockets = /PLUGIN_UNIX_SOCKET_DIR=([^\0]+)/.exec(proc(plugin, 'environ'))![1]!;
  expect(statSync(sockets).mode & 0o777).toBe(0o700);
  const started = [plugin, ...childrenOf(plugin)];
  // A process that has ended has no command line, even before it is reaped.
  const left = () => [...started.filter((pid) => proc(pid, 'cmdline')), ...[sockets].filter(existsSync)];
  return { ...run, plugin: plugin!, gone: () => vi.waitFor(() => expect(left()).toEqual([]), 10_000) };
}

test('an interrupt stops the plugin in the middle of its work', async () => {
  const { child, done, gone } = await sleeping();
  child.kill('SIGINT');
  expect((await done).code).toBe(1);
  await gone();
});

test('no plugin outlives kill -9', async () => {
  const { child, gone } = await sleeping();
  child.kill('SIGKILL');
  await gone();
});

test('a crash under several resources is one error', async () => {
  const { plugin, done, gone } = await sleeping();
  process.kill(plugin, 'SIGKILL');
  const { code, stderr } = await done;
  expect([code, stderr.match(/Error: .*/g)]).toEqual([1, ['Error: Provider crashed']]);
  expect(stderr.replace(/\s+/g, ' ')).toMatch(/terraform-provider-time\S* ended with SIGKILL/);
  await gone();
});
