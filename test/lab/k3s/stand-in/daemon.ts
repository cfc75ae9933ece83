import { setTimeout as sleep } from 'node:timers/promises';
import type { Machine } from './machine.ts';
import type { Settings } from './settings.ts';

/** One run of the k3s stand-in, from its start to its exit. */
export class Daemon {
  readonly machine: Machine;
  readonly version: string;
  readonly log: (level: string, message: string) => void;
  /** Tells the init system that k3s is up. */
  readonly notify: () => void;
  settings: Settings;
  private readonly life = new AbortController();
  private readonly cleanups: (() => unknown)[] = [];

  constructor(machine: Machine, version: string, log: Daemon['log'], notify: () => void) {
    this.machine = machine;
    this.version = version;
    this.log = log;
    this.notify = notify;
  }

  get signal(): AbortSignal {
    return this.life.signal;
  }

  get nodeName(): string {
    return (this.settings.one('node-name') ?? this.machine.name).toLowerCase();
  }

  get addresses(): string[] {
    const given = this.settings.split('node-ip');
    return given.length > 0 ? given : [this.machine.ipv4];
  }

  /** A path in the data directory. */
  data(path: string): string {
    return `${this.settings.one('data-dir') ?? '/var/lib/rancher/k3s'}/${path}`;
  }

  exit(reason: string): void {
    this.life.abort(new Error(reason));
  }

  onExit(cleanup: () => unknown): void {
    this.cleanups.unshift(cleanup);
  }

  async cleanUp(): Promise<void> {
    this.exit('exited');
    for (const cleanup of this.cleanups.splice(0)) await cleanup();
  }

  async pause(milliseconds: number): Promise<void> {
    await sleep(milliseconds, undefined, { signal: this.signal }).catch(() => this.signal.throwIfAborted());
  }

  /** Tries until it works, and logs each new reason for failing. */
  async retry<Result>(waitingFor: string, attempt: () => Result | Promise<Result>): Promise<Result> {
    for (let said = ''; ; await this.pause(100)) {
      this.signal.throwIfAborted();
      try {
        return await attempt();
      } catch ({ message }) {
        if (message !== said) this.log('info', `${waitingFor}: ${message}`);
        said = message;
      }
    }
  }
}
