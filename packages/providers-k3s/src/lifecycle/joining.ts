// Bringing up hosts that are not part of a working cluster.
import { isComplete } from '../credentials/credentials.ts';
import type { Machine } from '../host/machine.ts';
import { putFile } from '../host/shell.ts';
import { awaitApi, awaitHealthy, probeServers, readNodes, waitUntil } from './health.ts';
import type { Installer } from './installer.ts';
import { inParallel, type Node, type Session } from './session.ts';

/** Waits for the credentials that k3s makes, or takes from a datastore. */
export async function learnCredentials(session: Session, installer: Installer, node: Node): Promise<void> {
  const { machine } = node;
  await waitUntil(session, machine, 'start', async () => {
    const found = await machine.survey();
    if (!found || !isComplete(found) || !session.holdsData(machine))
      throw new Error('It has not written its token and CA files.');
    await session.remember({ credentials: { ...found, rootKey: session.credentials.rootKey } });
  });
  machine.learn({ active: true });
  await installer.updateMembership(node);
}

/** The server to start first, if no server has any data. */
export function founderOf(session: Session): Node | undefined {
  if (session.members.length > 0) return undefined;
  // An earlier try may still be starting, and there must not be two.
  return session.servers.find(({ machine }) => session.owns(machine)) ?? session.servers[0];
}

/** The other hosts get the release while the first server starts. */
export async function foundCluster(session: Session, installer: Installer, node: Node): Promise<void> {
  const { machine } = node;
  const tls = `${machine.place.dataDirectory}/server/tls`;
  const files = Array.from(session.credentials.files, ([name, text]) => putFile(`${tls}/${name}`, text));
  await installer.install(node, { whileStopped: [`mkdir -p ${tls}; chmod 700 ${tls}`, ...files].join('\n') });
  await installer.staging.stageAll();
  if (!isComplete(session.credentials)) await learnCredentials(session, installer, node);
  await awaitHealthy(session, machine);
}

/** When no server is ready, those that are down start together, because none can be ready without a majority. */
export async function reviveServers(session: Session, installer: Installer): Promise<void> {
  const { members } = session;
  if (session.isServing) return;
  const nodes = new Map(session.servers.map((node) => [node.machine, node]));
  await inParallel(members, async (machine) => {
    const node = nodes.get(machine);
    const misconfigured = members.length === 1 && machine.facts.configDigest !== node?.configuration.digest;
    if (machine.facts.active && !misconfigured) return;
    await (node ? installer.install(node, { keepVersion: true }) : machine.run('start k3s on', machine.service.start));
  });
  const first = members[0]!;
  const node = nodes.get(first);
  if (node && !first.facts.credentials) await learnCredentials(session, installer, node);
  await waitUntil(session, first, 'become ready', async () => {
    if (await probeServers(session)) return;
    throw new Error(`${first.fault} If most servers are lost for good, run clusterkit k3s restore.`);
  });
  await inParallel(
    members.filter((machine) => nodes.has(machine)),
    (machine: Machine) => awaitApi(session, machine),
  );
}

/** Only a restore may bring another cluster's data. */
export async function identifyCluster(session: Session, restored: boolean): Promise<void> {
  let uid: string | undefined;
  await waitUntil(session, session.leader, 'become ready', async () => {
    uid = await session.leader.api.clusterUid();
  });
  if (!restored && (session.record.uid ?? uid) !== uid) {
    throw new Error("The datastore no longer holds this cluster's data. Restore it, or pass -replace to start afresh.");
  }
  await session.remember({ uid });
  await readNodes(session);
}

async function join(session: Session, installer: Installer, node: Node): Promise<void> {
  // A new node would otherwise found a cluster of its own.
  if (!session.isServing) throw new Error(`${node.spec.name} has no ready server to join.`);
  await installer.install(node);
  await awaitHealthy(session, node.machine);
}

/** One at a time, because etcd takes one learner. */
export async function joinServers(session: Session, installer: Installer): Promise<void> {
  for (const node of session.servers) if (!session.hasJoined(node.machine)) await join(session, installer, node);
}

export async function joinAgents(session: Session, installer: Installer): Promise<void> {
  const fresh = session.agents.filter(({ machine }) => !session.hasJoined(machine));
  await inParallel(fresh, (node) => join(session, installer, node));
}
