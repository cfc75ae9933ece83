// Which credentials a run starts from, and how a running cluster moves to new ones.
import { quoteShell } from '@clusterkit/providers-core/hosts';
import { parsePrivateKey } from '@clusterkit/providers-core/x509';
import {
  bundleOf,
  changedFiles,
  generateAuthorities,
  generateCertificates,
  generateRoot,
  generateServiceKey,
  SERVICE_KEY,
  type AuthorityFiles,
} from '../credentials/authorities.ts';
import { credentialsStamp, stringifyWithFiles, type Credentials } from '../credentials/credentials.ts';
import { requireFile } from '../credentials/kubeconfig.ts';
import { generatePassword, passwordOf } from '../credentials/tokens.ts';
import { rotationFile, type Rotation } from '../host/facts.ts';
import { workDirectory } from '../host/layout.ts';
import type { Machine } from '../host/machine.ts';
import { putFile } from '../host/shell.ts';
import { checkCaRotation, checkCredentials, checkNewAgents, NO_AGENT_TOKEN } from '../spec/edits.ts';
import { refuseIfAny, SpecError, type Cluster } from '../spec/spec.ts';
import { storePasswords } from './passwords.ts';
import { inParallel, type Session } from './session.ts';
import { liveCredentials, runningVersion } from './status.ts';

export const rotatables = ['token', 'agent-token', 'ca', 'service-key', 'certificates'] as const;

export interface RotationOrder {
  readonly what: (typeof rotatables)[number];
  /** Allows CAs under another root. Every pod must then be restarted. */
  readonly force?: boolean;
}

/** What the cluster starts with, should it turn out not to exist yet. */
export async function firstCredentials({ cluster, record: { credentials: earlier } }: Session): Promise<Credentials> {
  const root = !earlier && !cluster.certificates && cluster.generateCertificates ? await generateRoot() : undefined;
  return {
    files: cluster.certificates ?? earlier?.files ?? (root ? await generateCertificates(root) : new Map()),
    serverPassword: passwordOf(cluster.token ?? earlier?.serverPassword ?? generatePassword()),
    agentPassword: passwordOf(cluster.agentToken ?? earlier?.agentPassword ?? generatePassword()),
    rootKey: root?.key ?? earlier?.rootKey,
  };
}

async function newAuthorities(
  { files, rootKey }: Credentials,
  force: boolean | undefined,
): Promise<Partial<Credentials>> {
  const last = bundleOf(requireFile(files, 'server-ca.crt')).at(-1)!;
  const known = rootKey && last.x509.checkPrivateKey(parsePrivateKey(rootKey));
  if (!known && !force) {
    throw new Error(
      "The key of this cluster's root is not known, so new CAs need a new root. Add -force, and restart every pod afterwards.",
    );
  }
  const root = known && !force ? { certificate: last.pem, key: rootKey } : await generateRoot();
  return { files: new Map([...files, ...(await generateAuthorities(root))]), rootKey: root.key };
}

/** What the spec sets, and a new value for whatever is to be rotated and is not set there. */
async function wantedCredentials(
  cluster: Cluster,
  live: Credentials,
  order: RotationOrder | undefined,
): Promise<Credentials> {
  const changed = changedFiles(live.files, cluster.certificates ?? new Map());
  const wanted: Credentials = {
    ...live,
    files: new Map([...live.files, ...changed]),
    serverPassword: passwordOf(cluster.token ?? live.serverPassword),
    agentPassword: cluster.agentToken ? passwordOf(cluster.agentToken) : live.agentPassword,
  };
  const fromSpec = (argument: string, differs: boolean): Credentials => {
    if (differs) return wanted;
    const detail =
      'The configuration sets it, so give the new value there. With k3s_certificates, change a revision argument.';
    throw new SpecError([{ path: [argument], summary: 'Nothing to rotate to', detail }]);
  };
  switch (order?.what) {
    case 'token':
      if (cluster.token) return fromSpec('token', wanted.serverPassword !== live.serverPassword);
      return { ...wanted, serverPassword: generatePassword() };
    case 'agent-token':
      if (cluster.agentToken) return fromSpec('agentToken', wanted.agentPassword !== live.agentPassword);
      return { ...wanted, agentPassword: generatePassword() };
    case 'ca':
      if (cluster.certificates) return fromSpec('certificates', changed.size > 0);
      return { ...wanted, ...(await newAuthorities(live, order.force)) };
    case 'service-key':
      if (cluster.certificates?.has(SERVICE_KEY)) return fromSpec('certificates', changed.has(SERVICE_KEY));
      return {
        ...wanted,
        files: new Map([...wanted.files, [SERVICE_KEY, await generateServiceKey(live.files.get(SERVICE_KEY))]]),
      };
    default:
      return wanted;
  }
}

