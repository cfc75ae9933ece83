import { execFile } from 'node:child_process';
import { existsSync, lstatSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { program } from '../../programs.ts';
import { ANY_ADDRESS, fixture, SSH_PORT, SshdHost } from '../../sshd-host.ts';
import type { Lab } from './lab.ts';
import { Services } from './services.ts';

export interface MachineOptions {
  readonly init?: 'systemd' | 'openrc';
  /** As `Name=value`. */
  readonly sshd?: readonly string[];
}

export interface Faults {
  /** The node registers, but does not become Ready. */
  neverReady?: boolean;
  /** The server joins etcd, but stays a learner. */
  neverVoter?: boolean;
}

export const template = (name: string): string => readFileSync(fixture(`k3s-stand-in/${name}`), 'utf8');

/** A host with a real sshd, its own disk and network, and a stand-in for its init system. It starts without k3s. */
export class Machine {
  readonly lab: Lab;
  readonly name: string;
  readonly host: SshdHost;
  readonly services: Services;
  /** Every call of k3s or the init system, as its words. */
  readonly commands: string[][] = [];
  /** How many HTTP requests its k3s has had. */
  requests = 0;
  faults: Faults = {};
  ipv4: string;
  ipv6: string;
  private readonly options: MachineOptions;

  constructor(lab: Lab, name: string, options: MachineOptions) {
    this.lab = lab;
    this.name = name;
    this.options = options;
    this.host = new SshdHost(name, ANY_ADDRESS, lab.publicKey, join(lab.folder, `sshd-${lab.machines.length}.log`));
    this.services = new Services(this, options.init ?? 'systemd');
  }

  async boot(): Promise<this> {
    await this.host.start(`ListenAddress=[::]:${SSH_PORT}`, ...(this.options.sshd ?? []));
    Object.assign(this, await this.lab.network.attach(this.host.pid));
    this.write('/run/lab/relay', template('relay'), 0o755);
    this.write('/run/lab/relay-address', `${this.lab.relayAddress}\n`, 0o644);
    await this.shell(template('prepare.sh'), this.ipv4, this.ipv6, this.services.init);
    return this;
  }

  get isOn(): boolean {
    return this.host.pid !== undefined;
  }

  /** Runs a script as root, without SSH. */
  async shell(script: string, ...args: string[]): Promise<string> {
    const namespaces = [`--target=${this.host.pid}`, '--mount', '--net', '--uts'];
    const env = { PATH: '/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin' };
    return (await promisify(execFile)(program('nsenter'), [...namespaces, 'sh', '-c', script, 'sh', ...args], { env }))
      .stdout;
  }

  has(path: string): boolean {
    return lstatSync(this.host.path(path), { throwIfNoEntry: false }) !== undefined;
  }

  read(path: string): string | undefined {
    return existsSync(this.host.path(path)) ? this.host.read(path) : undefined;
  }

  list(folder: string): string[] {
    return this.has(folder) ? this.host.list(folder) : [];
  }

  write(path: string, content: string | Uint8Array, mode = 0o600): void {
    mkdirSync(this.host.path(dirname(path)), { recursive: true });
    writeFileSync(this.host.path(path), content, { mode });
  }

  remove(path: string): void {
    rmSync(this.host.path(path), { recursive: true, force: true });
  }

  /** Stops every service, and starts those that are enabled. */
  async reboot(): Promise<void> {
    await this.services.stopAll();
    this.services.startEnabled();
  }

  /** As if the machine had been imaged again, with the same address and host keys. */
  async wipe(): Promise<void> {
    await this.services.stopAll();
    this.faults = {};
    await this.shell(`rm -rf /etc/rancher /var/lib/rancher /usr/local/bin/* /var/log/k3s* /tmp/* /etc/init.d/k3s* \\
      /etc/runlevels/default/k3s* /etc/systemd/system/k3s* /etc/systemd/system/multi-user.target.wants/k3s*`);
    this.services.forget();
  }

  /** For good. */
  async powerOff(): Promise<void> {
    await this.services.stopAll();
    await this.host.stop();
  }
}
