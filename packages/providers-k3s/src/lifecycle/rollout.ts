// Restarting the nodes that differ from the spec, so that the cluster stays up.
import { drainNode } from '../api/drain.ts';
import { reconcileFields, uncordon } from '../api/node.ts';
import type { Machine } from '../host/machine.ts';
import { milliseconds } from '../spec/duration.ts';
import { awaitHealthy, readNodes, requireQuorum } from './health.ts';
import type { Installer, InstallOptions } from './installer.ts';
import { storePasswords } from './passwords.ts';
import { inParallel, type Node, type Session } from './session.ts';
import { ailmentOf, hasCredentials, isHealthy, runningVersion } from './status.ts';

export interface Rollout {
  readonly session: Session;
  readonly installer: Installer;
  /** Restarts every node, with new certificates of its own. */
  readonly renewCertificates?: boolean;
}

export async function drain(session: Session, { name }: Machine): Promise<void> {
  session.announce(`Draining ${name}`);
  session.show({ name }, 'Draining');
  const timeoutMs = milliseconds(session.cluster.drainTimeout);
  await drainNode(await session.kubernetes(), name, { timeoutMs, signal: session.signal });
}

function needsRestart({ session, renewCertificates }: Rollout, node: Node): boolean {
  const { machine, configuration } = node;
  if (!session.hasJoined(machine)) return false;
  const differs =
    machine.facts.configDigest !== configuration.digest || runningVersion(session, machine) !== session.version;
  return differs || renewCertificates === true || ailmentOf(session, node) !== undefined;
}

async function restart(
  { session, installer, renewCertificates }: Rollout,
  node: Node,
  options: InstallOptions = {},
): Promise<void> {
  const { machine } = node;
  const { facts: before, place, name } = machine;
  const healthy = isHealthy(session, machine);
  const upgrading = !options.keepVersion && runningVersion(session, machine) !== session.version;
  // An old binary may not read what a new one wrote, and old credentials no longer work.
  const reversible =
    healthy && !upgrading && before.database !== 'sqlite' && (!before.mark || hasCredentials(session, machine));
  if (upgrading && healthy && session.objects.size > 1) {
    // Both before and after: a refusal should not leave it drained, and a drain takes time.
    if (place.role === 'server') await requireQuorum(session, machine, 'restart');
    await drain(session, machine);
  }
  if (place.role === 'server') await requireQuorum(session, machine, 'restart');
  const whileStopped = renewCertificates
    ? `${machine.binary} certificate rotate --data-dir=${place.dataDirectory} </dev/null`
    : '';
  try {
    await awaitHealthy(session, machine, await installer.install(node, { ...options, whileStopped, backUp: healthy }));
    if (place.role === 'server' && session.cluster.datastore && (await machine.api.clusterUid()) !== session.record.uid)
      throw new Error(
        `The datastore that ${name} was given does not hold this cluster's data. Copy the data there first.`,
      );
  } catch (error) {
    session.signal.throwIfAborted();
    let outcome = 'The rollout stopped here. Mend the cause and apply again to resume it.';
    if (reversible) {
      outcome = await installer
        .putBack(machine, before)
        .then((stoppedAt) => awaitHealthy(session, machine, stoppedAt))
        .then(
          () => `${name} was put back to its earlier configuration, and is ready. The rollout stopped here.`,
          ({ message }: Error) => `Putting back its earlier configuration did not help: ${message}`,
        );
    }
    throw new Error(`${(error as Error).message}\n\n${outcome}`);
  }
  if (place.role === 'server' && session.isRotating) await storePasswords(session, machine);
  await uncordon(await session.kubernetes(), session.objects.get(name)!);
}

function byHealth(rollout: Rollout, nodes: readonly Node[]): { readonly ailing: Node[]; readonly working: Node[] } {
  const due = nodes.filter((node) => needsRestart(rollout, node));
  const works = ({ machine }: Node): boolean => isHealthy(rollout.session, machine);
  return { ailing: due.filter((node) => !works(node)), working: due.filter(works) };
}

/** An adopted server on SQLite moves to etcd when it restarts with `cluster-init`. */
export async function migrateToEtcd(rollout: Rollout): Promise<void> {
  const node = rollout.session.servers.find(({ machine }) => machine.facts.database === 'sqlite');
  if (node && !rollout.session.cluster.datastore) await restart(rollout, node, { keepVersion: true });
}

/** Under a new root, etcd's members do not trust those that still have the old one, so none is ready alone. */
async function moveToNewRoot({ session, installer }: Rollout): Promise<void> {
  if (!session.members.some(({ facts: { rotation } }) => rotation?.stored && rotation.force)) return;
  await inParallel(
    session.servers.filter(({ machine }) => session.hasJoined(machine) && !hasCredentials(session, machine)),
    async (node) => awaitHealthy(session, node.machine, await installer.install(node, { keepVersion: true })),
  );
}

/** etcd takes no new member while another is down. */
export async function mendServers(rollout: Rollout): Promise<void> {
  await moveToNewRoot(rollout);
  for (const node of byHealth(rollout, rollout.session.servers).ailing) await restart(rollout, node);
}

/** One at a time. Those that are down go first, since they cost no quorum. */
export async function rollServers(rollout: Rollout): Promise<void> {
  await mendServers(rollout);
  for (const node of byHealth(rollout, rollout.session.servers).working) await restart(rollout, node);
}

export async function rollAgents(rollout: Rollout): Promise<void> {
  const { agents, cluster } = rollout.session;
  const { ailing, working } = byHealth(rollout, agents);
  await inParallel(ailing, (node) => restart(rollout, node));
  for (let start = 0; start < working.length; start += cluster.maxUnavailable) {
    await inParallel(working.slice(start, start + cluster.maxUnavailable), (node) => restart(rollout, node));
  }
}

/** Labels, annotations and taints, and any cordon that an interrupted run left. */
export async function reconcileNodes(session: Session): Promise<void> {
  await readNodes(session);
  const client = await session.kubernetes();
  await inParallel(session.nodes, async ({ spec }) => {
    const object = session.objects.get(spec.name);
    if (!object) throw new Error(`The Node ${spec.name} was deleted during this run. Apply again.`);
    await reconcileFields(client, object, spec, session.cluster.managedFields);
    await uncordon(client, object);
  });
}