/** Sets the credentials that the cluster has now, and gives the rotation that it is to go through, if any. */
export async function settleCredentials(
  session: Session,
  first: Credentials,
  order: RotationOrder | undefined,
): Promise<Rotation | undefined> {
  const { cluster, record, members } = session;
  const live = liveCredentials(session) ?? (members.length > 0 || record.uid ? record.credentials : undefined);
  if (!live) {
    session.record = { ...record, credentials: first };
    return undefined;
  }
  const begun = members.find(({ facts }) => facts.rotation)?.facts.rotation;
  const current = begun?.stored ? begun.credentials : live;
  session.record = { ...record, credentials: current };
  const allowed = { newToken: order?.what === 'token', newRoot: order?.force };
  refuseIfAny(checkCredentials(begun?.credentials ?? current, cluster, begun ? {} : allowed));
  if (begun) return begun;

  const credentials = await wantedCredentials(cluster, live, order);
  if (changedFiles(live.files, credentials.files).size > 0)
    refuseIfAny(checkCaRotation(members.map((machine) => runningVersion(session, machine))));
  if (!credentials.agentPassword && session.agents.length > 0) {
    const joined = new Set(
      session.agents.filter(({ machine }) => session.hasJoined(machine)).map(({ spec }) => spec.name),
    );
    refuseIfAny(checkNewAgents(cluster, (name) => joined.has(name)));
    session.options.onWarning?.('The agents hold the server token', NO_AGENT_TOKEN);
  }
  const same = credentialsStamp(credentials, 'server') === credentialsStamp(live, 'server');
  return same ? undefined : { credentials, force: order?.force ?? false, stored: false };
}

async function note(machine: Machine, rotation: Rotation): Promise<void> {
  await machine.run(
    'note the rotation on',
    `${putFile(rotationFile(machine.place), stringifyWithFiles(rotation))}\nsync ${rotationFile(machine.place)} || true`,
  );
  machine.learn({ rotation });
}

/** Only the `changed` files are staged: k3s would refuse a self-signed CA even if it is the one that it has. */
async function storeAuthorities(machine: Machine, changed: AuthorityFiles, force: boolean): Promise<void> {
  const { binary, place } = machine;
  const stage = `${workDirectory(place)}/rotate-ca`;
  const script = [
    `trap 'rm -rf ${stage}' EXIT`,
    ...Array.from(changed, ([name, text]) => putFile(`${stage}/server/tls/${name}`, text)),
    `${binary} certificate rotate-ca --path=${stage}/server --data-dir=${place.dataDirectory} --server=${quoteShell(machine.localUrl)}${force ? ' --force' : ''} </dev/null ||`,
    `{ rm -f ${rotationFile(place)}; exit 1; }`,
  ];
  await machine.run('rotate the CAs on', script.join('\n')).catch(async ({ message }: Error) => {
    throw new Error(`${message}\n\n${await machine.logExcerpt()}`);
  });
}

/** A new token is stored with the CAs on the server's disk, which would undo new ones, so it has a round of its own. */
export function roundsOf({ credentials: before }: Session, rotation: Rotation): Rotation[] {
  const after = rotation.credentials;
  if (before.serverPassword === after.serverPassword || changedFiles(before.files, after.files).size === 0)
    return [rotation];
  return [{ ...rotation, credentials: { ...before, serverPassword: after.serverPassword } }, rotation];
}

/** Gives the datastore the new credentials. Each node takes them up when it restarts. */
export async function beginRotation(session: Session, rotation: Rotation): Promise<void> {
  const machine = session.members.find(({ facts, serving }) => facts.rotation && serving) ?? session.leader;
  const [before, after] = [session.credentials, rotation.credentials];
  session.announce('Storing the new credentials');
  await note(machine, rotation);
  const changed = changedFiles(before.files, after.files);
  if (changed.size > 0) await storeAuthorities(machine, changed, rotation.force);
  if (before.serverPassword !== after.serverPassword) await machine.api.rotateToken(after.serverPassword);
  await note(machine, { ...rotation, stored: true });
  await session.remember({ credentials: after });
}

export async function endRotation(session: Session): Promise<void> {
  const noted = session.members.filter(({ facts }) => facts.rotation);
  // A run may have died between a server's restart and this step.
  if (noted.length > 0) await storePasswords(session, session.leader);
  await inParallel(noted, (machine) => machine.run('end the rotation on', `rm -f ${rotationFile(machine.place)}`));
}
