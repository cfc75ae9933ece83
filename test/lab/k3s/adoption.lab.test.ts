// Taking over clusters that others built, on the stand-in.
//   K3S_MODULE=PATH  builds one with a checkout of xunleii/terraform-module-k3s in place of the fixture
import { afterEach, expect, test } from 'vitest';
import { project } from '../../cli.ts';
import { fixture } from '../sshd-host.ts';
import { nodeOn } from './configuration.ts';
import { MARKS, prepareModule, runTofu } from './module.ts';
import { eventually, Project, useLab, VERSIONS, votersOn } from './project.ts';

const TOKEN_FILE = '/var/lib/rancher/k3s/server/token';

const lab = useLab(105);
afterEach(() => lab.clear());

const harmIn = (events) => events.filter((event) => /^(founded|quorum lost|member removed)/.test(event));

test('peer fault 13: a cluster that a module built is adopted with its token, and without a reinstall', async () => {
  const machines = await lab.boot(['s1', 's2', 's3', 'a1']);
  const [servers, agents] = [machines.slice(0, 3), machines.slice(3)];
  const cwd = project();
  await prepareModule(cwd, process.env.K3S_MODULE ?? fixture('k3s-module'), servers, agents);
  await runTofu(cwd, 'apply', '-auto-approve');
  await eventually(() => expect(votersOn(servers[0])).toEqual(['s1', 's2', 's3']));
  await servers[0].shell('kubectl create configmap precious');
  const token = servers[0].read(TOKEN_FILE);
  lab.takeEvents();
  lab.releases.requests.length = 0;

  const cluster = Project.on(lab, servers, agents, { version: lab.releases.channels.latest, adopt: true });
  for (const { name } of machines) Object.assign(cluster.node(name), MARKS);
  await cluster.apply();
  await cluster.expectHealthy();
  expect(await cluster.holds('precious')).toBe(true);
  expect(harmIn(lab.takeEvents())).toEqual([]);
  expect(lab.releases.requests.filter((path) => path.endsWith('/k3s'))).toEqual([]);
  for (const server of servers) expect(server.read(TOKEN_FILE)).toBe(token);
  for (const { services, host } of machines) {
    expect(host.read(services.fileOf(services.installed[0]))).not.toContain(token.trim().split(':').at(-1));
  }
  await cluster.expectNoChanges();

  // The module gave agents the server's token, and no new one is to get it.
  cluster.agents.push(nodeOn((await lab.boot(['a2']))[0]));
  expect(await cluster.failToApply()).toContain('rotate agent-token');
  await cluster.run(['k3s', 'rotate', '-auto-approve', 'agent-token']);
  await cluster.apply();
  await cluster.expectHealthy();
});

test('peer fault 6: an older install is refused, and once adopted it has a kubeconfig that works, and can grow', async () => {
  const [s1, s2, s3] = await lab.boot(['s1', 's2', 's3']);
  const installer = `curl -sf --noproxy '*' ${lab.releases.origin}/install.sh`;
  await s1.shell(`${installer} | INSTALL_K3S_VERSION=${VERSIONS[0]} sh -s server; kubectl create configmap precious`);
  lab.takeEvents();

  const cluster = Project.on(lab, [s1], [], { version: VERSIONS[0] });
  expect(await cluster.failToApply()).toContain('adopt');
  expect(lab.takeEvents()).toEqual([]);

  cluster.settings.adopt = true;
  s1.write('/etc/default/k3s', 'GOGC=50\n');
  s1.write('/etc/rancher/k3s/config.yaml.d/a.yaml', 'disable: [traefik]\n');
  s1.write('/etc/rancher/k3s/config.yaml.d/b.yml', 'disable: [coredns]\n');
  expect(await cluster.failToApply()).toContain('disable (coredns)');
  s1.remove('/etc/rancher/k3s/config.yaml.d/a.yaml');
  s1.remove('/etc/rancher/k3s/config.yaml.d/b.yml');
  expect(await cluster.apply()).toContain('started with GOGC');
  expect(await cluster.tool('kubectl', 'get', '--raw', '/cacerts')).toBe(cluster.attributes.cluster_ca_certificate);

  cluster.servers.push(nodeOn(s2), nodeOn(s3));
  await cluster.apply();
  await cluster.expectHealthy();
  expect([votersOn(s1), await cluster.holds('precious')]).toEqual([['s1', 's2', 's3'], true]);
  expect(harmIn(lab.takeEvents())).toEqual([]);
});
