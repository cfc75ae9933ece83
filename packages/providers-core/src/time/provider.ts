import { setTimeout } from 'node:timers/promises';
import {
  computed,
  defineProvider,
  defineResource,
  optional,
  optionalComputed,
  shape,
  type Provider,
  type ProviderContext,
} from '@clusterkit/graph/provider';
import { formatTimestamp, parseDuration } from '@clusterkit/hcl/internal';
import { newestMajor } from '../pins.ts';
import { LONGEST_TIMER_MS } from '../waiting.ts';
import { imported, triggers } from './triggers.ts';
import { nowText, partFields, partsOf, rfc3339, timestampOf, type Parts } from './calendar.ts';
import { functions } from './functions.ts';
import { timeOffset } from './offset.ts';
import { timeRotating } from './rotating.ts';

const id = computed(shape.string);

function staticAt(text: string): Parts & { id: string; rfc3339: string } {
  return { ...partsOf(timestampOf(text)), id: text, rfc3339: text };
}

const timeStatic = defineResource({
  residence: 'state',
  schema: { ...partFields, id, triggers, rfc3339: optionalComputed(rfc3339, { replace: true }) },
  plan(draft): void {
    const given = draft.configured('rfc3339');
    if (given.kind === 'string' && draft.changed('rfc3339')) draft.fill(staticAt(given.value));
  },
  create: (inputs) => staticAt(inputs.rfc3339 ?? nowText()),
  import: (text) => ({ ...imported, ...staticAt(formatTimestamp(timestampOf(text))) }),
});

const duration = optional(
  shape.checked(shape.string, (text) =>
    /^\d+(\.\d+)?(ms|s|m|h)$/.test(text) && parseDuration(text) !== undefined
      ? undefined
      : 'must be a number followed by ms, s, m or h, such as "30s"',
  ),
);

async function sleep(length: string | null, signal: AbortSignal): Promise<void> {
  for (let left = Number(parseDuration(length ?? '0') ?? 0n) / 1e6; left > 0; left -= LONGEST_TIMER_MS) {
    await setTimeout(Math.min(left, LONGEST_TIMER_MS), undefined, { signal });
  }
}

const timeSleep = defineResource({
  residence: 'state',
  schema: { id, triggers, create_duration: duration, destroy_duration: duration },
  atLeastOneOf: ['create_duration', 'destroy_duration'],
  async create({ create_duration }, { signal }) {
    await sleep(create_duration, signal);
    return { id: nowText() };
  },
  delete: ({ destroy_duration }, { signal }) => sleep(destroy_duration, signal),
  import(text) {
    const parts = text.split(',');
    if (parts.length !== 2 || text === ',' || parts.some((part) => parseDuration(part || '0') === undefined)) {
      throw new Error('The import ID must be CREATE_DURATION,DESTROY_DURATION, with at least one of them.');
    }
    return { ...imported, id: nowText(), create_duration: parts[0] || null, destroy_duration: parts[1] || null };
  },
});

export function provider(context: ProviderContext): Provider {
  newestMajor(context, 'time', { 0: 14 });
  return defineProvider({
    resources: { time_offset: timeOffset, time_rotating: timeRotating, time_sleep: timeSleep, time_static: timeStatic },
    functions,
  })(context);
}
