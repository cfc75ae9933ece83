import {
  isSecretName,
  Secrets,
  SENSITIVE,
  transform,
  withMarks,
  isMapping,
  isSequence,
} from '@clusterkit/hcl/internal';
import type { Diagnostics, Path, Range, Value } from '@clusterkit/hcl/internal';
import { messageOf } from '../../failures.ts';
import { isProviderLost } from '../../provider/lost.ts';
import type { Call, Problem } from '../../provider/provider.ts';
import type { BlockSchema } from '../../provider/schema.ts';
import { markSensitive } from '../../schema/index.ts';

const SHORTEST = { marked: 3, inside: 3 };

export function stringsIn(value: Value, found: string[] = []): string[] {
  if (value.kind === 'string') found.push(value.value);
  const children = isSequence(value) ? value.items : isMapping(value) ? value.entries.values() : [];
  for (const child of children) stringsIn(child, found);
  return found;
}

/** For the settings of a login, whose secrets are often written as they are and so have no mark. */
export function markLogin(settings: Value): Value {
  return transform(settings, (part, path) => {
    const step = path.at(-1);
    return step?.kind === 'attribute' && isSecretName(step.name) ? withMarks(part, SENSITIVE) : part;
  });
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
  private readonly shown: (readonly [Value, BlockSchema | undefined])[] = [];
  private secrets: Secrets | undefined;

  constructor(signal: AbortSignal, origin: Origin, diagnostics: Diagnostics) {
    this.signal = signal;
    this.origin = origin;
    this.diagnostics = diagnostics;
  }

  /** Notes a value that the callee will see, so that its secrets are kept out of messages. */
  conceal(value: Value, block?: BlockSchema): void {
    if (block || value.deepMarks !== 0) this.shown.push([value, block]);
  }

  /** The callee gets values without marks, so its words may quote a secret. */
  redact(text: string): string {
    this.secrets ??= new Secrets(SHORTEST);
    for (const [value, block] of this.shown.splice(0)) this.secrets.add(block ? markSensitive(block, value) : value);
    return this.secrets.redact(text);
  }

  readonly report = ({ severity, summary, detail, path }: Problem): void => {
    this.diagnostics.add({
      severity,
      code: `provider-${severity}`,
      summary: this.redact(summary),
      detail: this.redact(detail),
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
      this.diagnostics.error('provider-crashed', 'Provider crashed', this.redact(error.message), undefined);
    } else if (this.signal.aborted) {
      const detail = 'It was stopped before it had finished.';
      this.diagnostics.error('interrupted', 'Operation interrupted', detail, this.origin.range);
    } else {
      this.report({ severity: 'error', summary, detail: messageOf(error) });
    }
  }
}
