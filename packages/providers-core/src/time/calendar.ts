import { computed, shape, type Attributes } from '@clusterkit/graph/provider';
import { formatTimestamp, parseTimestamp, wallClock, type Timestamp } from '@clusterkit/hcl/internal';

export type Unit = 'years' | 'months' | 'days' | 'hours' | 'minutes' | 'seconds';

const nanosecondsPerMs = 1_000_000n;

export const rfc3339 = shape.checked(shape.string, (text) =>
  parseTimestamp(text) ? undefined : 'must be an RFC 3339 timestamp, such as "2025-01-31T12:00:00Z"',
);

const part = computed(shape.integer);
export const partFields = { year: part, month: part, day: part, hour: part, minute: part, second: part, unix: part };
export type Parts = Attributes<typeof partFields>;

export function fromUnix(seconds: number): Timestamp {
  return { nanoseconds: BigInt(seconds) * 1000n * nanosecondsPerMs, offsetMinutes: 0 };
}

export function nowText(): string {
  return formatTimestamp(fromUnix(Math.floor(Date.now() / 1000)));
}

export function timestampOf(text: string): Timestamp {
  const timestamp = parseTimestamp(text);
  if (!timestamp) throw new Error('A timestamp is not in RFC 3339 form, such as 2025-01-31T12:00:00Z.');
  return timestamp;
}

export function isPast(text: string): boolean {
  return timestampOf(text).nanoseconds < BigInt(Date.now()) * nanosecondsPerMs;
}

/** In the timestamp's own zone. */
export function partsOf(timestamp: Timestamp): Parts {
  const clock = wallClock(timestamp);
  return {
    year: clock.getUTCFullYear(),
    month: clock.getUTCMonth() + 1,
    day: clock.getUTCDate(),
    hour: clock.getUTCHours(),
    minute: clock.getUTCMinutes(),
    second: clock.getUTCSeconds(),
    unix: clock.getTime() / 1000 - timestamp.offsetMinutes * 60,
  };
}

/** A day that the new month lacks runs over into the next: January 31 plus one month is in March. */
export function shifted(timestamp: Timestamp, unit: Unit, amount: number): Timestamp {
  const clock = wallClock(timestamp);
  const before = clock.getTime();
  if (unit === 'years' || unit === 'months') {
    clock.setUTCMonth(clock.getUTCMonth() + amount * (unit === 'years' ? 12 : 1));
  } else {
    clock.setTime(before + amount * 1000 * { days: 86_400, hours: 3600, minutes: 60, seconds: 1 }[unit]);
  }
  const year = clock.getUTCFullYear();
  if (!(year >= 0 && year <= 9999)) throw new Error(`That many ${unit} lead outside the years 0 to 9999.`);
  return { ...timestamp, nanoseconds: timestamp.nanoseconds + BigInt(clock.getTime() - before) * nanosecondsPerMs };
}

/** Reads an import ID: a timestamp, then a whole number or nothing for each unit, and at least one number. */
export function parseAmounts(
  id: string,
  prefix: string,
  units: readonly Unit[],
): { base: string; amounts: Record<string, number | null> } {
  const [base = '', ...given] = id.split(',');
  if (
    given.length !== units.length ||
    given.join('') === '' ||
    given.some((text) => !/^([+-]?\d{1,15})?$/.test(text))
  ) {
    throw new Error(`The import ID must be TIMESTAMP,${units.join(',').toUpperCase()}, with at least one number.`);
  }
  const amounts = units.map(
    (unit, index) => [`${prefix}_${unit}`, given[index] ? Number(given[index]) : null] as const,
  );
  return { base: formatTimestamp(timestampOf(base)), amounts: Object.fromEntries(amounts) };
}
