import { withoutLiteralSecrets, position } from '@clusterkit/hcl/internal';
import type { Diagnostic, JsonObject, Range, Source } from '@clusterkit/hcl/internal';

function point(source: Source, offset: number): JsonObject {
  const { line, column } = position(source, offset);
  return { line, column, byte: Buffer.byteLength(source.text.slice(0, offset)) };
}

function snippet({ source, start, end }: Range): JsonObject {
  const from = start === 0 ? 0 : source.text.lastIndexOf('\n', start - 1) + 1;
  const lineEnd = source.text.indexOf('\n', Math.max(start, end - 1));
  const code = source.text.slice(from, lineEnd === -1 ? undefined : lineEnd).replace(/\r$/, '');
  return {
    context: null,
    code: withoutLiteralSecrets(code),
    start_line: position(source, start).line,
    highlight_start_offset: Buffer.byteLength(source.text.slice(from, start)),
    highlight_end_offset: Buffer.byteLength(source.text.slice(from, end)),
    values: [],
  };
}

/** In OpenTofu's format, with our `code` added. */
export function diagnosticJson({ severity, summary, detail, code, address, range }: Diagnostic): JsonObject {
  const place = range && {
    range: {
      filename: range.source.name,
      start: point(range.source, range.start),
      end: point(range.source, range.end),
    },
    snippet: snippet(range),
  };
  return { severity, summary, detail, code, ...(address !== undefined && { address }), ...place };
}
