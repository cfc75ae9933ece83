import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { existsSync, readdirSync, writeFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { cleanEnvironment } from '../environment.ts';

const lab = fileURLToPath(new URL('../../.lab', import.meta.url));
const systemFolders = ['/usr/sbin', '/usr/bin', '/sbin', '/bin'];

/** A filesystem mirror that holds the real providers under both registry hosts. */
export const providerMirror = join(lab, 'plugins');

function missing(what: string): Error {
  return new Error(`${what} is not installed. Run: scripts/lab.sh --install-only`);
}

/** The path of a program that scripts/lab.sh installs, such as `tofu`, `terraform` or `sshd`. */
export function program(name: string): string {
  const path = [join(lab, 'bin'), ...systemFolders].map((folder) => join(folder, name)).find(existsSync);
  if (path === undefined) throw missing(name);
  return path;
}

/** The path of a real provider's binary, by its short name, such as `random`. */
export function providerProgram(name: string): string {
  const folder = join(providerMirror, 'registry.terraform.io', 'hashicorp', name);
  const files = existsSync(folder) ? readdirSync(folder, { recursive: true, encoding: 'utf8' }) : [];
  const binary = files.find((file) => file.includes('terraform-provider-'));
  if (binary === undefined) throw missing(`terraform-provider-${name}`);
  return join(folder, binary);
}

export type Peer = 'tofu' | 'terraform';

export interface RunOptions {
  readonly cwd: string;
  readonly env?: Readonly<Record<string, string | undefined>>;
  readonly input?: string;
}

export interface Finished {
  /** Null when a signal ended the program. */
  readonly status: number | null;
  readonly stdout: string;
  readonly stderr: string;
}

function peerConfiguration(): string {
  const path = join(lab, 'mirror.tfrc');
  const mirror = `filesystem_mirror {\n    path = ${JSON.stringify(providerMirror)}\n  }`;
  const draft = `${path}.${randomUUID()}`;
  // By rename, because test files run side by side.
  writeFileSync(draft, `provider_installation {\n  ${mirror}\n}\n`);
  renameSync(draft, path);
  return path;
}

/** An environment in which tofu and terraform install from the mirror alone and inherit none of their settings. */
export function peerEnvironment(extra: RunOptions['env'] = {}): Record<string, string | undefined> {
  return {
    ...cleanEnvironment(),
    SSH_AUTH_SOCK: undefined,
    CHECKPOINT_DISABLE: '1',
    TF_CLI_CONFIG_FILE: peerConfiguration(),
    ...extra,
  };
}

/** Runs a real tofu or terraform without blocking, so that servers in the test's own process can answer it. */
export function runPeer(peer: Peer, args: readonly string[], options: RunOptions): Promise<Finished> {
  return new Promise((resolve, reject) => {
    const child = spawn(program(peer), args, { cwd: options.cwd, env: peerEnvironment(options.env) });
    let stdout = '';
    let stderr = '';
    child.stdout.setEncoding('utf8').on('data', (text: string) => (stdout += text));
    child.stderr.setEncoding('utf8').on('data', (text: string) => (stderr += text));
    // The program may exit without reading its input.
    child.stdin.on('error', () => {}).end(options.input);
    child.on('error', reject).on('close', (status) => resolve({ status, stdout, stderr }));
  });
}

/** Like `runPeer`, but gives the standard output and rejects unless the exit status is 0. */
export async function peerOutput(peer: Peer, args: readonly string[], options: RunOptions): Promise<string> {
  const { status, stdout, stderr } = await runPeer(peer, args, options);
  if (status !== 0) throw new Error(`${peer} ${args.join(' ')} exited with ${status}:\n${stdout}${stderr}`);
  return stdout;
}
