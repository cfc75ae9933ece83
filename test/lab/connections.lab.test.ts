// The ways to reach a real sshd, through the command line.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { project, runCli, startCli, writeFiles } from '../cli.ts';
import { LAB_PASSWORD, LabHost, newKeyPair, SSH_PORT, startAgent } from './hosts.ts';
import { peerOutput } from './programs.ts';

const APPLY = ['apply', '-auto-approve', '-no-color'];

/** One resource, which `-replace=terraform_data.a` provisions again. */
function provisioning(host, connection, provisioner = [{ 'remote-exec': { inline: ['kubectl version'] } }]) {
  const block = { connection: { host: host.address, port: SSH_PORT, timeout: '5s', ...connection }, provisioner };
  return { 'main.tf.json': JSON.stringify({ resource: { terraform_data: { a: block } } }) };
}

async function apply(cwd, env) {
  const result = await runCli([...APPLY, '-replace=terraform_data.a'], {
    cwd,
    env: { SSH_AUTH_SOCK: undefined, ...env },
  });
  return { ...result, message: result.stderr.replace(/[\s│]+/g, ' ') };
}

const succeeded = { code: 0, stderr: '' };

async function setUp() {
  const key = newKeyPair();
  return { key, host: await new LabHost('inner', '127.3.0.1', key.publicKey).start() };
}

test('a password logs in, and is never printed', async () => {
  const { host } = await setUp();
  const result = await apply(project(provisioning(host, { user: 'lab', password: LAB_PASSWORD })));
  expect(result).toMatchObject(succeeded);
  expect(host.takeCommands()).toEqual(['lab: kubectl [version]']);
  expect(host.log()).toContain('Accepted password for lab');
  expect(result.stdout).not.toContain(LAB_PASSWORD);
});

test('an agent is used when there is one', async () => {
  const { host, key } = await setUp();
  expect(await apply(project(provisioning(host, {})), await startAgent(key))).toMatchObject(succeeded);
  expect(host.takeCommands()).toEqual(['root: kubectl [version]']);
});

test('a bastion has a login and a host key of its own', async () => {
  const { host, key } = await setUp();
  const bastion = await new LabHost('bastion', '127.3.0.2', newKeyPair().publicKey).start();
  const connection = {
    private_key: key.privateKey,
    host_key: host.hostKey('ecdsa'),
    bastion_host: bastion.address,
    bastion_user: 'lab',
    bastion_password: LAB_PASSWORD,
  };
  const wrong = await apply(project(provisioning(host, { ...connection, bastion_host_key: host.hostKey() })));
  expect([wrong.code, wrong.message]).toEqual([1, expect.stringContaining(`${bastion.address}:2222 is not the one`)]);
  expect(bastion.log()).not.toMatch(/Accepted|Failed/);

  const right = provisioning(host, { ...connection, bastion_host_key: bastion.hostKey() });
  expect(await apply(project(right))).toMatchObject(succeeded);
  expect([host.takeCommands(), bastion.sessions]).toEqual([['root: kubectl [version]'], 0]);
  expect(bastion.log()).toContain('Accepted password for lab');
});

test('a changed host key is refused, though the resource is replaced, until the advice is followed', async () => {
  const { host } = await setUp();
  const cwd = project(provisioning(host, { user: 'lab', password: LAB_PASSWORD, timeout: '10m' }));
  expect(await apply(cwd)).toMatchObject(succeeded);
  await host.start();
  const { code, message } = await apply(cwd);
  expect([code, host.connections, host.takeCommands()]).toEqual([1, 1, []]);
  expect(host.log()).not.toMatch(/Accepted|Failed/);

  const [, name, file] = /has changed.*delete the line that begins with "(\S+)" from (\S+)/.exec(message);
  expect([
    readdirSync(cwd)
      .map((entry) => join(cwd, entry))
      .includes(file),
    statSync(file).mode & 0o777,
  ]).toEqual([true, 0o600]);
  const lines = readFileSync(file, 'utf8').split('\n');
  writeFileSync(file, lines.filter((line) => !line.startsWith(name)).join('\n'));
  expect(await apply(cwd)).toMatchObject(succeeded);
});

test('a secret in a failed script shows nowhere, and does not stay on the host', async () => {
  const { host, key } = await setUp();
  const inline = ['echo ${sensitive(upper("marker-secret"))}', 'exit 3'];
  const { code, stdout, message } = await apply(
    project(provisioning(host, { private_key: key.privateKey }, [{ 'remote-exec': { inline } }])),
  );
  expect([code, message]).toEqual([1, expect.stringContaining('exit status 3')]);
  expect(stdout + message).not.toContain('MARKER-SECRET');
  expect(host.list('/tmp')).toEqual([]);
});

test.each(['SIGINT', 'SIGKILL'])('%s to the command line ends the script and removes it', async (signal) => {
  const { host, key } = await setUp();
  const inline = ['echo "pid $$"', 'exec sleep 600'];
  const cli = startCli(APPLY, {
    cwd: project(provisioning(host, { private_key: key.privateKey }, [{ 'remote-exec': { inline } }])),
  });
  const pid = await vi.waitFor(() => Number(/pid (\d+)/.exec(cli.printed())[1]), 30_000);
  cli.child.kill(signal);
  expect((await cli.done).code).not.toBe(0);
  await vi.waitFor(() => expect(host.list('/tmp')).toEqual([]), 10_000);
  await vi.waitFor(() => expect(() => process.kill(pid, 0)).toThrow('ESRCH'), 10_000);
});

test('files and folders land where tofu puts them, with the same modes', async () => {
  const { host, key } = await setUp();
  const copies = [
    { content: 'text', destination: '/home/lab/a b' },
    { content: 'new', destination: '/home/lab/private' },
    { source: 'tree/run', destination: '/home/lab/old/' },
    { source: 'tree', destination: '/home/lab/old' },
    { source: 'tree', destination: '/home/lab/new' },
    { source: 'tree/', destination: '/home/lab' },
  ];
  async function landed(run) {
    await host.start();
    mkdirSync(host.path('/home/lab/old'));
    writeFileSync(host.path('/home/lab/private'), 'old', { mode: 0o600 });
    const cwd = project(
      provisioning(
        host,
        { private_key: key.privateKey },
        copies.map((file) => ({ file })),
      ),
    );
    writeFiles(cwd, { 'tree/sub/.hidden': 'hidden' });
    writeFileSync(join(cwd, 'tree/run'), 'executable', { mode: 0o755 });
    await run(cwd);
    return execFileSync('find', [host.path('/home/lab'), '-printf', '%P %y %m %s\n'])
      .toString()
      .split('\n')
      .sort();
  }
  const ours = await landed(async (cwd) => expect(await apply(cwd)).toMatchObject(succeeded));
  expect(ours).toEqual(await landed((cwd) => peerOutput('tofu', APPLY, { cwd })));
  expect(ours).toContain('old/tree/sub/.hidden f 644 6');
});
