import { execFileSync, spawn } from 'node:child_process';
import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, mkdtempSync, openSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';
import { program } from './programs.ts';

export const SSH_PORT = 2222;
export const LAB_PASSWORD = 'lab-password';

export function fixture(path: string): string {
  return fileURLToPath(new URL(`fixtures/${path}`, import.meta.url));
}

/** A folder that lasts as long as the test. */
export function scratchFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'clusterkit-lab-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export interface KeyPair {
  readonly path: string;
  readonly privateKey: string;
  readonly publicKey: string;
}

export function newKeyPair(type = 'ed25519'): KeyPair {
  const path = join(scratchFolder(), 'id');
  execFileSync(program('ssh-keygen'), ['-q', '-t', type, '-N', '', '-C', 'lab', '-f', path]);
  return { path, privateKey: readFileSync(path, 'utf8'), publicKey: readFileSync(`${path}.pub`, 'utf8') };
}

/** A real ssh-agent that holds these keys. Gives the environment that leads to it. */
export async function startAgent(...keys: KeyPair[]): Promise<{ SSH_AUTH_SOCK: string }> {
  const env = { SSH_AUTH_SOCK: join(scratchFolder(), 'agent') };
  const agent = spawn(program('ssh-agent'), ['-D', '-a', env.SSH_AUTH_SOCK]);
  onTestFinished(() => void agent.kill());
  await once(agent.stdout, 'data');
  execFileSync(program('ssh-add'), ['-q', ...keys.map(({ path }) => path)], { env });
  return env;
}

/**
 * A real sshd with its own /etc, /var/lib, /tmp and home folders, and the users `root` and `lab`. Its k3s, kubectl and
 * systemctl are stand-ins. Test files run side by side, so each keeps to its own 127.N.0.0/16.
 */
export class LabHost {
  readonly name: string;
  readonly address: string;
  private readonly publicKey: string;
  private readonly logPath = join(scratchFolder(), 'sshd.log');
  private sshd: ChildProcess | undefined;

  constructor(name: string, address: string, publicKey: string) {
    this.name = name;
    this.address = address;
    this.publicKey = publicKey;
    onTestFinished(() => this.stop());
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
    this.sshd = spawn('unshare', ['--mount', '--uts', 'sh', ...host, ...options], { stdio: ['ignore', log, log] });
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

  /** Where this test can see a file of the host. */
  path(remote: string): string {
    return `/proc/${this.sshd?.pid}/root${remote}`;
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

  /** What the stand-ins have recorded since the last call. */
  takeCommands(): string[] {
    const commands = this.read('/var/log/commands').split('\n').slice(0, -1);
    writeFileSync(this.path('/var/log/commands'), '');
    return commands;
  }

  /** Makes the stand-ins fail when their record holds one of these texts. */
  failOn(...texts: string[]): void {
    writeFileSync(this.path('/etc/lab-failures'), texts.map((text) => `${text}\n`).join(''));
  }
}
