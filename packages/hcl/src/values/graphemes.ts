/** Below U+0300, only CR and LF join. */
const NOT_SIMPLE = /\r|[\u0300-\uffff]/;
const WINDOW = 256;

let segmenter: Intl.Segmenter | undefined;

/** Unicode 15.1 joined Indic conjuncts into one cluster; OpenTofu follows 15.0. */
function splitConjunct(cluster: string): string[] {
  return cluster.split(/(?<=[\u094d\u09cd\u0acd\u0b4d\u0c4d\u0d4d][\p{M}\u200d]{0,8})(?=\p{Lo})/u);
}

/** The segmenter is slow, and one emoji must not send all of a long text through it. */
function segmentsOf(window: string): string[] {
  if (!NOT_SIMPLE.test(window)) return window.split('');
  segmenter ??= new Intl.Segmenter('en');
  return Array.from(segmenter.segment(window), ({ segment }) => segment);
}

/** What a reader would call the characters of a text. */
export function graphemes(text: string): string[] {
  if (!NOT_SIMPLE.test(text)) return text.split('');
  const clusters: string[] = [];
  // Node 20 copies the whole input for each segment, so the text is fed in windows.
  for (let start = 0, size = WINDOW; start < text.length;) {
    const end = start + size + ((text.codePointAt(start + size - 1) ?? 0) > 0xffff ? 1 : 0);
    const found = segmentsOf(text.slice(start, end));
    if (end < text.length) found.pop();
    size = found.length === 0 ? size * 2 : WINDOW;
    for (const cluster of found) {
      start += cluster.length;
      for (const part of cluster.length > 2 ? splitConjunct(cluster) : [cluster]) clusters.push(part);
    }
  }
  return clusters;
}

export function graphemeCount(text: string): number {
  return NOT_SIMPLE.test(text) ? graphemes(text).length : text.length;
}

export function sliceGraphemes(text: string, start: number, end?: number): string {
  return NOT_SIMPLE.test(text) ? graphemes(text).slice(start, end).join('') : text.slice(start, end);
}
