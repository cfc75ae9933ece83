// How a server finds, founds or joins its cluster.
import { randomBytes } from 'node:crypto';
import { completeAuthorities } from '../../certificates.ts';
import { contactServer } from './agent.ts';
import type { Daemon } from './daemon.ts';
import { Datastore, WRONG_TOKEN, type Bootstrap, type Member } from './datastore.ts';
import { checkKubeletFlags, runKubelet } from './kubelet.ts';
import * as disk from './server-files.ts';
import { startSupervisor } from './supervisor.ts';
import { authorityHash, checkAuthority, parseToken } from './tokens.ts';

async function found(daemon: Daemon, kind: Datastore['kind']): Promise<Datastore> {
  const { machine } = daemon;
  const files = await completeAuthorities(disk.readAuthorities(machine, daemon.data('server/tls')));
  const token = parseToken(disk.serverTokenOf(daemon) ?? randomBytes(16).toString('hex'));
  checkAuthority(token, files['server-ca.crt']);
  await machine.lab.discardAbandoned();
  const datastore = new Datastore(machine.lab, kind);
  machine.lab.record(`founded ${daemon.nodeName}`);
  datastore.servers.add(daemon);
  await datastore.plane.startEtcd(files);
  disk.writePasswords(daemon, token.password);
  await datastore.save(token.password, { ...disk.readBootstrap(daemon), ...files });
  disk.writeAuthorities(daemon, datastore.bootstrap);
  if (kind === 'sqlite') machine.write(daemon.data(disk.SQLITE), datastore.id);
  if (kind === 'etcd') disk.writeMember(daemon, datastore, datastore.addMember(daemon));
  return datastore;
}

async function join(daemon: Daemon): Promise<Datastore> {
  const { datastore, critical } = await contactServer(daemon, 'server', '/v1-k3s/server-bootstrap');
  if (datastore.kind !== 'etcd') throw new Error('failed to get bootstrap data: 400 Bad Request: etcd disabled');
  const differing = Object.keys(critical).filter((key) => critical[key] !== daemon.settings.critical[key]);
  for (const key of differing) daemon.log('warning', `critical configuration mismatched: ${key}`);
  if (differing.length > 0) throw new Error('critical configuration value mismatch between servers');
  disk.reconcileAuthorities(daemon, datastore.bootstrap);
  const member = await daemon.retry('Waiting to join the etcd cluster', () => datastore.addMember(daemon));
  disk.writeMember(daemon, datastore, member);
  return datastore;
}

async function openDatastore(daemon: Daemon): Promise<Datastore> {
  const { machine, settings } = daemon;
  const { lab } = machine;
  const endpoint = settings.one('datastore-endpoint');
  if (endpoint) {
    if (!lab.databases.has(endpoint)) lab.databases.set(endpoint, found(daemon, 'external'));
    return lab.databases.get(endpoint);
  }
  if (machine.has(daemon.data(disk.TOMBSTONE))) disk.setEtcdAside(daemon);
  const stored = (path: string): Datastore | undefined => lab.datastores.get(machine.read(daemon.data(path)));
  // Once there is a log, `cluster-init` and `server` are both ignored.
  if (stored(disk.WAL)) return stored(disk.WAL);
  if (settings.one('server')) return join(daemon);
  const single = stored(disk.SQLITE);
  if (!single) return found(daemon, settings.isOn('cluster-init') ? 'etcd' : 'sqlite');
  if (settings.isOn('cluster-init')) {
    single.kind = 'etcd';
    disk.writeMember(daemon, single, single.addMember(daemon));
    machine.remove(daemon.data(disk.SQLITE));
  }
  return single;
}

function runMember(daemon: Daemon, datastore: Datastore): Member {
  const name = daemon.machine.read(daemon.data(disk.MEMBER_NAME));
  const member = datastore.members.find((candidate) => candidate.name === name);
  const onRemoved = (): void => {
    daemon.machine.write(daemon.data(disk.TOMBSTONE), '');
    daemon.exit('This node has been removed from the cluster - please restart k3s to rejoin the cluster');
  };
  if (!member) onRemoved();
  daemon.signal.throwIfAborted();
  member.onRemoved = onRemoved;
  member.trusts = authorityHash(disk.readBootstrap(daemon)['etcd/peer-ca.crt']);
  datastore.runMember(member, daemon);
  return member;
}

/** Releases before March 2025 take a restarting server's files from the disk of its `server`, if that lets it in. */
function bootstrapFor(daemon: Daemon, datastore: Datastore): Bootstrap {
  const host = URL.parse(daemon.settings.one('server') ?? '')?.hostname.replace(/^\[|\]$/g, '');
  const peer = [...datastore.servers].find(({ addresses }) => addresses.includes(host));
  if (!peer || datastore.kind !== 'etcd') return datastore.bootstrap;
  const [files, token] = [disk.readBootstrap(peer), parseToken(disk.serverTokenOf(daemon))];
  const pinned = !token.hash || token.hash === authorityHash(files['server-ca.crt']);
  const admitted = pinned && token.password === parseToken(disk.serverTokenOf(peer)).password;
  return admitted ? { ...datastore.bootstrap, files } : datastore.bootstrap;
}

export async function runServer(daemon: Daemon): Promise<void> {
  checkKubeletFlags(daemon);
  daemon.onExit(() => daemon.machine.lab.datastores.forEach(({ servers }) => servers.delete(daemon)));
  const datastore = await openDatastore(daemon);
  const token = parseToken(disk.serverTokenOf(daemon) ?? '');
  if (token.password !== '' && token.password !== datastore.password) throw new Error(WRONG_TOKEN);
  disk.reconcileAuthorities(daemon, bootstrapFor(daemon, datastore));
  disk.writePasswords(daemon, datastore.password);
  daemon.machine.remove(daemon.data(disk.RESET_FLAG));

  const member = datastore.kind === 'etcd' ? runMember(daemon, datastore) : undefined;
  if (member) await daemon.retry('Waiting for etcd', () => datastore.requireTrust(member));
  const port = Number(daemon.settings.one('https-listen-port') ?? 6443);
  await startSupervisor(daemon, datastore, port);
  disk.writeTokens(daemon, datastore);
  await disk.writeKubeconfig(daemon, datastore.bootstrap.files, port);
  await datastore.runApiServer(daemon.settings);
  datastore.servers.add(daemon);
  await runKubelet(daemon, datastore, member);
}
