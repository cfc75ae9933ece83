import { objectKey } from '@clusterkit/graph/internal';
import type { OperationEvent, PartEvent, Plan } from '@clusterkit/graph/internal';
import { shortened } from '../drawing/shapes.ts';
import { bar, transferText } from '../render/bar.ts';
import { singleLine } from '../render/markup.ts';
import { doingText, duration } from '../render/progress.ts';
import { tally } from '../render/tally.ts';
import type { Style } from '../render/text.ts';
import type { ProgressEvent } from './run-view.ts';

interface Work {
  readonly started: OperationEvent;
  readonly since: number;
  /** Its nodes and downloads. */
  readonly parts: Map<string, { readonly event: PartEvent; readonly since: number }>;
  /** Its provisioner, or its last step. */
  note?: string;
}

/** The operations that count as changes. */
const COLORS: Partial<Record<OperationEvent['operation'], keyof Style>> = {
  create: 'green',
  update: 'yellow',
  delete: 'red',
};
const CLOCK_WIDTH = 6;
const VERB_WIDTH = 10;
const SHORTEST_NAME = 16;
const BUSIEST_FIRST: readonly PartEvent['status'][] = [undefined, 'waiting', 'done'];

/** In a narrow terminal, a download's figures take the place of the words. */
function activityText({ activity, bytes }: PartEvent, columns: number): string {
  if (!bytes) return activity;
  const room = columns - activity.length - 1;
  const transfer = transferText(bytes, room);
  return transfer.length > room ? transfer : `${activity} ${transfer}`;
}

/** What an apply is doing now, as lines for the foot of a terminal. */
export class Board {
  readonly #style: Style;
  readonly #now: () => number;
  readonly #since: number;
  readonly #total: number;
  /** The oldest first, so that what holds the run up stays in sight. */
  readonly #running = new Map<string, Work>();
  #done = 0;
  #failed = 0;

  constructor({ changes }: Pick<Plan, 'changes'>, style: Style, now: () => number = Date.now) {
    const { add, change, remove } = tally(changes);
    this.#total = add + change + remove;
    this.#style = style;
    this.#now = now;
    this.#since = now();
  }

  observe(event: ProgressEvent): void {
    if (event.type === 'operation') return this.#observeOperation(event);
    const work = this.#running.get(event.address.text);
    if (!work) return;
    if (event.type === 'step') work.note = event.line;
    else if (event.type === 'provisioner') work.note = event.provisioner;
    else {
      const last = work.parts.get(event.name);
      work.parts.set(event.name, { event, since: last?.event.activity === event.activity ? last.since : this.#now() });
    }
  }

  /** At most two thirds of the rows, so that the lines above can still be read. */
  lines(columns: number, rows: number): string[] {
    const height = Math.floor((rows * 2) / 3) - 1;
    if (height < 1) return [];
    // The last column stays free, since some terminals wrap as soon as it is written.
    const width = columns - 1;
    const works: Work[] = [];
    for (const work of this.#running.values()) if (works.length < height - 1) works.push(work);
    const lines = [this.#heading(width, this.#running.size - works.length)];
    let spare = height - 1 - works.length;
    for (const work of works) {
      const parts = this.#partLines(work, width, spare);
      spare -= parts.length;
      lines.push(this.#workLine(work, width), ...parts);
    }
    return lines;
  }

  #observeOperation(event: OperationEvent): void {
    const key = objectKey(event);
    if (event.status === 'started') this.#running.set(key, { started: event, since: this.#now(), parts: new Map() });
    else this.#running.delete(key);
    if (event.status === 'failed') this.#failed++;
    if (event.status === 'complete' && event.operation in COLORS) this.#done++;
  }

  #clock(since: number): string {
    return duration(Math.floor((this.#now() - since) / 1000)).padStart(CLOCK_WIDTH);
  }

  #heading(width: number, unseen: number): string {
    // A Converge run may mend more than it planned.
    const total = Math.max(this.#total, this.#done);
    const notes = [
      `${this.#done} of ${total} done`,
      this.#failed > 0 && `${this.#failed} failed`,
      this.#running.size > 0 && `${this.#running.size} running${unseen > 0 ? ` (${unseen} not shown)` : ''}`,
    ];
    const [clock, text] = [this.#clock(this.#since), notes.filter(Boolean).join(', ')];
    const line = `${clock} ${bar(this.#done, total || 1, width - clock.length - text.length - 1)}${text}`;
    return this.#style.bold(line.slice(0, width));
  }

  #workLine({ started, since, note, parts }: Work, width: number): string {
    const { gray } = this.#style;
    const { operation } = started;
    const paint = this.#style[COLORS[operation] ?? 'cyan'];
    const clock = `${this.#clock(since)} `.slice(0, width);
    const verb = width < clock.length + VERB_WIDTH + SHORTEST_NAME ? '' : `${doingText(operation).padEnd(VERB_WIDTH)} `;
    const room = width - clock.length - verb.length;
    const name = shortened(singleLine(objectKey(started)), room);
    const fits = note && parts.size === 0 && room - name.length > SHORTEST_NAME / 2;
    return clock + paint(verb) + name + (fits ? gray(shortened(`  ${singleLine(note)}`, room - name.length)) : '');
  }

  #partLines(work: Work, width: number, most: number): string[] {
    if (most === 0) return [];
    const { gray, green } = this.#style;
    // A download that has ended is no news, but a node that is ready is.
    const all = [...work.parts.values()].filter(
      ({ event }) => !event.bytes || event.bytes.received !== event.bytes.total,
    );
    const rank = ({ event }: (typeof all)[number]): number => BUSIEST_FIRST.indexOf(event.status);
    const shown = all.length > most ? all.sort((left, right) => rank(left) - rank(right)).slice(0, most - 1) : all;
    const names = shown.map(({ event }) => shortened(singleLine(event.name), Math.max(8, Math.floor(width / 3))));
    const nameWidth = Math.max(...names.map(({ length }) => length));
    const lines = shown.map(({ event, since }, index) => {
      const { status } = event;
      const clock = status ? ''.padEnd(CLOCK_WIDTH) : this.#clock(since);
      const head = `${clock}   ${names[index]!.padEnd(nameWidth)}  `;
      const line = shortened(head + singleLine(activityText(event, width - head.length)), width);
      if (status === 'done') return green(line);
      return status === 'waiting' ? gray(line) : line;
    });
    const more = `${''.padEnd(CLOCK_WIDTH)}   and ${all.length - shown.length} more`.slice(0, width);
    return shown.length < all.length ? [...lines, gray(more)] : lines;
  }
}
