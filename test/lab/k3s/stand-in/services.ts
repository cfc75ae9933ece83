// What the stand-ins for systemd and OpenRC have in common: service files, and a supervisor that restarts k3s.
import { appendFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { runAgent } from './agent.ts';
import { Daemon } from './daemon.ts';
import type { Machine } from './machine.ts';
import { runServer } from './server.ts';
import { readSettings } from './settings.ts';

interface Definition {
  readonly command: string[];
  readonly environmentFiles: string[];
  /** Whether the service counts as active only once k3s says so. */
  readonly notifies: boolean;
}

/** A start that fails is tried again sooner than the real 5 seconds, which are kept for a run that was up. */
const RESTART_MS = { afterFailedStart: 300, afterRunning: 5000 };

function wordsOf(line: string): string[] {
  const words = line.match(/(?:'[^']*'|"(?:\\.|[^"\\])*"|[^\s'"])+/g) ?? [];
  const unquote = (_, single, double) => single ?? double.replace(/\\(.)/g, '$1');
  return words.map((word) => word.replace(/'([^']*)'|"((?:\\.|[^"\\])*)"/g, unquote));
}

function systemdDefinition(text: string): Definition {
  const lines = text.replaceAll('\\\n', ' ');
  const values = (key: string) => [...lines.matchAll(new RegExp(`^${key}=-?(.*)`, 'gm'))].map(([, value]) => value);
  const notifies = values('Type')[0] === 'notify';
  return { command: wordsOf(values('ExecStart')[0] ?? ''), environmentFiles: values('EnvironmentFile'), notifies };
}

function openrcDefinition(text: string, name: string): Definition {
  const value = (key: string) => wordsOf(text.split(`\n${key}=`)[1] ?? '')[0] ?? '';
  const args = wordsOf(value('command_args')).filter((word) => !/^\d?>/.test(word));
  return { command: [value('command'), ...args], environmentFiles: [`/etc/rancher/k3s/${name}.env`], notifies: false };
}

export class Service {
  state: 'inactive' | 'activating' | 'active' = 'inactive';
  restarts = 0;
  daemon: Daemon | undefined;
  readonly journal: string[] = [];
  /** As last loaded. systemd does not notice a changed unit until it is told to reload. */
  definition: Definition | undefined;
  private readonly machine: Machine;
  private readonly name: string;
  private running: { stop: AbortController; done: Promise<void> } | undefined;

  constructor(machine: Machine, name: string) {
    this.machine = machine;
    this.name = name;
  }

  start(): void {
    if (this.running) return;
    this.restarts = 0;
    this.machine.lab.record(`start ${this.machine.name}`);
    const stop = new AbortController();
    this.running = { stop, done: this.supervise(stop.signal) };
  }

  async stop(): Promise<void> {
    const { running } = this;
    if (!running) return;
    if (!running.stop.signal.aborted) this.machine.lab.record(`stop ${this.machine.name}`);
    running.stop.abort();
    this.daemon?.exit('stopped');
    await running.done;
    if (this.running === running) this.running = undefined;
  }

  private log(level: string, message: string): void {
    const line = `time="${new Date().toISOString()}" level=${level} msg=${JSON.stringify(message)}\n`;
    this.journal.push(line);
    if (this.machine.services.init === 'openrc')
      appendFileSync(this.machine.host.path(`/var/log/${this.name}.log`), line);
  }

  private async supervise(stopped: AbortSignal): Promise<void> {
    while (!stopped.aborted) {
      let wasUp = false;
      const endOfStart = this.machine.lab.stopwatch.begin();
      this.state = this.definition?.notifies ? 'activating' : 'active';
      try {
        await this.runOnce(() => {
          endOfStart();
          wasUp = true;
          this.state = 'active';
        });
      } catch ({ message }) {
        if (!stopped.aborted) this.log('fatal', message);
      }
      endOfStart();
      await this.daemon?.cleanUp();
      this.daemon = undefined;
      if (this.definition?.notifies) this.state = 'activating';
      const delay = wasUp ? RESTART_MS.afterRunning : RESTART_MS.afterFailedStart;
      await sleep(delay, undefined, { signal: stopped }).then(
        () => this.restarts++,
        () => {},
      );
    }
    this.state = 'inactive';
  }

  private async runOnce(notify: () => void): Promise<void> {
    const { machine } = this;
    const [binary, role, ...args] = this.definition?.command ?? [];
    const version = /^version=(.*)/m.exec(machine.read(binary) ?? '')?.[1];
    if (!version) throw new Error(`Failed to execute ${binary}: No such file or directory`);
    const daemon = new Daemon(machine, version, (level, message) => this.log(level, message), notify);
    this.daemon = daemon;
    daemon.log('info', `Starting the stand-in for k3s ${role} ${version}`);
    const variables = this.definition.environmentFiles.flatMap((file) => wordsOf(machine.read(file) ?? ''));
    daemon.settings = await readSettings(machine, role, args, variables, daemon.log);
    await (role === 'server' ? runServer(daemon) : runAgent(daemon));
  }
}

export class Services {
  readonly init: 'systemd' | 'openrc';
  private readonly machine: Machine;
  private readonly known = new Map<string, Service>();

  constructor(machine: Machine, init: Services['init']) {
    this.machine = machine;
    this.init = init;
  }

  fileOf(name: string): string {
    return this.init === 'systemd' ? `/etc/systemd/system/${name}.service` : `/etc/init.d/${name}`;
  }

  /** The link that makes a service start at boot. */
  linkOf(name: string): string {
    if (this.init === 'openrc') return `/etc/runlevels/default/${name}`;
    return `/etc/systemd/system/multi-user.target.wants/${name}.service`;
  }

  get(name: string): Service {
    if (!this.known.has(name)) this.known.set(name, new Service(this.machine, name));
    const service = this.known.get(name);
    if (!service.definition || this.init === 'openrc') service.definition = this.load(name);
    return service;
  }

  reload(): void {
    for (const [name, service] of this.known) service.definition = this.load(name);
  }

  get installed(): string[] {
    return ['k3s', 'k3s-agent'].filter((name) => this.machine.has(this.fileOf(name)));
  }

  get enabled(): string[] {
    return ['k3s', 'k3s-agent'].filter((name) => this.machine.has(this.linkOf(name)));
  }

  get running(): string[] {
    return [...this.known].flatMap(([name, { state }]) => (state === 'inactive' ? [] : name));
  }

  get journal(): string {
    return [...this.known.values()].flatMap(({ journal }) => journal).join('');
  }

  startEnabled(): void {
    this.reload();
    for (const name of this.enabled) this.get(name).start();
  }

  async stopAll(): Promise<void> {
    await Promise.all([...this.known.values()].map((service) => service.stop()));
  }

  forget(): void {
    this.known.clear();
  }

  private load(name: string): Definition | undefined {
    const text = this.machine.read(this.fileOf(name));
    if (text === undefined) return undefined;
    return this.init === 'systemd' ? systemdDefinition(text) : openrcDefinition(text, name);
  }
}
