import { createReadStream } from 'node:fs';
import { resolve } from 'node:path';
import { cacheDirectoryFor, type Artifact } from '@clusterkit/artifacts';
import { quoteShell } from '@clusterkit/providers-core/hosts';
import { isComplete } from '../credentials/credentials.ts';
import type { Facts } from '../host/facts.ts';
import {
  imagesFile,
  JOIN_FILE,
  joinSetting,
  joinText,
  MARK_FILE,
  markFor,
  settingFiles,
  workDirectory,
  type Place,
} from '../host/layout.ts';
import type { Machine } from '../host/machine.ts';
import { putFile } from '../host/shell.ts';
import { architectureOf, Release } from '../release/release.ts';
import { dropPasswords } from './passwords.ts';
import { inParallel, type Node, type Session } from './session.ts';
import { fetchFile } from '../host/download.ts';

export interface InstallOptions {
  /** Leaves an installed binary as it is, for a restart that must not be an upgrade. */
  readonly keepVersion?: boolean;
  /** Keeps the present files for `putBack`. */
  readonly backUp?: boolean;
  /** Script to run while k3s is stopped. */
  readonly whileStopped?: string;
}

type Kind = 'binary' | 'images';

/** Fewer, larger reads cost less. Each host holds a few such pieces. */
const READ_BYTES = 256 * 1024;

// BusyBox may not know %N, which then reads as no fraction.
const PRINT_CLOCK = 'echo "@stopped $(date +%s.%N)"';

function stoppedAt(output: string): number {
  return Math.floor(Number.parseFloat(/^@stopped (\S+)/m.exec(output)?.[1] ?? '0') * 1000);
}

function stagedPath(machine: Machine, kind: Kind): string {
  return kind === 'binary' ? `${machine.binary}.staged` : `${workDirectory(machine.place)}/images.staged`;
}

/** Before October 2025, a server goes on with a certificate that the old CA signed unless it finds this file. */
function renewServingCertificate({ dataDirectory }: Place): string {
  const tls = `${dataDirectory}/server/tls`;
  return `if [ -d ${tls} ]; then touch ${tls}/dynamic-cert-regenerate; fi`;
}

function replaceableFiles({ service }: Machine): string[] {
  return [...settingFiles, JOIN_FILE, MARK_FILE, service.envPath, service.unitPath];
}

/** Puts a node's files on its host and starts k3s from them. */
export class Installer {
  private readonly session: Session;
  private readonly release: Release;
  private readonly staged = new Map<Machine, Set<Kind>>();

  constructor(session: Session) {
    const { cluster, options, signal, version } = session;
    this.session = session;
    this.release = new Release({
      version,
      url: cluster.releaseUrl,
      directory: cluster.releaseDirectory && resolve(options.directory, cluster.releaseDirectory),
      cacheDirectory: cacheDirectoryFor(options.env),
      env: options.env,
      signal,
      onProgress: (name, bytes) => session.show({ name }, 'Downloading', { bytes }),
    });
  }

  /** Brings the release to a host and checks it there, without touching what runs. */
  async stage(machine: Machine): Promise<void> {
    const staged = this.staged.get(machine) ?? new Set();
    this.staged.set(machine, staged);
    for (const kind of this.missing(machine)) {
      if (!staged.has(kind)) await this.transfer(machine, kind);
      staged.add(kind);
    }
  }

  stageAll(): Promise<void> {
    return inParallel(this.session.nodes, ({ machine }) => this.stage(machine));
  }

  /** For a host from which k3s has been removed. */
  unstage(machine: Machine): void {
    this.staged.delete(machine);
  }

