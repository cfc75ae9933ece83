// Puts a snapshot on one server, and leaves the other nodes for the usual phases to bring back.
import { createReadStream } from 'node:fs';
import { resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { hashFile } from '@clusterkit/artifacts';
import { deleteNodePassword } from '../api/node.ts';
import { generatePassword, passwordOf, sha256 } from '../credentials/tokens.ts';
import { rotationFile } from '../host/facts.ts';
import { workDirectory } from '../host/layout.ts';
import type { Machine } from '../host/machine.ts';
import { awaitApi, awaitHealthy, readNodes } from './health.ts';
import type { Installer } from './installer.ts';
import { learnCredentials } from './joining.ts';
import { dropPasswords, storePasswords } from './passwords.ts';
import { tenantOf } from './preflight.ts';
import { deleteNode, vacate } from './removal.ts';
import { inParallel, type Node, type Session } from './session.ts';

export interface RestoreOrder {
  readonly snapshot: string;
  /** The one that the snapshot was taken under. The cluster's own by default. */
  readonly token?: string;
}

/** What a server holds of its cluster, under `server/`. */
const SERVER_DATA = 'db tls cred token agent-token node-token';
const BOOTSTRAP_KEY = /\/bootstrap\/([\da-f]{12})/g;

/** k3s stores its CAs under a key that is named after the token. */
export async function tokenMatches(snapshot: string, password: string): Promise<boolean | undefined> {
  const keys = new Set<string | undefined>();
  let tail = '';
  for await (const chunk of createReadStream(snapshot, 'latin1') as AsyncIterable<string>) {
    for (const [, key] of (tail + chunk).matchAll(BOOTSTRAP_KEY)) keys.add(key);
    tail = chunk.slice(-32);
  }
  return keys.size === 0 ? undefined : keys.has(sha256(password).slice(0, 12));
}

async function checkedPassword(
  { cluster, record }: Session,
  snapshot: string,
  token: string | undefined,
): Promise<string> {
  if (cluster.datastore) throw new Error('The cluster uses an external datastore. Restore that with its own tools.');
  // k3s knows a compressed snapshot only by its name, and some releases unpack it into the working directory.
  if ((await text(createReadStream(snapshot, { end: 3 }))) === 'PK\x03\x04')
    throw new Error('The snapshot is compressed. Unzip it, and restore the file inside. Nothing was stopped.');
  const own = cluster.token ? passwordOf(cluster.token) : record.credentials?.serverPassword;
  const password = token === undefined ? own : passwordOf(token);
  if (!password) throw new Error('The token of the snapshot is needed. Name its file with -token-file.');
  const matches = await tokenMatches(snapshot, password);
  if (matches === false)
    throw new Error('The snapshot was taken under another token. Name its file with -token-file. Nothing was stopped.');
  if (matches === undefined && own !== undefined && password !== own) {
    throw new Error("The token is not the cluster's, and cannot be checked against this file. Nothing was stopped.");
  }
  if (cluster.token && password !== own)
    throw new Error("The snapshot's token differs from the token argument. Set that to the snapshot's first.");
  return password;
}

function setAside(dataDirectory: string, aside: string): string {
  const server = `${dataDirectory}/server`;
  return `mkdir -p ${aside}; chmod 700 ${aside}
for item in ${SERVER_DATA}; do if [ -e ${server}/$item ] || [ -h ${server}/$item ]; then mv ${server}/$item ${aside}/; fi; done`;
}

async function upload(machine: Machine, snapshot: string, path: string): Promise<void> {
  const { size, sha256: sum } = await hashFile(snapshot);
  const script = `mkdir -p ${workDirectory(machine.place)}; rm -f ${path}; (umask 077; head -c ${size} >${path})
case $(sha256sum <${path}) in ${sum}*) ;; *) echo 'It was damaged on the way.' >&2; exit 1 ;; esac`;
  await machine.run('send the snapshot to', script, { payload: { size, open: () => createReadStream(snapshot) } });
}

/** If k3s refuses the snapshot, the server gets its data, binary and files back. */
async function reset(session: Session, installer: Installer, node: Node, path: string, aside: string): Promise<number> {
  const { machine } = node;
  const { facts: before, place, binary, service } = machine;
  const server = `${place.dataDirectory}/server`;
  await machine.run(
    'prepare',
    `${setAside(place.dataDirectory, aside)}\nif [ -e ${binary} ]; then ln -f ${binary} ${binary}.previous; fi`,
  );
  try {
    const whileStopped = `(set -a; . ${service.envPath}; exec ${binary} server --cluster-reset --cluster-reset-restore-path=${path} --etcd-s3=false) </dev/null >&2
rm -f ${path} ${binary}.previous ${rotationFile(place)}
${dropPasswords(place)}`;
    return await installer.install(node, { backUp: true, whileStopped });
  } catch (error) {
    session.signal.throwIfAborted();
    const script = `for item in ${SERVER_DATA}; do rm -rf ${server}/$item; if [ -e ${aside}/$item ] || [ -h ${aside}/$item ]; then mv ${aside}/$item ${server}/; fi; done
rmdir ${aside}; rm -f ${path}; if [ -e ${binary}.previous ]; then mv -f ${binary}.previous ${binary} 2>/dev/null || rm -f ${binary}.previous; fi`;
    await machine.run('put back the data of', script);
    await installer.putBack(machine, before);
    throw error;
  }
}

export async function restoreSnapshot(session: Session, installer: Installer, order: RestoreOrder): Promise<void> {
  const { cluster, options, record: before } = session;
  const snapshot = resolve(options.directory, order.snapshot);
  const serverPassword = await checkedPassword(session, snapshot, order.token);
  const node = session.servers.find((server) => !tenantOf(session, server));
  if (!node) throw new Error('Every server would change its name. Keep the name of one, or give a new host.');
  const { machine: first } = node;
  const path = `${workDirectory(first.place)}/restore.db`;
  await installer.staging.stageAll();
  session.announce(`Restoring the snapshot on ${first.name}`);
  await upload(first, snapshot, path);

  const running = session.allMachines.filter((machine) =>
    session.leaving.has(machine) ? session.owns(machine) : machine.facts.services.includes(machine.place.role),
  );
  const others = session.members.filter((machine) => machine !== first && !session.leaving.has(machine));
  const agentPassword = passwordOf(cluster.agentToken ?? before.credentials?.agentPassword ?? generatePassword());
  const asideOn = ({ place }: Machine): string => `${place.dataDirectory}/server/before-restore-${Date.now()}`;
  await inParallel(running, (machine) => machine.run('stop k3s on', machine.service.stop));
  for (const machine of session.members) {
    machine.serving = false;
    machine.learn({ database: undefined, credentials: undefined, rotation: undefined });
  }
  // The CAs come out of the snapshot.
  session.record = {
    ...before,
    credentials: { files: new Map(), serverPassword, agentPassword, rootKey: before.credentials?.rootKey },
  };
  const stoppedAt = await reset(session, installer, node, path, asideOn(first)).catch(async ({ message }: Error) => {
    await inParallel(
      running.filter((machine) => machine !== first),
      (machine) => machine.run('start k3s on', machine.service.start),
    );
    throw new Error(`${message}\n\nThe snapshot was not restored. The cluster has been started again as it was.`);
  });

  for (const machine of running) if (machine !== first) machine.learn({ active: false });
  await inParallel(others, (machine) =>
    machine.run(
      'set aside the data of',
      `${setAside(machine.place.dataDirectory, asideOn(machine))}\nrm -f ${rotationFile(machine.place)}`,
    ),
  );
  await learnCredentials(session, installer, node);
  await awaitApi(session, first);
  await storePasswords(session, first);
  const client = await session.kubernetes();
  await inParallel(session.nodes, ({ spec }) => deleteNodePassword(client, spec.name));
  await awaitHealthy(session, first, stoppedAt);

  const reused = session.nodes.filter((each) => tenantOf(session, each));
  await inParallel([...session.leaving], (machine) => vacate(session, machine));
  session.leaving.clear();
  for (const { machine } of reused) installer.staging.unstage(machine);
  await inParallel(reused, ({ machine }) => machine.survey());
  await readNodes(session);
  const names = new Set(session.nodes.map(({ spec }) => spec.name));
  await inParallel(
    [...session.objects.keys()].filter((name) => !names.has(name)),
    (name) => deleteNode(session, name),
  );
}
