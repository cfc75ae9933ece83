import { setMaxListeners } from 'node:events';
import { isSecretName, Secrets, failure, type Diagnostics } from '@clusterkit/hcl/internal';
import type { InstanceAddress } from '../address.ts';
import type { InputValue } from '../module.ts';
import type { Provisioners } from '../provider/provisioner.ts';
import type { State } from '../state/state.ts';
import type { EngineEvent } from './events.ts';
import { buildGraph, type Graph } from './graph/graph.ts';
import type { RunOptions, ValidateOptions } from './options.ts';
import { CallSite, type Origin } from './providers/calls.ts';
import { ProviderPool } from './providers/pool.ts';
import { Reporter } from './reporter.ts';
import { Mutexes } from './scheduling/mutexes.ts';
import { Slots } from './scheduling/slots.ts';
import type { TaskGraph } from './scheduling/task-graph.ts';
import { refuseUnhandledSettings } from './state-settings.ts';

const DEFAULT_PARALLELISM = 10;

type Options = ValidateOptions & Partial<RunOptions>;

/** What lives for one call of `validate`, `plan` or `apply`. */
export class Run {
  readonly options: Options;
  /** What was given for the root module's variables, not yet converted. */
  readonly variables: ReadonlyMap<string, InputValue>;
  readonly signal: AbortSignal;
  readonly pool: ProviderPool;
  readonly slots: Slots;
  /** For stateless instances that describe one object. */
  readonly sameObjects: Mutexes = new Mutexes();
  readonly reporter: Reporter;
  /** Those of variables, locals, arguments and providers' settings, since any later message may repeat one. */
  readonly secrets: Secrets = new Secrets({ marked: 6, inside: 8 });
  /** `apply` replaces this, to hold events back until what they announce is durable. */
  emit: (event: EngineEvent) => void;
  private readonly controller: AbortController = new AbortController();
  private readonly cleanups: (() => void | Promise<unknown>)[] = [];
  private startedProvisioners: Promise<Provisioners | undefined> | undefined;
  private halted: boolean = false;
  private knowsEnvironment: boolean = false;

  constructor(options: Options) {
    const { configuration, providers, env, parallelism = DEFAULT_PARALLELISM, harness, signal } = options;
    if (!Number.isInteger(parallelism) || parallelism < 1) {
      throw failure('invalid-option', 'Invalid parallelism', 'The parallelism must be a whole number from 1 up.');
    }
    this.options = options;
    this.variables = new Map([...(configuration.inputs ?? []), ...(options.variables ?? [])]);
    this.signal = this.controller.signal;
    setMaxListeners(0, this.signal);
    const abort = (): void => this.controller.abort();
    if (signal?.aborted) abort();
    signal?.addEventListener('abort', abort);
    this.onClose(() => signal?.removeEventListener('abort', abort));
    this.pool = new ProviderPool({ providers, env, directory: configuration.directory, configuration });
    this.onClose(() => this.pool.close());
    this.slots = new Slots(parallelism);
    this.emit = (event) => options.onEvent?.(event);
    this.reporter = new Reporter(
      (event) => this.emit(event),
      (diagnostic) => harness?.expects?.(diagnostic) ?? false,
      (text) => this.redact(text),
    );
  }

  /** Whether new work may start. */
  get active(): boolean {
    return !this.halted && !this.signal.aborted;
  }

  /** Starts nothing new, and leaves the work in flight undisturbed. */
  halt(): void {
    this.halted = true;
  }

  /** Cleanups run last first. */
  onClose(cleanup: () => void | Promise<unknown>): void {
    this.cleanups.push(cleanup);
  }

  /** For any text that leaves the run. `site` is the call that it came from, which knows shorter secrets too. */
  redact(text: string, site?: CallSite): string {
    // Providers and commands take credentials from the environment too.
    if (!this.knowsEnvironment) {
      for (const [name, value] of Object.entries(this.options.env ?? {})) {
        if (value && isSecretName(name) && !name.startsWith('TF_VAR_')) this.secrets.addText(value);
      }
      this.knowsEnvironment = true;
    }
    return this.secrets.redact(site ? site.redact(text) : text);
  }

  site(origin: Origin, diagnostics: Diagnostics): CallSite {
    return new CallSite(this.signal, origin, diagnostics);
  }

  /** One operation on one object. Fails without starting once the run has stopped. */
  async operate(address: string, step: (diagnostics: Diagnostics) => Promise<void>): Promise<boolean> {
    return this.active && !this.reporter.overLimit && this.reporter.attemptAsync(address, step);
  }

  /** One operation on each object, even when some fail. Tells whether all succeeded. */
  operateOnEach<T extends { readonly address: InstanceAddress }>(
    objects: readonly T[],
    step: (object: T, diagnostics: Diagnostics) => Promise<void>,
    mutex?: string,
  ): Promise<boolean> {
    const operate = (object: T): Promise<boolean> =>
      this.operate(object.address.text, (diagnostics) => step(object, diagnostics));
    return this.slots.all(objects, operate, mutex);
  }

  /** A step that the run cannot go on without. */
  async require<T>(step: (diagnostics: Diagnostics) => Promise<T>): Promise<T> {
    let result!: T;
    await this.reporter.attemptAsync(undefined, async (diagnostics) => {
      result = await step(diagnostics);
    });
    this.throwIfFailed();
    return result;
  }

  provisioners(): Promise<Provisioners | undefined> {
    return (this.startedProvisioners ??= this.startProvisioners());
  }

  graph(state: State, standalone: boolean = false): Promise<Graph> {
    this.pool.state = state;
    const sources = { root: this.options.configuration.root, state, pool: this.pool, standalone };
    return this.require((diagnostics) =>
      buildGraph({ ...sources, provisioners: () => this.provisioners() }, diagnostics),
    );
  }

  execute(tasks: TaskGraph): Promise<void> {
    return tasks.run(() => this.active);
  }

  throwIfFailed(): void {
    this.reporter.throwIfFailed();
    if (this.signal.aborted) {
      throw failure(
        'interrupted',
        'Operation interrupted',
        'All that was finished is in the state. Run it again to go on.',
      );
    }
  }

  async close(): Promise<void> {
    for (const cleanup of this.cleanups.toReversed()) await this.reporter.attemptAsync(undefined, () => cleanup());
  }

  private async startProvisioners(): Promise<Provisioners | undefined> {
    const { provisioners, configuration, env = {} } = this.options;
    const started = await provisioners?.({ directory: configuration.directory, env });
    this.onClose(() => started?.close());
    return started;
  }
}

export async function withRun<T>(options: Options, work: (run: Run) => Promise<T>): Promise<T> {
  const run = new Run(options);
  let result: T;
  try {
    result = await work(run);
  } finally {
    await run.close();
  }
  run.reporter.throwIfFailed();
  return result;
}

/** A run over the stored state, under the lock. */
export function withState<T>(
  options: RunOptions,
  operation: string,
  work: (run: Run, state: State) => Promise<T>,
): Promise<T> {
  return withRun(options, async (run) => {
    refuseUnhandledSettings(options);
    const { store, lock = true, lockTimeoutMs: timeoutMs } = options;
    if (lock) run.onClose(await store.lock({ operation, timeoutMs, signal: run.signal }));
    return work(run, await run.require((diagnostics) => store.load(diagnostics)));
  });
}
