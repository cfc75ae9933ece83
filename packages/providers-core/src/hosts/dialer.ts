import { setTimeout as sleep } from 'node:timers/promises';
import { errorCode } from '../system-error.ts';
import { LONGEST_TIMER_MS, unlessAborted } from '../waiting.ts';
import type { Connection } from './connection.ts';
import { LastingError } from './target.ts';

const ATTEMPT_MS = 20_000;
const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 5000;
const SILENCE = 'it did not answer';

const REASONS: ReadonlyMap<string | undefined, string> = new Map([
  ['ECONNREFUSED', 'the connection was refused'],
  ['ECONNRESET', 'the connection was reset'],
  ['EHOSTUNREACH', 'there is no route to it'],
  ['ENETUNREACH', 'there is no route to it'],
  ['ENOTFOUND', 'its name was not found'],
  ['EAI_AGAIN', 'its name could not be looked up'],
  ['ETIMEDOUT', SILENCE],
]);

export interface Patience {
  readonly timeoutMs: number;
  readonly signal?: AbortSignal;
  /** Hears each new reason why the host cannot be used yet. */
  readonly onWaiting?: (reason: string) => void;
}

/** Keeps one connection to a host. All who wait for it share each attempt, and each has a deadline of their own. */
export class Dialer {
  private readonly name: string;
  private readonly dial: (signal: AbortSignal) => Promise<Connection>;
  private readonly closing: AbortSignal;
  private current: Connection | undefined;
  private pending: Promise<Connection> | undefined;
  private pauseMs = 0;

  constructor(name: string, dial: (signal: AbortSignal) => Promise<Connection>, closing: AbortSignal) {
    this.name = name;
    this.dial = dial;
    this.closing = closing;
  }

  /** The open connection, or the outcome of one attempt to make it. */
  attempt(): Promise<Connection> {
    if (this.current?.usable) return Promise.resolve(this.current);
    return (this.pending ??= this.redial().finally(() => (this.pending = undefined)));
  }

  /** Tries until the deadline. A refused login is tried again too: a booting host starts sshd before it has its users. */
  async connect({ timeoutMs, signal, onWaiting }: Patience): Promise<Connection> {
    if (this.current?.usable) return this.current;
    const deadline = new AbortController();
    const timer = setTimeout(() => deadline.abort(), Math.min(timeoutMs, LONGEST_TIMER_MS));
    let reason: string | undefined;
    try {
      for (;;) {
        try {
          return await unlessAborted(unlessAborted(this.attempt(), deadline.signal), signal);
        } catch (error) {
          signal?.throwIfAborted();
          this.closing.throwIfAborted();
          if (error instanceof LastingError) throw error;
          if (deadline.signal.aborted) throw this.unreachable(timeoutMs, reason ?? SILENCE);
          const { message } = error as Error;
          if (message !== reason) onWaiting?.(message);
          reason = message;
        }
      }
    } finally {
      clearTimeout(timer);
    }
  }

  retire(): void {
    this.current?.retire();
  }

  private unreachable(timeoutMs: number, reason: string): Error {
    return new Error(
      `Could not connect to ${this.name} within ${timeoutMs / 1000}s: ${reason}.\n\n` +
        `Check the address, port, user and credentials. If the host is slow to start, raise the connection's timeout.`,
    );
  }

  private async redial(): Promise<Connection> {
    if (this.pauseMs > 0) await sleep(this.pauseMs, undefined, { signal: this.closing });
    this.closing.throwIfAborted();
    const limit = new AbortController();
    const giveUp = (): void => limit.abort();
    const timer = setTimeout(giveUp, ATTEMPT_MS);
    this.closing.addEventListener('abort', giveUp);
    try {
      this.current = await this.dial(limit.signal);
      this.pauseMs = 0;
      return this.current;
    } catch (error) {
      this.pauseMs = Math.min(Math.max(this.pauseMs * 2, FIRST_PAUSE_MS), LONGEST_PAUSE_MS);
      if (error instanceof LastingError) throw error;
      throw new Error(limit.signal.aborted ? SILENCE : (REASONS.get(errorCode(error)) ?? (error as Error).message));
    } finally {
      clearTimeout(timer);
      this.closing.removeEventListener('abort', giveUp);
    }
  }
}
