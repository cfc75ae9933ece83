// The other files prove something only if the stand-in has k3s's traps. Here each is sprung, without clusterkit.
import { beforeAll, expect, test } from 'vitest';
import { eventually, useLab, VERSIONS, votersOn } from './project.ts';

const lab = useLab(100);
const TOKEN = '--token=secret';
let first, second, joining;

/** Does not wait for k3s to come up. */
async function install(machine, ...args) {
  await machine.wipe();
  lab.beforeCommand = (_, command) => {
    if (command.startsWith('systemctl restart')) throw new Error('held back');
  };
  const script = `curl -sf --noproxy '*' ${lab.releases.origin}/install.sh | INSTALL_K3S_VERSION=${VERSIONS[1]} sh -s "$@"`;
  await expect(machine.shell(script, ...args)).rejects.toThrow('held back');
  lab.beforeCommand = undefined;
  machine.services.startEnabled();
}

const logs = (machine, text) => eventually(() => expect(machine.services.journal).toContain(text));
const comesUp = (machine, unit) => eventually(() => expect(machine.services.get(unit).state).toBe('active'), 100);

beforeAll(async () => {
  [first, second] = await lab.boot(['first', 'second']);
  joining = `--server=https://${first.ipv4}:6443`;
  await install(first, 'server', TOKEN);
  await comesUp(first, 'k3s');
});

test('a server on SQLite takes no other server, until it is restarted with cluster-init', async () => {
  await install(second, 'server', joining, TOKEN);
  await logs(second, 'etcd disabled');
  await second.wipe();
  first.write('/etc/rancher/k3s/config.yaml', 'cluster-init: true\nclutser-domain: typo\n');
  await first.shell('systemctl restart k3s');
  expect(votersOn(first)).toEqual(['first']);
  await logs(first, 'Unknown flag --clutser-domain');
});

test.each([
  ['an unknown flag', ['agent', TOKEN, '--disable=traefik'], 'flag provided but not defined: --disable'],
  ['a wrong password', ['agent', '--token=wrong'], 'not authorized'],
  ['a wrong CA hash', ['agent', `--token=K10${'0'.repeat(64)}::node:secret`], 'token CA hash does not match'],
  ['a role label', ['agent', TOKEN, '--node-label=node-role.kubernetes.io/worker=true'], 'labels specified with'],
  ['a critical difference', ['server', TOKEN, '--cluster-domain=other'], 'critical configuration value mismatch'],
])('a node with %s stays out', async (_, args, message) => {
  await install(second, ...args, joining);
  await logs(second, message);
  expect(await first.shell('kubectl get nodes -o name')).toBe('node/first\n');
});

test('a reimaged node is rejected until its Node is deleted', async () => {
  await install(second, 'agent', joining, TOKEN);
  await comesUp(second, 'k3s-agent');
  await install(second, 'agent', joining, TOKEN);
  await logs(second, 'Node password rejected');
  await first.shell('kubectl delete node second');
  await comesUp(second, 'k3s-agent');
  await second.wipe();
  await first.shell('kubectl delete node second');
});

test('a changed token or CA file is fatal at the next start', async () => {
  const unit = first.read('/etc/systemd/system/k3s.service');
  first.write('/etc/systemd/system/k3s.service', unit.replace(TOKEN, '--token=other'));
  await expect(first.shell('systemctl daemon-reload; systemctl restart k3s')).rejects.toThrow('failed');
  await logs(first, 'encrypted with different token');
  first.write('/etc/systemd/system/k3s.service', unit);
  await first.shell('echo >>/var/lib/rancher/k3s/server/tls/server-ca.crt; systemctl daemon-reload');
  await logs(first, 'newer than datastore');
  first.remove('/var/lib/rancher/k3s/server/tls/server-ca.crt');
  await comesUp(first, 'k3s');
});

test('a new agent token is fatal at the start after the next', async () => {
  const passwd = '/var/lib/rancher/k3s/server/cred/passwd';
  first.write('/etc/rancher/k3s/config.yaml.d/agent.yaml', 'agent-token: later\n');
  await first.shell('systemctl restart k3s');
  await expect(first.shell('systemctl restart k3s')).rejects.toThrow('failed');
  await logs(first, `${passwd} newer than datastore`);
  first.remove('/etc/rancher/k3s/config.yaml.d/agent.yaml');
  first.remove(passwd);
  await comesUp(first, 'k3s');
});

test('a wiped server costs two their quorum', async () => {
  await install(second, 'server', joining, TOKEN);
  await eventually(() => expect(votersOn(first)).toEqual(['first', 'second']));
  lab.takeEvents();
  await second.wipe();
  expect(lab.takeEvents()).toContain('quorum lost');
  await expect(first.shell('kubectl get --raw /readyz')).rejects.toThrow('apiserver not ready');
});
