// Upgrades, restarts and drains, in one cluster on the stand-in. Each test starts where the one before it ended.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeAll, expect, test } from 'vitest';
import { eventually, expectNoK3s, Project, useLab, VERSIONS, votersOn } from './project.ts';
import { NEVER_EXITS } from './stand-in/controllers.ts';

const PODS = '/api/v1/namespaces/default/pods';
const TOKEN_FILE = '/var/lib/rancher/k3s/server/token';

const lab = useLab(103);
let cluster: Project;
let servers, agents, token;

beforeAll(async () => {
  servers = [...(await lab.boot(['s1', 's2', 's3', 's4'])), ...(await lab.boot(['s5'], { init: 'openrc' }))];
  agents = [...(await lab.boot(['a1'], { init: 'openrc' })), ...(await lab.boot(['a2', 'a3', 'a4']))];
  cluster = Project.on(lab, servers, agents, { version: VERSIONS[0] });
});

afterEach(() => void (lab.beforeCommand = undefined));

const stoppedIn = (events) => [...new Set(events.flatMap((event) => /^stop (.*)/.exec(event)?.[1] ?? []))];
const podNames = async () => (await cluster.get(PODS)).items.map(({ metadata }) => metadata.name);

async function runPod(name, nodeName, metadata = {}) {
  const spec = { nodeName, containers: [{ name: 'main', image: 'none' }] };
  await cluster.api((client) => client.create(PODS, { metadata: { name, ...metadata }, spec }));
  await eventually(async () => expect((await cluster.get(`${PODS}/${name}`)).status.phase).toBe('Running'));
}

/** The stand-in refuses any flag that it does not know, and its kubectl is too new for --delete-local-data. */
async function expectRemoval(machine) {
  await runPod('guest', machine.name);
  const finalizers = ['lab.invalid/watch'];
  await cluster.api((client) => client.patch(`${PODS}/guest`, { metadata: { finalizers } }));
  cluster.drop(machine.name);
  const applying = cluster.apply();
  await eventually(async () => {
    const { conditions } = (await cluster.get(`${PODS}/guest`)).status;
    expect(conditions.map(({ reason }) => reason)).toContain('EvictionByEvictionAPI');
  });
  expect(machine.services.running).toEqual(['k3s-agent']);
  await cluster.api((client) => client.patch(`${PODS}/guest`, { metadata: { finalizers: null } }));
  await applying;
  await cluster.expectHealthy();
  expectNoK3s(machine);
  lab.takeEvents();
}

test('peer fault 20: five servers all join an etcd that promotes slowly', async () => {
  lab.promotionMs = 400;
  await cluster.apply();
  await cluster.expectHealthy();
  expect(votersOn(servers[0])).toEqual(['s1', 's2', 's3', 's4', 's5']);
  expect(lab.takeEvents().filter((event) => /^(second learner|founded)/.test(event))).toEqual(['founded s1']);
  token = servers[0].read(TOKEN_FILE);
});

test('peer fault 1: a node of 1.30 is drained and removed', () => expectRemoval(agents.pop()));

test('a skipped minor version and a downgrade are refused by the plan', async () => {
  for (const [version, message] of [
    [VERSIONS[2], /skip/i],
    ['v1.30.5+k3s1', /downgrade/i],
  ]) {
    cluster.settings.version = version;
    const error = await cluster.refuse('plan');
    expect(error).toMatch(message);
    expect(error).toMatch(/on main\.tf line \d+/);
  }
  expect(lab.takeEvents()).toEqual([]);
});

test('peer fault 14: an upgrade that dies between the copy and the restart is not taken for done', async () => {
  cluster.settings.version = VERSIONS[1];
  const run = cluster.start('apply', '-auto-approve');
  lab.beforeCommand = async ({ name }, command) => {
    if (name !== 's2' || !/^systemctl (stop|restart)/.test(command)) return;
    run.child.kill('SIGKILL');
    await run.done;
    throw new Error('cut short');
  };
  expect((await run.done).code, run.printed()).toBeNull();
  // Whichever order the product uses, the new binary is now in place beside the old process.
  servers[1].write('/usr/local/bin/k3s', servers[0].read('/usr/local/bin/k3s'));
  expect((await cluster.get('/api/v1/nodes/s2')).status.nodeInfo.kubeletVersion).toBe(VERSIONS[0]);
  expect(await cluster.expectChanges()).toContain(`"${VERSIONS[0]}" -> "${VERSIONS[1]}"`);

  const events = lab.takeEvents();
  expect(events[0]).toMatch(/^snapshot /);
  expect(stoppedIn(events)).toEqual(['s1']);
  expect(readdirSync(join(cluster.cwd, 'k3s-snapshots')).some((name) => name.endsWith('.token'))).toBe(true);
});

