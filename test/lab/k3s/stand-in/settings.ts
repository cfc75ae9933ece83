// How k3s reads config.yaml, its drop-ins, its environment and its flags.
import { parseYaml } from '@clusterkit/providers-core/kubernetes';
import type { Machine } from './machine.ts';

const names = (text: string): string[] => text.trim().split(/\s+/);

const SWITCHES = names(`debug selinux protect-kernel-defaults cluster-init cluster-reset disable-cloud-controller
  disable-helm-controller disable-network-policy disable-kube-proxy flannel-external-ip flannel-ipv6-masq
  secrets-encryption embedded-registry supervisor-metrics etcd-s3 etcd-snapshot-compress etcd-disable-snapshots force`);

const ANY_NODE = names(`token token-file server data-dir node-name node-ip node-external-ip node-label node-taint debug
  flannel-iface kubelet-arg kube-proxy-arg private-registry selinux resolv-conf protect-kernel-defaults bind-address`);

/** What all servers must agree on, with its default. `servicelb` in `disable` counts too. */
export const CRITICAL = {
  'cluster-cidr': '10.42.0.0/16',
  'service-cidr': '10.43.0.0/16',
  'cluster-dns': '',
  'cluster-domain': 'cluster.local',
  'disable-cloud-controller': 'false',
  'disable-helm-controller': 'false',
  'disable-network-policy': 'false',
  'egress-selector-mode': 'agent',
  'flannel-backend': 'vxlan',
  'flannel-external-ip': 'false',
  'flannel-ipv6-masq': 'false',
  'secrets-encryption': 'false',
  'secrets-encryption-provider': 'aescbc',
  'embedded-registry': 'false',
  'supervisor-metrics': 'false',
};

const SERVER = [
  ...ANY_NODE,
  ...Object.keys(CRITICAL),
  ...names(`cluster-init agent-token tls-san advertise-address https-listen-port disable disable-kube-proxy
    datastore-endpoint datastore-cafile datastore-certfile datastore-keyfile write-kubeconfig write-kubeconfig-mode
    kube-apiserver-arg etcd-arg etcd-snapshot-schedule-cron etcd-snapshot-retention etcd-snapshot-dir
    etcd-snapshot-compress etcd-disable-snapshots etcd-s3 cluster-reset cluster-reset-restore-path`),
];

const KEYS = {
  agent: ANY_NODE,
  server: SERVER,
  'etcd-snapshot': names('name dir data-dir etcd-server etcd-snapshot-dir etcd-snapshot-compress etcd-s3'),
  certificate: names('data-dir path server force'),
};

const VARIABLES = { K3S_TOKEN: 'token', K3S_AGENT_TOKEN: 'agent-token', K3S_URL: 'server', K3S_NODE_NAME: 'node-name' };

export class Settings {
  readonly values = new Map<string, string[]>();

  all(key: string): string[] {
    return this.values.get(key) ?? [];
  }

  one(key: string): string | undefined {
    return this.all(key).at(-1) || undefined;
  }

  split(key: string): string[] {
    return this.all(key).flatMap((value) => value.split(','));
  }

  isOn(key: string): boolean {
    return this.one(key) === 'true';
  }

  add(key: string, values: string[]): void {
    this.values.set(key, [...this.all(key), ...values]);
  }

  get critical(): Record<string, string> {
    const entries = Object.entries(CRITICAL).map(([key, usual]) => [key, this.split(key).join() || usual]);
    return { ...Object.fromEntries(entries), servicelb: String(!this.split('disable').includes('servicelb')) };
  }

  /** As in the annotation k3s.io/node-args. */
  get asArguments(): string[] {
    const shown = (key: string, value: string): string => (/token|datastore-endpoint/.test(key) ? '********' : value);
    return [...this.values].flatMap(([key, values]) => values.flatMap((value) => [`--${key}`, shown(key, value)]));
  }
}

async function readFiles(machine: Machine): Promise<Settings> {
  const main = '/etc/rancher/k3s/config.yaml';
  const dropIns = machine.list(`${main}.d`).filter((name) => /\.ya?ml$/.test(name));
  const settings = new Settings();
  for (const path of [main, ...dropIns.map((name) => `${main}.d/${name}`)]) {
    for (const [written, value] of Object.entries((await parseYaml(machine.read(path) ?? '')) ?? {})) {
      const key = written.replace(/\+$/, '');
      if (key === written) settings.values.delete(key);
      settings.add(key, [value].flat().map(String));
    }
  }
  return settings;
}

/** An unknown key in a file is skipped with a warning. An unknown flag is fatal. */
export async function readSettings(
  machine: Machine,
  command: string,
  args: string[],
  variables: string[],
  log: (level: string, message: string) => void = () => {},
): Promise<Settings> {
  const known: string[] | undefined = KEYS[command];
  if (!known) throw new Error(`No help topic for '${command}'`);
  const settings = await readFiles(machine);
  for (const key of settings.values.keys()) {
    if (known.includes(key)) continue;
    log('warning', `Unknown flag --${key} found in config.yaml, skipping`);
    settings.values.delete(key);
  }
  for (const rest = [...args]; rest.length > 0;) {
    const word = rest.shift();
    const [, key, value] = /^--([^=]+)(?:=(.*))?$/s.exec(word) ?? [];
    if (!known.includes(key)) throw new Error(`flag provided but not defined: ${word.split('=')[0]}`);
    settings.add(key, [value ?? (SWITCHES.includes(key) ? 'true' : rest.shift())]);
  }
  for (const variable of variables) {
    const [, name, value] = /^(\w+)=(.*)$/s.exec(variable) ?? [];
    if (VARIABLES[name] && !settings.one(VARIABLES[name])) settings.add(VARIABLES[name], [value]);
  }
  if (settings.one('token-file')) settings.add('token', [machine.read(settings.one('token-file'))?.trim()]);
  return settings;
}
