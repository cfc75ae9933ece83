import { graphemeCount } from '../values/graphemes.ts';
import type { Source } from './diagnostic.ts';

/** Both count from 1. A column counts characters as a reader sees them (grapheme clusters). */
export interface Position {
  readonly line: number;
  readonly column: number;
}

const lineStartsBySource = new WeakMap<Source, readonly number[]>();

function lineStarts(source: Source): readonly number[] {
  const known = lineStartsBySource.get(source);
  if (known) return known;
  const starts = [0];
  for (let at = source.text.indexOf('\n'); at >= 0; at = source.text.indexOf('\n', at + 1)) starts.push(at + 1);
  lineStartsBySource.set(source, starts);
  return starts;
}

/** The number of the line that holds an offset, and where that line starts. */
export function lineAt(source: Source, offset: number): { readonly line: number; readonly start: number } {
  const starts = lineStarts(source);
  let low = 0;
  let high = starts.length - 1;
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (starts[middle]! <= offset) low = middle;
    else high = middle - 1;
  }
  return { line: low + 1, start: starts[low]! };
}

export function position(source: Source, offset: number): Position {
  const { line, start } = lineAt(source, offset);
  return { line, column: graphemeCount(source.text.slice(start, offset)) + 1 };
}
