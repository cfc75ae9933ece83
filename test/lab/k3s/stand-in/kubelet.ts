// What a node does to become Ready. No real kubelet runs.
import { randomBytes } from 'node:crypto';
import { ETCD, passwordSecret } from './controllers.ts';
import type { Daemon } from './daemon.ts';
import type { Datastore, Member } from './datastore.ts';
import { sha256 } from './tokens.ts';

const PASSWORD_FILE = '/etc/rancher/node/password';
const RESERVED_LABEL = /^([^/]*\.)?(kubernetes|k8s)\.io\//;
const ALLOWED_LABEL = /^(([^/]*\.)?(node|kubelet)|topology)\.kubernetes\.io\/|^kubernetes\.io\/(hostname|arch|os)=/;

export function checkKubeletFlags({ settings }: Daemon): void {
  const refused = settings
    .all('node-label')
    .filter((label) => RESERVED_LABEL.test(label) && !ALLOWED_LABEL.test(label));
  if (refused.length === 0) return;
  throw new Error(`unknown 'kubernetes.io' or 'k8s.io' labels specified with --node-labels: [${refused.join(' ')}]`);
}

async function checkPassword({ machine, nodeName }: Daemon, { plane: { client } }: Datastore): Promise<void> {
  if (!machine.has(PASSWORD_FILE)) machine.write(PASSWORD_FILE, `${randomBytes(16).toString('hex')}\n`);
  const hash = btoa(sha256(machine.read(PASSWORD_FILE)));
  const secret =
    (await client.get(passwordSecret(nodeName))) ??
    (await client.create('/api/v1/namespaces/kube-system/secrets', {
      metadata: { name: `${nodeName}.node-password.k3s` },
      immutable: true,
      data: { hash },
    }));
  if (secret.data.hash === hash) return;
  throw new Error(`Node password rejected, duplicate hostname or contents of '${PASSWORD_FILE}' may not match`);
}

function taintOf(text: string): object {
  const [, key, value, effect] = /^([^=:]*)(?:=([^:]*))?:(.*)$/.exec(text) ?? [];
  return { key, value, effect };
}

async function register(daemon: Daemon, datastore: Datastore, member: Member | undefined): Promise<void> {
  const { client } = datastore.plane;
  const { nodeName: name, settings, addresses, machine, version } = daemon;
  const path = `/api/v1/nodes/${name}`;
  const role = datastore.servers.has(daemon) ? 'server' : 'agent';
  if (!(await client.get(path))) {
    // Only here, at the first registration, do node-label and node-taint count.
    const labels = Object.fromEntries(settings.all('node-label').map((label) => label.split('=')));
    const metadata = { name, labels: { ...labels, 'kubernetes.io/hostname': name, 'kubernetes.io/os': 'linux' } };
    await client.create('/api/v1/nodes', { metadata, spec: { taints: settings.all('node-taint').map(taintOf) } });
  }
  const labels = {
    ...(role === 'server' && { 'node-role.kubernetes.io/control-plane': 'true' }),
    ...(member && { 'node-role.kubernetes.io/etcd': 'true' }),
  };
  const annotations = {
    'k3s.io/node-args': JSON.stringify([role, ...settings.asArguments]),
    ...(member && { [`${ETCD}/node-name`]: member.name, [`${ETCD}/node-address`]: member.address }),
  };
  const problem = machine.faults.neverReady && 'container runtime network not ready: cni plugin not initialized';
  if (problem) daemon.log('error', problem);
  const status = {
    nodeInfo: { kubeletVersion: version },
    addresses: [...addresses.map((address) => ({ type: 'InternalIP', address })), { type: 'Hostname', address: name }],
    conditions: [{ type: 'Ready', status: problem ? 'False' : 'True', message: problem || 'kubelet is ready' }],
  };
  await client.patch(`${path}/status`, { metadata: { labels, annotations }, status });
  datastore.controllers.nodeExists(name, member?.name);
}

function renewLease({ nodeName: name }: Daemon, { plane }: Datastore): Promise<unknown> {
  const spec = {
    holderIdentity: name,
    leaseDurationSeconds: 40,
    renewTime: new Date().toISOString().replace('Z', '000Z'),
  };
  const lease = {
    apiVersion: 'coordination.k8s.io/v1',
    kind: 'Lease',
    metadata: { name, namespace: 'kube-node-lease' },
    spec,
  };
  return plane.client.apply(lease, { fieldManager: 'kubelet' });
}

/** Runs until k3s exits. Like a real kubelet, it does not register again when its Node is deleted. */
export async function runKubelet(daemon: Daemon, datastore: Datastore, member?: Member): Promise<void> {
  const { kubelets } = datastore.controllers;
  const whenAvailable = (work: () => Promise<unknown>) => () => {
    if (!datastore.isAvailable) throw new Error('the server is not ready');
    return work();
  };
  await daemon.retry(
    'Waiting to retrieve agent configuration',
    whenAvailable(() => checkPassword(daemon, datastore)),
  );
  kubelets.set(daemon.nodeName, daemon);
  daemon.onExit(() => kubelets.get(daemon.nodeName) === daemon && kubelets.delete(daemon.nodeName));
  await daemon.retry(
    'Unable to register node',
    whenAvailable(() => register(daemon, datastore, member)),
  );
  for (let beats = 0; ; beats++) {
    await daemon.retry(
      'Failed to update lease',
      whenAvailable(() => renewLease(daemon, datastore)),
    );
    if (beats === 0) daemon.notify();
    await daemon.pause(10_000);
  }
}
