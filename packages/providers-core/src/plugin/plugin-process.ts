import { spawn } from 'node:child_process';
import type { ChildProcess } from 'node:child_process';
import { mkdtemp, rm } from 'node:fs/promises';
import { createConnection } from 'node:net';
import { basename, dirname, isAbsolute, join } from 'node:path';
import type { Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { ProviderLostError, type Surroundings } from '@clusterkit/graph/internal/provider';
import { GrpcChannel, type GrpcError } from '../grpc/index.ts';
import type { ProtocolVersion } from './messages.ts';

const HANDSHAKE_MS = 60_000;
const SHUTDOWN_MS = 2000;
/** A crash reaches the socket a moment before it reaches the process table. */
const LAST_BREATH_MS = 1000;
const LONGEST_LINE = 4096;
/** The whole path of a socket has room for about 100 bytes. */
const LONGEST_TMPDIR = 50;

export const SOCKET_VARIABLE = 'PLUGIN_UNIX_SOCKET_DIR';

const PLUGIN_ENVIRONMENT = {
  TF_PLUGIN_MAGIC_COOKIE: 'd602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2',
  PLUGIN_PROTOCOL_VERSIONS: '5,6',
  PLUGIN_CLIENT_CERT: undefined,
  PLUGIN_UNIX_SOCKET_GROUP: undefined,
  // Left on, these write some 18 kB a call.
  TF_LOG_SDK: 'off',
  TF_LOG_SDK_PROTO: 'off',
  TF_LOG_SDK_FRAMEWORK: 'off',
  TF_LOG_PROVIDER: 'off',
};

/**
 * Becomes the plugin, after leaving a watcher in its process group. However we end, the system closes our end of
 * descriptor 3. If no line came first, the watcher kills the group.
 */
const WATCHED = `{ read -r _ <&3 || { command -p rm -rf -- "$1"; kill -s KILL 0; }; } >/dev/null 2>&1 & exec "$0" 3<&-`;

export interface Launch extends Surroundings {
  readonly program: string;
  /** An older plugin puts its socket in TMPDIR, whatever it is told. */
  readonly choosesSocket: boolean;
}

export interface Handshake {
  readonly version: ProtocolVersion;
  readonly socket: string;
}

/** A provider's program. Its socket has no TLS, and lies in a folder that only this user can enter. */
export class PluginProcess {
  readonly name: string;
  private readonly child: ChildProcess;
  private readonly lifeline: Writable;
  private readonly folder: string;
  /** How the program ended. */
  private readonly ended: Promise<string>;
  private channel: GrpcChannel | undefined;
  private unfinishedLine = '';
  private panic: string | undefined;

  static async start(launch: Launch): Promise<PluginProcess> {
    const { TMPDIR = '' } = launch.env;
    const parent = isAbsolute(TMPDIR) && Buffer.byteLength(TMPDIR) <= LONGEST_TMPDIR ? TMPDIR : '/tmp';
    return new PluginProcess(launch, await mkdtemp(join(parent, 'clusterkit-plugin-')));
  }

  private constructor({ program, directory, env, choosesSocket }: Launch, folder: string) {
    this.name = basename(program);
    this.folder = folder;
    this.child = spawn('/bin/sh', ['-c', WATCHED, program, folder], {
      cwd: directory,
      env: { ...env, ...PLUGIN_ENVIRONMENT, [SOCKET_VARIABLE]: folder, ...(choosesSocket && { TMPDIR: folder }) },
      stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
      // A signal for our group must not kill a plugin in the middle of a create.
      detached: true,
    });
    this.lifeline = (this.child.stdio[3] as Writable).on('error', () => {});
    const log = this.child.stderr!.setEncoding('latin1').on('data', (text: string) => this.scanLog(text));
    const logEnded = new Promise((resolve) => log.on('close', resolve));
    this.ended = new Promise((resolve) => {
      this.child.on('error', (error) => resolve(`could not be run (${error.message})`));
      this.child.on('exit', (status, signal) => {
        const unrunnable = status === 126 || status === 127;
        const ending = unrunnable
          ? 'could not be run on this machine'
          : `ended with ${signal ?? `exit status ${status}`}`;
        // The program's own children may hold the log open.
        void Promise.race([logEnded, sleep(100, undefined, { ref: false })]).then(() => resolve(ending));
      });
    });
  }

  /** Reads a first line such as `1|5|unix|PATH|grpc|`, and connects. */
  async connect(): Promise<Handshake> {
    const first = await Promise.race([
      this.firstLine(),
      this.ended,
      sleep(HANDSHAKE_MS, 'did not answer within a minute', { ref: false }),
    ]);
    if (typeof first === 'string') throw this.lost(first);
    const [, number, socket] = /^1\|(\d+)\|\w+\|(.+)\|grpc\b/.exec(first.line) ?? [];
    if (socket === undefined) throw this.lost('did not answer as a provider plugin does');
    const version = Number(number);
    if (version !== 5 && version !== 6) throw this.lost(`speaks plugin protocol ${version}, not 5 or 6`);
    if (dirname(socket) !== this.folder)
      throw this.lost('listens outside its private folder, where others could reach it');
    this.channel = new GrpcChannel(createConnection(socket));
    // What the plugin prints arrives here, and it would block if nobody took it.
    this.channel.discard('/plugin.GRPCStdio/StreamStdio');
    return { version, socket };
  }

  /** Rejects with a `GrpcError` if the plugin refuses the call, and otherwise with a `ProviderLostError`. */
  async call(path: string, message?: Uint8Array): Promise<Uint8Array> {
    if (!this.channel) throw this.lost('has been closed');
    try {
      return await this.channel.call(path, message);
    } catch (error) {
      if ((error as GrpcError).status !== undefined) throw error;
      throw this.lost(await Promise.race([this.ended, sleep(LAST_BREATH_MS, 'dropped its connection')]));
    }
  }

  async close(): Promise<void> {
    const { channel } = this;
    this.channel = undefined;
    // It may exit before it has answered.
    channel?.call('/plugin.GRPCController/Shutdown').catch(() => {});
    if (channel) await Promise.race([this.ended, sleep(SHUTDOWN_MS, undefined, { ref: false })]);
    channel?.close();
    // What a plugin leaves running after an orderly exit is its own business.
    this.lifeline.end(this.child.exitCode === 0 ? '\n' : '');
    this.child.kill('SIGKILL');
    this.child.stdout?.destroy();
    this.child.stderr?.destroy();
    await this.ended;
    await rm(this.folder, { recursive: true, force: true });
  }

  private firstLine(): Promise<{ line: string }> {
    let line = '';
    return new Promise((resolve) => {
      this.child.stdout!.setEncoding('utf8').on('data', (text: string) => {
        if (line.length < LONGEST_LINE) line += text;
        if (line.includes('\n') || line.length >= LONGEST_LINE) resolve({ line });
      });
    });
  }

  /** Of the program's log, which may hold secrets, only the line that names a panic is kept. */
  private scanLog(text: string): void {
    const lines = this.unfinishedLine + text;
    this.panic ??= /^((?:panic|fatal error): .{1,500}).*\n/m.exec(lines)?.[1];
    this.unfinishedLine = lines.slice(lines.lastIndexOf('\n') + 1).slice(0, LONGEST_LINE);
  }

  private lost(what: string): Error {
    const panic = this.panic ? `\n\n${Buffer.from(this.panic, 'latin1').toString()}` : '';
    return new ProviderLostError(`The provider ${this.name} ${what}.${panic}`);
  }
}
