import { position, renderDiagnostic } from '@clusterkit/hcl';
import type { Diagnostic } from '@clusterkit/hcl';
import { counted, printable } from './text.ts';

interface DiagnosticOptions {
  readonly color: boolean;
  readonly width: number;
  readonly compactWarnings: boolean;
  readonly consolidateWarnings: boolean;
  readonly consolidateErrors: boolean;
}

function placeOf({ range }: Diagnostic): string {
  return range === undefined ? '' : `${range.source.name} line ${position(range.source, range.start).line}`;
}

/** Validating, planning and applying may each find the same thing. */
export function identityOf({ severity, summary, detail, address, range }: Diagnostic): string {
  return [severity, summary, detail, address, range?.source.name, range?.start].join('\0');
}

/** Only diagnostics with a place are grouped, since the others have nothing but their detail to tell them apart. */
function grouped(diagnostics: readonly Diagnostic[], consolidate: boolean): { first: Diagnostic; others: number }[] {
  const groups = new Map<string | Diagnostic, { first: Diagnostic; others: number }>();
  for (const diagnostic of diagnostics) {
    const key = consolidate && diagnostic.range ? diagnostic.summary : diagnostic;
    const group = groups.get(key);
    if (group) group.others++;
    else groups.set(key, { first: diagnostic, others: 0 });
  }
  return [...groups.values()];
}

function inFull(diagnostics: readonly Diagnostic[], consolidate: boolean, options: DiagnosticOptions): string {
  const blocks = grouped(diagnostics, consolidate).map(({ first, others }) => {
    const more = others === 0 ? '' : `\n\n(and ${counted(others, `more similar ${first.severity}`)} elsewhere)`;
    return `\n${renderDiagnostic({ ...first, detail: first.detail + more }, options)}`;
  });
  return blocks.join('');
}

export function renderErrors(errors: readonly Diagnostic[], options: DiagnosticOptions): string {
  return inFull(errors, options.consolidateErrors, options);
}

export function renderWarnings(warnings: readonly Diagnostic[], options: DiagnosticOptions): string {
  if (!options.compactWarnings) return inFull(warnings, options.consolidateWarnings, options);
  const lines = grouped(warnings, options.consolidateWarnings).map(({ first, others }) => {
    const place = first.range ? `  on ${placeOf(first)}${others > 0 ? ` (and ${others} more)` : ''}\n` : '';
    return printable(`- ${first.summary}\n${place}`);
  });
  return `\nWarnings:\n\n${lines.join('')}\nRun without -compact-warnings for the details.\n`;
}
