import { jsonAsYaml } from '@clusterkit/providers-core/internal';
import { isRepeatable, lastingKeys, serverKeys } from './keys.ts';
import type { Cluster, ClusterNode, K3sConfig, Scalar } from './spec.ts';

export type Setting = Scalar | readonly Scalar[];
export type Settings = Map<string, Setting>;

export const CONFIG_DIRECTORY = '/etc/rancher/k3s';

/** The external datastore's PEM files: the key that names each, its path, and where its text comes from. */
export const datastoreFiles = [
  ['datastore-cafile', `${CONFIG_DIRECTORY}/datastore-ca.crt`, 'caCertificate'],
  ['datastore-certfile', `${CONFIG_DIRECTORY}/datastore-client.crt`, 'clientCertificate'],
  ['datastore-keyfile', `${CONFIG_DIRECTORY}/datastore-client.key`, 'clientKey'],
] as const;

/** Reads `--key`, `--key=value` or `--key value`. The value is text, whatever it holds. */
export function parseFlag(flag: string): readonly [key: string, value: Scalar] | undefined {
  const [, key, value] = /^\s*--?([a-z][\w-]*)(?:(?:=|\s+)(.*))?$/is.exec(flag) ?? [];
  if (key === undefined) return undefined;
  if (value === undefined || value === 'true') return [key, true];
  return [key, value === 'false' ? false : value];
}

export function listOf(setting: Setting | undefined): readonly Scalar[] {
  return [setting ?? []].flat();
}

export function addSetting(settings: Settings, key: string, value: Setting): void {
  settings.set(key, isRepeatable(key) ? [...new Set([...listOf(settings.get(key)), ...listOf(value)])] : value);
}

function layer(settings: Settings, config: K3sConfig = {}, flags: readonly string[] = []): void {
  for (const [key, value] of Object.entries(config)) {
    if (value === null) settings.delete(key);
    else settings.set(key, value);
  }
  for (const [key, value] of flags.map(parseFlag).filter((flag) => flag !== undefined))
    addSetting(settings, key, value);
}

/** What all servers share. */
export function serverSettings(cluster: Cluster): Settings {
  const settings: Settings = new Map();
  layer(settings, cluster.config, cluster.flags);
  layer(settings, cluster.serverConfig);
  settings.set('cluster-cidr', cluster.clusterCidrs.join(','));
  settings.set('service-cidr', cluster.serviceCidrs.join(','));
  settings.set('cluster-domain', cluster.clusterDomain);
  const { datastore } = cluster;
  if (datastore) settings.set('datastore-endpoint', datastore.endpoint);
  for (const [key, path, source] of datastoreFiles) if (datastore?.[source]) settings.set(key, path);
  return settings;
}

function agentSettings(cluster: Cluster): Settings {
  const settings: Settings = new Map();
  layer(settings, cluster.config, cluster.flags);
  for (const key of serverKeys) settings.delete(key);
  layer(settings, cluster.agentConfig);
  return settings;
}

/** Nothing here depends on the other nodes, so adding or removing one restarts none. */
export function nodeSettings(cluster: Cluster, node: ClusterNode): Settings {
  const settings = node.role === 'server' ? serverSettings(cluster) : agentSettings(cluster);
  layer(settings, node.config, node.flags);
  settings.set('node-name', node.name);
  if (node.ips?.length) settings.set('node-ip', node.ips.join(','));
  return settings;
}

/** One `key: JSON` line for each key. JSON is YAML, and keeps text such as `0644` or `no` as text. */
export function settingsText(settings: ReadonlyMap<string, Setting>): string {
  return [...settings.keys()]
    .sort()
    .map((key) => `${key}: ${jsonAsYaml(JSON.stringify(settings.get(key)))}\n`)
    .join('');
}

export function flannelBackendOf(cluster: Cluster): string | undefined {
  return serverSettings(cluster).get('flannel-backend')?.toString();
}

export type LastingValues = Readonly<Record<string, string>>;

/** Of the keys that a running cluster cannot change. A datastore may move, but not come or go. */
export function lastingValues(settings: Settings): LastingValues {
  const entries = Array.from(lastingKeys, ([key, fallback]) => {
    const text = listOf(settings.get(key) ?? fallback).join(',');
    return [key, key === 'datastore-endpoint' && text !== '' ? 'external' : text];
  });
  return Object.fromEntries(entries) as LastingValues;
}

export function lastingDifferences(before: LastingValues, settings: Settings): string[] {
  const after = lastingValues(settings);
  return [...lastingKeys.keys()].filter((key) => before[key] !== after[key]);
}
