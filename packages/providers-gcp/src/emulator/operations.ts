import type { Faults, Fault, Struck } from './faults.ts';
import type { Fields } from './fields.ts';
import type { Store } from './store.ts';

type Style = 'compute' | 'container' | 'longrunning';

interface OperationSpec {
  readonly style: Style;
  /** The store's key for the operation itself. */
  readonly key: string;
  /** The key of the object that is busy while it runs. */
  readonly target: string;
  /** What every answer about the operation holds. */
  readonly fields: Fields;
  readonly ms?: number;
}

export type Operation = {
  style: Style;
  target: string;
  fields: Fields;
  startsAt: number;
  endsAt: number;
  done: boolean;
  error?: string;
  /** What the work gave: the response of a long-running operation, and more fields of any other. */
  result?: Fields;
  /** A deleted object lasts until its operation ends. */
  deletes?: string[];
};

const RUNNING = '#running';
const RESOURCE_EXHAUSTED = 8;
const NO_CAPACITY = 'The location does not have enough resources available to fulfill the request.';

function render({ style, fields, startsAt, endsAt, done, error: message, result }: Operation): Fields {
  const status = done && message !== undefined ? { code: RESOURCE_EXHAUSTED, message } : undefined;
  if (style === 'longrunning')
    return { ...fields, done, error: status, response: done && !status ? result : undefined };
  const startTime = new Date(startsAt).toISOString();
  const endTime = done ? new Date(endsAt).toISOString() : undefined;
  const common = { ...fields, ...result, status: done ? 'DONE' : 'RUNNING', startTime, endTime };
  if (style === 'container') return { ...common, error: status, statusMessage: status?.message };
  const failure = status && {
    error: { errors: [{ code: 'ZONE_RESOURCE_POOL_EXHAUSTED', message }] },
    httpErrorStatusCode: 503,
    httpErrorMessage: 'SERVICE UNAVAILABLE',
  };
  return { ...common, insertTime: startTime, progress: done ? 100 : 0, ...failure };
}

/** Time passes only when `settle` looks at the clock, so a fake clock works, and so does a restart. */
export class Operations {
  readonly #store: Store;
  readonly #faults: Faults;
  readonly #now: () => number;
  readonly #defaultMs: number;
  readonly #held = new Map<string, Fault>();

  constructor(store: Store, faults: Faults, now: () => number, defaultMs: number) {
    this.#store = store;
    this.#faults = faults;
    this.#now = now;
    this.#defaultMs = defaultMs;
  }

  /** Does the work at once. A refusal that it throws is the answer, and then there is no operation. */
  start(request: Struck, { style, key, target, fields, ms }: OperationSpec, work: () => Fields | void): Fields {
    const store = this.#store;
    const mark = store.mark;
    const result = work() ?? undefined;
    const failure = this.#faults.take(request, 'failed-operation');
    if (failure && !failure.keepObject) store.rollBack(mark);
    const slow = this.#faults.take(request, 'slow-operation');
    if (slow && slow.ms === undefined) this.#held.set(key, slow);
    const startsAt = this.#now();
    const endsAt = startsAt + (slow?.ms ?? ms ?? this.#defaultMs);
    const done = !slow && endsAt === startsAt;
    const error = failure && (failure.message ?? NO_CAPACITY);
    const deletes = done ? [] : store.undelete(mark);
    // A failed delete that keeps its object must not delete it either.
    if (failure && done) store.undelete(mark);
    const operation: Operation = { style, target, fields, startsAt, endsAt, done, error, result };
    store.put(key, { ...operation, deletes: failure ? [] : deletes });
    if (!done) store.put(`${RUNNING}/${encodeURIComponent(key)}`, { key }, { uses: [`${RUNNING}:${target}`] });
    return render(operation);
  }

  settle(): void {
    for (const marker of this.#store.keysIn(RUNNING)) {
      const { key } = this.#store.get<{ key: string }>(marker);
      const operation = this.#store.get<Operation>(key);
      const hold = this.#held.get(key);
      if (this.#now() < operation.endsAt || (hold && !this.#faults.isLifted(hold))) continue;
      for (const deleted of operation.deletes ?? []) this.#store.erase(deleted);
      this.#store.put(key, { ...operation, done: true, deletes: [], endsAt: hold ? this.#now() : operation.endsAt });
      this.#store.erase(marker);
      this.#held.delete(key);
    }
  }

  /** The operation that is running on an object, if any. */
  runningOn(target: string): Operation | undefined {
    const [marker] = this.#store.usersOf(`${RUNNING}:${target}`);
    return marker === undefined ? undefined : this.#store.get(this.#store.get<{ key: string }>(marker).key);
  }

  get(key: string): Fields {
    return render(this.#store.get(key));
  }
}