  /** One command stops k3s, replaces its files and starts it. Gives the time of the stop, by the host's clock. */
  async install(node: Node, options: InstallOptions = {}): Promise<number> {
    const { machine, configuration } = node;
    const { service, facts, place } = machine;
    const { credentials, version } = this.session;
    const upgrades = !(options.keepVersion && facts.version);
    if (upgrades) await this.stage(machine);
    const rotates = place.role === 'server' && this.session.isRotating;
    // Before March 2025, a server with `server` set takes the CAs from that peer's disk, which still has the old ones.
    const { script: membership, ...membershipFacts } = this.membership(
      node,
      rotates && this.session.hasJoined(machine),
    );
    const script = [
      // Once k3s is down, losing the connection must not leave it so.
      `trap '' HUP TERM PIPE`,
      options.backUp ? this.backUp(machine) : '',
      service.stop,
      PRINT_CLOCK,
      membership,
      ...settingFiles.map((path) =>
        configuration.files.has(path) ? putFile(path, configuration.files.get(path)!) : `rm -f ${path}`,
      ),
      putFile(service.envPath, configuration.env),
      putFile(service.unitPath, service.unitText, service.unitMode),
      ...(upgrades ? this.missing(machine).map((kind) => this.unpack(machine, kind)) : []),
      rotates ? `${dropPasswords(place)}\n${renewServingCertificate(place)}` : '',
      options.whileStopped ?? '',
      service.reload,
      facts.enabled ? '' : service.enable,
      'trap - HUP TERM PIPE',
      service.start,
    ];
    const activity = `${facts.active ? 'Restarting' : 'Starting'} the ${place.role}`;
    this.session.announce(`${activity} ${machine.name}`);
    this.session.show(machine, activity);
    machine.serving = false;
    const output = await machine.run('install k3s on', script.join('\n'));
    machine.learn({
      ...membershipFacts,
      ...(upgrades && { version, images: [imagesFile(place, version)] }),
      services: [place.role],
      active: true,
      enabled: true,
      unitText: service.unitText,
      configDigest: configuration.digest,
      ...(place.role === 'server' && {
        credentials: isComplete(credentials) ? credentials : undefined,
        database: this.session.cluster.datastore ? undefined : 'etcd',
      }),
    });
    return stoppedAt(output);
  }

  /** Undoes an `install` that had `backUp`. */
  async putBack(machine: Machine, before: Facts): Promise<number> {
    const { service, place } = machine;
    this.session.announce(`Putting back the configuration of ${machine.name}`);
    this.session.show(machine, 'Putting back its configuration');
    const restore = (path: string, index: number): string => {
      const copy = `${workDirectory(place)}/previous/${index}-${path.split('/').pop()}`;
      return `if [ -e ${copy} ]; then cp -p ${copy} ${path}; else rm -f ${path}; fi`;
    };
    const script = [
      service.stop,
      PRINT_CLOCK,
      ...replaceableFiles(machine).map(restore),
      service.reload,
      before.active ? service.start : '',
    ];
    const output = await machine.run('put back the configuration of', script.join('\n'));
    machine.learn(before);
    return stoppedAt(output);
  }

  /** Rewrites how a running node would join, if that has changed. It needs no restart. */
  async updateMembership(node: Node): Promise<void> {
    const { machine } = node;
    const { script, ...facts } = this.membership(node);
    if (facts.joinText === machine.facts.joinText && JSON.stringify(facts.mark) === JSON.stringify(machine.facts.mark))
      return;
    await machine.run('configure', script);
    machine.learn(facts);
  }

  private membership(
    { machine, spec }: Node,
    alone: boolean = false,
  ): Pick<Facts, 'mark' | 'joinText'> & { script: string } {
    const { cluster, credentials, record } = this.session;
    const mark = markFor(cluster, record.id, machine.place, credentials);
    const text = joinText(cluster, spec, credentials, alone ? undefined : this.joinUrl(machine));
    return { mark, joinText: text, script: `${putFile(MARK_FILE, JSON.stringify(mark))}\n${putFile(JOIN_FILE, text)}` };
  }

  /** Only a server with no peer keeps `cluster-init`, with which an emptied disk would found a second cluster. */
  private joinUrl(machine: Machine): string | undefined {
    const { session } = this;
    if (machine.place.role === 'server' && (session.cluster.datastore || machine.facts.database === 'sqlite'))
      return undefined;
    const joined = session.hasJoined(machine);
    const peers = session.members.filter(
      (peer) => peer !== machine && (joined ? !session.leaving.has(peer) : peer.serving),
    );
    const present = joinSetting(machine.facts.joinText, 'server');
    return (peers.find(({ joinUrl }) => joinUrl === present) ?? peers.find(({ serving }) => serving) ?? peers[0])
      ?.joinUrl;
  }

