// What must hold on every host before any is changed.
import type { Machine } from '../host/machine.ts';
import { architectureOf } from '../release/release.ts';
import { resolveChannel } from '../release/channel.ts';
import { isReady } from '../api/node.ts';
import { checkUpgrade } from '../spec/edits.ts';
import { lastingDifferences, serverSettings } from '../spec/settings.ts';
import { refuseIfAny, type SpecProblem } from '../spec/spec.ts';
import { checkAdoption } from './adoption.ts';
import type { Node, Session } from './session.ts';
import { observe, runningVersion } from './status.ts';

const LARGEST_CLOCK_OFFSET_MS = 5 * 60_000;
/** The binary unpacks to about this much. */
const SMALLEST_FREE_BYTES = 256 * 1024 ** 2;

/** The lock comes first, so that what is read stays true. */
export async function lockAndObserve(session: Session): Promise<void> {
  const servers = new Set(session.servers.map(({ machine }) => machine));
  session.announce('Checking the hosts');
  await observe(session, async (machine) => (servers.has(machine) ? machine.lock() : undefined));
  // A host that only has a new address is not leaving.
  const placed = new Set(
    session.nodes.filter(({ machine }) => session.owns(machine)).map(({ spec }) => `${spec.role} ${spec.name}`),
  );
  for (const machine of session.leaving) {
    if (placed.has(`${machine.place.role} ${machine.name}`)) session.leaving.delete(machine);
  }
}

/** The leaving node that is still installed on this node's host. */
export function tenantOf(session: Session, { machine }: Node): Machine | undefined {
  const { mark } = machine.facts;
  if (mark?.cluster !== session.record.id || session.owns(machine)) return undefined;
  return [...session.leaving].find(({ name, place }) => name === mark.name && place.role === mark.role);
}

export function isForeign(session: Session, { facts }: Machine): boolean {
  return facts.mark?.cluster !== session.record.id && (facts.services.length > 0 || facts.database !== undefined);
}

export function hostFault(session: Session, node: Node): string | undefined {
  const { machine } = node;
  if (!machine.reachable) return machine.fault;
  const { init, missingPrograms, clockOffsetMs, freeBytes = Infinity, mark, services } = machine.facts;
  const lacks = (program: string): boolean => missingPrograms.includes(program);
  if (!init) return 'It has neither systemd nor OpenRC.';
  if (!architectureOf(machine.facts.machine)) return `k3s has no release for its processor, ${machine.facts.machine}.`;
  if (lacks('sha256sum')) return 'It has no sha256sum. Install coreutils.';
  if (session.cluster.download === 'host' && lacks('curl') && lacks('wget')) {
    return 'It has neither curl nor wget. Install one, or set download = "push".';
  }
  if (machine.facts.cloudSetupEnabled)
    return 'nm-cloud-setup is enabled, and breaks the pod network. Disable it and reboot.';
  if (Math.abs(clockOffsetMs) > LARGEST_CLOCK_OFFSET_MS) {
    return `Its clock differs from this machine's by ${Math.round(Math.abs(clockOffsetMs) / 60_000)} minutes. Set both by NTP.`;
  }
  if (services.length === 0 && freeBytes < SMALLEST_FREE_BYTES) {
    return `It has only ${Math.floor(freeBytes / 1024 ** 2)} MiB free for ${machine.place.dataDirectory}.`;
  }
  if (mark?.cluster === session.record.id && !session.owns(machine) && !tenantOf(session, node)) {
    return `It is the ${mark.role} ${mark.name} of this cluster. A host holds one node.`;
  }
  const settled = session.holdsData(machine) && (session.record.uid !== undefined || !session.owns(machine));
  const [lasting] = mark && settled ? lastingDifferences(mark.lasting, serverSettings(session.cluster)) : [];
  if (lasting) return `It runs with ${lasting} "${mark?.lasting[lasting]}", which a running cluster cannot change.`;
  if (isForeign(session, machine) && !session.cluster.adopt) {
    return 'It already has a k3s that this resource did not install. Set adopt = true to take it over, or uninstall it.';
  }
  if (mark?.cluster !== session.record.id && machine.facts.hasRegistries && !session.cluster.registries) {
    return 'It has a registries.yaml, which would be deleted. Give its text in the registries argument, or remove it.';
  }
  return undefined;
}

export async function checkHosts(session: Session): Promise<void> {
  const problems: SpecProblem[] = [];
  for (const node of session.nodes) {
    const { name, path } = node.spec;
    const foreign = node.machine.reachable && isForeign(session, node.machine);
    const detail = hostFault(session, node) ?? (foreign ? await checkAdoption(session, node) : undefined);
    if (detail) problems.push({ path: [...path, 'host'], summary: `The host of ${name} cannot be used`, detail });
  }
  refuseIfAny(problems);
}

/** Refuses whatever would end in a second cluster, or take a stranger's Node. */
export function checkIdentity(session: Session): void {
  const { record, cluster, members } = session;
  const absent = [...session.leaving].filter(({ place, reachable }) => place.role === 'server' && !reachable);
  if (members.length === 0 && record.uid !== undefined && !cluster.datastore) {
    const silent = absent.map(({ name }) => ` ${name} cannot be reached.`).join('');
    const detail = `Going on would found a new, empty cluster.${silent} Bring a server back, run clusterkit k3s restore with a snapshot, or pass -replace to start afresh.`;
    refuseIfAny([{ path: [], summary: "No server has the cluster's data", detail }]);
  }
  const authorities = new Map(
    members.flatMap(({ name, facts }) =>
      facts.credentials?.files.has('server-ca.crt')
        ? [[facts.credentials.files.get('server-ca.crt')?.trim(), name] as const]
        : [],
    ),
  );
  if (authorities.size > 1 && !members.some(({ facts }) => facts.rotation)) {
    const detail = `${[...authorities.values()].join(' and ')} have different CAs. Uninstall k3s from the one that does not belong.`;
    refuseIfAny([{ path: [], summary: 'The servers are not one cluster', detail }]);
  }
  const known = new Set(record.places.map(({ name }) => name));
  const strangers = session.nodes.filter(
    ({ spec, machine }) =>
      !known.has(spec.name) && !session.hasJoined(machine) && isReady(session.objects.get(spec.name)),
  );
  refuseIfAny(
    strangers.map(({ spec }) => ({
      path: [...spec.path, 'name'],
      summary: 'Duplicate node name',
      detail: `The cluster has a Ready Node named "${spec.name}" on another host. Choose another name, or give that host.`,
    })),
  );
}

function runningVersions(session: Session): Map<string, string> {
  const joined = session.nodes.filter(({ machine }) => session.hasJoined(machine)).map(({ machine }) => machine);
  return new Map(
    [...session.members, ...joined].map((machine) => [machine.name, runningVersion(session, machine) ?? '']),
  );
}

export async function chooseVersion(session: Session, restoring: boolean): Promise<void> {
  const { cluster, options, signal, record } = session;
  const running = runningVersions(session);
  const [adopted] = running.values();
  const version =
    cluster.version || record.version || adopted || (await resolveChannel(cluster, { env: options.env, signal }));
  if (!restoring) refuseIfAny(checkUpgrade(running, version, ['version'], !cluster.datastore));
  session.record = { ...record, version };
}
