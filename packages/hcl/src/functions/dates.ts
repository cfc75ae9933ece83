import { numberType, countValue } from '../values/index.ts';
import { FunctionError } from './function.ts';
import { define, quoted, stringParameter, textFunction, textOf } from './signature.ts';
import type { FunctionGroup } from './signature.ts';
import {
  formatTimestamp,
  matchTimestamp,
  offsetText,
  parseDuration,
  parseTimestamp,
  wallClock,
  zeroPadded,
} from './timestamp.ts';
import type { Timestamp } from './timestamp.ts';

const MONTHS = 'January February March April May June July August September October November December';
const DAYS = 'Sunday Monday Tuesday Wednesday Thursday Friday Saturday';
/** `timecmp` alone also takes a one-digit hour, a decimal comma and an offset of up to 24:60. */
const LENIENT = /^(\d{4})-(\d\d)-(\d\d)T(\d\d?):(\d\d):(\d\d)(?:[.,](\d+))?(?:Z|([+-])([01]\d|2[0-4]):([0-5]\d|60))$/;

function timestampOf(text: string, argument: number, pattern?: RegExp): Timestamp {
  const timestamp = pattern ? matchTimestamp(text, pattern) : parseTimestamp(text);
  if (timestamp) return timestamp;
  throw new FunctionError(`${quoted(text)} is not a date and time such as 2024-05-01T12:00:00Z (RFC 3339)`, argument);
}

function dateFields(timestamp: Timestamp): Map<string, string> {
  const date = wallClock(timestamp);
  const offset = timestamp.offsetMinutes;
  const month = MONTHS.split(' ')[date.getUTCMonth()]!;
  const day = DAYS.split(' ')[date.getUTCDay()]!;
  const half = date.getUTCHours() < 12 ? 'am' : 'pm';
  const fields = new Map([
    ['YYYY', zeroPadded(date.getUTCFullYear(), 4)],
    ['YY', zeroPadded(date.getUTCFullYear() % 100, 2)],
    ['MMMM', month],
    ['MMM', month.slice(0, 3)],
    ['EEEE', day],
    ['EEE', day.slice(0, 3)],
    ['AA', half.toUpperCase()],
    ['aa', half],
    ['Z', offset === 0 ? 'Z' : offsetText(offset, ':')],
    ['ZZZ', offset === 0 ? 'UTC' : offsetText(offset, '')],
    ['ZZZZ', offsetText(offset, '')],
    ['ZZZZZ', offsetText(offset, ':')],
  ]);
  const numbers = {
    M: date.getUTCMonth() + 1,
    D: date.getUTCDate(),
    h: date.getUTCHours(),
    H: date.getUTCHours() % 12 || 12,
    m: date.getUTCMinutes(),
    s: date.getUTCSeconds(),
  };
  for (const [letter, number] of Object.entries(numbers)) {
    fields.set(letter, String(number)).set(letter + letter, zeroPadded(number, 2));
  }
  return fields;
}

function formatDate(layout: string, time: string): string {
  const fields = dateFields(timestampOf(time, 1));
  return layout.replace(/''|'(?:[^']|'')*'?|([a-zA-Z])\1*/g, (token, letter: string | undefined, offset: number) => {
    if (letter) {
      const field = fields.get(token);
      if (field !== undefined) return field;
      const known = [...fields.keys()].join(', ');
      throw new FunctionError(`${quoted(token)} is none of ${known}; put plain text in 'quotes'`, 0);
    }
    if (token.length === 1 || !token.endsWith("'")) {
      throw new FunctionError(`the quote at offset ${offset} is never closed`, 0);
    }
    return token === "''" ? "'" : token.slice(1, -1).replaceAll("''", "'");
  });
}

function addDuration(time: string, text: string): string {
  const start = timestampOf(time, 0);
  const duration = parseDuration(text);
  if (duration === undefined) {
    throw new FunctionError(
      `${quoted(text)} is not a duration such as 1h30m; the largest unit is h, and the limit 292 years`,
      1,
    );
  }
  return formatTimestamp({ ...start, nanoseconds: start.nanoseconds + duration });
}

export function dateFunctions(): FunctionGroup {
  return {
    formatdate: textFunction(['format', 'time'], formatDate),
    timeadd: { ...textFunction(['timestamp', 'duration'], addDuration), notNull: false },
    timecmp: define({
      parameters: [stringParameter('timestamp_a'), stringParameter('timestamp_b')],
      returns: numberType,
      call(args) {
        const [a, b] = args.map((arg, position) => timestampOf(textOf(arg), position, LENIENT));
        return countValue(Math.sign(Number(a!.nanoseconds - b!.nanoseconds)));
      },
    }),
  };
}
