import { align } from './alignment.ts';
import type { Aligned } from './alignment.ts';

const CONTEXT = 3;

function linesOf(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

function hunkRanges(rows: readonly Aligned[]): { start: number; end: number }[] {
  const hunks: { start: number; end: number }[] = [];
  rows.forEach(([before, after], index) => {
    if (before !== undefined && after !== undefined) return;
    const last = hunks.at(-1);
    const end = index + CONTEXT + 1;
    if (last && index - CONTEXT <= last.end) last.end = end;
    else hunks.push({ start: Math.max(0, index - CONTEXT), end });
  });
  return hunks;
}

function span(indexes: readonly (number | undefined)[]): string {
  const present = indexes.filter((index) => index !== undefined);
  const first = (present[0] ?? -1) + 1;
  return present.length === 1 ? `${first}` : `${first},${present.length}`;
}

/** As `diff -u` prints it. */
export function unifiedDiff(name: string, oldText: string, newText: string): string {
  const [before, after] = [linesOf(oldText), linesOf(newText)];
  const rows = align(before, after);
  const hunks = hunkRanges(rows).map(({ start, end }) => {
    const hunk = rows.slice(start, end);
    const lines = hunk.map(([x, y]) => {
      const line = x === undefined ? `+${after[y ?? 0]}` : `${y === undefined ? '-' : ' '}${before[x]}`;
      return line.endsWith('\n') ? line : `${line}\n\\ No newline at end of file\n`;
    });
    return `@@ -${span(hunk.map(([x]) => x))} +${span(hunk.map(([, y]) => y))} @@\n${lines.join('')}`;
  });
  return `--- old/${name}\n+++ new/${name}\n${hunks.join('')}`;
}
