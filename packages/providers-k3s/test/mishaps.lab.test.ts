// Runs that die, lost state and awkward hosts, on the stand-in for k3s. Each test starts where the one before it ended.
import { rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeAll, expect, test } from 'vitest';
import { writeFiles } from '../../../test/cli.ts';
import { nodeOn } from '../../../test/lab/k3s/configuration.ts';
import { expectNoK3s, Project, useLab, votersOn } from '../../../test/lab/k3s/project.ts';
import { standIn, startMirror } from '../../cni/test/mirror.ts';

const BRIDGE = '/var/lib/rancher/k3s/data/cni/bridge';
const SERVICE_KEY = '/var/lib/rancher/k3s/server/tls/service.key';
const VOLUME = '/var/lib/rancher/k3s/storage/pvc-1/table';
const BYSTANDER = '/var/lib/rancher/k3s/notes.txt';

const lab = useLab(120);
let cluster: Project;
let s1, s2, a1;

beforeAll(async () => {
  [s1] = await lab.boot(['s1'], { sshd: ['AllowTcpForwarding=no'] });
  [s2, a1] = await lab.boot(['s2', 'a1']);
  for (const machine of [s1, a1]) await machine.shell(`echo 'Defaults requiretty' >>/etc/sudoers`);
  cluster = Project.on(lab, [s1], [a1], { generate_certificates: false, timeout: '30s' });
  cluster.settings.ssh = { ...cluster.settings.ssh, user: 'lab' };
});

afterEach(() => void (lab.beforeCommand = undefined));

async function killAt(victim, words: string, ...args: string[]) {
  const started = cluster.start(...args);
  lab.beforeCommand = (machine, command) => {
    if (machine === victim && command.startsWith(words)) started.child.kill('SIGKILL');
  };
  const { stdout, stderr } = await started.done;
  expect(started.child.signalCode, stdout + stderr).toBe('SIGKILL');
  lab.beforeCommand = undefined;
}

const eventsLike = (pattern) => lab.takeEvents().filter((event) => pattern.test(event));

test('a create that is killed resumes, where sudo wants a terminal and sshd forbids forwarding', async () => {
  await killAt(a1, 'systemctl enable', 'apply', '-auto-approve');
  expect(await cluster.apply()).toContain('0 added, 1 changed, 0 destroyed');
  expect(eventsLike(/^(founded|stop s1)/)).toEqual(['founded s1']);
  await cluster.expectHealthy();
  await cluster.store('precious');
});

test('CNI plugins are installed where k3s looks, and mended', async () => {
  cluster.settings.cni_plugins = { mirror: (await startMirror()).url, plugins: ['bridge'] };
  await cluster.apply();
  a1.write(BRIDGE, 'damaged', 0o755);
  expect(await cluster.expectChanges()).toContain('"plugins changed" -> "ready"');
  await cluster.apply();
  expect([s1.read(BRIDGE), a1.read(BRIDGE)]).toEqual([standIn('bridge'), standIn('bridge')]);
  await cluster.expectNoChanges();
  delete cluster.settings.cni_plugins;
});

test('after a lost state the cluster is adopted without a restart, but not with another CIDR', async () => {
  const { cluster_uid, token } = cluster.attributes;
  rmSync(join(cluster.cwd, 'terraform.tfstate'));
  Object.assign(cluster.settings, { adopt: true, cluster_cidrs: ['10.50.0.0/16'] });
  expect(await cluster.failToApply()).toContain('10.42.0.0/16');
  delete cluster.settings.cluster_cidrs;
  await cluster.apply();
  expect(cluster.attributes).toMatchObject({ cluster_uid, token });
  expect(eventsLike(/^stop/)).toEqual([]);
});

test('a token rotation that is killed is finished by the next apply', async () => {
  const { token } = cluster.attributes;
  await killAt(s1, 'systemctl stop', 'k3s', 'rotate', '-auto-approve', 'token');
  await cluster.apply();
  expect(cluster.attributes.token).not.toBe(token);
  expect(s1.read('/var/lib/rancher/k3s/server/token').trim()).toBe(cluster.attributes.token);
  await cluster.expectNoChanges();
});

test("k3s's own CAs are replaced only by force, which its service key does not need", async () => {
  const before = cluster.attributes.cluster_ca_certificate;
  const key = s1.read(SERVICE_KEY);
  await cluster.run(['k3s', 'rotate', '-auto-approve', 'service-key']);
  expect(s1.read(SERVICE_KEY)).not.toBe(key);
  expect(await cluster.refuse('k3s', 'rotate', '-auto-approve', 'ca')).toContain('-force');
  await cluster.run(['k3s', 'rotate', '-auto-approve', '-force', 'ca']);
  expect(cluster.attributes.cluster_ca_certificate).not.toBe(before);
  await cluster.expectHealthy();
});

test('a snapshot that k3s refuses leaves the cluster as it was', async () => {
  await cluster.run(['k3s', 'snapshot', 'good']);
  expect(statSync(join(cluster.cwd, 'good')).mode & 0o777).toBe(0o600);
  writeFiles(cluster.cwd, { bad: 'not a snapshot' });
  expect(await cluster.refuse('k3s', 'restore', '-auto-approve', 'bad')).toContain('not restored');
  await cluster.apply();
  expect(await cluster.holds('precious')).toBe(true);
});

test('the only server is stopped, and then moves to another host with its data', async () => {
  await s1.shell('systemctl stop k3s');
  cluster.servers = [nodeOn(s2)];
  s1.write(VOLUME, 'rows');
  const printed = await cluster.apply();
  expect(printed).toMatch(
    /main: Starting the server s2.*main: s2 is ready.*main: Removing the server s1.*volumes of s1 were kept/s,
  );
  expect(s1.read(VOLUME)).toBe('rows');
  s1.remove('/var/lib/rancher/k3s');
  expect([votersOn(s2), await cluster.holds('precious')]).toEqual([['s2'], true]);
  expectNoK3s(s1);
  await cluster.expectNoChanges();
});

test('a tainted cluster is not replaced', async () => {
  await cluster.run(['taint', 'k3s_cluster.main']);
  expect(await cluster.failToApply()).toMatch(/would destroy data.*untaint.*-replace=k3s_cluster.main/);
  await cluster.run(['untaint', 'k3s_cluster.main']);
});

test('another CIDR needs -replace, and a create that then fails is resumed, not replaced', async () => {
  s2.write(VOLUME, 'rows');
  s2.write(BYSTANDER, 'mine');
  cluster.settings.cluster_cidrs = ['10.50.0.0/16'];
  expect(await cluster.refuse('plan')).toMatch(/cannot change cluster-cidr.*main\.tf line \d+.*-replace/);
  lab.beforeCommand = (machine, command) => {
    if (machine === a1 && command.startsWith('systemctl enable')) throw new Error('The disk is full.');
  };
  expect(await cluster.refuse('apply', '-auto-approve', '-replace=k3s_cluster.main')).toContain('install k3s on a1');
  lab.beforeCommand = undefined;
  const { cluster_uid } = cluster.attributes;
  expect(await cluster.apply()).toContain('0 added, 1 changed, 0 destroyed');
  expect([cluster.attributes.cluster_uid, await cluster.holds('precious')]).toEqual([cluster_uid, false]);
  expect([s2.has(VOLUME), s2.has(BYSTANDER)]).toEqual([false, true]);
});
