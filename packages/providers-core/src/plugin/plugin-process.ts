import { spawn } from 'node:child_process';
import type { ChildProcessByStdio } from 'node:child_process';
import { mkdtemp, rm } from 'node:fs/promises';
import { createConnection } from 'node:net';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { GrpcChannel } from '../grpc/index.ts';
import type { Surroundings } from '../hosts/process.ts';

const HANDSHAKE_MS = 60_000;
const SHUTDOWN_MS = 2000;
const LAST_WORDS = 16_384;

const PLUGIN_ENVIRONMENT = {
  TF_PLUGIN_MAGIC_COOKIE: 'd602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2',
  PLUGIN_PROTOCOL_VERSIONS: '5',
  // Left on, these write some 18 kB a call.
  TF_LOG_SDK: 'off',
  TF_LOG_SDK_PROTO: 'off',
  TF_LOG_SDK_FRAMEWORK: 'off',
  TF_LOG_PROVIDER: 'off',
};

/** A provider's program. Its socket has no TLS, and lies in a folder that only this user can enter. */
export class PluginProcess {
  readonly name: string;
  private readonly child: ChildProcessByStdio<null, Readable, Readable>;
  private readonly folder: string;
  /** How the program ended. */
  private readonly ended: Promise<string>;
  private channel: GrpcChannel | undefined;
  private errorOutput = '';

  static async start(program: string, surroundings: Surroundings): Promise<PluginProcess> {
    const plugin = new PluginProcess(program, await mkdtemp(join(tmpdir(), 'clusterkit-plugin-')), surroundings);
    try {
      plugin.channel = new GrpcChannel(createConnection(await plugin.handshake()));
      return plugin;
    } catch (error) {
      await plugin.close();
      throw error;
    }
  }

  private constructor(program: string, folder: string, { directory, env }: Surroundings) {
    this.name = basename(program);
    this.folder = folder;
    this.child = spawn(program, [], {
      cwd: directory,
      env: { ...env, ...PLUGIN_ENVIRONMENT, PLUGIN_UNIX_SOCKET_DIR: folder },
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    this.child.stderr.setEncoding('utf8').on('data', (text: string) => {
      this.errorOutput = (this.errorOutput + text).slice(-LAST_WORDS);
    });
    this.ended = new Promise((resolve) => {
      this.child.on('error', (error) => resolve(`could not be run (${error.message})`));
      this.child.on('close', (status, signal) => resolve(`ended with ${signal ?? `exit status ${status}`}`));
    });
  }

  async call(path: string, message?: Uint8Array): Promise<Uint8Array> {
    try {
      if (!this.channel) throw new Error('it has been closed');
      return await this.channel.call(path, message);
    } catch (error) {
      // A crash reaches the socket a moment before it reaches the process table.
      const ending = await Promise.race([this.ended, sleep(200)]);
      throw this.failure(ending ?? `failed a call (${(error as Error).message})`);
    }
  }

  async close(): Promise<void> {
    const { channel } = this;
    this.channel = undefined;
    if (channel) {
      // It may exit before it has answered.
      channel.call('/plugin.GRPCController/Shutdown').catch(() => {});
      await Promise.race([this.ended, sleep(SHUTDOWN_MS, undefined, { ref: false })]);
      channel.close();
    }
    this.child.kill('SIGKILL');
    // The program's own children may hold these open.
    this.child.stdout.destroy();
    this.child.stderr.destroy();
    await this.ended;
    await rm(this.folder, { recursive: true, force: true });
  }

  /** The socket's path, from a first line such as `1|5|unix|PATH|grpc|`. */
  private async handshake(): Promise<string> {
    const first = await Promise.race([
      new Promise<{ line: string }>((resolve) => {
        createInterface(this.child.stdout).once('line', (line) => resolve({ line }));
      }),
      this.ended,
      sleep(HANDSHAKE_MS, 'did not answer within a minute', { ref: false }),
    ]);
    if (typeof first === 'string') throw this.failure(first);
    const [, version, socket] = /^1\|(\d+)\|unix\|(.+)\|grpc\b/.exec(first.line) ?? [];
    if (socket === undefined) throw this.failure('did not answer as a provider plugin does');
    if (version !== '5') throw this.failure(`speaks plugin protocol ${version}, and only 5 is supported`);
    return socket;
  }

  /** Of the program's log, which may hold secrets, only the line that names a panic is shown. */
  private failure(what: string): Error {
    const panic = /^panic: .*/m.exec(this.errorOutput)?.[0];
    return new Error(`The provider ${this.name} ${what}.${panic ? `\n\n${panic}` : ''}`);
  }
}