test('an upgrade stops at the first unhealthy node, and quotes its log', async () => {
  servers[2].faults.neverReady = true;
  cluster.settings.timeout = '3s';
  expect(await cluster.failToApply()).toMatch(/s3.*cni plugin not initialized/);
  const events = lab.takeEvents();
  expect(stoppedIn(events)).toEqual(['s2', 's3']);
  expect(events).not.toContain('quorum lost');
});

test('peer faults 14 and 20: the next apply finishes the upgrade, servers first, and quorum holds', async () => {
  servers[2].faults.neverReady = false;
  cluster.settings.timeout = '100s';
  await runPod('worker', 'a2');
  await cluster.apply();
  expect(cluster.attributes.version).toBe(VERSIONS[1]);
  await cluster.expectHealthy();
  const events = lab.takeEvents().filter((event) => !event.startsWith('snapshot'));
  expect(events).toEqual(['s3', 's4', 's5', 'a1', 'a2', 'a3'].flatMap((name) => [`stop ${name}`, `start ${name}`]));
  expect(await podNames()).toEqual([]);
  await cluster.expectNoChanges();
});

test('peer fault 12: after the upgrade and a reboot, each host runs one service, of its own role', async () => {
  for (const machine of [...servers, ...agents]) await machine.reboot();
  for (const [machines, unit] of [
    [servers, 'k3s'],
    [agents, 'k3s-agent'],
  ]) {
    for (const { services } of machines) {
      expect([services.installed, services.enabled, services.running]).toEqual([[unit], [unit], [unit]]);
    }
  }
  await eventually(() => expect(lab.datastoreOn(servers[0]).controllers.kubelets.size).toBe(8));
  await eventually(() => cluster.expectHealthy());
  lab.takeEvents();
});

test('peer fault 13: the token has not changed, and another is refused before any restart', async () => {
  await cluster.apply();
  for (const server of servers) expect(server.read(TOKEN_FILE)).toBe(token);
  cluster.settings.token = 'another-password';
  expect(await cluster.failToApply()).toContain('The token differs');
  delete cluster.settings.token;
  expect(lab.takeEvents()).toEqual([]);
});

test('peer fault 1: a node of 1.31 is drained and removed', () => expectRemoval(agents.pop()));

test('peer fault 15: a value that makes k3s exit touches one server, which is put back', async () => {
  const configs = () => servers.map((server) => server.read('/etc/rancher/k3s/config.yaml'));
  const before = configs();
  Object.assign(cluster.settings, { timeout: '4s', server_config: { 'kube-apiserver-arg': ['no-such-flag=1'] } });
  expect(await cluster.failToApply()).toContain('unknown flag: --no-such-flag');
  expect(stoppedIn(lab.takeEvents())).toEqual(['s1']);
  expect(configs()).toEqual(before);
  expect(servers[0].services.get('k3s').state).toBe('active');
  await cluster.expectHealthy();
  Object.assign(cluster.settings, { timeout: '100s', server_config: undefined });
  await cluster.apply();
  expect(lab.takeEvents()).toEqual([]);
});

test('no working server is restarted while others stay down', async () => {
  const down = servers.slice(3);
  for (const machine of down) await machine.services.stopAll();
  lab.takeEvents();
  lab.beforeCommand = (_, command) => {
    if (/ start\b/.test(command)) throw new Error('held down');
  };
  cluster.settings.server_config = { debug: true };
  expect(await cluster.failToApply()).toContain('held down');
  expect(lab.takeEvents()).toEqual([]);

  lab.beforeCommand = undefined;
  await cluster.apply();
  const events = lab.takeEvents();
  expect(events.slice(0, 3)).toEqual(['start s4', 'start s5', 'stop s1']);
  expect(events).not.toContain('quorum lost');
});

test('peer fault 2: a drain that cannot end fails by its deadline and names the pods; a destroy does not drain', async () => {
  await runPod('stubborn', 'a2', { labels: { [NEVER_EXITS]: 'true' } });
  await runPod('guarded', 'a2', { labels: { app: 'guarded' } });
  const budgets = '/apis/policy/v1/namespaces/default/poddisruptionbudgets';
  const spec = { minAvailable: 1, selector: { matchLabels: { app: 'guarded' } } };
  await cluster.api((client) => client.create(budgets, { metadata: { name: 'keep' }, spec }));
  await eventually(async () => expect((await cluster.get(`${budgets}/keep`)).status.currentHealthy).toBe(1));

  cluster.settings.drain_timeout = '1s';
  cluster.drop('a2');
  const error = await cluster.failToApply();
  for (const text of ['default/stubborn', 'default/guarded', 'budget keep', '1s']) expect(error).toContain(text);
  expect(agents[1].services.running).toEqual(['k3s-agent']);
  expect((await cluster.get(`${PODS}/guarded`)).metadata.deletionTimestamp).toBeUndefined();

  await cluster.destroy();
  for (const machine of lab.machines) expectNoK3s(machine);
});
