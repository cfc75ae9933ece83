// What only a real sshd can show: terminals, signals, sudo, agents and limits.
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { fromNative } from '@clusterkit/hcl';
import { KnownHosts, SshPool } from '@clusterkit/providers-core/hosts';
import { coreProvisioners } from '@clusterkit/providers-core/provisioners';
import { expect, onTestFinished, test, vi } from 'vitest';
import { LabHost, newKeyPair, scratchFolder, SSH_PORT, startAgent } from './hosts.ts';
import { program } from './programs.ts';

async function setUp({ settings = [], key = newKeyPair(), env = {} } = {}) {
  const host = await new LabHost('one', '127.1.0.1', key.publicKey).start(...settings);
  const directory = scratchFolder();
  const provisioners = await coreProvisioners({ knownHostsFile: 'known_hosts' })({ directory, env });
  onTestFinished(() => provisioners.close());
  async function remoteExec(config, { connection, signal = new AbortController().signal, onLine } = {}) {
    const lines = [];
    const login = { host: host.address, port: SSH_PORT, user: 'lab', private_key: key.privateKey, timeout: '5s' };
    const request = {
      config: fromNative(Array.isArray(config) ? { inline: config } : config),
      connection: fromNative({ ...login, ...connection }),
      suppliersOf: () => [],
      output: (line) => lines.push(line) && onLine?.(line),
    };
    await provisioners.types.get('remote-exec').run(request, { signal, report: ({ detail }) => expect.fail(detail) });
    return lines;
  }
  return { host, key, directory, remoteExec };
}

function hasEnded(pid) {
  expect(() => process.kill(Number(pid), 0)).toThrow('ESRCH');
}

/** A relay whose connections can be cut. */
async function cable(host) {
  const sockets = [];
  const server = createServer((near) => {
    const far = connect(SSH_PORT, host.address);
    for (const socket of [near, far]) sockets.push(socket.on('error', () => {}));
    near.pipe(far).pipe(near);
  });
  await once(server.listen(0, host.address), 'listening');
  onTestFinished(() => void server.close());
  return { port: server.address().port, cut: () => sockets.forEach((socket) => socket.destroy()) };
}

test('every byte of a large script survives the terminal, and none is echoed', async () => {
  const { host, directory, remoteExec } = await setUp();
  const payload = Buffer.concat([Buffer.from(Array.from({ length: 256 }, (_, byte) => byte)), randomBytes(3_000_000)]);
  const head = `#!/bin/sh\ntail -c ${payload.length} $0 >/tmp/payload; test -t 1 && echo terminal; exit\n`;
  writeFileSync(join(directory, 'script'), Buffer.concat([Buffer.from(head), payload]));
  expect(await remoteExec({ script: 'script' })).toEqual(['terminal']);
  expect(readFileSync(host.path('/tmp/payload')).equals(payload)).toBe(true);
  expect([host.list('/tmp'), host.sessions]).toEqual([['payload'], 1]);
});

test.each([
  ['abort', 'lab'],
  ['drop', 'lab'],
  ['abort', 'root'],
  ['drop', 'root'],
])('after %s as %s, a script under sudo has ended and is gone', async (event, user) => {
  const { host, remoteExec } = await setUp();
  const { port, cut } = await cable(host);
  const stop = new AbortController();
  let pid;
  const onLine = (line) => {
    pid = line;
    expect(host.list('/tmp')).toHaveLength(1);
    if (event === 'drop') cut();
    else stop.abort(new Error('stopped'));
  };
  const script = ['[ -n "$SUDO_USER" ] || exec sudo -n $0', `sh -c 'echo $$; exec sleep 600'`];
  const options = { connection: { port, user }, signal: stop.signal, onLine };
  await expect(remoteExec(script, options)).rejects.toThrow(event === 'drop' ? 'was lost' : 'stopped');
  await vi.waitFor(() => hasEnded(pid), 10_000);
  await vi.waitFor(() => expect(host.list('/tmp')).toEqual([]), 10_000);
  expect(await remoteExec(['echo again'], { connection: { port, user } })).toEqual(['again']);
});

