import { spawn } from 'node:child_process';
import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { program } from './programs.ts';

export const ANY_ADDRESS = '0.0.0.0';
export const SSH_PORT = 2222;
export const LAB_PASSWORD = 'lab-password';

export function fixture(path: string): string {
  return fileURLToPath(new URL(`fixtures/${path}`, import.meta.url));
}

/**
 * A real sshd with its own /etc, /var/lib, /tmp and home folders, and the users `root` and `lab`. With the address
 * `ANY_ADDRESS` it has a network of its own too, which starts with no interface.
 */
export class SshdHost {
  readonly name: string;
  readonly address: string;
  private readonly publicKey: string;
  private readonly logPath: string;
  private sshd?: ChildProcess;

  constructor(name: string, address: string, publicKey: string, logPath: string) {
    this.name = name;
    this.address = address;
    this.publicKey = publicKey;
    this.logPath = logPath;
  }

  /** Each start is a new machine, with empty folders and new host keys. `settings` are sshd's, as `Name=value`. */
  async start(...settings: string[]): Promise<this> {
    if (!/^\s*0\s+0\s+\d{5,}/.test(readFileSync('/proc/self/uid_map', 'utf8')) || process.getuid?.() !== 0) {
      throw new Error('Lab hosts need root, to give sshd its users. Run: sudo env "PATH=$PATH" npm run test:lab');
    }
    for (const name of ['sshd', 'sudo']) program(name);
    await this.stop();
    const host = [fixture('host.sh'), this.name, `${this.address}:${SSH_PORT}`, this.publicKey];
    const options = settings.flatMap((setting) => ['-o', setting]);
    const log = openSync(this.logPath, 'w');
    const namespaces = ['--mount', '--uts', ...(this.address === ANY_ADDRESS ? ['--net'] : [])];
    this.sshd = spawn('unshare', [...namespaces, 'sh', ...host, ...options], { stdio: ['ignore', log, log] });
    closeSync(log);
    while (!this.log().includes('Server listening')) {
      if (this.sshd.exitCode !== null) throw new Error(`${this.name} did not start:\n${this.log()}`);
      await sleep(20);
    }
    return this;
  }

  async stop(): Promise<void> {
    const { sshd } = this;
    this.sshd = undefined;
    if (sshd?.exitCode === null && sshd.kill()) await once(sshd, 'exit');
  }

  /** Undefined while the host is off. */
  get pid(): number | undefined {
    return this.sshd?.pid;
  }

  /** Where this test can see a file of the host. */
  path(remote: string): string {
    return `/proc/${this.pid}/root${remote}`;
  }

  read(remote: string): string {
    return readFileSync(this.path(remote), 'utf8');
  }

  list(remote: string): string[] {
    return readdirSync(this.path(remote)).sort();
  }

  hostKey(type: 'ed25519' | 'ecdsa' = 'ed25519'): string {
    return this.read(`/run/lab/${type}.pub`);
  }

  log(): string {
    return readFileSync(this.logPath, 'utf8');
  }

  get connections(): number {
    return this.log().match(/^Connection from /gm)?.length ?? 0;
  }

  /** How many commands sshd has started. */
  get sessions(): number {
    return this.log().match(/^Starting session: /gm)?.length ?? 0;
  }
}
