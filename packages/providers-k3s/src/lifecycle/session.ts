import { setMaxListeners } from 'node:events';
import { resolve } from 'node:path';
import type { Part } from '@clusterkit/graph/provider';
import { KnownHosts, SshPool } from '@clusterkit/providers-core/hosts';
import type { KubernetesClient } from '@clusterkit/providers-core/kubernetes';
import { withoutSecrets } from '@clusterkit/hcl/internal';
import { awaitsNetwork, isReady, type KubernetesNode } from '../api/node.ts';
import type { Member } from '../api/server-api.ts';
import type { Credentials } from '../credentials/credentials.ts';
import { configurationOf, placeOf, type Configuration, type Place } from '../host/layout.ts';
import { Logins, type Surroundings } from '../host/login.ts';
import { Machine } from '../host/machine.ts';
import { milliseconds } from '../spec/duration.ts';
import { flannelBackendOf } from '../spec/settings.ts';
import { nodesOf, sshOf, withDefaults, type Cluster, type ClusterNode, type ClusterSpec } from '../spec/spec.ts';
import { newRecord, type ClusterRecord } from './record.ts';

export interface ClusterOptions extends Surroundings {
  /** From the last run. Absent for a new cluster. */
  readonly record?: ClusterRecord;
  /** Where host keys are remembered: `k3s.known_hosts` by default. */
  readonly knownHostsFile?: string;
  /** With false, that file is only read. */
  readonly remembersHosts?: boolean;
  readonly signal?: AbortSignal;
  /** Hears each new record before the step that depends on it. Keep the last, also when the run fails. */
  readonly onRecord?: (record: ClusterRecord) => void | Promise<void>;
  readonly onWarning?: (summary: string, detail: string) => void;
  /** Hears of each step that may take long, as it begins. */
  readonly onProgress?: (line: string) => void;
  /** Hears what each node and each download is doing now, often. */
  readonly onPart?: (part: Part) => void;
}

/** A node of the spec, with its host. */
export interface Node {
  readonly spec: ClusterNode;
  readonly machine: Machine;
  readonly configuration: Configuration;
}

/** Whether a host gets its whole `ssh.timeout` to answer. */
type Patience = 'patient' | 'brief';

/** How long to wait for a host that may well be gone. */
const BRIEF_WAIT_MS = 10_000;
const SHORTEST_COMMAND_LIMIT_MS = 120_000;

const placeKey = ({ name, role, host, ssh }: Place): string => JSON.stringify([name, role, host, ssh?.port]);

/** One run's connections, and what it knows of the cluster. */
export class Session {
  readonly cluster: Cluster;
  readonly options: ClusterOptions;
  readonly signal: AbortSignal;
  readonly nodes: readonly Node[];
  readonly servers: readonly Node[];
  readonly agents: readonly Node[];
  /** In the record, but no longer in the spec. */
  readonly leaving: Set<Machine>;
  /** The cluster's Node objects by name, as last read. */
  objects: Map<string, KubernetesNode> = new Map();
  record: ClusterRecord;
  private readonly pool: SshPool;
  private readonly ending = new AbortController();
  private readonly machines: Machine[] = [];

  constructor(spec: ClusterSpec, options: ClusterOptions, patience: Patience) {
    const cluster = withDefaults(spec);
    this.cluster = cluster;
    this.options = options;
    this.record = options.record ?? newRecord();
    this.signal = AbortSignal.any([this.ending.signal, ...(options.signal ? [options.signal] : [])]);
    setMaxListeners(0, this.signal);
    const keysPath = resolve(options.directory, options.knownHostsFile ?? 'k3s.known_hosts');
    this.pool = new SshPool(new KnownHosts(keysPath, options.remembersHosts));
    const logins = new Logins(options);
    this.nodes = nodesOf(cluster).map((node) => {
      const machine = this.open(placeOf(cluster, node), logins, patience);
      return { spec: node, machine, configuration: configurationOf(cluster, node, machine.address) };
    });
    this.servers = this.nodes.filter((node) => node.spec.role === 'server');
    this.agents = this.nodes.filter((node) => node.spec.role === 'agent');
    const staying = new Set(this.nodes.map(({ machine }) => placeKey(machine.place)));
    const gone = this.record.places.filter((place) => !staying.has(placeKey(place)));
    this.leaving = new Set(gone.map((place) => this.open(place, logins, 'brief')));
  }

  get credentials(): Credentials {
    if (!this.record.credentials) throw new Error('The cluster has not been built yet. Apply first.');
    return this.record.credentials;
  }

  get version(): string {
    if (!this.record.version) throw new Error('The cluster has not been built yet. Apply first.');
    return this.record.version;
  }

  get allMachines(): Machine[] {
    return [...this.nodes.map(({ machine }) => machine), ...this.leaving];
  }

  /** The servers that are part of the cluster, those that stay first. */
  get members(): Machine[] {
    return [...this.servers.map(({ machine }) => machine), ...this.leaving].filter((machine) =>
      this.holdsData(machine),
    );
  }