test('another user can neither read a running script nor find it among arguments', async () => {
  const { remoteExec } = await setUp();
  const script = [
    'secret=hidden-marker',
    'sudo -u lab cat $0 2>&1 | grep -c denied',
    `cat /proc/[0-9]*/cmdline 2>/dev/null | grep -ac 'hidden-[m]arker' || true`,
  ];
  expect(await remoteExec(script, { connection: { user: 'root' } })).toEqual(['1', '0']);
});

test('a daemon outlives its script without holding it up', async () => {
  const { remoteExec } = await setUp();
  const [pid] = await remoteExec([`trap '' HUP`, 'sleep 600 &', 'echo $!']);
  expect(await remoteExec([`kill ${pid} && echo alive`])).toEqual(['alive']);
});

test('a script sees the group that an earlier one joined', async () => {
  const { host, remoteExec } = await setUp();
  expect(await remoteExec(['id -Gn'])).toEqual(['lab']);
  expect(await remoteExec([`sudo sed -i 's/^docker.*/&lab/' /etc/group`, 'printf joined'])).toEqual(['joined']);
  expect(await remoteExec(['id -Gn'])).toEqual(['lab docker']);
  expect(host.connections).toBe(2);
});

test.each([10, 1])('30 scripts share one connection with MaxSessions %i', async (limit) => {
  const { host, remoteExec } = await setUp({ settings: [`MaxSessions=${limit}`] });
  const numbers = Array.from({ length: 30 }, (_, index) => [`${index}`]);
  expect(await Promise.all(numbers.map(([number]) => remoteExec([`echo ${number}`])))).toEqual(numbers);
  expect([host.connections, host.sessions]).toEqual([1, 30]);
});

test('an agent offers the named key first, and is forwarded only when asked for', async () => {
  const key = newKeyPair('rsa');
  const env = await startAgent(newKeyPair(), newKeyPair(), key);
  const { host, remoteExec } = await setUp({ env, key, settings: ['MaxAuthTries=2'] });
  const count = ['ssh-add -l 2>&1 | grep -c SHA256 || true'];
  const connection = { private_key: null, agent_identity: key.path };
  await expect(remoteExec(count, { connection: { private_key: null, timeout: '1s' } })).rejects.toThrow(/Too many/);
  expect(await remoteExec(count, { connection })).toEqual(['0']);
  expect(await remoteExec(count, { connection: { ...connection, agent: true } })).toEqual(['3']);
  await host.start('AllowAgentForwarding=no');
  const pinned = { ...connection, agent: true, host_key: host.hostKey('ecdsa') };
  expect(await remoteExec(count, { connection: pinned })).toEqual(['0']);
});

test.each(['root', 'lab'])('files, abort and the known hosts file work as %s', async (user) => {
  const { host: machine, key, directory } = await setUp();
  const file = join(directory, 'known_hosts');
  const pool = new SshPool(new KnownHosts(file));
  onTestFinished(() => pool.close());
  const host = pool.host({ host: machine.address, port: SSH_PORT, user, privateKey: key.privateKey, timeoutMs: 5000 });
  const bytes = randomBytes(5_000_000);
  await host.write('/tmp/data', bytes, { mode: 0o640 });
  expect(bytes.equals(await host.read('/tmp/data'))).toBe(true);
  expect(await host.stat('/tmp/data')).toMatchObject({
    size: bytes.length,
    mode: 0o640,
    uid: user === 'lab' ? 1000 : 0,
  });

  const stop = new AbortController();
  const onOutput = (chunk) => stop.abort(Buffer.from(chunk).toString());
  await expect(host.run('sleep 600 & echo $!; wait', { signal: stop.signal, onOutput })).rejects.toMatch(/^\d+\n$/);
  await vi.waitFor(() => hasEnded(stop.signal.reason), 10_000);
  const daemon = Buffer.from((await host.run('sleep 600 >/dev/null 2>&1 & echo $!')).stdout).toString();
  expect((await host.run(`sleep 0.2; kill ${daemon}`)).status).toBe(0);

  const found = execFileSync(program('ssh-keygen'), ['-F', `[${machine.address}]:${SSH_PORT}`, '-f', file]).toString();
  expect(found).toContain(machine.hostKey().split(' ')[1]);
});
