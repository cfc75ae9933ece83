// A cluster's life, seen only through the command line, kubectl and helm. It runs on the stand-in, or on real k3s:
//   K3S_HOSTS=a,b,c,d,e,f  six disposable hosts (addresses). k3s is installed on them, and then removed with its data
//   K3S_USER=NAME          root by default; any other needs sudo without a password
//   K3S_KEY=FILE           the private key
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { writeFiles } from '../../cli.ts';
import { runKubeTool } from '../api-server.ts';
import { expression } from './configuration.ts';
import { eventually, Project, useLab, VERSIONS } from './project.ts';

const NAMES = ['s1', 's2', 's3', 'a1', 'a2', 'a3'];
const HOSTILE = `it's "a b" $(touch /tmp/ran) \`touch /tmp/ran\` \${HOME} \\ %n; #`;
const WORKER = 'node-role.kubernetes.io/worker';

const { K3S_HOSTS, K3S_USER, K3S_KEY } = process.env;
const lab = K3S_HOSTS ? undefined : useLab(101);
const limit = { timeout: K3S_HOSTS ? 1_200_000 : 240_000 };
let cluster: Project;

function onRealHosts() {
  const nodes = K3S_HOSTS.split(',').map((host, index) => ({ name: NAMES[index], host: host.trim() }));
  if (nodes.length !== NAMES.length || !K3S_KEY) throw new Error('Give six hosts in K3S_HOSTS, and a key in K3S_KEY.');
  const ssh = { user: K3S_USER, private_key: readFileSync(K3S_KEY, 'utf8') };
  return new Project({ version: VERSIONS[1], ssh, timeout: '10m' }, nodes.slice(0, 3), nodes.slice(3));
}

async function onStandIns() {
  const machines = await lab.boot(NAMES);
  return Project.on(lab, machines.slice(0, 3), machines.slice(3));
}

beforeAll(async () => {
  cluster = K3S_HOSTS ? onRealHosts() : await onStandIns();
  cluster.settings.certificates = expression('k3s_certificates.main.files');
  cluster.settings.server_config = { disable: ['traefik', 'metrics-server'] };
  Object.assign(cluster.node('a1'), {
    labels: { [WORKER]: 'true', tier: 'blue' },
    annotations: { note: HOSTILE, json: '{"a": [1, "b c"]}' },
    taints: { dedicated: 'batch:NoSchedule' },
    flags: [`--kubelet-arg=provider-id=lab://${HOSTILE}`],
  });
  cluster.extra = `
    resource "k3s_certificates" "main" {}
    resource "k3s_kubeconfig" "reader" {
      certificates = k3s_cluster.main.certificates
      api_endpoint = k3s_cluster.main.api_endpoint
      user         = "reader"
      groups       = ["viewers"]
    }
    output "reader" {
      value     = k3s_kubeconfig.reader.kubeconfig
      sensitive = true
    }`;
});

const nodeNamed = (name) => cluster.get(`/api/v1/nodes/${name}`);

test('3 servers and 3 agents come up, and the next plan is empty', limit, async () => {
  await cluster.apply();
  await cluster.expectHealthy();
  await cluster.expectNoChanges();
  expect(await cluster.run(['doctor'])).toContain('7 ok, 0 failed, 0 skipped');
  expect(await cluster.run(['k3s', 'status'])).toContain('a3');
  const { token, agent_token, client_key } = cluster.attributes;
  for (const secret of [token.split(':').at(-1), agent_token.split(':').at(-1), client_key.split('\n')[1]]) {
    expect(cluster.transcript).not.toContain(secret);
  }
});

test('peer fault 6: kubectl and helm work under strict TLS, with the CA that /cacerts gives', limit, async () => {
  expect(cluster.attributes.kubeconfig).not.toContain('insecure');
  expect(await cluster.tool('kubectl', 'get', '--raw', '/cacerts')).toBe(cluster.attributes.cluster_ca_certificate);
  const listed = await cluster.tool('kubectl', 'get', 'nodes', '--no-headers');
  expect(listed.match(/^\S+ +Ready /gm)).toHaveLength(6);

  writeFiles(cluster.home, {
    'chart/Chart.yaml': 'apiVersion: v2\nname: chart\nversion: 1.0.0\n',
    'chart/templates/map.yaml': 'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: from-{{ .Release.Name }}\n',
  });
  await cluster.tool('helm', 'install', 'helm', join(cluster.home, 'chart'));
  expect(await cluster.holds('from-helm')).toBe(true);
});

