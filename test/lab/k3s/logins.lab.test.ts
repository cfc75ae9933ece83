// Ways to log in to a cluster's hosts. sshd and sudo are real, and k3s is the stand-in.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, beforeEach, expect, test } from 'vitest';
import { writeFiles } from '../../cli.ts';
import { newKeyPair, startAgent } from '../hosts.ts';
import { program } from '../programs.ts';
import { LAB_PASSWORD, SSH_PORT } from '../sshd-host.ts';
import { nodeOn } from './configuration.ts';
import { expectNoK3s, Project, useLab } from './project.ts';

const lab = useLab(107);
let cluster: Project;
let s1, a1, usual;

beforeAll(async () => {
  // sshd reads its host keys for each connection, and does without one that is missing.
  [s1, a1] = await lab.boot(['s1', 'a1'], { sshd: ['PubkeyAcceptedAlgorithms=-ssh-rsa', 'HostKey=/run/lab/rsa'] });
  cluster = Project.on(lab, [s1], [a1]);
  usual = cluster.settings.ssh;
});

beforeEach(() => {
  cluster.settings.ssh = usual;
  cluster.env = {};
});

const logInWith = (ssh) => (cluster.settings.ssh = { port: SSH_PORT, timeout: '2s', ...ssh });

/** An apply must reach each host, and find it well. */
async function expectLogin() {
  const before = a1.host.sessions;
  await cluster.apply();
  expect(a1.host.sessions).toBeGreaterThan(before);
  expect(Object.values(cluster.attributes.nodes).map(({ status }) => status)).toEqual(['ready', 'ready']);
}

function commandLines() {
  return readdirSync('/proc').flatMap((pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, 'utf8');
    } catch {
      return [];
    }
  });
}

test('peer fault 16: sudo without its password fails before anything changes; with it, nobody sees it', async () => {
  await a1.shell(`sed -i 's/NOPASSWD: //; s/^Defaults /&logfile=\\/var\\/log\\/sudo, /' /etc/sudoers`);
  for (const sudo_password of [undefined, 'wrong']) {
    cluster.settings.ssh = { ...usual, user: 'lab', sudo_password };
    expect(await cluster.failToApply()).toMatch(/a1.*sudo_password/);
    for (const machine of [s1, a1]) expectNoK3s(machine);
  }

  const seen = [];
  lab.beforeCommand = () => void seen.push(...commandLines());
  cluster.settings.ssh = { ...usual, user: 'lab', sudo_password: LAB_PASSWORD };
  await cluster.apply();
  lab.beforeCommand = undefined;
  await cluster.expectHealthy();
  expect(seen.join()).toContain('sudo');
  const visible = [...seen, cluster.transcript, a1.host.log(), a1.read('/var/log/sudo')].join();
  const tokens = ['token', 'agent_token'].map((name) => cluster.attributes[name].split(':').at(-1));
  for (const secret of [LAB_PASSWORD, ...tokens]) expect(visible.includes(secret)).toBe(false);
});

test('peer fault 17: RSA, Ed25519, encrypted and agent-only keys all work where SHA-1 is off', async () => {
  const [rsa, locked, held] = [newKeyPair('rsa'), newKeyPair(), newKeyPair()];
  const authorized = [lab, rsa, locked, held].map(({ publicKey }) => publicKey).join('');
  for (const machine of [s1, a1]) machine.write('/run/lab/authorized_keys', authorized);
  execFileSync(program('ssh-keygen'), ['-q', '-p', '-a', '1', '-N', 'open sesame', '-f', locked.path]);
  const encrypted = { private_key: readFileSync(locked.path, 'utf8'), private_key_passphrase: 'open sesame' };
  for (const ssh of [{ private_key: rsa.privateKey }, { private_key: lab.privateKey }, encrypted]) {
    logInWith(ssh);
    await expectLogin();
  }
  cluster.env = await startAgent(held);
  logInWith({});
  await expectLogin();
  expect(a1.host.log()).toMatch(/Accepted publickey for root .* RSA /);
});

test('peer fault 17: a failed login names the user and the keys that were tried', async () => {
  const [own, held] = [newKeyPair(), newKeyPair()];
  cluster.env = await startAgent(held);
  logInWith({ user: 'lab', private_key: own.privateKey, timeout: '1s' });
  const error = await cluster.failToApply();
  expect(error).toMatch(/\blab\b/);
  for (const { path } of [own, held]) {
    expect(error).toContain(execFileSync(program('ssh-keygen'), ['-lf', path], { encoding: 'utf8' }).split(' ')[1]);
  }
});

test('peer fault 18: any one known key of three is enough, and a changed key is refused', async () => {
  await a1.shell(`ssh-keygen -q -t rsa -b 2048 -N '' -f /run/lab/rsa`);
  const remember = (key) =>
    writeFiles(cluster.cwd, { 'terraform.tfstate.known_hosts': `[${a1.ipv4}]:${SSH_PORT} ${key}` });
  for (const type of ['ed25519', 'ecdsa', 'rsa']) {
    remember(a1.read(`/run/lab/${type}.pub`));
    await expectLogin();
  }
  remember(s1.host.hostKey());
  const before = a1.host.sessions;
  expect(await cluster.failToApply()).toMatch(/host key/i);
  expect(a1.host.sessions).toBe(before);
  remember(a1.host.hostKey());
});

test('an alias in ~/.ssh/config leads through a bastion to a new node', async () => {
  const [bastion, a2] = await lab.boot(['bastion', 'a2']);
  writeFiles(cluster.home, {
    '.ssh/lab': lab.privateKey,
    '.ssh/config': `Host inner\n  HostName ${a2.ipv4}\n  ProxyJump ${bastion.ipv4}\nHost *\n  Port ${SSH_PORT}\n  IdentityFile ${join(cluster.home, '.ssh/lab')}\n`,
  });
  cluster.settings.ssh = undefined;
  cluster.agents.push({ ...nodeOn(a2), host: 'inner' });
  await cluster.apply();
  await cluster.expectHealthy();
  expect(a2.host.log().match(/(?<=^Connection from )\S+/gm)).toEqual([bastion.ipv4]);
});

test('a second run is refused while one is changing the cluster', async () => {
  const other = Project.on(lab, [], []);
  cluster.node('a1').config = { debug: true };
  Object.assign(other, {
    settings: cluster.settings,
    servers: cluster.servers,
    agents: cluster.agents,
    env: { HOME: cluster.home },
  });
  writeFiles(other.cwd, { 'terraform.tfstate': readFileSync(join(cluster.cwd, 'terraform.tfstate')) });
  let refusal: Promise<string> | undefined;
  lab.beforeCommand = (_, command) => command.startsWith('systemctl stop') && (refusal ??= other.failToApply());
  await cluster.apply();
  expect(await refusal).toContain('Another run');
  await cluster.expectNoChanges();
});
