import type { Call } from '@clusterkit/graph/provider';
import { DAY_MS } from '../spec/duration.ts';

const WARNING_MS = 180 * DAY_MS;

export function warnOfExpiry(expiry: Date, remedy: string, call: Call): void {
  if (!(expiry.getTime() - Date.now() < WARNING_MS)) return;
  const detail = `The first expires at ${expiry.toISOString()}, and k3s does not renew CAs. ${remedy}`;
  call.report({ severity: 'warning', summary: 'The CAs expire soon', detail });
}
