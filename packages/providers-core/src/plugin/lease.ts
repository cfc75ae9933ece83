import type { Call, Problem } from '@clusterkit/graph/provider';
import { LONGEST_TIMER_MS } from '../waiting.ts';
import type { Reply } from './messages.ts';
import type { Protocol } from './protocol.ts';

/** Keeps a plugin that always names a past time from being asked without pause. */
const SHORTEST_WAIT_MS = 50;

/** An open ephemeral resource. It is renewed whenever its plugin asks, and what went wrong is told at the close. */
export class Lease {
  private readonly protocol: Protocol;
  private readonly type: string;
  private readonly problems: Problem[] = [];
  private bytes: Uint8Array | undefined;
  private timer: NodeJS.Timeout | undefined;
  private renewal: Promise<void> | undefined;

  constructor(protocol: Protocol, type: string, opened: Reply) {
    this.protocol = protocol;
    this.type = type;
    this.accept(opened);
  }

  async close(call: Call): Promise<void> {
    clearTimeout(this.timer);
    await this.renewal;
    clearTimeout(this.timer);
    for (const problem of this.problems) call.report(problem);
    await this.protocol.send('CloseEphemeralResource', { type: this.type, private: this.bytes }, call);
  }

  private accept({ private: bytes = this.bytes, renewAt }: Reply): void {
    this.bytes = bytes;
    if (!renewAt) return;
    const due = (renewAt.seconds ?? 0) * 1000 + (renewAt.nanos ?? 0) / 1e6;
    const wait = Math.min(Math.max(due - Date.now(), SHORTEST_WAIT_MS), LONGEST_TIMER_MS);
    this.timer = setTimeout(() => (this.renewal = this.renew()), wait).unref();
  }

  private async renew(): Promise<void> {
    const call: Call = { signal: new AbortController().signal, report: (problem) => void this.problems.push(problem) };
    try {
      this.accept(await this.protocol.send('RenewEphemeralResource', { type: this.type, private: this.bytes }, call));
    } catch (error) {
      const summary = 'Cannot renew the ephemeral resource';
      call.report({ severity: 'error', summary, detail: (error as Error).message });
    }
  }
}
