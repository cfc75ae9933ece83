import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { program } from './programs.ts';
import { SshdHost } from './sshd-host.ts';

export { fixture, LAB_PASSWORD, SSH_PORT } from './sshd-host.ts';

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
 * A host that lasts as long as the test, whose k3s, kubectl and systemctl only record their arguments. Test files run
 * side by side, so each keeps to its own 127.N.0.0/16.
 */
export class LabHost extends SshdHost {
  constructor(name: string, address: string, publicKey: string) {
    super(name, address, publicKey, join(scratchFolder(), 'sshd.log'));
    onTestFinished(() => this.stop());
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
