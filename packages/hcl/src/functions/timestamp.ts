/** A moment, and the time zone that it is written in. */
export interface Timestamp {
  /** Since the start of 1970 in UTC. */
  readonly nanoseconds: bigint;
  readonly offsetMinutes: number;
}

const SECOND = 1_000_000_000n;
const RFC_3339 = /^(\d{4})-(\d\d)-(\d\d)T(\d\d):(\d\d):(\d\d)(?:\.(\d+))?(?:Z|([+-])([01]\d|2[0-3]):([0-5]\d))$/;

/** The pattern's groups are year to second, fraction, and the zone's sign, hours and minutes. */
export function matchTimestamp(text: string, pattern: RegExp): Timestamp | undefined {
  const match = pattern.exec(text);
  if (!match) return undefined;
  const field = (group: number): number => Number(match[group] ?? 0);
  const date = new Date(0);
  date.setUTCFullYear(field(1), field(2) - 1, field(3));
  if (date.getUTCMonth() !== field(2) - 1 || field(4) > 23 || field(5) > 59 || field(6) > 59) return undefined;
  const offsetMinutes = (match[8] === '-' ? -1 : 1) * (field(9) * 60 + field(10)) + 0;
  const seconds = date.getTime() / 1000 + field(4) * 3600 + (field(5) - offsetMinutes) * 60 + field(6);
  const fraction = BigInt((match[7] ?? '').slice(0, 9).padEnd(9, '0'));
  return { nanoseconds: BigInt(seconds) * SECOND + fraction, offsetMinutes };
}

/** Reads RFC 3339, such as `2024-05-01T12:00:00Z`. */
export function parseTimestamp(text: string): Timestamp | undefined {
  return matchTimestamp(text, RFC_3339);
}

/** A date whose UTC fields are what a clock in the timestamp's zone shows. */
export function wallClock({ nanoseconds, offsetMinutes }: Timestamp): Date {
  const seconds = nanoseconds / SECOND - (nanoseconds % SECOND < 0n ? 1n : 0n);
  return new Date((Number(seconds) + offsetMinutes * 60) * 1000);
}

export function zeroPadded(number: number, width: number): string {
  return (number < 0 ? '-' : '') + String(Math.abs(number)).padStart(width, '0');
}

export function offsetText(minutes: number, separator: string): string {
  const size = Math.abs(minutes);
  return (minutes < 0 ? '-' : '+') + zeroPadded(Math.floor(size / 60), 2) + separator + zeroPadded(size % 60, 2);
}

/** Writes RFC 3339 in whole seconds. */
export function formatTimestamp(timestamp: Timestamp): string {
  const date = wallClock(timestamp);
  const zone = timestamp.offsetMinutes === 0 ? 'Z' : offsetText(timestamp.offsetMinutes, ':');
  return zeroPadded(date.getUTCFullYear(), 4) + date.toISOString().slice(-20, -5) + zone;
}

const UNITS: Readonly<Record<string, number>> = {
  ns: 1,
  us: 1e3,
  µs: 1e3,
  μs: 1e3,
  ms: 1e6,
  s: 1e9,
  m: 6e10,
  h: 36e11,
};

/** Reads a duration such as `1h30m` or `-1.5s`, in nanoseconds. It must fit in 64 bits, which is about 292 years. */
export function parseDuration(text: string): bigint | undefined {
  const unsigned = text.replace(/^[+-]/, '');
  if (unsigned === '0') return 0n;
  let total = 0n;
  let length = 0;
  for (const [term, whole, fraction = '', unit] of unsigned.matchAll(/(?=\.?\d)(\d*)(?:\.(\d*))?([nuµμm]s|[smh])/gy)) {
    const size = UNITS[unit!]!;
    const digits = fraction.slice(0, 18);
    total += BigInt(whole!) * BigInt(size) + BigInt(Math.trunc(Number(digits) * (size / 10 ** digits.length)));
    length += term.length;
  }
  const duration = text.startsWith('-') ? -total : total;
  return length > 0 && length === unsigned.length && BigInt.asIntN(64, duration) === duration ? duration : undefined;
}
