// What every part does with a caught error.
import { isDiagnosticsError, type Diagnostic, type Diagnostics } from '@clusterkit/hcl';

/** Adds what a `DiagnosticsError` holds to `diagnostics`, and throws any other error again. */
export function collect(error: unknown, diagnostics: Diagnostics): undefined {
  if (!isDiagnosticsError(error)) throw error;
  // `throwIfFailed` throws the collector's own list.
  if (error.diagnostics !== diagnostics.items) for (const item of error.diagnostics) diagnostics.add(item);
  return undefined;
}

/** Equal for two reports of one problem. */
export function diagnosticKey({ severity, summary, detail, range }: Diagnostic): string {
  return [severity, summary, detail, range?.source.name, range?.start].join('\0');
}

export function withoutRepeats({ items }: Diagnostics): Diagnostic[] {
  return [...new Map(items.map((item) => [diagnosticKey(item), item])).values()];
}

/** For the detail of a diagnostic that has a summary of its own. */
export function messageOf(error: unknown): string {
  if (isDiagnosticsError(error)) return error.diagnostics.map(({ detail }) => detail).join('\n');
  return error instanceof Error ? error.message : String(error);
}

/** A system error as users should read it, such as `permission denied`. */
export function systemProblem(error: unknown): string {
  if (!(error instanceof Error)) throw error;
  if (isDiagnosticsError(error)) return error.diagnostics[0]!.detail.replace(/\.$/, '');
  return /^E[A-Z]+: ([^,]+)/.exec(error.message)?.[1] ?? error.message;
}
