import { Diagnostics, DiagnosticsError, type Diagnostic } from '@clusterkit/hcl';
import { collect, diagnosticKey } from '../failures.ts';
import type { EngineEvent } from './events.ts';

const LIMIT_CODES = ['value-too-large', 'too-many-instances'];

/** Gathers the problems of a run. One mistake is told once, however many instances meet it. */
export class Reporter {
  /** The first value or count past a limit. Finding one takes a while, so further instances are not tried. */
  overLimit: Diagnostic | undefined;
  private readonly emit: (event: EngineEvent) => void;
  private readonly expects: (diagnostic: Diagnostic) => boolean;
  private readonly redact: (text: string) => string;
  private readonly seen: Map<string, { readonly first: Diagnostic; readonly addresses: Set<string> }> = new Map();

  constructor(
    emit: (event: EngineEvent) => void,
    expects: (diagnostic: Diagnostic) => boolean,
    redact: (text: string) => string,
  ) {
    this.redact = redact;
    this.emit = emit;
    this.expects = expects;
  }

  /** Runs one step with a collector of its own, and tells whether it succeeded. */
  attempt(address: string | undefined, step: (diagnostics: Diagnostics) => void): boolean {
    const diagnostics = new Diagnostics();
    try {
      step(diagnostics);
    } catch (error) {
      collect(error, diagnostics);
    }
    return this.accept(diagnostics, address);
  }

  async attemptAsync(address: string | undefined, step: (diagnostics: Diagnostics) => unknown): Promise<boolean> {
    const diagnostics = new Diagnostics();
    try {
      await step(diagnostics);
    } catch (error) {
      collect(error, diagnostics);
    }
    return this.accept(diagnostics, address);
  }

  notice(diagnostic: Diagnostic): void {
    if (LIMIT_CODES.includes(diagnostic.code) && diagnostic.severity === 'error') this.overLimit ??= diagnostic;
  }

  add(given: Diagnostic): void {
    this.notice(given);
    if (given.code === 'condition-failed' && this.expects(given)) return;
    const diagnostic = { ...given, summary: this.redact(given.summary), detail: this.redact(given.detail) };
    const { severity, address } = diagnostic;
    const key = diagnosticKey(diagnostic);
    if (!this.seen.has(key)) {
      this.seen.set(key, { first: diagnostic, addresses: new Set() });
      if (severity === 'warning') this.emit({ type: 'warning', diagnostic });
    }
    if (address !== undefined) this.seen.get(key)!.addresses.add(address);
  }

  throwIfFailed(): void {
    const errors = [...this.seen.values()].filter(({ first }) => first.severity === 'error');
    if (errors.length > 0)
      throw new DiagnosticsError(errors.map(({ first, addresses }) => withOthers(first, addresses)));
  }

  private accept({ items, errorCount }: Diagnostics, address: string | undefined): boolean {
    for (const item of items) this.add({ ...item, address: item.address ?? address });
    return errorCount === 0;
  }
}

function withOthers(diagnostic: Diagnostic, addresses: ReadonlySet<string>): Diagnostic {
  const others = [...addresses].filter((address) => address !== diagnostic.address);
  if (others.length === 0) return diagnostic;
  const named =
    others.length > 3 ? `${others.slice(0, 3).join(', ')} and ${others.length - 3} more` : others.join(', ');
  return { ...diagnostic, detail: `${diagnostic.detail}\n\nThe same happened to ${named}.` };
}
