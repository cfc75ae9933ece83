// Values as `output` and `console` print them: in a form that says their type and could be pasted back.
import type { StoredOutput } from '@clusterkit/graph';
import { EPHEMERAL, formatNumber, SENSITIVE } from '@clusterkit/hcl/internal';
import type { Type, Value } from '@clusterkit/hcl/internal';
import { printable, quoted } from './text.ts';

function nullLiteral({ kind }: Type): string {
  if (kind === 'dynamic') return 'null';
  return kind === 'tuple' || kind === 'object' ? `null /* ${kind} */` : `to${kind}(null)`;
}

function heredoc(text: string, margin: string): string {
  const lines = printable(text).split('\n');
  const taken = new Set(lines.map((line) => line.trim()));
  let marker = 'EOT';
  while (taken.has(marker)) marker += '_';
  return `<<${margin ? '-' : ''}${marker}\n${lines.map((line) => `${margin}${line}\n`).join('')}${margin}${marker}`;
}

export function renderLiteral(value: Value, margin: string = ''): string {
  if (value.marks & SENSITIVE) return '(sensitive value)';
  if (value.marks & EPHEMERAL) return '(ephemeral value)';
  const inner = `${margin}  `;
  const enclose = (open: string, lines: readonly string[], close: string): string => {
    const text = lines.length === 0 ? open + close : `${open}\n${lines.join('')}${margin}${close}`;
    return value.kind === 'tuple' || value.kind === 'object' ? text : `to${value.kind}(${text})`;
  };
  switch (value.kind) {
    case 'unknown':
      return '(known after apply)';
    case 'null':
      return nullLiteral(value.type);
    case 'bool':
      return String(value.value);
    case 'number':
      return formatNumber(value.value);
    case 'string':
      return value.value.includes('\n') ? heredoc(value.value, margin) : quoted(value.value);
    case 'list':
    case 'set':
    case 'tuple':
      return enclose(
        '[',
        value.items.map((item) => `${inner}${renderLiteral(item, inner)},\n`),
        ']',
      );
    case 'map':
    case 'object':
      return enclose(
        '{',
        Array.from(value.entries, ([key, item]) => `${inner}${quoted(key)} = ${renderLiteral(item, inner)}\n`),
        '}',
      );
  }
}

export function sortedOutputs(outputs: ReadonlyMap<string, StoredOutput>): [string, StoredOutput][] {
  return [...outputs].sort(([left], [right]) => (left < right ? -1 : 1));
}

export function renderOutputs(outputs: ReadonlyMap<string, StoredOutput>, reveal: boolean): string {
  const lines = sortedOutputs(outputs).map(
    ([name, { value, sensitive }]) =>
      `${printable(name)} = ${sensitive && !reveal ? '<sensitive>' : renderLiteral(value)}\n`,
  );
  return lines.join('');
}
