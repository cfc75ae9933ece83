import { languageVersion } from '@clusterkit/graph/internal';
import { stringifyJson } from '@clusterkit/hcl';
import type { Diagnostic, JsonObject } from '@clusterkit/hcl';
import { diagnosticJson } from '../render/diagnostic-json.ts';
import { printable } from '../render/text.ts';
import type { Ui } from '../ui.ts';
import { version } from '../version.ts';

export type JsonLog = (type: string, message: string, fields?: JsonObject, level?: 'info' | 'warn' | 'error') => void;

export function logDiagnostic(log: JsonLog, diagnostic: Diagnostic, fields: JsonObject = {}): void {
  const [label, level] =
    diagnostic.severity === 'error' ? (['Error', 'error'] as const) : (['Warning', 'warn'] as const);
  log('diagnostic', `${label}: ${diagnostic.summary}`, { ...fields, diagnostic: diagnosticJson(diagnostic) }, level);
}

/** Starts OpenTofu's machine-readable stream. From here on, diagnostics are part of it. */
export function startJsonLog(ui: Ui): JsonLog {
  const log: JsonLog = (type, message, fields, level = 'info') => {
    const timestamp = new Date().toISOString().replace('Z', '000Z');
    const event = {
      '@level': level,
      '@message': message,
      '@module': 'tofu.ui',
      '@timestamp': timestamp,
      ...fields,
      type,
    };
    ui.line(printable(stringifyJson(event)));
  };
  ui.diagnosticSink = (diagnostic) => logDiagnostic(log, diagnostic);
  log('version', `clusterkit ${version}`, { clusterkit: version, tofu: languageVersion, ui: '1.2' });
  return log;
}
