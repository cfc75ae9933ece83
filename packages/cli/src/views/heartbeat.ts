import { objectKey } from '@clusterkit/graph/internal';
import type { OperationEvent } from '@clusterkit/graph/internal';

const PERIOD_SECONDS = 10;

type Listener = (started: OperationEvent, seconds: number) => void;

/** Reports slow operations, with one timer for all of them. */
export class Heartbeat {
  readonly #running = new Map<string, { readonly started: OperationEvent; readonly since: number; told: number }>();
  readonly #listener: Listener;
  readonly #timer: NodeJS.Timeout = setInterval(() => this.#tick(), 500).unref();

  constructor(listener: Listener) {
    this.#listener = listener;
  }

  observe(event: OperationEvent): void {
    const key = `${event.operation} ${objectKey(event)}`;
    if (event.status === 'started') this.#running.set(key, { started: event, since: Date.now(), told: 0 });
    else this.#running.delete(key);
  }

  stop(): void {
    clearInterval(this.#timer);
  }

  #tick(): void {
    for (const operation of this.#running.values()) {
      const seconds = Math.floor((Date.now() - operation.since) / 1000 / PERIOD_SECONDS) * PERIOD_SECONDS;
      if (seconds > operation.told) this.#listener(operation.started, (operation.told = seconds));
    }
  }
}
