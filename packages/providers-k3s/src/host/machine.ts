import { connect } from 'node:net';
import type { Duplex } from 'node:stream';
import type { Shell } from '@clusterkit/graph/provider';
import { quoteShell, type SshHost } from '@clusterkit/providers-core/hosts';
import { LONGEST_TIMER_MS } from '@clusterkit/providers-core/internal';
import { ServerApi } from '../api/server-api.ts';
import type { Credentials } from '../credentials/credentials.ts';
import { serverUrl } from '../spec/network.ts';
import { parseFacts, surveyScript, type Facts } from './facts.ts';
import type { Place } from './layout.ts';
import { serviceOf, type Service } from './service.ts';
import { RootShell, type ScriptOptions } from './shell.ts';

export interface MachineOptions {
  readonly ssh: SshHost;
  /** The host, with an alias resolved. */
  readonly address: string;
  readonly sudoPassword: string | undefined;
  readonly binDirectory: string;
  /** The limit of one command, with the wait for its connection. */
  readonly commandTimeoutMs: number;
  readonly signal: AbortSignal;
}

/** A transfer gets this much longer than a command: enough for 100 kB a second. */
const TRANSFER_MS_PER_BYTE = 0.01;

/** One node's host, and what the run knows of it. */
export class Machine {
  readonly place: Place;
  readonly name: string;
  readonly address: string;
  readonly binary: string;
  /** Why the survey failed. */
  fault: string | undefined;
  /** For a server: whether its API was ready when last asked. */
  serving = false;
  private readonly options: MachineOptions;
  private readonly shell: RootShell;
  private known: Facts | undefined;
  private serverApi: ServerApi | undefined;

  constructor(place: Place, options: MachineOptions) {
    this.place = place;
    this.name = place.name;
    this.address = options.address;
    this.binary = `${options.binDirectory}/k3s`;
    this.options = options;
    this.shell = new RootShell(options.ssh, options.sudoPassword);
  }

  get reachable(): boolean {
    return this.known !== undefined;
  }

  get facts(): Facts {
    if (!this.known) throw new Error(`${this.name} cannot be reached: ${this.fault}`);
    return this.known;
  }

  get service(): Service {
    return serviceOf(this.facts.init ?? 'systemd', this.place.role, this.binary);
  }

  get root(): Shell {
    return this.shell.asShell(this.name);
  }

  /** Where other nodes join this server. */
  get joinUrl(): string {
    return serverUrl(this.place.ip ?? this.place.bindAddress ?? this.address, this.place.apiPort);
  }

  /** Where this server listens, as seen from its own host. */
  get localUrl(): string {
    return serverUrl(this.place.bindAddress ?? this.place.ip ?? '127.0.0.1', this.place.apiPort);
  }

  get api(): ServerApi {
    const { credentials } = this.facts;
    if (!credentials) throw new Error(`k3s has not written its token on ${this.name} yet.`);
    return (this.serverApi ??= new ServerApi(this.localUrl, credentials, {
      connect: (host, port) => this.openStream(host, port),
      signal: this.options.signal,
    }));
  }

  /** Notes what a change has made true, which saves asking again. */
  learn(changes: Partial<Facts>): void {
    this.known = { ...this.facts, ...changes };
    if ('credentials' in changes) this.close();
  }

  async survey(): Promise<Credentials | undefined> {
    this.known = parseFacts(await this.run('look at', surveyScript(this.place, this.binary)));
    this.close();
    return this.known.credentials;
  }

  /** Runs a script as root. `action` completes "Could not ... NAME". */
  async run(
    action: string,
    script: string,
    options: ScriptOptions & { readonly bytes?: number } = {},
  ): Promise<string> {
    const { commandTimeoutMs, signal } = this.options;
    const limitMs = commandTimeoutMs + (options.payload?.size ?? options.bytes ?? 0) * TRANSFER_MS_PER_BYTE;
    const deadline = new AbortController();
    const expire = (): void => deadline.abort(new Error(`it took longer than ${Math.round(limitMs / 1000)}s`));
    const timer = setTimeout(expire, Math.min(limitMs, LONGEST_TIMER_MS));
    try {
      return await this.shell.run(script, { ...options, signal: AbortSignal.any([signal, deadline.signal]) });
    } catch (error) {
      signal.throwIfAborted();
      throw new Error(`Could not ${action} ${this.name}: ${(error as Error).message}`);
    } finally {
      clearTimeout(timer);
    }
  }

  /** For the end of an error message. */
  async logExcerpt(): Promise<string> {
    const log = await this.run('read the log of', `${this.service.log} 2>&1 || true`).catch(
      ({ message }: Error) => message,
    );
    return `The log of k3s on ${this.name} ends:\n${(log.trim() || '(nothing)').replaceAll('\r', '').replace(/^/gm, '  ')}`;
  }

  /** A running command holds the lock, so it ends with the connection and is never left behind. */
  lock(): Promise<void> {
    const folder = quoteShell(`/tmp/clusterkit-k3s-${this.name}.lock`);
    const script = `mkdir -m 755 ${folder} 2>/dev/null; exec 9<${folder} || exit
for try in 1 2 3; do flock -n 9 && echo clusterkit-locked && exec sleep 2147483647; [ $? = 1 ] || exit; sleep 1; done; exit 75`;
    return new Promise((resolve, reject) => {
      let output = '';
      const onOutput = (chunk: Uint8Array): void => {
        output += Buffer.from(chunk).toString();
        if (output.includes('clusterkit-locked')) resolve();
      };
      this.options.ssh.run(script, { onOutput, signal: this.options.signal }).then(({ status }) => {
        const busy = `Another run of clusterkit is changing ${this.name}. Try again when it has finished.`;
        reject(new Error(status === 75 ? busy : `Could not lock ${this.name}: ${output.trim()}`));
      }, reject);
    });
  }

  close(): void {
    this.serverApi?.close();
    this.serverApi = undefined;
  }

  private async openStream(host: string, port: number): Promise<Duplex> {
    const { ssh, signal } = this.options;
    return (await ssh.tunnel({ host, port }, signal)) ?? connect({ host: this.address, port });
  }
}
