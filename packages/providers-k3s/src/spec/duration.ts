import { parseDuration } from '@clusterkit/hcl/internal';

export const DAY_MS = 86_400_000;

/** Zero for a text that is not a duration. */
export function milliseconds(duration: string): number {
  return Number(parseDuration(duration) ?? 0n) / 1e6;
}

/** The end of a sentence about a text that cannot serve as a limit. */
export function durationFault(duration: string): string | undefined {
  return milliseconds(duration) > 0 ? undefined : 'must be a duration above zero, such as "90s" or "10m"';
}
