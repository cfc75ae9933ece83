// Taking nodes out of a cluster that goes on.
import { deleteNodePassword, isReady, nodePath } from '../api/node.ts';
import { isMemberOf, PROBE } from '../api/server-api.ts';
import type { Machine } from '../host/machine.ts';
import { uninstall } from '../host/uninstall.ts';
import { requireQuorum, waitUntil } from './health.ts';
import { tenantOf } from './preflight.ts';
import { drain } from './rollout.ts';
import { inParallel, type Session } from './session.ts';
import type { Staging } from './staging.ts';

/** Asks k3s to drop the etcd member, and waits until it has. */
async function leaveEtcd(session: Session, { name }: Machine): Promise<void> {
  const isListed = async (): Promise<boolean> =>
    (await session.etcdMembers()).some((member) => isMemberOf(member, name));
  let asked = false;
  await waitUntil(session, session.leader, `remove the etcd member of ${name}`, async () => {
    if (!(await isListed())) return;
    if (!asked) {
      const patch = { metadata: { annotations: { 'etcd.k3s.cattle.io/remove': 'true' } } };
      await (await session.kubernetes()).patch(nodePath(name), patch, PROBE);
      asked = true;
    }
    throw new Error('etcd still lists it.');
  });
}

/** Leaves no Node and no password Secret of this name. */
export async function deleteNode(session: Session, name: string): Promise<void> {
  await waitUntil(session, session.leader, `delete the Node ${name}`, async () => {
    const client = await session.kubernetes();
    await client.delete(nodePath(name), PROBE);
    if (await client.get(nodePath(name), PROBE)) throw new Error('It is still there, held by a finalizer.');
    await deleteNodePassword(client, name);
  });
  session.objects.delete(name);
}

/** Uninstalls a leaving node if it is still on its host, and drops it from the record. */
export async function vacate(session: Session, machine: Machine): Promise<void> {
  const kept = session.owns(machine) ? await uninstall(machine, 'keep') : undefined;
  if (kept) {
    const detail = `They are in ${kept} on ${machine.place.host}. Delete that folder once you no longer need them.`;
    session.options.onWarning?.(`The local volumes of ${machine.name} were kept`, detail);
  }
  if (!machine.reachable) {
    const detail = `It is out of the cluster, but if its host still exists, k3s and its token are still there.\n\n${machine.fault}`;
    session.options.onWarning?.(`k3s was not uninstalled from ${machine.name}`, detail);
  }
}

async function remove(session: Session, machine: Machine): Promise<void> {
  const { name, place } = machine;
  const installed = session.owns(machine);
  const isServer = place.role === 'server';
  if (isServer && machine.serving) {
    if (!session.members.some((other) => other !== machine && other.serving)) {
      throw new Error(
        `${name} is the only ready server, and holds the cluster's data. Add its successor under another name and on another host.`,
      );
    }
    await requireQuorum(session, machine, 'remove');
  }
  // Pods on a dead node never exit. They go with its Node.
  const stopped = machine.reachable && !(installed && machine.facts.active);
  if (!stopped && isReady(session.objects.get(name))) await drain(session, machine);
  session.announce(`Removing the ${place.role} ${name}`);
  session.show(machine, 'Removing');
  if (isServer) {
    // It runs until etcd has let it go, as it may be needed for that majority, but must not come back after a reboot.
    if (installed && machine.facts.enabled) await machine.run('disable k3s on', machine.service.disable);
    machine.serving = false;
    if (machine.reachable) machine.learn({ database: undefined, credentials: undefined });
    await leaveEtcd(session, machine);
  }
  await vacate(session, machine);
  await deleteNode(session, name);
  session.show(machine, 'Removed', { status: 'done' });
  session.leaving.delete(machine);
  await session.remember({});
}

async function removeAll(session: Session, machines: readonly Machine[]): Promise<void> {
  const servers = machines.filter(({ place }) => place.role === 'server');
  for (const machine of servers.filter(({ serving }) => !serving)) await remove(session, machine);
  await inParallel(
    machines.filter(({ place }) => place.role === 'agent'),
    (machine) => remove(session, machine),
  );
  for (const machine of servers) if (session.leaving.has(machine)) await remove(session, machine);
}

/** Removes what would block a join: dead members, nodes whose name or host is wanted, and traces of rebuilt hosts. */
export async function makeRoom(session: Session, staging: Staging): Promise<void> {
  const names = new Set(session.nodes.map(({ spec }) => spec.name));
  const tenants = new Map(session.nodes.map((node) => [tenantOf(session, node), node.machine]));
  tenants.delete(undefined);
  const members = await session.etcdMembers();
  for (const { machine } of session.servers) {
    const listed = members.some((member) => isMemberOf(member, machine.name));
    const succeeds = [...session.leaving].some(({ name }) => name === machine.name);
    if (listed && !succeeds && !session.hasJoined(machine)) await leaveEtcd(session, machine);
  }
  const blocks = (machine: Machine): boolean =>
    names.has(machine.name) || tenants.has(machine) || (machine.place.role === 'server' && !machine.serving);
  await removeAll(session, [...session.leaving].filter(blocks));
  for (const machine of tenants.values()) {
    staging.unstage(machine);
    await machine.survey();
  }
  const client = await session.kubernetes();
  const known = new Set(session.options.record?.places.map(({ name }) => name));
  const blank = session.nodes.map(({ machine }) => machine).filter((machine) => !session.hasJoined(machine));
  await inParallel(blank, async ({ name }) => {
    if (session.objects.has(name)) await deleteNode(session, name);
    else if (known.has(name)) await deleteNodePassword(client, name);
  });
}

export function removeLeaving(session: Session): Promise<void> {
  return removeAll(session, [...session.leaving]);
}
