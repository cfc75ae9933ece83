// Rotation and restore, in one cluster on the stand-in. Each test starts where the one before it ended.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { generateAuthorities } from '@clusterkit/providers-k3s/internal';
import { writeFiles } from '../../cli.ts';
import { certificatesIn } from '../certificates.ts';
import { nodeOn } from './configuration.ts';
import { Project, useLab, votersOn } from './project.ts';

const SERVER = '/var/lib/rancher/k3s/server';

const lab = useLab(104);
let cluster: Project;
let old;

beforeAll(async () => {
  old = await lab.boot(['s1', 's2', 's3', 'a1', 'a2']);
  const server_config = { 'https-listen-port': 7443, 'etcd-snapshot-dir': '/var/lib/rancher/snapshots' };
  cluster = Project.on(lab, old.slice(0, 3), old.slice(3), { server_config });
  await cluster.apply();
  await cluster.store('precious');
});

test.each([
  ['agent-token', 'agent-token'],
  ['ca', 'tls/client-ca.crt'],
  ['certificates', 'tls/client-admin.crt'],
])('rotate %s reaches every server, keeps quorum, and leaves nodes able to restart', async (what, file) => {
  const read = () => old.slice(0, 3).map((server) => server.read(`${SERVER}/${file}`));
  const before = read();
  lab.takeEvents();
  await cluster.run(['k3s', 'rotate', '-auto-approve', what]);
  for (const content of read()) expect(before).not.toContain(content);
  expect(lab.takeEvents()).not.toContain('quorum lost');
  await old[1].shell('timeout 20 systemctl restart k3s');
  await old[3].shell('timeout 20 systemctl restart k3s-agent');
  await cluster.expectHealthy();
  await cluster.expectNoChanges();
});

test('under another root the servers restart together, and each serves a new certificate', async () => {
  const before = cluster.attributes.cluster_ca_certificate;
  await cluster.run(['k3s', 'rotate', '-auto-approve', '-force', 'ca']);
  const after = cluster.attributes.cluster_ca_certificate;
  expect(certificatesIn(after).at(-1)).not.toBe(certificatesIn(before).at(-1));
  for (const server of old.slice(0, 3)) {
    expect(server.read(`${SERVER}/tls/server-ca.crt`)).toBe(after);
    expect(server.read('/etc/rancher/k3s/config.yaml.d/clusterkit-join.yaml')).toMatch(/^server: /m);
  }
  await cluster.expectHealthy();
});

test('a new token and new CAs in one run both stay', async () => {
  const { certificates, record } = cluster.attributes;
  const root = {
    certificate: certificatesIn(certificates['server-ca.crt']).at(-1),
    key: JSON.parse(record).credentials.rootKey,
  };
  const files = Object.fromEntries(await generateAuthorities(root));
  Object.assign(cluster.settings, { token: 'second-token', certificates: { ...certificates, ...files } });
  lab.takeEvents();
  await cluster.run(['k3s', 'rotate', '-auto-approve', 'token']);
  expect(lab.takeEvents()).not.toContain('quorum lost');
  expect(old[2].read(`${SERVER}/tls/client-ca.crt`)).toBe(files['client-ca.crt']);
  expect(old[2].read(`${SERVER}/token`)).toContain('second-token');
});

test('peer fault 19: a restore with the wrong token, or of a compressed file, is refused before anything stops', async () => {
  await cluster.run(['k3s', 'snapshot', 'backup']);
  expect(readFileSync(join(cluster.cwd, 'backup.token'), 'utf8').trim()).toBe(old[0].read(`${SERVER}/token`).trim());
  writeFiles(cluster.cwd, { wrong: 'another-password\n', zipped: 'PK\x03\x04' });
  lab.takeEvents();
  expect(await cluster.refuse('k3s', 'restore', '-auto-approve', '-token-file=wrong', 'backup')).toContain('token');
  expect(await cluster.refuse('k3s', 'restore', '-auto-approve', 'zipped')).toContain('Unzip it');
  expect(lab.takeEvents()).toEqual([]);
});

test('peer fault 19: a snapshot is restored onto new hosts, under old names and new', async () => {
  const { cluster_uid, cluster_ca_certificate } = cluster.attributes;
  await cluster.becomeImpatient();
  await lab.clear();
  const fresh = await lab.boot(['s1', 't2', 's3', 'a1', 'b2']);
  Object.assign(cluster, { servers: fresh.slice(0, 3).map(nodeOn), agents: fresh.slice(3).map(nodeOn) });
  cluster.settings.agent_token = 'newer-than-the-snapshot';
  await cluster.run(['k3s', 'restore', '-auto-approve', 'backup']);
  await fresh[0].shell('timeout 20 systemctl restart k3s');
  await cluster.expectHealthy();
  expect(await cluster.holds('precious')).toBe(true);
  expect(cluster.attributes).toMatchObject({ cluster_uid, cluster_ca_certificate });
  expect(votersOn(fresh[0])).toEqual(['s1', 's3', 't2']);
  expect(lab.datastoreOn(fresh[0]).controllers.kubelets.size).toBe(5);
  await cluster.expectNoChanges();

  cluster.agents.push(nodeOn((await lab.boot(['b3']))[0]));
  await cluster.apply();
  await cluster.expectHealthy();
});
