import { shape, type Shape } from '@clusterkit/graph/provider';
import {
  formatTimestamp,
  FunctionError,
  parseDuration,
  parseTimestamp,
  wallClock,
  type HclFunction,
  type Timestamp,
} from '@clusterkit/hcl/internal';
import { fromUnix, partsOf } from './calendar.ts';

const { integer, int64, number, string } = shape;
const dayMs = 86_400_000;
const months = 'January February March April May June July August September October November December';
const weekdays = 'Sunday Monday Tuesday Wednesday Thursday Friday Saturday';

const calendarShapes = {
  year: integer,
  year_day: integer,
  month: integer,
  month_name: string,
  day: integer,
  weekday: integer,
  weekday_name: string,
  hour: integer,
  minute: integer,
  second: integer,
  iso_year: integer,
  iso_week: integer,
};
const fullShape = shape.object({ ...calendarShapes, unix: integer, rfc3339: string });

function dayOfYear(date: Date): number {
  return (date.getTime() - new Date(date).setUTCMonth(0, 1)) / dayMs + 1;
}

function describe(timestamp: Timestamp): ReturnType<typeof fullShape.decode> {
  const clock = wallClock(timestamp);
  const weekday = clock.getUTCDay();
  // An ISO week belongs to the year of its Thursday.
  const thursday = new Date(clock.getTime() + (4 - (weekday || 7)) * dayMs);
  return {
    ...partsOf(timestamp),
    rfc3339: formatTimestamp(timestamp),
    year_day: dayOfYear(clock),
    month_name: months.split(' ')[clock.getUTCMonth()]!,
    weekday,
    weekday_name: weekdays.split(' ')[weekday]!,
    iso_year: thursday.getUTCFullYear(),
    iso_week: Math.ceil(dayOfYear(thursday) / 7),
  };
}

function unary<A, R>(name: string, from: Shape<A>, to: Shape<R>, compute: (argument: A) => NoInfer<R>): HclFunction {
  return {
    parameters: [{ name, type: from.type }],
    returns: to.type,
    call: ([argument]) => to.encode(compute(from.decode(argument!))),
  };
}

function refuse(requirement: string): never {
  throw new FunctionError(requirement, 0);
}

const durationShape = shape.object({
  hours: number,
  minutes: number,
  seconds: number,
  milliseconds: int64,
  microseconds: int64,
  nanoseconds: int64,
});

export const functions: Readonly<Record<string, HclFunction>> = {
  rfc3339_parse: unary('timestamp', string, shape.object({ ...calendarShapes, unix: integer }), (text) =>
    describe(parseTimestamp(text) ?? refuse('must be an RFC 3339 timestamp, such as "2025-01-31T12:00:00Z"')),
  ),
  unix_timestamp_parse: unary('unix_timestamp', number, shape.object({ ...calendarShapes, rfc3339: string }), (unix) =>
    Number.isInteger(unix) && Math.abs(unix) < 8e12
      ? describe(fromUnix(unix))
      : refuse('must be a whole number of seconds, less than 8e12 from 1970'),
  ),
  duration_parse: unary('duration', string, durationShape, (text) => {
    const nanoseconds = parseDuration(text) ?? refuse('must be a duration, such as "1h30m"');
    const inUnits = (size: bigint): number => Number(nanoseconds / size) + Number(nanoseconds % size) / Number(size);
    return {
      hours: inUnits(3_600_000_000_000n),
      minutes: inUnits(60_000_000_000n),
      seconds: inUnits(1_000_000_000n),
      milliseconds: nanoseconds / 1_000_000n,
      microseconds: nanoseconds / 1000n,
      nanoseconds,
    };
  }),
};
