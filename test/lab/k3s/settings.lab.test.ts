// Clusters with unusual settings, on the stand-in.
import { afterEach, expect, test } from 'vitest';
import { expectNoK3s, Project, useLab, VERSIONS } from './project.ts';

const lab = useLab(106);
afterEach(() => lab.clear());

const settingsOn = ({ services }) => services.get(services.running[0]).daemon.settings;

const CRITICAL = {
  'cluster-dns': '10.51.0.10',
  disable: ['servicelb'],
  'disable-cloud-controller': true,
  'disable-helm-controller': true,
  'disable-kube-proxy': true,
  'disable-network-policy': true,
  'egress-selector-mode': 'cluster',
  'embedded-registry': true,
  'flannel-backend': 'host-gw',
  'flannel-external-ip': true,
  'flannel-ipv6-masq': true,
  'secrets-encryption': true,
  'secrets-encryption-provider': 'secretbox',
  'supervisor-metrics': true,
};

test('peer fault 5: every server gets each critical key, and none may have its own', async () => {
  const machines = await lab.boot(['s1', 's2', 's3', 'a1']);
  const networks = { cluster_domain: 'lab.internal', cluster_cidrs: ['10.50.0.0/16'], service_cidrs: ['10.51.0.0/16'] };
  const cluster = Project.on(lab, machines.slice(0, 3), machines.slice(3), networks);
  const wanted = {
    ...CRITICAL,
    'cluster-domain': 'lab.internal',
    'cluster-cidr': '10.50.0.0/16',
    'service-cidr': '10.51.0.0/16',
  };
  for (const [key, value] of Object.entries(wanted)) {
    cluster.node('s2').config = { [key]: value };
    expect(await cluster.refuse('plan')).toMatch(new RegExp(`on main\\.tf line \\d+.*${key}`));
  }
  delete cluster.node('s2').config;

  cluster.settings.config = CRITICAL;
  await cluster.apply();
  await cluster.expectHealthy();
  for (const server of machines.slice(0, 3)) {
    for (const [key, value] of Object.entries(wanted)) expect(settingsOn(server).one(key), key).toBe(String(value));
  }
  for (const { services } of machines) expect(services.journal).not.toContain('level=warning');

  cluster.settings.cluster_cidrs = ['10.60.0.0/16'];
  expect(await cluster.refuse('plan')).toContain('-replace');
});

const inFull = (address) =>
  address.replace('::', ':0:0:0:0:0:').replace(/\b[\da-f]{1,3}\b/g, (part) => part.padStart(4, '0'));
const [PODS, SERVICES] = [
  ['10.42.0.0/16', 'fd42::/56'],
  ['10.43.0.0/16', 'fd43::/112'],
];

test.each([
  ['IPv4', ({ ipv4 }) => [ipv4], [0, 1]],
  ['short IPv6', ({ ipv6 }) => [ipv6], [1, 2]],
  ['full IPv6', ({ ipv6 }) => [inFull(ipv6)], [1, 2]],
  ['dual stack', ({ ipv4, ipv6 }) => [ipv4, ipv6], [0, 2]],
])('peer fault 7: with %s, the join and kubeconfig URLs name the server', async (_, addressesOf, families) => {
  const [server, agent] = await lab.boot(['s1', 'a1']);
  const ranges = { cluster_cidrs: PODS.slice(...families), service_cidrs: SERVICES.slice(...families) };
  const cluster = Project.on(lab, [server], [agent], ranges);
  for (const machine of [server, agent]) {
    Object.assign(cluster.node(machine.name), { host: addressesOf(machine)[0], ips: addressesOf(machine) });
  }
  await cluster.apply();
  await cluster.expectHealthy();
  const host = families[0] === 0 ? server.ipv4 : `[${server.ipv6}]`;
  const fromKubectl = await cluster.tool('kubectl', 'config', 'view', '-o', 'jsonpath={.clusters[0].cluster.server}');
  for (const url of [settingsOn(agent).one('server'), cluster.attributes.api_endpoint, fromKubectl]) {
    expect(new URL(url).host).toBe(`${host}:6443`);
  }
  expect(await cluster.tool('kubectl', 'get', '--raw', '/readyz')).toBe('ok');
});

test('a channel is resolved once; an air gap, registries and an external datastore reach the hosts', async () => {
  const [s1, s2, a1] = await lab.boot(['s1', 's2', 'a1']);
  const registries = 'mirrors:\n  docker.io:\n    endpoint: ["https://mirror.invalid"]\n';
  const datastore = { endpoint: 'postgres://k3s:hunter2@db.invalid/k3s' };
  const cluster = Project.on(lab, [s1, s2], [a1], { version: undefined, airgap: true, registries, datastore });
  lab.releases.requests.length = 0;
  await cluster.apply();
  await cluster.expectHealthy();
  expect(cluster.attributes.version).toBe(VERSIONS[1]);
  expect(cluster.transcript).not.toContain('hunter2');
  for (const machine of [s1, s2, a1]) {
    expect(machine.read('/etc/rancher/k3s/registries.yaml')).toBe(registries);
    expect(machine.list('/var/lib/rancher/k3s/agent/images')).toHaveLength(1);
  }
  expect(lab.releases.requests.filter((path) => path.includes('airgap'))).toHaveLength(1);
  expect(settingsOn(s2).one('datastore-endpoint')).toBe(datastore.endpoint);

  cluster.settings.datastore = { endpoint: 'postgres://empty.invalid/k3s' };
  expect(await cluster.failToApply()).toMatch(/does not hold this cluster's data.*s1 was put back/);
  cluster.settings.datastore = datastore;
  await cluster.apply();

  lab.releases.channels.stable = VERSIONS[2];
  await cluster.expectNoChanges();
  cluster.settings.channel_revision = '2';
  expect(await cluster.expectChanges()).toContain(VERSIONS[2]);
});

test.each(['push', 'host'])(
  'with download = "%s", a binary that fails its checksum is installed nowhere',
  async (download) => {
    const [s1, a1] = await lab.boot(['s1', 'a1']);
    const cluster = Project.on(lab, [s1], [a1], { version: 'v1.29.9+k3s1', download });
    lab.releases.isCorrupt = true;
    const error = await cluster.failToApply().finally(() => (lab.releases.isCorrupt = false));
    expect(error).toMatch(/SHA-256 [\da-f]{64}, but [\da-f]{64} was expected/);
    for (const machine of [s1, a1])
      expect([machine.has('/usr/local/bin/k3s'), machine.services.installed]).toEqual([false, []]);
  },
);

test('a first server that cannot start fails with its log, and can be destroyed', async () => {
  const [s1] = await lab.boot(['s1'], { init: 'openrc' });
  const cluster = Project.on(lab, [s1], [], { timeout: '2s', config: { 'bind-address': '10.106.9.9' } });
  expect(await cluster.failToApply()).toMatch(/s1.*2s.*cannot assign requested address/);
  await cluster.destroy();
  expectNoK3s(s1);
});
