import { optional, shape } from '@clusterkit/graph/provider';
import { parseDuration } from '@clusterkit/hcl/internal';
import { LONGEST_TIMER_MS } from './waiting.ts';

/** One argument of a `timeouts` block. */
export const durationShape = shape.checked(shape.string, (text) =>
  (parseDuration(text) ?? 0n) > 0n ? undefined : 'must be a duration, such as "90s" or "10m"',
);
export const timeoutField = optional(durationShape);

export function milliseconds(duration: string): number {
  return Math.min(Math.ceil(Number(parseDuration(duration)) / 1e6), LONGEST_TIMER_MS);
}
