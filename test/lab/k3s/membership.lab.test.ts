// Nodes come, go and die, in one cluster on the stand-in. Each test starts where the one before it ended.
import { statSync } from 'node:fs';
import { beforeAll, expect, test } from 'vitest';
import { labSettings, nodeOn } from './configuration.ts';
import { eventually, expectNoK3s, Project, useLab, votersOn } from './project.ts';
import { passwordSecret } from './stand-in/controllers.ts';

const lab = useLab(102);
let cluster: Project;
let s1, s2, s3, a1, a2, early, s4, s5, s6, uid;

const clusterUid = async () => (await cluster.get('/api/v1/namespaces/kube-system')).metadata.uid;

beforeAll(async () => {
  [s1, s2, s3, a1, a2, early, s4, s5, s6] = await lab.boot(['s1', 's2', 's3', 'a1', 'a2', 'early', 's4', 's5', 's6']);
  cluster = Project.on(lab, [s1], [a1, a2]);
  await cluster.apply();
  await cluster.store('precious');
  uid = await clusterUid();
  lab.takeEvents();
});

/** Applies, and gives what happened. The cluster must be the same one, whole, and must never have lost quorum. */
async function change() {
  await cluster.apply();
  await cluster.expectHealthy();
  expect([await clusterUid(), await cluster.holds('precious')]).toEqual([uid, true]);
  expect(votersOn(s3)).toEqual(cluster.servers.map(({ name }) => name).sort());
  await cluster.expectNoChanges();
  const events = lab.takeEvents();
  expect(events.filter((event) => /^(founded|second learner|quorum lost)/.test(event))).toEqual([]);
  return events;
}

test("agents never get the server's token, and secrets are only in private files", async () => {
  const [server, agent] = ['token', 'agent_token'].map((name) => cluster.attributes[name].split(':').at(-1));
  const holders = async (machine, secret) =>
    (await machine.shell('grep -rlF -e "$1" /etc/rancher /etc/systemd /var/lib/rancher /var/log /tmp; true', secret))
      .split('\n')
      .filter(Boolean);
  expect(await holders(a1, server)).toEqual([]);
  for (const [machine, secret] of [
    [a1, agent],
    [s1, server],
    [s1, agent],
    [s1, 'PRIVATE KEY'],
  ]) {
    const modes = (await holders(machine, secret)).map((path) => statSync(machine.host.path(path)).mode & 0o777);
    expect(new Set(modes)).toEqual(new Set([0o600]));
  }
  expect(a1.read('/etc/rancher/k3s/config.yaml.d/clusterkit-join.yaml')).toMatch(/K10[\da-f]{64}::node:/);
  expect(a1.services.journal).not.toContain('level=warning');
});

test('peer fault 4: one server grows to three, a learner at a time', async () => {
  lab.promotionMs = 400;
  cluster.servers.push(nodeOn(s2), nodeOn(s3));
  const events = await change();
  lab.promotionMs = 50;
  expect(events.filter((event) => event.startsWith('member'))).toEqual(
    ['s2', 's3'].flatMap((name) => [`member added ${name}`, `member promoted ${name}`]),
  );
});

test('peer fault 8: a wiped agent shows as drift, and rejoins under its name', async () => {
  await a1.wipe();
  lab.takeEvents();
  expect(await cluster.expectChanges()).toContain('"a1"');
  expect(await change()).toEqual(['start a1']);
  expect(a1.services.get('k3s-agent').state).toBe('active');
});

test('peer fault 9: with the first server wiped and the others out of reach, nothing is founded', async () => {
  await cluster.becomeImpatient();
  await s1.wipe();
  lab.takeEvents();
  for (const machine of [s2, s3]) await machine.shell('ip link set eth0 down');
  try {
    expect(await cluster.failToApply()).toMatch(/s2|s3/);
  } finally {
    cluster.settings.ssh = labSettings(lab).ssh;
    for (const machine of [s2, s3]) await machine.shell('ip link set eth0 up');
  }
  expect(lab.takeEvents()).toEqual([]);
  expectNoK3s(s1);
});

test('peer fault 9: the wiped first server joins a survivor', async () => {
  expect(await change()).toEqual(['member removed s1', 'start s1', 'member added s1', 'member promoted s1']);
});

test('peer fault 9: a new server that sorts first changes nothing else', async () => {
  cluster.servers.unshift(nodeOn(early), nodeOn(s4));
  expect((await change()).filter((event) => !/ (early|s4)$/.test(event))).toEqual([]);
});

test('peer fault 3: a dropped agent, and then dropped servers, leave nothing behind', async () => {
  for (const leaving of [[a2], [early, s1]]) {
    cluster.drop(...leaving.map(({ name }) => name));
    await change();
    for (const machine of leaving) {
      expectNoK3s(machine);
      expect(await cluster.get(passwordSecret(machine.name))).toBeUndefined();
    }
  }
  // They joined through servers that are now gone.
  for (const machine of [a1, s4]) await machine.reboot();
  await eventually(() => expect(a1.services.get('k3s-agent').state).toBe('active'), 10);
  await eventually(() => expect(s4.services.get('k3s').state).toBe('active'), 10);
  lab.takeEvents();
});

test("peer fault 10: a dead server's member goes before its replacement comes", async () => {
  await cluster.becomeImpatient();
  await s4.powerOff();
  lab.takeEvents();
  cluster.drop('s4');
  cluster.servers.push(nodeOn(s5));
  expect(await change()).toEqual(['member removed s4', 'start s5', 'member added s5', 'member promoted s5']);
});

test('peer fault 10: a server that never becomes a voter fails the apply, with its log', async () => {
  await s5.powerOff();
  s6.faults.neverVoter = true;
  cluster.drop('s5');
  cluster.servers.push(nodeOn(s6));
  cluster.settings.timeout = '3s';
  const error = await cluster.failToApply();
  expect(error).toMatch(/s6.*(learner|voter)/);
  expect(error).toContain('Starting the stand-in for k3s server');

  s6.faults.neverVoter = false;
  cluster.settings.timeout = '100s';
  await change();
});

test('three servers shrink to one, which passes through two', async () => {
  cluster.drop('s2', 's6');
  await change();
  for (const machine of [s2, s6]) expectNoK3s(machine);
});
