import { Mutexes } from './mutexes.ts';

const TIME_SLICE_MS = 20;

/** Limits how many operations run at once, in the order in which they asked. */
export class Slots {
  private readonly size: number;
  private readonly mutexes: Mutexes = new Mutexes();
  private free: number;
  private readonly queue: ((() => void) | undefined)[] = [];
  private head: number = 0;
  private sliceEnd: number = Date.now() + TIME_SLICE_MS;
  private pause: Promise<void> | undefined;
  private finished: number = 0;
  private readonly aside: ((finished: number) => void)[] = [];

  constructor(size: number) {
    this.size = size;
    this.free = size;
  }

  /** Work that waits for its mutex takes no slot. */
  async run<T>(work: () => Promise<T>, mutex?: string): Promise<T> {
    if (mutex !== undefined) return this.mutexes.hold(mutex, () => this.run(work));
    if (this.free > 0) this.free--;
    else await this.turn();
    try {
      if (Date.now() > this.sliceEnd) await this.yieldToEventLoop();
      return await work();
    } finally {
      this.finished++;
      this.release();
    }
  }

  /** Works on every item even when some fail, and tells whether all succeeded. */
  async all<T>(items: readonly T[], work: (item: T) => Promise<boolean>, mutex?: string): Promise<boolean> {
    let next = 0;
    let succeeded = true;
    const worker = async (): Promise<void> => {
      while (next < items.length) {
        const item = items[next++]!;
        if (!(await this.run(() => work(item), mutex))) succeeded = false;
      }
    };
    await Promise.all(Array.from({ length: Math.min(this.size, items.length) }, worker));
    return succeeded;
  }

  /**
   * For work that holds a slot. Each call of the result gives the slot up until nothing else runs, and tells whether
   * any other work has finished since the last call.
   */
  patience(): () => Promise<boolean> {
    let seen = this.finished;
    return async () => {
      const finished = await new Promise<number>((resolve) => {
        this.aside.push(resolve);
        this.release();
      });
      if (this.free > 0) this.free--;
      else await this.turn();
      const progressed = finished > seen;
      seen = finished;
      return progressed;
    };
  }

  private turn(): Promise<void> {
    return new Promise((resolve) => this.queue.push(resolve));
  }

  private recallIfIdle(): void {
    if (this.free === this.size) for (const recall of this.aside.splice(0)) recall(this.finished);
  }

  private release(): void {
    const waiter = this.queue[this.head];
    if (!waiter) {
      this.free++;
      // Later, so that work which has just become ready takes its slot first.
      if (this.aside.length > 0) setImmediate(() => this.recallIfIdle());
      return;
    }
    this.queue[this.head++] = undefined;
    waiter();
  }

  // In-process providers never leave the microtask queue, which would starve signals, timers and the journal.
  private yieldToEventLoop(): Promise<void> {
    return (this.pause ??= new Promise((resolve) => {
      setImmediate(() => {
        this.pause = undefined;
        this.sliceEnd = Date.now() + TIME_SLICE_MS;
        resolve();
      });
    }));
  }
}
