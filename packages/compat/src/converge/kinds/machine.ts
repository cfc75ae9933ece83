import { outputOf, quoteShell, type Content, type Operation, type Shell } from '@clusterkit/graph/internal/provider';

export interface Outcome {
  readonly status: number;
  readonly stdout: string;
  readonly stderr: string;
}

interface RunOptions {
  readonly input?: Content;
  readonly timeoutMs?: number;
  /** Starts the time limit again whenever the command prints something. */
  readonly whileSilent?: boolean;
}

/** Of each stream. The rest is dropped. */
const KEPT_BYTES = 16 * 1024 * 1024;
const SHOWN_CHARACTERS = 2000;

export class TimeoutError extends Error {}

/** A command from its words, each of which stays one word. */
export function commandOf(...words: readonly (string | readonly string[])[]): string {
  return words.flat().map(quoteShell).join(' ');
}

/** The words of an option: none if it is not set, and the option again for each value of a list. */
export function option(name: string, value: string | number | boolean | null | readonly string[]): string[] {
  if (value === null || typeof value === 'boolean') return value ? [name] : [];
  return [value].flat().flatMap((each) => [name, String(each)]);
}

export function describeOutcome({ status, stdout, stderr }: Outcome): string {
  const said = `${stdout.slice(-SHOWN_CHARACTERS).trim()}\n${stderr.slice(-SHOWN_CHARACTERS).trim()}`.trim();
  return `exit status ${status}${said && `: ${said}`}`;
}

/** A host for the length of one check or one mending. */
export class Machine {
  readonly operation: Operation;
  readonly #host: Shell;

  constructor(host: Shell, operation: Operation) {
    this.#host = host;
    this.operation = operation;
  }

  /** Any exit status is an outcome. Throws a `TimeoutError` once the command has been ended for taking too long. */
  async run(command: string, { input, timeoutMs, whileSilent }: RunOptions = {}): Promise<Outcome> {
    const limit = new AbortController();
    const expire = (): void => limit.abort(new TimeoutError(`It timed out after ${timeoutMs! / 1000}s.`));
    const timer = timeoutMs ? setTimeout(expire, timeoutMs) : undefined;
    const kept = { stdout: [] as Uint8Array[], stderr: [] as Uint8Array[] };
    const sizes = { stdout: 0, stderr: 0 };
    const onOutput = (chunk: Uint8Array, stream: 'stdout' | 'stderr'): void => {
      if (whileSilent) timer?.refresh();
      if ((sizes[stream] += chunk.length) <= KEPT_BYTES) kept[stream].push(chunk);
    };
    try {
      const signal = AbortSignal.any([this.operation.signal, limit.signal]);
      const { status } = await this.#host.run(command, { input, signal, onOutput });
      return { status, stdout: Buffer.concat(kept.stdout).toString(), stderr: Buffer.concat(kept.stderr).toString() };
    } finally {
      clearTimeout(timer);
    }
  }

  /** `purpose` completes "Cannot ..." for when the command fails. */
  must(purpose: string, command: string, input?: Content): Promise<string> {
    return outputOf(this.#host, purpose, command, { input, signal: this.operation.signal });
  }
}
