import { createHash, randomUUID } from 'node:crypto';
import { closeSync, existsSync, mkdirSync, openSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { quoteShell } from '@clusterkit/providers-core/hosts';
import { tokenFor } from '../credentials/credentials.ts';
import { workDirectory } from '../host/layout.ts';
import type { Machine } from '../host/machine.ts';
import type { ClusterSpec } from '../spec/spec.ts';
import { withSession, type ClusterOptions, type Session } from './session.ts';
import { liveCredentials, observe, runningVersion } from './status.ts';

function defaultPath({ cluster, options }: Session, label: string): string {
  const folder = resolve(options.directory, cluster.snapshotDirectory);
  // A snapshot holds every Secret of the cluster.
  if (mkdirSync(folder, { recursive: true, mode: 0o700 })) writeFileSync(join(folder, '.gitignore'), '*\n');
  return join(folder, `${label}-${new Date().toISOString().replace(/[-:.]/g, '')}.db`);
}

/** It travels as base64, which a terminal leaves alone. Gives the SHA-256 of what arrived. */
async function copyFrom(machine: Machine, folder: string, bytes: number, path: string): Promise<string> {
  const file = openSync(path, 'wx', 0o600);
  const hash = createHash('sha256');
  let rest = '';
  let failure: Error | undefined;
  const onOutput = (chunk: Uint8Array): void => {
    const text = rest + Buffer.from(chunk).toString().replace(/\s/g, '');
    const whole = text.length - (text.length % 4);
    const decoded = Buffer.from(text.slice(0, whole), 'base64');
    rest = text.slice(whole);
    hash.update(decoded);
    try {
      writeFileSync(file, decoded);
    } catch (error) {
      failure ??= error as Error;
    }
  };
  try {
    await machine.run('copy the snapshot from', `trap 'rm -rf ${folder}' EXIT\ncat ${folder}/* | base64`, {
      onOutput,
      bytes,
    });
  } finally {
    closeSync(file);
  }
  if (failure) throw failure;
  return hash.digest('hex');
}

async function saveSnapshot(session: Session, path: string): Promise<string> {
  if (existsSync(path)) throw new Error(`${path} exists. Choose another name.`);
  const machine = session.leader;
  session.announce(`Saving a snapshot of ${machine.name} to ${path}`);
  const folder = `${workDirectory(machine.place)}/snapshot`;
  const { bindAddress, apiPort } = machine.place;
  // k3s asks 127.0.0.1:6443 whatever its settings say. Releases before mid-2024 lack the flag.
  const server = bindAddress || apiPort !== 6443 ? ` --etcd-server=${quoteShell(machine.localUrl)}` : '';
  // Flags have the names of their config keys, because k3s refuses two spellings of one flag.
  const output = await machine.run(
    'take a snapshot on',
    `rm -rf ${folder}; mkdir -p ${folder}; chmod 700 ${folder}
${machine.binary} etcd-snapshot save${server} --name clusterkit --etcd-snapshot-dir ${folder} --etcd-s3=false --etcd-snapshot-compress=false </dev/null
set -- ${folder}/*
echo "@snapshot $(wc -c <"$1") $(sha256sum <"$1")"`,
  );
  const [, size, sum] = /^@snapshot +(\d+) (\w+)/m.exec(output) ?? [];
  if (!sum) throw new Error(`k3s on ${machine.name} wrote no snapshot into ${folder}.`);
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const draft = `${path}.${randomUUID()}`;
  try {
    if ((await copyFrom(machine, folder, Number(size), draft)) !== sum)
      throw new Error('The snapshot was damaged on its way here. Try again.');
    rmSync(`${path}.token`, { force: true });
    writeFileSync(`${path}.token`, `${tokenFor(session.credentials, 'server')}\n`, { mode: 0o600 });
    renameSync(draft, path);
  } finally {
    rmSync(draft, { force: true });
  }
  return path;
}

/** Not when an upgrade resumes: the snapshot from its start is the one to go back to. */
export async function snapshotBeforeUpgrade(session: Session): Promise<void> {
  const versions = session.members.map((machine) => runningVersion(session, machine));
  if (versions.includes(session.version)) return;
  if (session.cluster.datastore) {
    return session.options.onWarning?.(
      'No snapshot was taken before the upgrade',
      'An external datastore needs backups of its own.',
    );
  }
  await saveSnapshot(session, defaultPath(session, `before-${session.version}`));
}

/** Takes an etcd snapshot and copies it here, with its token in `PATH.token`. Gives the path. */
export function snapshotCluster(
  spec: ClusterSpec,
  options: ClusterOptions & { readonly file?: string },
): Promise<string> {
  if (spec.datastore)
    return Promise.reject(new Error('The cluster uses an external datastore. Back that up with its own tools.'));
  return withSession(
    { ...spec, agents: [] },
    { ...options, record: options.record && { ...options.record, places: [] } },
    'brief',
    async (session) => {
      await observe(session);
      const begun = session.members.find(({ facts }) => facts.rotation?.stored)?.facts.rotation;
      session.record = { ...session.record, credentials: begun?.credentials ?? liveCredentials(session) };
      return saveSnapshot(
        session,
        options.file ? resolve(options.directory, options.file) : defaultPath(session, session.cluster.name),
      );
    },
  );
}
