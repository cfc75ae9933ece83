// Which files a node has, and what they hold.
import { credentialsStamp, tokenFor, type Credentials } from '../credentials/credentials.ts';
import { sha256 } from '../credentials/tokens.ts';
import { addSetting, CONFIG_DIRECTORY, datastoreFiles, listOf, nodeSettings, settingsText } from '../spec/settings.ts';
import { lastingValues, serverSettings, type LastingValues, type Settings } from '../spec/settings.ts';
import type { Cluster, ClusterNode, Role, SshSpec } from '../spec/spec.ts';
import { envText } from './service.ts';

export const CONFIG_FILE = `${CONFIG_DIRECTORY}/config.yaml`;
export const JOIN_FILE = `${CONFIG_DIRECTORY}/config.yaml.d/clusterkit-join.yaml`;
export const MARK_FILE = `${CONFIG_DIRECTORY}/clusterkit.json`;
export const PLUGIN_LISTS = `${CONFIG_DIRECTORY}/cni-plugins-*.sha256`;
export const REGISTRIES_FILE = `${CONFIG_DIRECTORY}/registries.yaml`;

/** A change in one of these, or in the service's environment, needs a restart. */
export const settingFiles: readonly string[] = [
  CONFIG_FILE,
  REGISTRIES_FILE,
  ...datastoreFiles.map(([, path]) => path),
];

/** Enough to reach a node and remove it once the spec no longer has it. */
export interface Place {
  readonly name: string;
  readonly role: Role;
  readonly host: string;
  /** The node's own arguments, without the cluster's. */
  readonly ssh?: SshSpec;
  readonly ip?: string;
  readonly bindAddress?: string;
  readonly apiPort: number;
  readonly dataDirectory: string;
}

/** Says whose a host is, and which credentials its k3s was last started with. */
export interface Mark {
  readonly cluster: string;
  readonly name: string;
  readonly role: Role;
  readonly credentials: string;
  readonly lasting: LastingValues;
}

export function placeOf(cluster: Cluster, node: ClusterNode): Place {
  const settings = nodeSettings(cluster, node);
  const first = (key: string): string | undefined => listOf(settings.get(key))[0]?.toString().split(',')[0];
  const bindAddress = first('bind-address');
  return {
    name: node.name,
    role: node.role,
    host: node.host,
    ssh: node.ssh,
    ip: first('node-ip'),
    bindAddress: bindAddress === '0.0.0.0' || bindAddress === '::' ? undefined : bindAddress,
    apiPort: Number(first('https-listen-port') ?? 6443),
    dataDirectory: first('data-dir') ?? '/var/lib/rancher/k3s',
  };
}

export interface Configuration {
  /** By path. The other `settingFiles` must not exist. */
  readonly files: ReadonlyMap<string, string>;
  readonly env: string;
  readonly digest: string;
}

/** `sums` has the SHA-256 of each of `settingFiles` and then of the environment, or '' for a missing file. */
export function configDigest(sums: readonly string[]): string {
  return sha256(sums.join()).slice(0, 12);
}

/** `address` is the node's host, with an alias resolved. */
export function configurationOf(cluster: Cluster, node: ClusterNode, address: string): Configuration {
  const settings = nodeSettings(cluster, node);
  const files = new Map<string, string>();
  if (node.role === 'server') {
    addSetting(settings, 'tls-san', cluster.apiHost ? [address, cluster.apiHost] : [address]);
    for (const [, path, source] of datastoreFiles) {
      const text = cluster.datastore?.[source];
      if (text) files.set(path, text);
    }
  }
  files.set(CONFIG_FILE, settingsText(settings));
  if (cluster.registries) files.set(REGISTRIES_FILE, cluster.registries);
  const env = envText(cluster.env);
  const texts = [...settingFiles.map((path) => files.get(path)), env];
  return { files, env, digest: configDigest(texts.map((text) => (text === undefined ? '' : sha256(text)))) };
}

/** What k3s needs to join. Only the tokens matter after that, so the file can change without a restart. */
export function joinText(
  cluster: Cluster,
  node: ClusterNode,
  credentials: Credentials,
  server: string | undefined,
): string {
  const settings: Settings = new Map([['token', tokenFor(credentials, node.role)]]);
  if (node.role === 'server' && credentials.agentPassword) settings.set('agent-token', credentials.agentPassword);
  if (server) settings.set('server', server);
  else if (!cluster.datastore) settings.set('cluster-init', true);
  // Set at registration too, so that no pod lands before the taints do.
  const taints = Array.from(node.taints ?? [], ([key, taint]) => key + (taint.startsWith(':') ? '' : '=') + taint);
  if (taints.length > 0)
    settings.set('node-taint', [...listOf(nodeSettings(cluster, node).get('node-taint')), ...taints]);
  return settingsText(settings);
}

/** Reads one text value of what `joinText` wrote. */
export function joinSetting(text: string | undefined, key: 'server' | 'token'): string | undefined {
  return new RegExp(`^${key}: "(.*)"$`, 'm').exec(text ?? '')?.[1]?.replace(/\\(.)/g, '$1');
}

export function markFor(cluster: Cluster, id: string, { name, role }: Place, credentials: Credentials): Mark {
  const lasting = lastingValues(serverSettings(cluster));
  return { cluster: id, name, role, credentials: credentialsStamp(credentials, role), lasting };
}

export function imagesFile({ dataDirectory }: Place, version: string): string {
  return `${dataDirectory}/agent/images/k3s-airgap-images-${version}.tar.zst`;
}

/** Where a server keeps both tokens' passwords. */
export function passwordsFile({ dataDirectory }: Place): string {
  return `${dataDirectory}/server/cred/passwd`;
}

/** A folder for root alone, for files on their way in or out. */
export function workDirectory({ dataDirectory }: Place): string {
  return `${dataDirectory}/clusterkit`;
}
