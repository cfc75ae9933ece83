/** A file's name as users should see it, and its text. */
export interface Source {
  readonly name: string;
  readonly text: string;
}

/** Offsets into `source.text`, end exclusive. Lines and columns are worked out only when shown. */
export interface Range {
  readonly source: Source;
  readonly start: number;
  readonly end: number;
}

export interface Diagnostic {
  readonly severity: 'error' | 'warning';
  /** Stable and kebab-case, for programs to match on. */
  readonly code: string;
  readonly summary: string;
  /** The cause and the remedy. Never holds a sensitive value. */
  readonly detail: string;
  readonly range?: Range;
  /** The object that the problem belongs to, such as a resource instance. */
  readonly address?: string;
}

/** Collects problems, so that one run can report several. */
export class Diagnostics {
  readonly items: Diagnostic[] = [];
  /** Compare before and after a step to learn whether that step failed. */
  errorCount: number = 0;

  add(diagnostic: Diagnostic): void {
    this.items.push(diagnostic);
    if (diagnostic.severity === 'error') this.errorCount++;
  }

  error(code: string, summary: string, detail: string, range?: Range): void {
    this.add({ severity: 'error', code, summary, detail, range });
  }

  warning(code: string, summary: string, detail: string, range?: Range): void {
    this.add({ severity: 'warning', code, summary, detail, range });
  }

  throwIfFailed(): void {
    if (this.errorCount > 0) throw new DiagnosticsError(this.items);
  }
}

/** A user's mistake, thrown by the public entry points. Any other exception is a bug. */
export class DiagnosticsError extends Error {
  override readonly name: string = 'DiagnosticsError';
  readonly diagnostics: readonly Diagnostic[];

  constructor(diagnostics: readonly Diagnostic[]) {
    const errors = diagnostics.filter(({ severity }) => severity === 'error');
    super(errors.map(({ summary, detail }) => `${summary}: ${detail}`).join('\n'));
    this.diagnostics = diagnostics;
  }
}

/** Goes by name, because a program may hold two copies of this package. */
export function isDiagnosticsError(error: unknown): error is DiagnosticsError {
  return error instanceof Error && error.name === 'DiagnosticsError';
}

/** One error, ready to throw. */
export function failure(code: string, summary: string, detail: string, range?: Range): DiagnosticsError {
  return new DiagnosticsError([{ severity: 'error', code, summary, detail, range }]);
}
