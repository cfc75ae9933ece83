import { isDiagnosticsError, isMapping, isSequence } from '@clusterkit/hcl';
import type { Diagnostics, Path, Range, Value } from '@clusterkit/hcl';
import { isProviderLost } from '../../provider/lost.ts';
import type { Call, Problem } from '../../provider/provider.ts';

/** Hiding every `a` or `no` would garble a message and protect nothing. */
const SHORTEST_SECRET = 3;

export function messageOf(error: unknown): string {
  if (isDiagnosticsError(error)) return error.diagnostics.map(({ detail }) => detail).join('\n');
  return error instanceof Error ? error.message : String(error);
}

/** Every string inside a value, or only those under a mark. */
export function stringsIn(value: Value, onlyMarked: boolean, found: string[] = []): string[] {
  if (onlyMarked && value.deepMarks === 0) return found;
  if (value.kind === 'string') found.push(value.value);
  const children = isSequence(value) ? value.items : isMapping(value) ? value.entries.values() : [];
  for (const child of children) stringsIn(child, onlyMarked && value.marks === 0, found);
  return found;
}

/** Providers get values without marks, so their words may quote a secret. */
export function redact(text: string, values: readonly Value[]): string {
  const secrets = values.flatMap((value) => stringsIn(value, true)).filter(({ length }) => length >= SHORTEST_SECRET);
  return secrets
    .flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1)])
    .sort((left, right) => right.length - left.length)
    .reduce((result, secret) => result.replaceAll(secret, '(sensitive value)'), text);
}

/** Where the problems of a provider or provisioner belong. */
export interface Origin {
  readonly range: Range | undefined;
  readonly body?: { rangeOf(path: Path): Range };
}

/** Turns what a provider or provisioner says, or throws, into diagnostics. */
export class CallSite implements Call {
  readonly signal: AbortSignal;
  readonly diagnostics: Diagnostics;
  /** The provider went away during a call, so its outcome is not known. */
  lost: boolean = false;
  private readonly origin: Origin;
  private readonly shown: Value[] = [];

  constructor(signal: AbortSignal, origin: Origin, diagnostics: Diagnostics) {
    this.signal = signal;
    this.origin = origin;
    this.diagnostics = diagnostics;
  }

  /** Notes a value that the callee will see, so that its secrets are kept out of messages. */
  conceal(value: Value): void {
    if (value.deepMarks !== 0) this.shown.push(value);
  }

  readonly report = ({ severity, summary, detail, path }: Problem): void => {
    this.diagnostics.add({
      severity,
      code: `provider-${severity}`,
      summary: redact(summary, this.shown),
      detail: redact(detail, this.shown),
      range: (path && this.origin.body?.rangeOf(path)) ?? this.origin.range,
    });
  };

  /** Undefined when the callee threw. A reported error leaves its answer standing. */
  async attempt<T>(summary: string, action: () => T | Promise<T>): Promise<T | undefined> {
    try {
      return await action();
    } catch (error) {
      this.reportThrown(summary, error);
      return undefined;
    }
  }

  /** Throws unless the callee succeeded. */
  async ask<T>(summary: string, action: () => T | Promise<T>): Promise<T> {
    const answer = await this.attempt(summary, action);
    this.diagnostics.throwIfFailed();
    return answer as T;
  }

  /** Reports each way in which a provider broke its contract. */
  blame(summary: string, violations: readonly string[]): void {
    if (violations.length === 0) return;
    const detail = `${violations.join('\n')}\n\nThis is a fault in the provider.`;
    this.report({ severity: 'error', summary, detail });
  }

  private reportThrown(summary: string, error: unknown): void {
    if (isProviderLost(error)) {
      this.lost = true;
      // Without a place, it is told once for all the calls that it ended.
      this.diagnostics.error('provider-crashed', 'Provider crashed', redact(error.message, this.shown), undefined);
    } else if (this.signal.aborted) {
      const detail = 'It was stopped before it had finished.';
      this.diagnostics.error('interrupted', 'Operation interrupted', detail, this.origin.range);
    } else {
      this.report({ severity: 'error', summary, detail: messageOf(error) });
    }
  }
}