test("an issued kubeconfig has its user's rights, and the merged one loses no entry", limit, async () => {
  const own = 'apiVersion: v1\nkind: Config\ncontexts:\n- name: mine\n  context: {cluster: c, user: u}\n';
  writeFiles(cluster.home, { reader: await cluster.run(['output', '-raw', 'reader']), '.kube/config': own });
  const as = (file, ...args) => runKubeTool('kubectl', join(cluster.home, file), args);
  expect((await as('reader', 'auth', 'whoami')).stdout).toMatch(/reader[^]*viewers/);
  expect((await as('reader', 'get', 'nodes')).stderr).toContain('Forbidden');

  await cluster.run(['k3s', 'kubeconfig']);
  expect((await as('.kube/config', 'config', 'get-contexts', '-o', 'name')).stdout).toBe('k3s\nmine\n');
  expect(await as('.kube/config', '--context=k3s', 'get', 'nodes')).toMatchObject({ status: 0 });
});

test('peer fault 11: a node with a role label joins, and has the label', limit, async () => {
  const { metadata, spec } = await nodeNamed('a1');
  expect(metadata.labels).toMatchObject({ [WORKER]: 'true', tier: 'blue' });
  expect(spec.taints).toEqual([{ key: 'dedicated', value: 'batch', effect: 'NoSchedule' }]);
});

test('quotes, spaces and $() arrive as text, and a label that cannot hold them is refused', limit, async () => {
  const { annotations } = (await nodeNamed('a1')).metadata;
  expect(annotations).toMatchObject(cluster.node('a1').annotations);
  expect(JSON.parse(annotations['k3s.io/node-args'])).toContain(`provider-id=lab://${HOSTILE}`);

  cluster.node('a2').labels = { tier: HOSTILE };
  expect(await cluster.refuse('plan')).toMatch(/label.* on main\.tf line \d+/i);
  delete cluster.node('a2').labels;
  for (const machine of lab?.machines ?? []) expect(machine.has('/tmp/ran')).toBe(false);
});

test("drift in labels and taints is shown and undone, and others' marks stay", limit, async () => {
  await cluster.tool('kubectl', 'label', 'node', 'a1', '--overwrite', 'tier=red', 'theirs=kept');
  await cluster.tool('kubectl', 'taint', 'node', 'a1', 'dedicated-', 'theirs=kept:NoSchedule');
  delete cluster.node('a1').annotations.json;
  expect(await cluster.expectChanges()).toMatch(/"red" -> "blue"/);
  await cluster.apply();
  const { metadata, spec } = await nodeNamed('a1');
  expect(metadata.labels).toMatchObject({ tier: 'blue', theirs: 'kept' });
  expect(metadata.annotations).not.toHaveProperty('json');
  expect(spec.taints.map(({ key }) => key).sort()).toEqual(['dedicated', 'theirs']);
  await cluster.expectNoChanges();
});

test('a restore brings back what a snapshot held', limit, async () => {
  await cluster.run(['k3s', 'snapshot', 'backup']);
  await cluster.store('later');
  await cluster.run(['k3s', 'restore', '-auto-approve', 'backup']);
  await eventually(() => cluster.expectHealthy());
  expect([await cluster.holds('from-helm'), await cluster.holds('later')]).toEqual([true, false]);
  await cluster.expectNoChanges();
});

test('an upgrade reaches every kubelet', limit, async () => {
  cluster.settings.version = VERSIONS[2];
  await cluster.apply();
  expect(cluster.attributes.version).toBe(VERSIONS[2]);
  await cluster.expectHealthy();
});

test('nodes that leave the file leave the cluster, and a destroy ends it', limit, async () => {
  cluster.drop('a3', 's1', 's2');
  await cluster.apply();
  await cluster.expectHealthy();
  expect(await cluster.holds('from-helm')).toBe(true);

  const { kubeconfig } = cluster.attributes;
  await cluster.destroy();
  writeFiles(cluster.home, { old: kubeconfig });
  const { stderr } = await runKubeTool('kubectl', join(cluster.home, 'old'), ['get', '--raw', '/ping']);
  expect(stderr).toContain('refused');
});