  private missing({ facts, place }: Machine): Kind[] {
    const { version, cluster } = this.session;
    const lacksImages = cluster.airgap && !facts.images.includes(imagesFile(place, version));
    return [...(facts.version === version ? [] : ['binary' as const]), ...(lacksImages ? ['images' as const] : [])];
  }

  private async transfer(machine: Machine, kind: Kind): Promise<void> {
    const asset = await this.release.asset(kind, architectureOf(machine.facts.machine)!);
    this.session.announce(`Bringing ${asset.name} ${this.session.version} to ${machine.name}`);
    this.session.show(machine, `Fetching ${asset.name}`);
    const path = stagedPath(machine, kind);
    const file = this.session.cluster.download === 'push' ? await this.release.file(asset) : undefined;
    const program = machine.facts.missingPrograms.includes('curl') ? 'wget' : 'curl';
    const proxies = Array.from(this.session.cluster.env ?? [], ([name, value]) =>
      /_proxy$/i.test(name) ? `export ${name}=${quoteShell(value)}\n` : '',
    );
    // What is pushed is hashed as it arrives. A write that fails spoils the sum.
    const receive = file
      ? `sum=$(head -c ${file.size} | { tee ${path} || echo unwritten; } | sha256sum)`
      : `${proxies.join('')}${fetchFile(asset.url, path, program)}\nsum=$(sha256sum <${path})`;
    const script = `mkdir -p ${path.slice(0, path.lastIndexOf('/'))}
trap 'rm -f ${path}' EXIT
${receive}
[ "\${sum%% *}" = ${asset.sha256} ] || { echo "It has the SHA-256 \${sum%% *}, but ${asset.sha256} was expected." >&2; exit 1; }
trap - EXIT`;
    const payload = file && {
      size: file.size,
      open: (): AsyncIterable<Uint8Array> => this.send(machine, asset.name, file),
    };
    await machine.run(`bring ${asset.name} to`, script, { payload });
    this.session.show(machine, 'Waiting for its turn', { status: 'waiting' });
  }

  private async *send(machine: Machine, name: string, { path, size }: Artifact): AsyncIterable<Uint8Array> {
    let received = 0;
    for await (const chunk of createReadStream(path, { highWaterMark: READ_BYTES }) as AsyncIterable<Buffer>) {
      this.session.show(machine, `Receiving ${name}`, { bytes: { received, total: size } });
      received += chunk.length;
      yield chunk;
    }
  }

  private unpack(machine: Machine, kind: Kind): string {
    const { binary, place } = machine;
    const staged = stagedPath(machine, kind);
    if (kind === 'images') {
      const folder = `${place.dataDirectory}/agent/images`;
      return `mkdir -p ${folder}; rm -f ${folder}/k3s-airgap-images-*; mv ${staged} ${imagesFile(place, this.session.version)}`;
    }
    const link = `${this.session.cluster.binDirectory}/$tool`;
    return `chmod 755 ${staged}; mv -f ${staged} ${binary}
if command -v restorecon >/dev/null; then restorecon ${binary} || true; fi
for tool in kubectl crictl ctr; do command -v $tool >/dev/null || [ -e ${link} ] || ln -sf k3s ${link}; done`;
  }

  private backUp(machine: Machine): string {
    const folder = `${workDirectory(machine.place)}/previous`;
    const copy = (path: string, index: number): string =>
      `if [ -e ${path} ]; then cp -p ${path} ${folder}/${index}-${path.split('/').pop()}; fi`;
    return [`rm -rf ${folder}; mkdir -p ${folder}; chmod 700 ${folder}`, ...replaceableFiles(machine).map(copy)].join(
      '\n',
    );
  }
}
