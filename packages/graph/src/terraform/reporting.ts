import { Diagnostics, DiagnosticsError, isDiagnosticsError, position } from '@clusterkit/hcl';
import type { Diagnostic, Source } from '@clusterkit/hcl';

/** Adds what a `DiagnosticsError` holds to `diagnostics`, and throws any other error again. */
export function collect(error: unknown, diagnostics: Diagnostics): undefined {
  if (!isDiagnosticsError(error)) throw error;
  for (const diagnostic of error.diagnostics) diagnostics.add(diagnostic);
  return undefined;
}

/** Throws the errors, if any. Those in `source`, which holds secrets, name their line and do not show it. */
export function throwUnquoted(diagnostics: Diagnostics, source: Source): void {
  if (diagnostics.errorCount === 0) return;
  const errors = diagnostics.items.filter(({ severity }) => severity === 'error');
  throw new DiagnosticsError(
    errors.map((error) => {
      const { severity, code, summary, detail, range } = error;
      if (range?.source.name !== source.name) return error;
      return {
        severity,
        code,
        summary,
        detail: `In ${source.name}, line ${position(source, range.start).line}: ${detail}`,
      };
    }),
  );
}

/** Hands warnings over and throws errors, each only once however many calls share the folder that it is in. */
export async function reporting<Result>(
  onWarning: ((warning: Diagnostic) => void) | undefined,
  step: (diagnostics: Diagnostics) => Promise<Result | undefined>,
): Promise<Result> {
  const diagnostics = new Diagnostics();
  const result = await step(diagnostics).catch((error: unknown) => collect(error, diagnostics));
  const identity = ({ summary, detail, range }: Diagnostic): string =>
    [summary, detail, range?.source.name, range?.start].join('\0');
  const distinct = [...new Map(diagnostics.items.map((item) => [identity(item), item])).values()];
  for (const item of distinct) if (item.severity === 'warning') onWarning?.(item);
  if (result !== undefined && diagnostics.errorCount === 0) return result;
  throw new DiagnosticsError(distinct.filter(({ severity }) => severity === 'error'));
}
