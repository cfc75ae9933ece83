// Every fault that shows without a host. A value that is not known yet is absent or empty here, and passes.
import { isIP } from 'node:net';
import { checkChoice } from '@clusterkit/cni/internal';
import { didYouMean } from '@clusterkit/hcl/internal';
import { authorityFaults } from '../credentials/authorities.ts';
import { pinsOtherAuthority, passwordOf, tokenFault } from '../credentials/tokens.ts';
import { parseVersion } from '../release/version.ts';
import { durationFault } from './duration.ts';
import { criticalKeys, nodeKeys, reservedKeys, serverKeys } from './keys.ts';
import { isHostName, overlap, parseRange, type Range } from './network.ts';
import { nodeSettings, parseFlag, listOf } from './settings.ts';
import { machineKey, nodesOf, withDefaults } from './spec.ts';
import type { Cluster, ClusterNode, ClusterSpec, K3sConfig, Role, SpecPath, SpecProblem } from './spec.ts';

type Report = (path: SpecPath, summary: string, detail: string) => void;

const DNS_NAME = /^[a-z\d]([a-z\d-]*[a-z\d])?(\.[a-z\d]([a-z\d-]*[a-z\d])?)*$/;
const FIELD_WORD = /^[a-z\d]([\w.-]{0,61}[a-z\d])?$/i;
const WORD_RULE = 'at most 63 letters, digits, "-", "_" and ".", starting and ending with a letter or digit';
const PLAIN_PATH = /^(\/[\w-][\w.-]*){2,}$/;

