import { applyRecord } from '../../state/index.ts';
import type { JournalRecord, State, StateStore, StoredObject } from '../../state/state.ts';
import type { EngineEvent } from '../events.ts';
import type { Run } from '../run.ts';

const CHECKPOINT_INTERVAL_MS = 5000;
/** Rewriting a large state may take one part in this many of the time. */
const CHECKPOINT_SHARE = 20;

/** Keeps the state during an apply, and sees to it that nothing is announced or started ahead of its record. */
export class Recorder {
  readonly objects: Map<string, StoredObject>;
  private readonly run: Run;
  private readonly store: StateStore;
  private readonly deliver: (event: EngineEvent) => void;
  private base: State;
  /** Settles after the last record; never rejects. */
  private tail: Promise<void> = Promise.resolve();
  private lastAppend: Promise<void> | undefined;
  /** Events that wait for `lastAppend`. */
  private held: EngineEvent[] | undefined;
  private timer: NodeJS.Timeout | undefined;
  /** A result has come since the last checkpoint began. */
  private unsaved: boolean = false;
  private saving: Promise<unknown> = Promise.resolve();
  private interval: number = CHECKPOINT_INTERVAL_MS;

  constructor(run: Run, store: StateStore, state: State) {
    this.run = run;
    this.store = store;
    this.base = state;
    this.objects = new Map(state.objects);
    this.deliver = run.emit;
    run.emit = (event) => (this.held ? void this.held.push(event) : this.deliver(event));
  }

  /** Resolves once the intent, and so every result before it, is durable. Throws if it never will be. */
  intend(record: Omit<JournalRecord & { kind: 'intent' }, 'kind'>): Promise<void> {
    return this.append({ kind: 'intent', ...record });
  }

  /** Nothing need wait for the promise, because the next intent or provisioner does. */
  settle(key: string, remove: readonly string[], put: readonly StoredObject[]): void {
    const record: JournalRecord = { kind: 'result', key, remove, put };
    applyRecord(this.objects, record);
    void this.append(record);
    this.unsaved = true;
    this.scheduleCheckpoint();
  }

  /** Throws if a record could not be written. */
  async durable(): Promise<void> {
    await this.lastAppend;
  }

  async checkpoint(extra?: Pick<State, 'outputs' | 'checks'>): Promise<State> {
    this.base = await this.store.checkpoint({ ...this.base, ...extra, objects: new Map(this.objects) });
    return this.base;
  }

  /** Waits for everything that is still being written. */
  async drain(): Promise<void> {
    clearTimeout(this.timer);
    await this.saving;
    clearTimeout(this.timer);
    await this.tail;
  }

  private append(record: JournalRecord): Promise<void> {
    const written = this.store.append(record);
    if (written === this.lastAppend && this.held) return written;
    const events: EngineEvent[] = [];
    const outcome = this.guard(() => written);
    this.lastAppend = written;
    this.held = events;
    this.tail = Promise.all([this.tail, outcome]).then(() => {
      if (this.held === events) this.held = undefined;
      for (const event of events) this.deliver(event);
    });
    return written;
  }

  private scheduleCheckpoint(): void {
    this.timer ??= setTimeout(() => (this.saving = this.checkpointMeanwhile()), this.interval);
  }

  // OpenTofu cannot read the journal, so the state file must not lag far behind it.
  private async checkpointMeanwhile(): Promise<void> {
    const start = Date.now();
    this.unsaved = false;
    await this.guard(() => this.checkpoint());
    this.interval = Math.max(CHECKPOINT_INTERVAL_MS, (Date.now() - start) * CHECKPOINT_SHARE);
    this.timer = undefined;
    if (this.unsaved) this.scheduleCheckpoint();
  }

  /** Once state cannot be saved, nothing more may be created. */
  private async guard(write: () => Promise<unknown>): Promise<void> {
    if (!(await this.run.reporter.attemptAsync(undefined, write))) this.run.halt();
  }
}
