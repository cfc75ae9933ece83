import type { ArchiveChoice } from '@clusterkit/cni';

export type Role = 'server' | 'agent';

export type Scalar = string | number | boolean;

/** Keys of k3s's config.yaml. Null leaves a key unset. */
export type K3sConfig = Readonly<Record<string, Scalar | readonly Scalar[] | null>>;

export const fieldKinds = ['annotation', 'label', 'taint'] as const;
export type FieldKind = (typeof fieldKinds)[number];

export interface SshSpec {
  readonly user?: string;
  readonly port?: number;
  readonly privateKey?: string;
  readonly privateKeyPassphrase?: string;
  readonly password?: string;
  readonly agent?: boolean;
  readonly sudoPassword?: string;
  readonly hostKey?: string;
  readonly bastionHost?: string;
  readonly bastionPort?: number;
  readonly bastionUser?: string;
  readonly bastionPassword?: string;
  readonly bastionPrivateKey?: string;
  readonly bastionHostKey?: string;
  /** `~/.ssh/config` by default, and '' for none. */
  readonly configFile?: string;
  readonly timeout?: string;
}

export interface NodeSpec {
  readonly name: string;
  readonly host: string;
  readonly ips?: readonly string[];
  readonly labels?: ReadonlyMap<string, string>;
  readonly annotations?: ReadonlyMap<string, string>;
  /** From key to `value:Effect`. */
  readonly taints?: ReadonlyMap<string, string>;
  readonly config?: K3sConfig;
  readonly flags?: readonly string[];
  readonly ssh?: SshSpec;
}

export interface DatastoreSpec {
  readonly endpoint: string;
  readonly caCertificate?: string;
  readonly clientCertificate?: string;
  readonly clientKey?: string;
}

/** The arguments of `k3s_cluster`, in camel case. Durations are texts such as `5m`. */
export interface ClusterSpec {
  readonly servers: readonly NodeSpec[];
  readonly agents?: readonly NodeSpec[];
  readonly ssh?: SshSpec;
  readonly name?: string;
  /** Without it a running cluster keeps its version, and a new one takes the channel's. */
  readonly version?: string;
  readonly channel?: string;
  readonly channelUrl?: string;
  readonly releaseUrl?: string;
  readonly releaseDirectory?: string;
  readonly download?: 'push' | 'host';
  readonly airgap?: boolean;
  readonly clusterDomain?: string;
  readonly clusterCidrs?: readonly string[];
  readonly serviceCidrs?: readonly string[];
  readonly apiHost?: string;
  readonly certificates?: ReadonlyMap<string, string>;
  readonly generateCertificates?: boolean;
  readonly token?: string;
  readonly agentToken?: string;
  readonly config?: K3sConfig;
  readonly serverConfig?: K3sConfig;
  readonly agentConfig?: K3sConfig;
  readonly flags?: readonly string[];
  readonly extraConfigKeys?: readonly string[];
  readonly env?: ReadonlyMap<string, string>;
  readonly registries?: string;
  readonly datastore?: DatastoreSpec;
  readonly cniPlugins?: ArchiveChoice & { readonly plugins?: readonly string[] };
  readonly managedFields?: readonly FieldKind[];
  readonly timeout?: string;
  readonly drainTimeout?: string;
  readonly maxUnavailable?: number;
  readonly snapshotDirectory?: string;
  readonly binDirectory?: string;
  readonly adopt?: boolean;
}

export const defaults = {
  agents: [],
  name: 'k3s',
  channel: 'stable',
  channelUrl: 'https://update.k3s.io/v1-release/channels',
  releaseUrl: 'https://github.com/k3s-io/k3s/releases/download',
  download: 'push',
  clusterDomain: 'cluster.local',
  clusterCidrs: ['10.42.0.0/16'],
  serviceCidrs: ['10.43.0.0/16'],
  generateCertificates: true,
  managedFields: fieldKinds,
  timeout: '5m',
  drainTimeout: '5m',
  maxUnavailable: 1,
  snapshotDirectory: 'k3s-snapshots',
  binDirectory: '/usr/local/bin',
} as const satisfies Partial<ClusterSpec>;

export type Cluster = ClusterSpec & Required<Pick<ClusterSpec, keyof typeof defaults>>;

/** The fields that are set, so that spreading them hides nothing. */
export function given<T extends object>(fields: T | undefined): Partial<T> {
  const entries = Object.entries(fields ?? {}).filter(([, value]) => value !== undefined && value !== null);
  return Object.fromEntries(entries) as Partial<T>;
}

export function withDefaults(spec: ClusterSpec): Cluster {
  return { ...defaults, ...given(spec) } as Cluster;
}

/** Leads from a `ClusterSpec` to one of its values. */
export type SpecPath = readonly (string | number | { readonly key: string })[];

export interface SpecProblem {
  readonly path: SpecPath;
  readonly summary: string;
  readonly detail: string;
}

export interface ClusterNode extends NodeSpec {
  readonly role: Role;
  readonly path: SpecPath;
}

/** Servers first. */
export function nodesOf({ servers, agents = [] }: ClusterSpec): ClusterNode[] {
  return [
    ...servers.map((node, index): ClusterNode => ({ ...node, role: 'server', path: ['servers', index] })),
    ...agents.map((node, index): ClusterNode => ({ ...node, role: 'agent', path: ['agents', index] })),
  ];
}

/** A node's own `ssh` arguments, over the cluster's. */
export function sshOf(cluster: ClusterSpec, node: Pick<NodeSpec, 'ssh'>): SshSpec {
  return { ...given(cluster.ssh), ...given(node.ssh) };
}

/** The same for two nodes on one machine. One address may lead to several, by port or by bastion. */
export function machineKey(cluster: ClusterSpec, node: NodeSpec): string {
  const { port, bastionHost } = sshOf(cluster, node);
  return JSON.stringify([node.host, port, bastionHost]);
}

/** A refusal that blames parts of the spec. */
export class SpecError extends Error {
  override readonly name: string = 'SpecError';
  readonly problems: readonly SpecProblem[];

  constructor(problems: readonly SpecProblem[]) {
    super(problems.map(({ summary, detail }) => `${summary}: ${detail}`).join('\n'));
    this.problems = problems;
  }
}

export function isSpecError(error: unknown): error is SpecError {
  return error instanceof Error && error.name === 'SpecError';
}

export function refuseIfAny(problems: readonly SpecProblem[]): void {
  if (problems.length > 0) throw new SpecError(problems);
}
