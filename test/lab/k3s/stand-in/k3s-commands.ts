// The subcommands of the k3s stand-in that end by themselves.
import { createPrivateKey, X509Certificate } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { kubeconfigFor, stringifyKubeconfig } from '@clusterkit/providers-core/kubernetes';
import { parseKubeconfig, targetOf } from '@clusterkit/providers-core/kubernetes';
import { runKubeTool } from '../../api-server.ts';
import { AUTHORITIES, certificatesIn, completeAuthorities, type AuthorityFiles } from '../../certificates.ts';
import { Daemon } from './daemon.ts';
import { Datastore } from './datastore.ts';
import type { Answer, Call } from './relay.ts';
import * as disk from './server-files.ts';
import { readSettings } from './settings.ts';
import { parseToken, rootOf } from './tokens.ts';

const said = (message: string): Answer => ({ status: 0, stderr: `level=info msg="${message}"\n` });

function runningDatastore({ machine }: Daemon): Datastore {
  const { daemon } = machine.services.get('k3s');
  const datastore = [...machine.lab.datastores.values()].find(({ servers }) => servers.has(daemon));
  if (!datastore?.isAvailable) throw new Error('the server on this node is not running, or not ready');
  return datastore;
}

async function saveSnapshot(run: Daemon): Promise<Answer> {
  const { machine, settings } = run;
  const datastore = runningDatastore(run);
  if (datastore.kind !== 'etcd') throw new Error('etcd datastore disabled');
  if (settings.one('dir') && settings.one('etcd-snapshot-dir'))
    throw new Error('Cannot use two forms of the same flag: dir etcd-snapshot-dir');
  const server = new URL(settings.one('etcd-server') ?? 'https://127.0.0.1:6443');
  const listening = machine.services.get('k3s').daemon.settings;
  if (server.port !== (listening.one('https-listen-port') ?? '6443'))
    throw new Error(`dial tcp ${server.host}: connect: connection refused`);
  const folder = settings.one('dir') ?? settings.one('etcd-snapshot-dir') ?? run.data('server/db/snapshots');
  const name = `${settings.one('name') ?? 'on-demand'}-${machine.name}-${Math.floor(Date.now() / 1000)}`;
  mkdirSync(machine.host.path(folder), { recursive: true });
  await datastore.plane.etcdctl('snapshot', 'save', machine.host.path(`${folder}/${name}`));
  machine.lab.record(`snapshot ${machine.name}`);
  return said(`Snapshot ${name} saved.`);
}

async function restore(run: Daemon): Promise<Answer> {
  const { machine, settings } = run;
  const path = settings.one('cluster-reset-restore-path');
  if (!settings.isOn('cluster-reset') || !path) throw new Error('The stand-in runs a server only as a service.');
  if (settings.one('server')) throw new Error('cannot perform cluster-reset while server URL is set');
  if (machine.services.running.length > 0) throw new Error('listen tcp :6443: bind: address already in use');
  if (machine.has(run.data(disk.RESET_FLAG))) throw new Error('the cluster has been reset already: start k3s normally');
  if (!machine.has(path)) throw new Error(`etcd: snapshot path does not exist: ${path}`);
  const token = disk.serverTokenOf(run);
  if (!token)
    throw new Error(`${run.data('server/token')} does not exist, please pass --token to complete the restoration`);

  const datastore = new Datastore(machine.lab, 'etcd');
  try {
    // The cluster's own CAs are inside the snapshot, so etcd starts with others.
    await datastore.plane.startEtcd(await completeAuthorities({}), machine.host.path(path));
    await datastore.load(parseToken(token).password);
  } catch (error) {
    await datastore.discard();
    throw error;
  }
  disk.setEtcdAside(run);
  disk.writeAuthorities(run, datastore.bootstrap);
  disk.writePasswords(run, datastore.password);
  disk.writeMember(run, datastore, datastore.addMember(run));
  machine.write(run.data(disk.RESET_FLAG), '');
  machine.lab.record(`restored ${machine.name}`);
  return said('Managed etcd cluster membership has been reset, restart without --cluster-reset flag now.');
}

