// A k3s module builds, changes and destroys a cluster over real SSH. k3s, kubectl and systemctl are stand-ins.
//   K3S_MODULE=PATH           tests a checkout of xunleii/terraform-module-k3s in place of the fixture
//   K3S_MODULE_FOR_TOFU=PATH  gives tofu a patched copy, for versions that today's providers cannot run
import { createPrivateKey, X509Certificate } from 'node:crypto';
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { newCluster, RELEASE } from './cluster.ts';
import { fixture } from './hosts.ts';

const module = process.env.K3S_MODULE ?? fixture('k3s-module');
const modules = { clusterkit: module, tofu: process.env.K3S_MODULE_FOR_TOFU ?? module };
const SERVERS = ['server1', 'server2', 'server3'];
const TLS = '/var/lib/rancher/k3s/server/tls';

/** Both tools get the same addresses, so that their commands can be compared. */
const start = (tool, names, more) => newCluster({ tool, module: modules[tool], subnet: '127.2.0', names, ...more });
const stop = ({ hosts }) => Promise.all(hosts.map((host) => host.stop()));
const total = ({ hosts }, figure) => hosts.reduce((sum, host) => sum + host[figure], 0);

async function succeed(cluster, ...args) {
  const { code, stdout, stderr } = await cluster.run(...args);
  expect(code, stdout + stderr).toBe(0);
  return stdout;
}

/** Each host's commands since the last call, sorted because resources run side by side. */
function takeCommands({ hosts }, token) {
  const of = (host) => host.takeCommands().map((command) => command.replace(token, 'TOKEN'));
  return Object.fromEntries(hosts.map((host) => [host.name, of(host).sort()]));
}

function expectNoScripts({ hosts }) {
  for (const host of hosts) expect(host.list('/tmp').filter((name) => name !== 'k3s-installer')).toEqual([]);
}

function expectTrust(kubeconfig, server) {
  const field = (name) => Buffer.from(new RegExp(`"${name}": "(.*)"`).exec(kubeconfig)[1], 'base64');
  const client = new X509Certificate(field('client-certificate-data'));
  const [clientCa, serverCa] = ['client-ca', 'server-ca'].map((name) => {
    const certificate = new X509Certificate(server.read(`${TLS}/${name}.crt`));
    expect(certificate.ca && certificate.checkPrivateKey(createPrivateKey(server.read(`${TLS}/${name}.key`)))).toBe(
      true,
    );
    return certificate;
  });
  expect([client.checkIssued(clientCa), client.verify(clientCa.publicKey), client.verify(serverCa.publicKey)]).toEqual([
    true,
    true,
    false,
  ]);
  expect(client.checkPrivateKey(createPrivateKey(field('client-key-data')))).toBe(true);
  expect(new X509Certificate(field('certificate-authority-data')).fingerprint256).toBe(serverCa.fingerprint256);
}

async function lifeOf(tool) {
  const cluster = await start(tool, [...SERVERS, 'agent1', 'agent2']);
  const [first] = cluster.hosts;
  const summaries = [];
  const change = async (command) =>
    summaries.push(/^\w+ complete!.*/m.exec(await succeed(cluster, command, '-auto-approve'))[0]);

  await change('apply');
  const token = cluster.resources().find(({ type }) => type === 'random_password').instances[0].attributes.result;
  const created = takeCommands(cluster, token);
  const files = first.list(TLS).map((name) => [name, statSync(first.path(`${TLS}/${name}`)).mode]);
  const installers = cluster.hosts.map((host) => [
    host.read('/tmp/k3s-installer'),
    statSync(host.path('/tmp/k3s-installer')).mode,
  ]);
  expectTrust(await succeed(cluster, 'output', '-raw', 'kube_config'), first);

  const connections = total(cluster, 'connections');
  await succeed(cluster, 'plan', '-detailed-exitcode');
  expect(total(cluster, 'connections')).toBe(connections);

  delete cluster.nodes.agent2;
  cluster.nodes.server2.labels.tier = 'green';
  await change('apply');
  const changed = takeCommands(cluster, token);
  await succeed(cluster, 'plan', '-detailed-exitcode');

  await change('destroy');
  const destroyed = takeCommands(cluster, token);
  expect(cluster.resources()).toEqual([]);
  if (tool === 'clusterkit') expectNoScripts(cluster);
  await stop(cluster);
  return { summaries, files, installers, created, changed, destroyed };
}

