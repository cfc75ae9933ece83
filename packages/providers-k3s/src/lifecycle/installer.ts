import { posix } from 'node:path';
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
import { dropPasswords } from './passwords.ts';
import { type Node, type Session } from './session.ts';
import { Staging } from './staging.ts';

export interface InstallOptions {
  /** Leaves an installed binary as it is, for a restart that must not be an upgrade. */
  readonly keepVersion?: boolean;
  /** Keeps the present files for `putBack`. */
  readonly backUp?: boolean;
  /** Script to run while k3s is stopped. */
  readonly whileStopped?: string;
}

// BusyBox may not know %N, which then reads as no fraction.
const PRINT_CLOCK = 'echo "@stopped $(date +%s.%N)"';

function stoppedAt(output: string): number {
  return Math.floor(Number.parseFloat(/^@stopped (\S+)/m.exec(output)?.[1] ?? '0') * 1000);
}

/** Before October 2025, a server goes on with a certificate that the old CA signed unless it finds this file. */
function renewServingCertificate({ dataDirectory }: Place): string {
  const tls = `${dataDirectory}/server/tls`;
  return `if [ -d ${tls} ]; then touch ${tls}/dynamic-cert-regenerate; fi`;
}

function backupFolder({ place }: Machine): string {
  return `${workDirectory(place)}/previous`;
}

/** Each file that an install replaces, with the place of its copy. */
function backups(machine: Machine): { path: string; copy: string }[] {
  const { envPath, unitPath } = machine.service;
  return [...settingFiles, JOIN_FILE, MARK_FILE, envPath, unitPath].map((path, index) => ({
    path,
    copy: `${backupFolder(machine)}/${index}-${posix.basename(path)}`,
  }));
}

function backUp(machine: Machine): string {
  const folder = backupFolder(machine);
  const copying = backups(machine).map(({ path, copy }) => `if [ -e ${path} ]; then cp -p ${path} ${copy}; fi`);
  return [`rm -rf ${folder}; mkdir -p ${folder}; chmod 700 ${folder}`, ...copying].join('\n');
}

/** Puts a node's files on its host and starts k3s from them. */
export class Installer {
  readonly staging: Staging;
  private readonly session: Session;

  constructor(session: Session) {
    this.session = session;
    this.staging = new Staging(session);
  }

  /** One command stops k3s, replaces its files and starts it. Gives the time of the stop, by the host's clock. */
  async install(node: Node, options: InstallOptions = {}): Promise<number> {
    const { machine, configuration } = node;
    const { service, facts, place } = machine;
    const { credentials, version } = this.session;
    const upgrades = !(options.keepVersion && facts.version);
    if (upgrades) await this.staging.stage(machine);
    const rotates = place.role === 'server' && this.session.isRotating;
    // Before March 2025, a server with `server` set takes the CAs from that peer's disk, which still has the old ones.
    const { script: membership, ...membershipFacts } = this.membership(
      node,
      rotates && this.session.hasJoined(machine),
    );
    const script = [
      // Once k3s is down, losing the connection must not leave it so.
      `trap '' HUP TERM PIPE`,
      options.backUp ? backUp(machine) : '',
      service.stop,
      PRINT_CLOCK,
      membership,
      ...settingFiles.map((path) =>
        configuration.files.has(path) ? putFile(path, configuration.files.get(path)!) : `rm -f ${path}`,
      ),
      putFile(service.envPath, configuration.env),
      putFile(service.unitPath, service.unitText, service.unitMode),
      ...(upgrades ? this.staging.unpacking(machine) : []),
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
    const { service } = machine;
    this.session.announce(`Putting back the configuration of ${machine.name}`);
    this.session.show(machine, 'Putting back its configuration');
    const restoring = backups(machine).map(
      ({ path, copy }) => `if [ -e ${copy} ]; then cp -p ${copy} ${path}; else rm -f ${path}; fi`,
    );
    const script = [service.stop, PRINT_CLOCK, ...restoring, service.reload, before.active ? service.start : ''];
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
}
