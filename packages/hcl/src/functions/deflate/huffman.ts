/** For each symbol, its length in bits and its bits in the order that they are written. */
export interface Code {
  readonly lengths: readonly number[];
  readonly bits: readonly number[];
}

/** The canonical code of RFC 1951, section 3.2.2. */
export function codeWithLengths(lengths: readonly number[]): Code {
  const bits = lengths.map(() => 0);
  for (let length = 1, next = 0; length <= 15; length++, next <<= 1) {
    for (const [symbol, own] of lengths.entries()) {
      if (own !== length) continue;
      for (let bit = 0; bit < length; bit++) bits[symbol] = (bits[symbol]! << 1) | ((next >> bit) & 1);
      next++;
    }
  }
  return { lengths, bits };
}

interface Item {
  readonly weight: number;
  /** Absent from a package of two items. */
  readonly symbol?: number;
}

/** The shortest code within `maxLength` bits, by package-merge. Ties go to packages and then to low symbols, as in Go. */
export function optimalCode(counts: readonly number[], maxLength: number): Code {
  const byWeight = (a: Item, b: Item): number => a.weight - b.weight;
  const leaves = counts.flatMap((weight, symbol) => (weight > 0 ? [{ weight, symbol }] : [])).sort(byWeight);
  if (leaves.length <= 2) return codeWithLengths(counts.map((count) => Math.min(count, 1)));

  const rows: Item[][] = [leaves];
  while (rows.length < Math.min(maxLength, leaves.length - 1)) {
    const below = rows.at(-1)!;
    const packages = Array.from({ length: below.length >> 1 }, (_, index) => ({
      weight: below[2 * index]!.weight + below[2 * index + 1]!.weight,
    }));
    rows.push([...packages, ...leaves].sort(byWeight));
  }

  const lengths = counts.map(() => 0);
  let taken = 2 * leaves.length - 2;
  for (const row of rows.reverse()) {
    const chosen = row.slice(0, taken);
    taken = 0;
    for (const { symbol } of chosen) {
      if (symbol === undefined) taken += 2;
      else lengths[symbol]!++;
    }
  }
  return codeWithLengths(lengths);
}

export function costOf({ lengths }: Code, counts: readonly number[]): number {
  return counts.reduce((bits, count, symbol) => bits + count * lengths[symbol]!, 0);
}
