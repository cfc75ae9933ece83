import { Readable } from 'node:stream';
import type { Duplex } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import type { CommandOptions, CommandResult, StreamedContent } from '@clusterkit/graph/provider';
import type { ClientChannel, PseudoTtyOptions } from 'ssh2';
import { Turns, unlessAborted } from '../waiting.ts';
import { CommandOutput, signalStatus } from './content.ts';
import type { Session } from './handshake.ts';
import type { Endpoint } from './target.ts';

/** OpenSSH's default for MaxSessions. */
const CHANNELS = 10;
const REFUSALS_WHEN_IDLE = 2 * CHANNELS;
const REFUSAL_PAUSE_MS = 50;
const GOODBYE_MS = 1000;

/** OpenTofu's terminal, but one that passes input on byte for byte. */
const TERMINAL: PseudoTtyOptions = {
  term: 'xterm',
  rows: 80,
  cols: 40,
  modes: { ECHO: 0, ICANON: 0, ISIG: 0, IEXTEN: 0, ICRNL: 0, INLCR: 0, IGNCR: 0, IXON: 0, IXOFF: 0, ISTRIP: 0 },
};

export interface ChannelRequest extends CommandOptions {
  /** For the user's login shell. It must count its input, which ends only when the channel closes. */
  readonly line: string;
  readonly input: StreamedContent;
  readonly terminal: boolean;
}

/** One logged-in connection, on which commands take turns. */
export class Connection {
  private readonly session: Session;
  private readonly name: string;
  private readonly turns = new Turns(CHANNELS);
  private readonly closed: Promise<void>;
  private forwardAgent: boolean;
  private open = true;
  private retired = false;
  private users = 0;
  private channels = 0;
  /** Since a channel last opened. */
  private refusals = 0;

  /** @internal Keeps the types of ssh2, which users need not have, out of our declarations. */
  constructor(session: Session, name: string, forwardAgent: boolean) {
    this.session = session;
    this.name = name;
    this.forwardAgent = forwardAgent;
    this.closed = new Promise((resolve) => session.client.once('close', resolve));
    for (const event of ['end', 'close'] as const) session.client.once(event as 'end', () => (this.open = false));
  }

  get usable(): boolean {
    return this.open && !this.retired;
  }

  /** Undefined when the connection was lost before the command had been sent, so that sending it again is safe. */
  async run(request: ChannelRequest): Promise<CommandResult | undefined> {
    this.users++;
    try {
      return await this.turns.take(request.signal, async () => {
        const channel = await this.startCommand(request);
        return channel && (await this.follow(channel, request));
      });
    } finally {
      this.release();
    }
  }

  /** A stream from this host to another. */
  async tunnel({ host, port }: Endpoint, signal: AbortSignal): Promise<Duplex> {
    const opening = new Promise<ClientChannel>((resolve, reject) => {
      this.session.client.forwardOut('127.0.0.1', 0, host, port, (error, channel) => {
        if (error) {
          return reject(new Error(`the bastion ${this.name} could not reach it (${error.message})`, { cause: error }));
        }
        this.users++;
        channel.once('close', () => this.release());
        if (signal.aborted) channel.destroy().resume();
        resolve(channel);
      });
    });
    return unlessAborted(opening, signal);
  }

  /** Takes no new work, and closes when its present work is done. */
  retire(): void {
    this.retired = true;
    if (this.users === 0) void this.close();
  }

  async close(): Promise<void> {
    this.open = false;
    this.session.client.end();
    await Promise.race([this.closed, sleep(GOODBYE_MS, undefined, { ref: false })]);
    this.session.socket.destroy();
  }

  whenClosed(listener: () => void): void {
    void this.closed.then(listener);
  }

  private release(): void {
    if (--this.users === 0 && this.retired) void this.close();
  }

  private lost(): Error {
    return new Error(
      `The connection to ${this.name} was lost while a command was running. ` +
        `The command was not run again, because it may have done part of its work.`,
    );
  }

  private async startCommand(request: ChannelRequest): Promise<ClientChannel | undefined> {
    while (this.open) {
      request.signal?.throwIfAborted();
      try {
        return await unlessAborted(this.exec(request), request.signal);
      } catch (error) {
        request.signal?.throwIfAborted();
        const { message, reason } = error as Error & { reason?: unknown };
        // ssh2's words for a connection that ended before a channel had opened.
        if (message === 'Not connected' || message === 'No response from server') {
          this.open = false;
        } else if (message === 'Unable to request agent forwarding') {
          this.forwardAgent = false;
        } else if (!this.open) {
          throw this.lost();
        } else if (reason !== undefined && (this.channels > 0 || this.refusals++ < REFUSALS_WHEN_IDLE)) {
          // The server allows fewer sessions than usual, or has not yet freed the last one.
          await sleep(REFUSAL_PAUSE_MS);
        } else {
          throw new Error(`${this.name} would not run a command (${message}). Check what its sshd permits this user.`);
        }
      }
    }
    return undefined;
  }

  private exec({ line, terminal, signal }: ChannelRequest): Promise<ClientChannel> {
    const options = { pty: terminal && TERMINAL, agentForward: this.forwardAgent };
    return new Promise((resolve, reject) => {
      this.session.client.exec(line, options, (error, channel) => {
        if (error) return reject(error);
        this.channels++;
        this.refusals = 0;
        channel.once('close', () => this.channels--);
        if (signal?.aborted) stop(channel);
        resolve(channel);
      });
    });
  }

  private async follow(channel: ClientChannel, request: ChannelRequest): Promise<CommandResult> {
    const output = new CommandOutput(request.onOutput);
    const source = Readable.from(request.input.open());
    const status = new Promise<number>((resolve, reject) => {
      channel.once('close', (code?: number | null, killer?: string) => {
        if (code === undefined) reject(this.lost());
        else resolve(code ?? signalStatus(killer ?? ''));
      });
      // A command is free not to read its input.
      channel.on('error', () => {});
      source.on('error', reject).pipe(channel, { end: false });
    });
    const drained = new Promise((resolve) => channel.stderr.once('end', resolve));
    output.follow(channel, 'stdout');
    output.follow(channel.stderr, 'stderr');
    try {
      const [code] = await unlessAborted(Promise.all([status, drained]), request.signal);
      return output.result(code);
    } catch (error) {
      source.unpipe(channel);
      stop(channel);
      throw error;
    } finally {
      source.destroy();
    }
  }
}

function stop(channel: ClientChannel): void {
  channel.removeAllListeners('data').resume();
  channel.stderr.removeAllListeners('data').resume();
  channel.close();
}
