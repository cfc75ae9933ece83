/** Indexes into both sequences: two for a common item, one for an item that was removed or added. */
export type Aligned = readonly [before: number | undefined, after: number | undefined];

/** Past this many moved items, the rest is shown as removed and added, which keeps time and memory bounded. */
const MAX_EDITS = 1000;

/** A longest common subsequence by Myers' method, as pairs of indexes. */
function commonPairs(left: readonly string[], right: readonly string[]): [number, number][] {
  // rounds[edits][step] is how far along `left` one gets with that many edits, `step` of which are removals.
  const rounds: Int32Array[] = [];
  const origin = (edits: number, step: number): { x: number; step: number } => {
    const byAdding = rounds[edits - 1]?.[step] ?? -1;
    const byRemoving = rounds[edits - 1]?.[step - 1] ?? -1;
    return byAdding > byRemoving ? { x: byAdding, step } : { x: byRemoving + 1, step: step - 1 };
  };
  const retrace = (lastEdits: number, lastStep: number): [number, number][] => {
    const pairs: [number, number][] = [];
    for (let edits = lastEdits, step = lastStep; edits >= 0; edits--) {
      const from = origin(edits, step);
      for (let x = (rounds[edits]?.[step] ?? 0) - 1; x >= from.x; x--) pairs.push([x, x + edits - 2 * step]);
      step = from.step;
    }
    return pairs.reverse();
  };
  for (let edits = 0; edits <= MAX_EDITS; edits++) {
    const round = (rounds[edits] = new Int32Array(edits + 1));
    for (let step = 0; step <= edits; step++) {
      const shift = edits - 2 * step;
      let { x } = origin(edits, step);
      while (x < left.length && left[x] === right[x + shift]) x++;
      round[step] = x;
      if (x >= left.length && x + shift >= right.length) return retrace(edits, step);
    }
  }
  return [];
}

function sharedWith(items: readonly string[], others: readonly string[]): { indexes: number[]; items: string[] } {
  const present = new Set(others);
  return {
    indexes: [...items.keys()].filter((index) => present.has(items[index] ?? '')),
    items: items.filter((item) => present.has(item)),
  };
}

/** Removals come before additions. Where `pairs` agrees, a removal and an addition become one changed item. */
export function align(
  before: readonly string[],
  after: readonly string[],
  pairs: (before: number, after: number) => boolean = () => false,
): Aligned[] {
  const left = sharedWith(before, after);
  const right = sharedWith(after, before);
  const result: Aligned[] = [];
  let x = 0;
  let y = 0;
  const advance = (toX: number, toY: number): void => {
    while (x < toX) result.push(y < toY && pairs(x, y) ? [x++, y++] : [x++, undefined]);
    while (y < toY) result.push([undefined, y++]);
  };
  for (const [inLeft, inRight] of commonPairs(left.items, right.items)) {
    advance(left.indexes[inLeft] ?? x, right.indexes[inRight] ?? y);
    result.push([x++, y++]);
  }
  advance(before.length, after.length);
  return result;
}