  /** A server to talk to. */
  get leader(): Machine {
    const leader = this.members.find(({ serving }) => serving);
    if (!leader) throw new Error('No server of the cluster is ready. Run clusterkit k3s status.');
    return leader;
  }

  get isServing(): boolean {
    return this.members.some(({ serving }) => serving);
  }

  /** Whether the servers are taking up new credentials. */
  get isRotating(): boolean {
    return this.members.some(({ facts }) => facts.rotation?.stored);
  }

  holdsData(machine: Machine): boolean {
    if (!machine.reachable || machine.place.role !== 'server') return false;
    if (this.leaving.has(machine) && !this.owns(machine)) return false;
    return (this.cluster.datastore ? machine.facts.credentials : machine.facts.database) !== undefined;
  }

  /** Whether this very node of this very cluster was installed there. */
  owns(machine: Machine): boolean {
    const mark = machine.reachable ? machine.facts.mark : undefined;
    return mark?.cluster === this.record.id && mark.name === machine.name && mark.role === machine.place.role;
  }

  /** Whether the host has joined as a node, rather than being blank. */
  hasJoined(machine: Machine): boolean {
    return machine.place.role === 'server' ? this.holdsData(machine) : machine.facts.services.includes('agent');
  }

  /** Without flannel, the pod network is installed into the cluster later, so it is not waited for. */
  isUp(object: KubernetesNode | undefined): boolean {
    return isReady(object) || (awaitsNetwork(object) && flannelBackendOf(this.cluster) === 'none');
  }

  kubernetes(): Promise<KubernetesClient> {
    return this.leader.api.kubernetes();
  }

  /** None with an external datastore. */
  async etcdMembers(server: Machine = this.leader): Promise<Member[]> {
    if (this.cluster.datastore || server.facts.database === 'sqlite') return [];
    return server.api.members(this.credentials.serverPassword);
  }

  async remember(changes: Partial<ClusterRecord>): Promise<void> {
    this.record = { ...this.record, places: this.allMachines.map(({ place }) => place), ...changes };
    await this.options.onRecord?.(this.record);
  }

  announce(line: string): void {
    this.options.onProgress?.(line);
  }

  show({ name }: Pick<Machine, 'name'>, activity: string, detail: Pick<Part, 'status' | 'bytes'> = {}): void {
    this.options.onPart?.({ name, activity, ...detail });
  }

  /** Logs may quote a token. */
  redact(text: string): string {
    const known = [this.record.credentials, ...this.members.map(({ facts }) => facts.credentials)];
    const passwords = known.flatMap((credentials) => [credentials?.serverPassword, credentials?.agentPassword]);
    return withoutSecrets(text, [...passwords, this.cluster.datastore?.endpoint]);
  }

  async close(): Promise<void> {
    this.ending.abort(new Error('The run has ended.'));
    for (const machine of this.machines) machine.close();
    await this.pool.close();
  }

  private open(place: Place, logins: Logins, patience: Patience): Machine {
    const ssh = sshOf(this.cluster, place);
    const target = logins.target(place.host, ssh);
    const timeoutMs = patience === 'patient' ? target.timeoutMs : Math.min(target.timeoutMs, BRIEF_WAIT_MS);
    const machine = new Machine(place, {
      ssh: this.pool.host({ ...target, timeoutMs }),
      address: target.host,
      sudoPassword: ssh.sudoPassword,
      binDirectory: this.cluster.binDirectory,
      commandTimeoutMs: timeoutMs + Math.max(milliseconds(this.cluster.timeout), SHORTEST_COMMAND_LIMIT_MS),
      signal: this.signal,
    });
    this.machines.push(machine);
    return machine;
  }
}

export async function withSession<T>(
  spec: ClusterSpec,
  options: ClusterOptions,
  patience: Patience,
  work: (session: Session) => Promise<T>,
): Promise<T> {
  const session = new Session(spec, options, patience);
  try {
    return await work(session);
  } catch (error) {
    const message = error instanceof Error ? error.message : '';
    throw session.redact(message) === message ? error : new Error(session.redact(message));
  } finally {
    await session.close();
  }
}

const MOST_FAILURES_SHOWN = 5;

/** Lets all the work end before it fails, so that nothing is still changing when the error is shown. */
export async function inParallel<T>(items: readonly T[], work: (item: T) => Promise<unknown>): Promise<void> {
  const outcomes = await Promise.allSettled(items.map(work));
  const errors = outcomes.flatMap((outcome) => (outcome.status === 'rejected' ? [outcome.reason as Error] : []));
  const messages = [...new Set(errors.map(({ message }) => message))];
  if (messages.length === 1) throw errors[0]!;
  const more = messages.length > MOST_FAILURES_SHOWN ? [`${messages.length - MOST_FAILURES_SHOWN} more failed.`] : [];
  if (messages.length > 1) throw new Error([...messages.slice(0, MOST_FAILURES_SHOWN), ...more].join('\n\n'));
}