const isDnsName = (text: string): boolean => text.length <= 253 && DNS_NAME.test(text);
const isPlainUrl = (text: string): boolean => /^https?:\/\/[^\s"\\]+$/.test(text) && URL.canParse(text);
const isScalar = (value: unknown): boolean => value === null || typeof value !== 'object';

function checkKeys(
  cluster: Cluster,
  scope: { readonly role?: Role; readonly oneNode?: boolean },
  configPath: SpecPath,
  config: K3sConfig | undefined,
  flags: readonly string[] | undefined,
  report: Report,
): void {
  const checkKey = (key: string, path: SpecPath): void => {
    const known = nodeKeys.has(key) || serverKeys.has(key);
    if (reservedKeys.has(key)) {
      report(path, `The k3s key "${key}" cannot be set`, reservedKeys.get(key)!);
    } else if (!known && !(/^[\w-]+$/.test(key) && cluster.extraConfigKeys?.includes(key))) {
      const hint = didYouMean(key, [...nodeKeys, ...serverKeys, ...reservedKeys.keys()]).trim();
      const detail = `k3s would skip it. ${hint} If a newer k3s has this key, list it in extra_config_keys.`;
      report(path, `Unknown k3s key "${key}"`, detail.replace('  ', ' '));
    } else if (scope.role === 'agent' && serverKeys.has(key)) {
      report(path, `The k3s key "${key}" is for servers`, 'Move it to server_config.');
    } else if (scope.oneNode && criticalKeys.has(key)) {
      report(path, `The k3s key "${key}" must be the same on every server`, 'Move it to server_config.');
    }
  };
  for (const [key, value] of Object.entries(config ?? {})) {
    const path = [...configPath, { key }];
    checkKey(key, path);
    if (Array.isArray(value) ? !value.every(isScalar) : !isScalar(value)) {
      report(path, `Invalid value for "${key}"`, 'It must be text, a number, a bool, or a list of those.');
    } else if (key === 'write-kubeconfig-mode' && typeof value === 'number') {
      report(path, `Invalid value for "${key}"`, 'Write the mode in quotes, such as "0640".');
    }
  }
  for (const [index, flag] of (flags ?? []).entries()) {
    const path = [...configPath.slice(0, -1), 'flags', index];
    const [key] = parseFlag(flag) ?? [];
    if (key !== undefined) checkKey(key, path);
    else if (flag)
      report(path, 'Invalid flag', 'Each item is one whole flag: "--key", "--key=value" or "--key value".');
  }
}

function checkRanges(cluster: Cluster, report: Report): Range[] {
  const seen: Range[] = [];
  const families = (['clusterCidrs', 'serviceCidrs'] as const).map((name) => {
    const ranges = cluster[name].map(parseRange);
    if (ranges.length === 0) report([name], 'No range', 'Give one range, or one of each family.');
    for (const [index, range] of ranges.entries()) {
      const rival = range && seen.find((other) => overlap(other, range));
      if (rival) {
        report(
          [name, index],
          'Overlapping CIDRs',
          `${range.text} overlaps ${rival.text}. Pods and services need ranges of their own.`,
        );
      } else if (range && ranges.slice(0, index).some((other) => other?.family === range.family)) {
        report([name, index], 'Two ranges of one family', 'Give at most one IPv4 and one IPv6 range.');
      } else if (!range && cluster[name][index]) {
        report([name, index], 'Invalid CIDR', 'Write an address and a prefix length, such as "10.42.0.0/16".');
      }
      if (range) seen.push(range);
    }
    return ranges.includes(undefined) ? '' : ranges.map((range) => range?.family).join(' then ');
  });
  if (families[0] && families[1] && families[0] !== families[1]) {
    const detail = `cluster_cidrs is ${families[0]}, and service_cidrs is ${families[1]}. Make them the same.`;
    report(['serviceCidrs'], 'Mismatched address families', detail);
  }
  return seen;
}

function checkFields({ path, labels, annotations, taints }: ClusterNode, report: Report): void {
  for (const [name, fields] of [
    ['labels', labels],
    ['annotations', annotations],
    ['taints', taints],
  ] as const) {
    for (const [key, value] of fields ?? []) {
      const at = [...path, name, { key }];
      const slash = key.indexOf('/');
      if (!FIELD_WORD.test(key.slice(slash + 1)) || (slash >= 0 && !isDnsName(key.slice(0, slash)))) {
        report(at, `Invalid key in ${name}`, `Kubernetes takes an optional DNS name and "/", then ${WORD_RULE}.`);
      }
      if (name === 'annotations' || !value) continue;
      const word = name === 'labels' ? value : /^(.*):(NoSchedule|PreferNoSchedule|NoExecute)$/.exec(value)?.[1];
      if (word === undefined) {
        report(
          at,
          'Invalid taint',
          'Write "value:Effect" or ":Effect", with NoSchedule, PreferNoSchedule or NoExecute.',
        );
      } else if (word !== '' && !FIELD_WORD.test(word)) {
        report(at, `Invalid value in ${name}`, `Kubernetes takes ${WORD_RULE}. An annotation may hold any text.`);
      }
    }
  }
}

function checkNode(cluster: Cluster, node: ClusterNode, ranges: readonly Range[], report: Report): void {
  const { name, host, path, role, ips = [] } = node;
  if (name && !isDnsName(name)) {
    const detail = `${JSON.stringify(name)} is not a DNS name. Use lower-case letters, digits, "-" and ".".`;
    report([...path, 'name'], 'Invalid node name', detail);
  }
  if (host && !isHostName(host)) {
    report(
      [...path, 'host'],
      'Invalid host',
      'Give an address or a name alone. The user and port go in the ssh block.',
    );
  }
  for (const [index, ip] of ips.entries()) {
    const range = ranges.find((each) => each.contains(ip));
    if (range) report([...path, 'ips', index], 'Overlapping CIDRs', `The node's address is inside ${range.text}.`);
    if (ip && (isIP(ip) === 0 || ips.slice(0, index).some((other) => isIP(other) === isIP(ip)))) {
      report([...path, 'ips', index], 'Invalid node address', 'Give one IP address, or one of each family.');
    }
  }
  checkFields(node, report);
  checkKeys(cluster, { role, oneNode: true }, [...path, 'config'], node.config, node.flags, report);
  const settings = nodeSettings(cluster, node);
  if (!PLAIN_PATH.test(String(settings.get('data-dir') ?? '/var/lib'))) {
    report(path, 'Invalid data-dir', 'Give a folder for k3s alone, such as "/data/k3s".');
  }
  if (listOf(settings.get('node-label')).some((label) => String(label).startsWith('node-role.kubernetes.io/'))) {
    report(path, 'A role label in node-label', "The kubelet would refuse to start. Put it in the node's labels.");
  }
}

function checkNodes(cluster: Cluster, ranges: readonly Range[], report: Report): void {
  const [names, hosts] = [new Set<string>(), new Map<string, string>()];
  for (const node of nodesOf(cluster)) {
    checkNode(cluster, node, ranges, report);
    const { name, host, path } = node;
    if (name && names.has(name)) {
      report([...path, 'name'], 'Duplicate node name', `Another node is named "${name}". Each needs its own name.`);
    }
    const place = machineKey(cluster, node);
    if (host && hosts.has(place)) {
      report([...path, 'host'], 'Duplicate host', `"${hosts.get(place)}" is on that host too. A host holds one node.`);
    }
    names.add(name);
    hosts.set(place, name);
  }
  const count = cluster.servers.length;
  if (count === 0) report([], 'No server', 'Add a server block.');
  if (count > 0 && count % 2 === 0 && !cluster.datastore) {
    const detail = `etcd needs a majority, so ${count} servers survive no more failures than ${count - 1}. Use ${count - 1} or ${count + 1}.`;
    report(['servers', count - 1], 'Even number of servers', detail);
  }
}

function checkSecrets({ certificates, token, agentToken }: Cluster, report: Report): void {
  const faults = authorityFaults(certificates ?? new Map());
  for (const [key, fault] of faults) report(['certificates', { key }], `Invalid CA file "${key}"`, fault);
  const serverCa = faults.size === 0 ? certificates?.get('server-ca.crt') : undefined;
  for (const [name, text] of [
    ['token', token],
    ['agentToken', agentToken],
  ] as const) {
    const fault = text === undefined ? undefined : tokenFault(text, name === 'token' ? 'server' : 'agent');
    if (fault) report([name], 'Invalid token', fault);
    else if (text && serverCa && pinsOtherAuthority(text, serverCa)) {
      report([name], 'Invalid token', 'Its K10 hash is that of another CA than server-ca.crt in certificates.');
    }
  }
  if (token && agentToken && passwordOf(token) === passwordOf(agentToken)) {
    report(['agentToken'], 'Invalid token', 'The server token unlocks every CA key, so agents need another one.');
  }
}

function checkArguments(cluster: Cluster, report: Report): void {
  const refuse = (path: SpecPath, detail: string): void => report(path, 'Invalid argument value', detail);
  const { version, apiHost, releaseDirectory, download } = cluster;
  if (version && !parseVersion(version))
    refuse(['version'], 'Give a release, such as "v1.31.2+k3s1". A name such as "stable" goes in channel.');
  if (apiHost && !isHostName(apiHost)) refuse(['apiHost'], 'Give a name or an address, without a scheme or a port.');
  if (!isDnsName(cluster.clusterDomain))
    refuse(['clusterDomain'], 'Give a lower-case DNS name, such as "cluster.local".');
  if (!PLAIN_PATH.test(cluster.binDirectory))
    refuse(['binDirectory'], 'Give a plain absolute path, such as "/opt/bin".');
  if (releaseDirectory && download !== 'push') refuse(['download'], 'Hosts cannot fetch from release_directory.');
  if (!(cluster.maxUnavailable >= 1)) refuse(['maxUnavailable'], 'It must be at least 1.');
  if (!/^\w[\w.@-]*$/.test(cluster.name)) refuse(['name'], 'Use letters, digits, "-", "_", "." and "@".');
  for (const name of ['channelUrl', 'releaseUrl'] as const) {
    if (!isPlainUrl(cluster[name])) refuse([name], 'Give an http:// or https:// URL.');
  }
  try {
    if (cluster.cniPlugins) checkChoice(cluster.cniPlugins);
  } catch (error) {
    report(['cniPlugins'], 'Invalid cni_plugins', (error as Error).message);
  }
  for (const name of ['timeout', 'drainTimeout'] as const) {
    const fault = durationFault(cluster[name]);
    if (fault) refuse([name], `Every wait has a limit, so it ${fault}.`);
  }
  for (const [key, value] of cluster.env ?? []) {
    const fault = variableFault(key, value);
    if (fault) refuse(['env', { key }], fault);
  }
}

function variableFault(name: string, value: string): string | undefined {
  if (!/^[a-z_]\w*$/i.test(name) || /[\0\r\n]/.test(value)) return 'Give a variable name and one line of text.';
  const flag = name.replace(/^K3S_/, '').toLowerCase().replaceAll('_', '-');
  const reserved =
    name.startsWith('K3S_') && (reservedKeys.has(flag) || ['url', 'data-dir', 'config-file'].includes(flag));
  if (!reserved && !name.startsWith('INSTALL_K3S_')) return undefined;
  return 'No install script runs, and clusterkit configures k3s by file. Use the argument or config key for this.';
}

export function checkCluster(spec: ClusterSpec): SpecProblem[] {
  const cluster = withDefaults(spec);
  const problems: SpecProblem[] = [];
  const report: Report = (path, summary, detail) => problems.push({ path, summary, detail });
  checkArguments(cluster, report);
  checkKeys(cluster, {}, ['config'], cluster.config, cluster.flags, report);
  checkKeys(cluster, { role: 'server' }, ['serverConfig'], cluster.serverConfig, [], report);
  checkKeys(cluster, { role: 'agent' }, ['agentConfig'], cluster.agentConfig, [], report);
  checkNodes(cluster, checkRanges(cluster, report), report);
  checkSecrets(cluster, report);
  return problems;
}
