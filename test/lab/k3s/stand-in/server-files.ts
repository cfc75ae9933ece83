// What a server keeps in its data directory.
import { X509Certificate } from 'node:crypto';
import { renameSync, statSync, symlinkSync, utimesSync } from 'node:fs';
import { normalize } from 'node:path';
import { kubeconfigFor, stringifyKubeconfig } from '@clusterkit/providers-core/kubernetes';
import { AUTHORITY_FILES, authorityIn, issueLeaf, type AuthorityFiles } from '../../certificates.ts';
import type { Daemon } from './daemon.ts';
import type { Bootstrap, Datastore, Member } from './datastore.ts';
import type { Machine } from './machine.ts';
import { formatToken, parseToken } from './tokens.ts';

/** These two hold the id of a datastore, in place of its data. */
export const WAL = 'server/db/etcd/member/wal/0.wal';
export const SQLITE = 'server/db/state.db';
export const MEMBER_NAME = 'server/db/etcd/name';
export const TOMBSTONE = 'server/db/etcd/tombstone';
export const RESET_FLAG = 'server/db/reset-flag';
export const ADMIN = 'server/tls/client-admin';
/** From `server/tls`, like the other bootstrap files. */
export const PASSWD = '../cred/passwd';
export const KUBECONFIG = '/etc/rancher/k3s/k3s.yaml';

/** Those of the eleven files that exist and are not empty. */
export function readAuthorities(machine: Machine, folder: string): AuthorityFiles {
  const entries = AUTHORITY_FILES.map((name) => [name, machine.read(`${folder}/${name}`)]);
  return Object.fromEntries(entries.filter(([, content]) => content));
}

export function readBootstrap(daemon: Daemon): AuthorityFiles {
  const passwd = daemon.machine.read(bootstrapPath(daemon, PASSWD));
  return { ...readAuthorities(daemon.machine, daemon.data('server/tls')), ...(passwd && { [PASSWD]: passwd }) };
}

const bootstrapPath = (daemon: Daemon, name: string): string => normalize(daemon.data(`server/tls/${name}`));

/** Each start writes the configured passwords to disk, but not to the datastore. */
export function writePasswords(daemon: Daemon, password: string): void {
  const text = `${password},server\n${agentPasswordOf(daemon) || password},node\n`;
  const path = bootstrapPath(daemon, PASSWD);
  if (daemon.machine.read(path) !== text) daemon.machine.write(path, text);
}

export function writeAuthorities(daemon: Daemon, { files, savedAt }: Bootstrap): void {
  for (const [name, content] of Object.entries(files)) {
    const path = bootstrapPath(daemon, name);
    if (daemon.machine.read(path) === content) continue;
    daemon.machine.write(path, content, name.endsWith('.crt') ? 0o644 : 0o600);
    utimesSync(daemon.machine.host.path(path), new Date(savedAt - 1), new Date(savedAt - 1));
  }
}

/** The datastore holds the master copy. A file that differs from it and is newer is fatal. */
export function reconcileAuthorities(daemon: Daemon, bootstrap: Bootstrap): void {
  const newer = Object.entries(readBootstrap(daemon))
    .filter(([name, content]) => content !== bootstrap.files[name])
    .map(([name]) => bootstrapPath(daemon, name))
    .filter((path) => statSync(daemon.machine.host.path(path)).mtimeMs > bootstrap.savedAt);
  if (newer.length > 0) throw new Error(`${newer.join(', ')} newer than datastore and could cause a cluster outage.`);
  writeAuthorities(daemon, bootstrap);
}

export function writeMember(daemon: Daemon, datastore: Datastore, member: Member): void {
  daemon.machine.write(daemon.data(WAL), datastore.id);
  daemon.machine.write(daemon.data(MEMBER_NAME), member.name);
}

export function setEtcdAside(daemon: Daemon): void {
  const folder = daemon.machine.host.path(daemon.data('server/db/etcd'));
  if (daemon.machine.has(daemon.data('server/db/etcd'))) renameSync(folder, `${folder}-old-${Date.now()}`);
}

/** The configured token, or else the one that the last run wrote. */
export function serverTokenOf(daemon: Daemon): string | undefined {
  return daemon.settings.one('token') ?? daemon.machine.read(daemon.data('server/token'))?.trim();
}

export function agentPasswordOf({ settings }: Daemon): string | undefined {
  return settings.one('agent-token') && parseToken(settings.one('agent-token')).password;
}

export function writeTokens(daemon: Daemon, { password, bootstrap }: Datastore): void {
  const { machine } = daemon;
  const bundle = bootstrap.files['server-ca.crt'];
  const [nodeToken, agentToken] = [daemon.data('server/node-token'), daemon.data('server/agent-token')];
  machine.write(daemon.data('server/token'), formatToken(bundle, 'server', password));
  for (const link of [nodeToken, agentToken]) machine.remove(link);
  symlinkSync('token', machine.host.path(nodeToken));
  if (agentPasswordOf(daemon)) machine.write(agentToken, formatToken(bundle, 'node', agentPasswordOf(daemon)));
  else symlinkSync('token', machine.host.path(agentToken));
}

/** The administrator's certificate is kept from run to run, unless it was deleted or its CA has changed. */
export async function writeKubeconfig(daemon: Daemon, files: AuthorityFiles, port: number): Promise<void> {
  const { machine, settings } = daemon;
  const [certificatePath, keyPath] = [daemon.data(`${ADMIN}.crt`), daemon.data(`${ADMIN}.key`)];
  const authority = authorityIn(files, 'client-ca');
  const kept = machine.read(certificatePath);
  if (!kept || !new X509Certificate(kept).verify(new X509Certificate(authority.certificate).publicKey)) {
    const admin = await issueLeaf(authority, { commonName: 'system:admin', organization: 'system:masters' });
    machine.write(certificatePath, admin.certificate + authority.certificate, 0o644);
    machine.write(keyPath, admin.key);
  }
  const target = {
    server: `https://${/^[^,]*:/.test(settings.critical['service-cidr']) ? '[::1]' : '127.0.0.1'}:${port}`,
    certificateAuthority: files['server-ca.crt'],
    clientCertificate: machine.read(certificatePath),
    clientKey: machine.read(keyPath),
  };
  machine.write(KUBECONFIG, await stringifyKubeconfig(kubeconfigFor(target, 'default')));
}
