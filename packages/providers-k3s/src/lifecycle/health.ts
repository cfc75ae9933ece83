import { setTimeout as sleep } from 'node:timers/promises';
import { apiPath, type KubernetesClient } from '@clusterkit/providers-core/kubernetes';
import { nodePath, versionOf, type KubernetesNode } from '../api/node.ts';
import { isMemberOf, PROBE } from '../api/server-api.ts';
import type { Machine } from '../host/machine.ts';
import { milliseconds } from '../spec/duration.ts';
import type { Session } from './session.ts';

const SHORTEST_PAUSE_MS = 40;
const LONGEST_PAUSE_MS = 1000;
/** Between those two, a pause is this share of the wait so far, and so is the most that it adds. */
const PAUSE_SHARE = 0.02;
const CRASH_CHECK_MS = 15_000;
/** A server that joins may exit once or twice while it waits for its turn. */
const HOPELESS_RESTARTS = 3;

async function keepsCrashing(machine: Machine): Promise<boolean> {
  const output = await machine.run('look at', machine.service.restarts).catch(() => '');
  return Number(output) >= HOPELESS_RESTARTS;
}

/** Repeats `check` until it no longer throws. `goal` completes "NAME did not ...". */
export async function waitUntil(
  session: Session,
  machine: Machine,
  goal: string,
  check: () => Promise<void>,
): Promise<void> {
  const { signal, cluster } = session;
  const began = Date.now();
  const deadline = began + milliseconds(cluster.timeout);
  let crashCheck = began + CRASH_CHECK_MS;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      signal.throwIfAborted();
      let ending = Date.now() >= deadline ? `within ${cluster.timeout}` : undefined;
      if (!ending && Date.now() >= crashCheck) {
        crashCheck = Date.now() + CRASH_CHECK_MS;
        if (machine.reachable && (await keepsCrashing(machine))) ending = 'because k3s keeps exiting';
      }
      if (ending) {
        const log = await (machine.reachable ? machine : session.leader).logExcerpt();
        throw new Error(`${machine.name} did not ${goal} ${ending}: ${(error as Error).message}\n\n${log}`);
      }
    }
    const pauseMs = Math.min(Math.max((Date.now() - began) * PAUSE_SHARE, SHORTEST_PAUSE_MS), LONGEST_PAUSE_MS);
    await sleep(pauseMs, undefined, { signal });
  }
}

/** Asks every server whether it is ready, and says whether any is. */
export async function probeServers(session: Session): Promise<boolean> {
  const probe = async (machine: Machine): Promise<void> => {
    try {
      await machine.api.ready();
      machine.serving = true;
    } catch (error) {
      session.signal.throwIfAborted();
      machine.serving = false;
      machine.fault = (error as Error).message;
    }
  };
  await Promise.all(session.members.map(probe));
  return session.isServing;
}

export async function readNodes(session: Session): Promise<void> {
  const objects = await (await session.kubernetes()).list<KubernetesNode>('/api/v1/nodes');
  session.objects = new Map(objects.map((object) => [object.metadata.name, object]));
}

export async function awaitApi(session: Session, machine: Machine): Promise<void> {
  session.show(machine, 'Becoming ready');
  await waitUntil(session, machine, 'become ready', () => machine.api.ready());
  machine.serving = true;
}

// A Node stays Ready for a while after its kubelet has gone, but only a live kubelet renews its Lease.
async function requireHeartbeat(client: KubernetesClient, name: string, since: number): Promise<void> {
  const path = apiPath`/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/${name}`;
  const lease = await client.get<{ spec?: { renewTime?: string } }>(path, PROBE);
  if (!(Date.parse(lease?.spec?.renewTime ?? '') >= since))
    throw new Error('Its kubelet has not reported since the restart.');
}

/** `stoppedAt` is when k3s last stopped, by the host's own clock. */
export async function awaitHealthy(session: Session, machine: Machine, stoppedAt?: number): Promise<void> {
  const { name, place, facts } = machine;
  const isServer = place.role === 'server';
  await waitUntil(session, machine, 'become ready', async () => {
    if (isServer) await machine.api.ready();
    const client = await (isServer ? machine : session.leader).api.kubernetes();
    const object = await client.get<KubernetesNode>(nodePath(name), PROBE);
    if (!object) throw new Error('It has not registered its Node.');
    if (!session.isUp(object)) throw new Error('Its Node is not Ready.');
    if (versionOf(object) !== facts.version)
      throw new Error(`Its kubelet is ${versionOf(object)}, not ${facts.version}.`);
    if (stoppedAt !== undefined) await requireHeartbeat(client, name, stoppedAt);
    if (isServer && !session.cluster.datastore) {
      const members = await session.etcdMembers(machine);
      if (!members.some((member) => isMemberOf(member, name) && !member.isLearner))
        throw new Error('It is not an etcd voter.');
    }
    session.objects.set(name, object);
  });
  machine.serving = isServer;
  session.announce(`${name} is ready`);
  session.show(machine, 'Ready', { status: 'done' });
}

/** Refuses to take a working server away if etcd would be left without a majority. */
export async function requireQuorum(session: Session, machine: Machine, action: 'restart' | 'remove'): Promise<void> {
  await probeServers(session);
  const voters = (await session.etcdMembers()).filter(({ isLearner }) => !isLearner);
  // With one or two voters, no restart can keep a majority.
  if (!machine.serving || voters.length < (action === 'restart' ? 3 : 1)) return;
  const others = session.members.filter((other) => other !== machine && other.serving);
  const working = voters.filter((voter) => others.some(({ name }) => isMemberOf(voter, name)));
  const needed = Math.floor((voters.length - (action === 'remove' ? 1 : 0)) / 2) + 1;
  if (working.length >= needed) return;
  throw new Error(
    `To ${action} ${machine.name} would cost etcd its quorum: ${working.length} of the other ${voters.length - 1} voters ` +
      `are ready, and ${needed} must be. Mend or remove the others first.`,
  );
}
