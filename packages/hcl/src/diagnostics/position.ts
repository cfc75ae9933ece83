import type { Source } from './diagnostic.ts';

/** Both count from 1. A column counts characters as a reader sees them (grapheme clusters). */
export interface Position {
  readonly line: number;
  readonly column: number;
}

const lineStartsBySource = new WeakMap<Source, readonly number[]>();
const NOT_ASCII = /[\u0080-\uffff]/;
/** `Intl.Segmenter` slows down quadratically with the length of its input. */
const SEGMENTER_CHUNK = 1024;
let segmenter: Intl.Segmenter | undefined;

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

export function columnsOf(text: string): number {
  if (!NOT_ASCII.test(text)) return text.length;
  segmenter ??= new Intl.Segmenter();
  let count = 0;
  for (let at = 0; at < text.length;) {
    const clusters = Array.from(segmenter.segment(text.slice(at, at + SEGMENTER_CHUNK)), ({ index }) => index);
    // The chunk may have cut its last clusters short, so those are read again.
    const unsure = at + SEGMENTER_CHUNK < text.length && clusters.length > 2 ? 2 : 0;
    count += clusters.length - unsure;
    at += clusters[clusters.length - unsure] ?? SEGMENTER_CHUNK;
  }
  return count;
}

export function position(source: Source, offset: number): Position {
  const { line, start } = lineAt(source, offset);
  return { line, column: columnsOf(source.text.slice(start, offset)) + 1 };
}
