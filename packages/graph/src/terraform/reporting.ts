import { Diagnostics, DiagnosticsError, position } from '@clusterkit/hcl';
import type { Diagnostic, Source } from '@clusterkit/hcl';
import { collect, withoutRepeats } from '../failures.ts';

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
  const distinct = withoutRepeats(diagnostics);
  for (const item of distinct) if (item.severity === 'warning') onWarning?.(item);
  if (result !== undefined && diagnostics.errorCount === 0) return result;
  throw new DiagnosticsError(distinct.filter(({ severity }) => severity === 'error'));
}
