import { failure, type DiagnosticsError } from '@clusterkit/hcl';
import type { LockRequest } from './state.ts';

const RETRY_MS = 50;

export function lockedError(detail: string): DiagnosticsError {
  return failure('state-locked', 'Error acquiring the state lock', detail);
}

/** Repeats `attempt` until it gives a result, the time is up or the run is interrupted. */
export async function waitForLock<Held>(
  { timeoutMs = 0, signal }: LockRequest,
  attempt: () => Held | undefined | Promise<Held | undefined>,
  describeHolder: () => string,
  retryMs: number = RETRY_MS,
): Promise<Held> {
  // The global `performance` would load a dozen of Node's modules on every run.
  const deadline = process.uptime() * 1000 + timeoutMs;
  for (;;) {
    const held = await attempt();
    if (held !== undefined) return held;
    const remaining = deadline - process.uptime() * 1000;
    if (remaining <= 0 || signal?.aborted) throw lockedError(describeHolder());
    // Uneven pauses keep those who wait from all asking at once.
    await new Promise((resolve) => setTimeout(resolve, Math.min(remaining, retryMs * (0.5 + Math.random()))));
  }
}