function checkRotation(before: AuthorityFiles, staged: AuthorityFiles): void {
  const after = { ...before, ...staged };
  for (const name of AUTHORITIES.filter((authority) => staged[`${authority}.crt`] || staged[`${authority}.key`])) {
    const [bundle, old] = [after[`${name}.crt`], before[`${name}.crt`]];
    if (certificatesIn(bundle).length < 2) throw new Error(`${name}: new CA bundle contains only a single certificate`);
    if (!rootOf(bundle, old)?.raw.equals(rootOf(old).raw))
      throw new Error(`${name}: new CA cert cannot be verified using old CA chain`);
    if (!new X509Certificate(bundle).checkPrivateKey(createPrivateKey(after[`${name}.key`]))) {
      throw new Error(`${name}: new CA cert and key do not match`);
    }
  }
  const keysIn = (text: string) => text.match(/-----BEGIN[^]*?-----END[^-]*-----/g).map((pem) => createPrivateKey(pem));
  const [signing] = keysIn(before['service.key']);
  if (!keysIn(after['service.key']).some((key) => key.equals(signing))) {
    throw new Error('old ServiceAccount signing key not in new ServiceAccount key list');
  }
}

async function rotateAuthorities(run: Daemon): Promise<Answer> {
  const { machine, settings } = run;
  const datastore = runningDatastore(run);
  const staged = disk.readAuthorities(machine, `${settings.one('path')}/tls`);
  try {
    if (!settings.isOn('force')) checkRotation(datastore.bootstrap.files, staged);
  } catch ({ message }) {
    machine.services.get('k3s').daemon.log('error', `failed to validate new CA certificates and keys: ${message}`);
    throw new Error('see server log for details: Internal error occurred');
  }
  await datastore.save(datastore.password, { ...disk.readBootstrap(run), ...staged });
  return said('certificates saved to datastore');
}

function rotateLeaves(run: Daemon): Answer {
  for (const suffix of ['crt', 'key']) run.machine.remove(run.data(`${disk.ADMIN}.${suffix}`));
  return said('Successfully backed up certificates, please restart k3s server or agent to rotate certificates');
}

/** The real kubectl, with the machine's own kubeconfig. */
async function kubectl({ machine, args }: Call): Promise<Answer> {
  const text = machine.read(disk.KUBECONFIG);
  if (text === undefined) throw new Error('The connection to the server localhost:8080 was refused');
  const own = await targetOf(await parseKubeconfig(text));
  const target = { ...own, server: `https://${machine.ipv4}:${new URL(own.server).port}`, serverName: 'localhost' };
  const name = '/run/lab/kubeconfig';
  const content = await stringifyKubeconfig(kubeconfigFor(target, 'default'));
  if (machine.read(name) !== content) machine.write(name, content);
  return runKubeTool('kubectl', machine.host.path(name), args.slice(1));
}

const subcommands = {
  'etcd-snapshot save': saveSnapshot,
  'certificate rotate-ca': rotateAuthorities,
  'certificate rotate': rotateLeaves,
  server: restore,
};

export async function k3s(call: Call): Promise<Answer> {
  const { machine, args, variables, uid } = call;
  if (uid !== 0) throw new Error('open /etc/rancher/k3s: permission denied');
  if (args[0] === 'kubectl') return kubectl(call);
  const length = args[0] === 'server' ? 1 : 2;
  const name = args.slice(0, length).join(' ');
  if (!subcommands[name]) throw new Error(`The stand-in for k3s has no command "${name}".`);
  const run = new Daemon(
    machine,
    '',
    () => {},
    () => {},
  );
  run.settings = await readSettings(machine, args[0], args.slice(length), variables);
  return subcommands[name](run);
}