test('3 servers and 2 agents get the same commands as from tofu, from apply to destroy', async () => {
  const ours = await lifeOf('clusterkit');
  expect(ours).toEqual(await lifeOf('tofu'));
  for (const [name, commands] of Object.entries(ours.created)) {
    const install = `root: k3s [version=${RELEASE}] [${name.slice(0, -1)}]`;
    expect(commands.filter((command) => command.startsWith(install) && command.includes('[TOKEN]'))).toHaveLength(1);
  }
  expect(ours.changed.server1).toContainEqual(expect.stringContaining('[drain] [agent2]'));
  expect(ours.changed.server1).toContainEqual(expect.stringContaining('[server2] [tier=green]'));
  expect(ours.destroyed.server1.filter((command) => command.includes('[drain]'))).toHaveLength(4);
});

test('six nodes cost six connections', async ({ annotate }) => {
  const costs = {};
  for (const tool of ['clusterkit', 'tofu']) {
    const cluster = await start(tool, [...SERVERS, 'agent1', 'agent2', 'agent3']);
    const began = performance.now();
    await succeed(cluster, 'apply', '-auto-approve');
    const milliseconds = Math.round(performance.now() - began);
    costs[tool] = { connections: total(cluster, 'connections'), commands: total(cluster, 'sessions'), milliseconds };
    await stop(cluster);
  }
  await annotate(JSON.stringify(costs));
  expect(costs.clusterkit.connections).toBe(6);
  expect(costs.tofu.connections).toBeGreaterThanOrEqual(40);
  expect(costs.clusterkit.commands * 3).toBeLessThan(costs.tofu.commands);
});

test('after an unreachable host, and then a failed script, the next apply carries on', async () => {
  const cluster = await start('clusterkit', [...SERVERS, 'agent1', 'agent2']);
  const [first, , , , last] = cluster.hosts;
  const objects = () => cluster.resources().flatMap(({ mode, instances }) => (mode === 'managed' ? instances : []));
  const soundIds = () => objects().flatMap(({ status, attributes }) => (status === 'tainted' ? [] : attributes.id));
  async function fail(message) {
    const { code, stdout, stderr } = await cluster.run('apply', '-auto-approve');
    expect([code, stderr.match(/Error: /g)?.length], stderr).toEqual([1, 1]);
    expect(stderr.replace(/[\s│]+/g, ' ')).toContain(message);
    expect(stderr).toMatch(/on k3s\/\w+\.tf line \d+/);
    expect(objects().length - soundIds().length).toBe(1);
    return { stdout, kept: soundIds() };
  }

  await last.stop();
  const unreachable = await fail(`Could not connect to ${last.address}:2222 within 3s: the connection was refused.`);

  await last.start();
  first.failOn('[agent1] [zone=a]');
  const failed = await fail(`The script on ${first.address}:2222 ended with exit status 9.`);
  expect(failed.stdout).toContain('stand-in: told to fail');
  expect(failed.kept).toEqual(expect.arrayContaining(unreachable.kept));
  expectNoScripts(cluster);

  first.failOn();
  expect(await succeed(cluster, 'apply', '-auto-approve')).toContain('Resources: ');
  expect(soundIds()).toEqual(expect.arrayContaining(failed.kept));
  await succeed(cluster, 'plan', '-detailed-exitcode');
  const installs = cluster.hosts.map((host) => host.takeCommands().filter((command) => command.includes(': k3s ')));
  expect(installs.map(({ length }) => length)).toEqual([1, 1, 1, 1, 1]);
});

test('a user other than root installs through sudo', async () => {
  // Versions of the public module without use_sudo need root.
  const hasSudo = process.env.K3S_MODULE && readFileSync(join(module, 'variables.tf'), 'utf8').includes('use_sudo');
  const more = { module: hasSudo ? module : fixture('k3s-module'), user: 'lab', inputs: { use_sudo: true } };
  const cluster = await start('clusterkit', ['server1', 'agent1'], more);
  const [server] = cluster.hosts;
  await succeed(cluster, 'apply', '-auto-approve');
  expect(statSync(server.path(`${TLS}/client-ca.key`)).uid).toBe(0);
  const commands = server.takeCommands();
  expect(commands).toContainEqual(expect.stringMatching(/^lab: k3s /));
  expect(commands).toContainEqual(expect.stringMatching(/^root: kubectl \[label\]/));
  expectNoScripts(cluster);
});
