// Real plugins, installed from an archive and given our own conflists.
import { execFile } from 'node:child_process';
import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { project, runInProcess, writeFiles } from '../../../test/cli.ts';
import { LabHost, newKeyPair, SSH_PORT } from '../../../test/lab/hosts.ts';
import { program } from '../../../test/lab/programs.ts';
import { conflist } from '../src/index.ts';
import { startMirror } from './mirror.ts';

const realPlugins = (...names: string[]) =>
  Object.fromEntries(names.map((name) => [`./${name}`, readFileSync(join(program('cnitool'), '../../lib/cni', name))]));

const SERVER = `const server = net.createServer((socket) => { socket.end('hello, ' + socket.remoteAddress); server.close(); }).listen(7000, '0.0.0.0', () => console.log());
  setTimeout(() => process.exit(1), 10000).unref()`;
const CLIENT = `net.connect(7000, process.argv[1]).pipe(process.stdout)`;

// In namespaces of its own, whose only devices are the ones that it makes.
const SCRIPT = `set -e
  mount -t tmpfs tmpfs /run; mount -t tmpfs tmpfs /var/lib
  ip link add uplink type veth peer name other; ip link set uplink up; ip link set other up
  for side in a b; do ip netns add $side; "$CNITOOL" add lab /run/netns/$side >/dev/null; done
  ip netns exec a "$NODE" -e "$SERVER" | { read -r ready; ip netns exec b timeout 8 "$NODE" -e "$CLIENT" 10.42.0.2; }`;

test('bridge, ptp and macvlan carry TCP between two network namespaces', async () => {
  const mirror = await startMirror(realPlugins('bridge', 'ptp', 'macvlan', 'host-local'));
  const cwd = project();
  const run = (verb: string) =>
    runInProcess(['cni', verb, '--mirror', mirror.url, '--dir', 'bin'], { cwd, env: { XDG_CACHE_HOME: cwd } });
  expect(await run('install')).toMatchObject({ code: 0 });
  expect((await run('verify')).stdout).toMatch(/^bridge +ok +CNI .*1\.0\.0/);
  for (const type of ['bridge', 'ptp', 'macvlan'] as const) {
    const master = type === 'macvlan' ? 'uplink' : undefined;
    writeFiles(cwd, { 'net.d/10-lab.conflist': conflist({ name: 'lab', type, subnets: ['10.42.0.0/24'], master }) });
    const programs = { CNITOOL: program('cnitool'), NODE: process.execPath, SERVER, CLIENT };
    const env = { ...process.env, ...programs, CNI_PATH: join(cwd, 'bin'), NETCONFPATH: join(cwd, 'net.d') };
    const { stdout } = await promisify(execFile)('unshare', ['--net', '--mount', 'sh', '-c', SCRIPT], { env });
    expect(stdout, type).toBe('hello, 10.42.0.3');
  }
});

test('the resource and the command work on SSH hosts, from one download', async () => {
  const key = newKeyPair();
  const hosts = await Promise.all([1, 2].map((n) => new LabHost(`cni${n}`, `127.55.0.${n}`, key.publicKey).start()));
  writeFiles(hosts[1]!.path('/etc'), { sudoers: 'Defaults !fqdn\nlab ALL=(ALL) NOPASSWD: ALL\n' });
  const mirror = await startMirror(realPlugins('loopback'));
  const cwd = project({
    'main.tf': `resource "cni_plugins" "node" {
      for_each = { "127.55.0.1" = "root", "127.55.0.2" = "lab" }
      mirror   = "${mirror.url}"
      k3s { version = "v1.31.2+k3s1" }
      ssh {
        host        = each.key
        port        = ${SSH_PORT}
        user        = each.value
        sudo        = each.value != "root"
        private_key = file("${key.path}")
      }
    }`,
  });
  const run = (line: string) =>
    runInProcess(line.split(' '), { cwd, env: { XDG_CACHE_HOME: cwd, XDG_STATE_HOME: cwd, SSH_AUTH_SOCK: undefined } });
  const folder = '/var/lib/rancher/k3s/data/cni';
  expect(await run('apply -auto-approve')).toMatchObject({ code: 0, stderr: '' });
  expect(hosts.map((host) => host.list(folder))).toEqual([['loopback'], ['loopback']]);
  chmodSync(hosts[0]!.path(`${folder}/loopback`), 0o600);
  expect((await run('plan')).stdout).toMatch(/"wrong mode" -> "installed"[^]*0 to add, 1 to change/);

  const flags = `--mirror ${mirror.url} --k3s v1.31.2+k3s1 --ssh-key ${key.path} --ssh root@127.55.0.1:${SSH_PORT}`;
  expect((await run(`cni install ${flags}`)).stdout).toContain('mode corrected');
  expect((await run(`cni verify ${flags}`)).stdout).toMatch(/^loopback +ok +CNI/);
  expect(mirror.requests).toHaveLength(2);
  await run('destroy -auto-approve');
  expect(hosts.map((host) => host.list(folder))).toEqual([[], []]);
});
