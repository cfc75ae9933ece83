import { isLeftCordoned, observedFields, versionOf, wantedFields, type NodeFields } from '../api/node.ts';
import { credentialsStamp, isComplete, tokenFor, type Credentials } from '../credentials/credentials.ts';
import { passwordOf } from '../credentials/tokens.ts';
import { configurationOf, imagesFile, joinSetting } from '../host/layout.ts';
import { Logins, type Surroundings } from '../host/login.ts';
import type { Machine } from '../host/machine.ts';
import { nodesOf, sshOf, withDefaults, type ClusterSpec, type Role } from '../spec/spec.ts';
import { probeServers, readNodes } from './health.ts';
import { lacksPlugins } from './plugins.ts';
import type { ClusterRecord } from './record.ts';
import { withSession, type ClusterOptions, type Node, type Session } from './session.ts';

export interface NodeStatus extends NodeFields {
  readonly role: Role;
  /** `ready`, or a few words on what is wrong. */
  readonly status: string;
  /** The one that runs. */
  readonly version: string | null;
  readonly configDigest: string | null;
}

export interface ClusterStatus {
  readonly nodes: ReadonlyMap<string, NodeStatus>;
  /** With the credentials that the servers have now. */
  readonly record: ClusterRecord;
}

export const READY = 'ready';

/** One command on each host, and the Nodes from one server. A host that fails is left with its `fault`. */
export async function observe(session: Session, before?: (machine: Machine) => Promise<void>): Promise<void> {
  const survey = async (machine: Machine): Promise<void> => {
    try {
      await before?.(machine);
      await machine.survey();
    } catch (error) {
      session.signal.throwIfAborted();
      machine.fault = (error as Error).message;
    }
  };
  await Promise.all(session.allMachines.map(survey));
  if (await probeServers(session)) await readNodes(session);
}

/** As the servers have them, with the key of the root if the record has one. */
export function liveCredentials(session: Session): Credentials | undefined {
  const complete = session.members.flatMap(({ facts }) =>
    facts.credentials && isComplete(facts.credentials) ? [facts.credentials] : [],
  );
  const known = session.record.credentials;
  const stamp = known && credentialsStamp(known, 'server');
  if (complete.some((credentials) => credentialsStamp(credentials, 'server') === stamp)) return known;
  return complete[0] && { ...complete[0], rootKey: known?.rootKey };
}

export function runningVersion(session: Session, machine: Machine): string | undefined {
  return versionOf(session.objects.get(machine.name)) ?? machine.facts.version;
}

export function isHealthy(session: Session, machine: Machine): boolean {
  const serves = machine.place.role === 'agent' || machine.serving;
  return machine.facts.active && serves && session.isUp(session.objects.get(machine.name));
}

export function hasCredentials({ credentials }: Session, { facts, place }: Machine): boolean {
  const sameToken =
    passwordOf(joinSetting(facts.joinText, 'token') ?? '') === passwordOf(tokenFor(credentials, place.role));
  return sameToken && facts.mark?.credentials === credentialsStamp(credentials, place.role);
}

/** What a restart must mend on a node that has joined, apart from its version and settings. */
export function ailmentOf(session: Session, { machine }: Node): string | undefined {
  const { facts, service, place } = machine;
  if (!facts.active) return 'stopped';
  if (!isHealthy(session, machine)) return 'not ready';
  if (facts.unitText !== service.unitText || !facts.enabled) return 'service changed';
  if (facts.version !== runningVersion(session, machine)) return 'binary changed';
  if (!hasCredentials(session, machine)) return 'credentials changed';
  if (session.cluster.airgap && !facts.images.includes(imagesFile(place, facts.version ?? ''))) return 'images missing';
  return undefined;
}

/** What is left to do on a node that needs no restart. */
function unfinishedWork(session: Session, machine: Machine): string | undefined {
  const object = session.objects.get(machine.name);
  if (object && isLeftCordoned(object)) return 'cordoned';
  return lacksPlugins(session, machine) ? 'plugins changed' : undefined;
}

/** Of a node that has joined. */
function conditionOf(session: Session, node: Node): string {
  if (!session.owns(node.machine)) return 'not adopted';
  if (node.machine.facts.rotation) return 'rotating';
  return ailmentOf(session, node) ?? unfinishedWork(session, node.machine) ?? READY;
}

function statusOf(session: Session, node: Node): NodeStatus {
  const { machine, spec } = node;
  const object = session.objects.get(spec.name);
  const base = { role: spec.role, ...observedFields(object, spec, session.cluster.managedFields) };
  if (!machine.reachable)
    return { ...base, status: 'unreachable', version: versionOf(object) ?? null, configDigest: null };
  if (!session.hasJoined(machine)) return { ...base, status: 'not installed', version: null, configDigest: null };
  return {
    ...base,
    status: conditionOf(session, node),
    version: runningVersion(session, machine) ?? null,
    configDigest: machine.facts.configDigest,
  };
}

/** Reads the hosts and the API, and changes nothing. */
export function inspectCluster(spec: ClusterSpec, options: ClusterOptions): Promise<ClusterStatus> {
  return withSession(spec, options, 'brief', async (session) => {
    await observe(session);
    for (const { name, fault, reachable } of session.allMachines) {
      if (!reachable) options.onWarning?.(`Cannot read the node ${name}`, fault ?? '');
    }
    // In the middle of a rotation the servers differ, and the record is ahead of them.
    const settled = session.members.every((machine) => session.owns(machine) && !machine.facts.rotation);
    const credentials = (settled && liveCredentials(session)) || session.record.credentials;
    session.record = { ...session.record, credentials };
    const nodes = new Map(session.nodes.map((node) => [node.spec.name, statusOf(session, node)]));
    for (const { name, place } of session.leaving) {
      const fields = wantedFields({ name, host: place.host }, []);
      nodes.set(`${name} (${place.host})`, {
        ...fields,
        role: place.role,
        status: 'leaving',
        version: null,
        configDigest: null,
      });
    }
    return { nodes, record: session.record };
  });
}

/** What `inspectCluster` gives once the spec has been applied. It reaches no host. */
export function expectedNodes(spec: ClusterSpec, version: string, surroundings: Surroundings): Map<string, NodeStatus> {
  const cluster = withDefaults(spec);
  const logins = new Logins(surroundings);
  return new Map(
    nodesOf(cluster).map((node) => {
      const address = logins.address(node.host, sshOf(cluster, node));
      const { digest } = configurationOf(cluster, node, address);
      return [
        node.name,
        { ...wantedFields(node, cluster.managedFields), role: node.role, status: READY, version, configDigest: digest },
      ];
    }),
  );
}

/** Names what differs. Nothing is known of a node that could not be read. */
export function driftOf(found: NodeStatus, wanted: NodeStatus | undefined): string[] {
  if (!wanted || found.configDigest === null) return [];
  const sameFields = (kind: 'labels' | 'annotations' | 'taints'): boolean =>
    found[kind].size === wanted[kind].size && [...wanted[kind]].every(([key, value]) => found[kind].get(key) === value);
  return [
    ...(found.version === wanted.version ? [] : ['version']),
    ...(found.configDigest === wanted.configDigest ? [] : ['config']),
    ...(['labels', 'annotations', 'taints'] as const).filter((kind) => !sameFields(kind)),
  ];
}
