import type { DiagnosticsError } from '@clusterkit/hcl';
import type { JournalRecord } from './state.ts';

type Explain = (error: unknown) => DiagnosticsError;

/** All work of a store takes its turn here, so a checkpoint finds exactly the earlier records in the journal. */
export class Turns {
  #queue: Promise<unknown> = Promise.resolve();
  /** Records that wait for the same sync. */
  #batch: { readonly records: JournalRecord[]; readonly durable: Promise<void> } | undefined;

  take<Result>(explain: Explain, work: () => Result | Promise<Result>): Promise<Result> {
    this.#batch = undefined;
    const done = this.#queue.then(work).catch((error: unknown) => {
      throw explain(error);
    });
    this.#queue = done.catch(() => {});
    return done;
  }

  // Not async: a whole batch shares one promise, which `take` has marked as handled.
  batch(record: JournalRecord, explain: Explain, write: (records: JournalRecord[]) => Promise<void>): Promise<void> {
    if (this.#batch === undefined) {
      const records: JournalRecord[] = [];
      const durable = this.take(explain, async () => {
        await new Promise((resolve) => setImmediate(resolve));
        if (this.#batch?.records === records) this.#batch = undefined;
        await write(records);
      });
      this.#batch = { records, durable };
    }
    this.#batch.records.push(record);
    return this.#batch.durable;
  }
}
