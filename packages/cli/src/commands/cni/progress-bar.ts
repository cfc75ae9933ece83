import type { Progress } from '@clusterkit/artifacts';
import type { Sink } from '../../context.ts';

const WIDTH = 30;
const REDRAW_MS = 100;
const CLEAR_LINE = '\r\u001b[K';

const mebibytes = (bytes: number): string => (bytes / 2 ** 20).toFixed(1);

/** Draws only on a terminal. */
export class ProgressBar {
  readonly #sink: Sink;
  #drawnAt: number | undefined;

  constructor(sink: Sink) {
    this.#sink = sink;
  }

  readonly update = ({ received, total }: Progress): void => {
    if (!this.#sink.isTerminal || (received !== total && Date.now() - (this.#drawnAt ?? 0) < REDRAW_MS)) return;
    this.#drawnAt = Date.now();
    const bar = total ? `[${'#'.repeat(Math.floor((WIDTH * received) / total)).padEnd(WIDTH)}] ` : '';
    this.#sink.write(
      `${CLEAR_LINE}Downloading ${bar}${mebibytes(received)}${total ? ` of ${mebibytes(total)}` : ''} MiB`,
    );
  };

  clear(): void {
    if (this.#drawnAt !== undefined) this.#sink.write(CLEAR_LINE);
    this.#drawnAt = undefined;
  }
}
