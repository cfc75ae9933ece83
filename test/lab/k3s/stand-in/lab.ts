// A STAND-IN for a data centre that can run k3s. README.md says what is real here and what is not.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { program } from '../../programs.ts';
import type { Datastore } from './datastore.ts';
import { Machine, type MachineOptions } from './machine.ts';
import { Network } from './network.ts';
import { createRelay } from './relay.ts';
import { Releases } from './releases.ts';
import { SQLITE, WAL } from './server-files.ts';

/** Adds up the time during which at least one k3s is starting. */
class Stopwatch {
  milliseconds = 0;
  private running = 0;
  private since = 0;

  /** Gives the function that ends this start. Only its first call counts. */
  begin(): () => void {
    if (this.running++ === 0) this.since = performance.now();
    let hasEnded = false;
    return () => {
      if (!hasEnded && --this.running === 0) this.milliseconds += performance.now() - this.since;
      hasEnded = true;
    };
  }
}

export class Lab {
  readonly folder = mkdtempSync(join(tmpdir(), 'clusterkit-k3s-'));
  readonly network: Network;
  readonly releases = new Releases();
  readonly machines: Machine[] = [];
  readonly datastores = new Map<string, Datastore>();
  /** External databases, by endpoint. Nothing dials one. */
  readonly databases = new Map<string, Promise<Datastore>>();
  readonly stopwatch = new Stopwatch();
  readonly privateKey: string;
  readonly publicKey: string;
  /** How long a learner waits to be promoted. */
  promotionMs = 50;
  /** Runs before each call of k3s or the init system. If it throws, that call fails and does nothing. */
  beforeCommand: ((machine: Machine, command: string) => unknown) | undefined;
  private readonly events: string[] = [];
  private readonly relay = createRelay(this);

  constructor(networkId: number) {
    this.network = new Network(networkId);
    const key = join(this.folder, 'id');
    execFileSync(program('ssh-keygen'), ['-q', '-t', 'ed25519', '-N', '', '-C', 'lab', '-f', key]);
    [this.privateKey, this.publicKey] = [readFileSync(key, 'utf8'), readFileSync(`${key}.pub`, 'utf8')];
  }

  async open(): Promise<this> {
    await this.network.create();
    for (const server of [this.relay, this.releases.server])
      await once(server.listen(0, this.network.gateway), 'listening');
    return this;
  }

  get relayAddress(): string {
    return `${this.network.gateway}/${this.relay.address().port}`;
  }

  boot(names: readonly string[], options: MachineOptions = {}): Promise<Machine[]> {
    const booting = names.map((name) => {
      const machine = new Machine(this, name, options);
      this.machines.push(machine);
      return machine.boot();
    });
    return Promise.all(booting);
  }

  record(event: string): void {
    this.events.push(event);
  }

  /** What has happened since the last call, such as `stop s1`, `member added s2` or `quorum lost`. */
  takeEvents(): string[] {
    return this.events.splice(0);
  }

  /** The data that a server's disk holds. */
  datastoreOn(machine: Machine): Datastore | undefined {
    const id = [WAL, SQLITE].map((path) => machine.read(`/var/lib/rancher/k3s/${path}`)).find(Boolean);
    return this.datastores.get(id);
  }

  /** Ends the etcd and API server of each cluster whose data no disk holds any more. */
  async discardAbandoned(): Promise<void> {
    const held = new Set(this.machines.filter(({ isOn }) => isOn).map((machine) => this.datastoreOn(machine)));
    for (const datastore of this.datastores.values()) {
      if (!held.has(datastore) && datastore.servers.size === 0 && datastore.kind !== 'external')
        await datastore.discard();
    }
  }

  /** Leaves no machine and no cluster. */
  async clear(): Promise<void> {
    await Promise.all(this.machines.map((machine) => machine.powerOff()));
    await Promise.all([...this.datastores.values()].map((datastore) => datastore.discard()));
    this.databases.clear();
    this.beforeCommand = undefined;
    this.takeEvents();
  }

  async close(): Promise<void> {
    await this.clear();
    this.relay.close();
    this.releases.server.close().closeAllConnections();
    await this.network.remove();
    rmSync(this.folder, { recursive: true, force: true });
  }
}
