import { codeWithLengths, costOf, optimalCode } from './huffman.ts';
import type { Code } from './huffman.ts';

/** A symbol, and a number of the given width that follows it. */
type Coded = readonly [symbol: number, extra: number, extraBits: number];

/** A byte, or a copy of earlier bytes. */
export type Token = number | { readonly length: number; readonly distance: number };

const END_OF_BLOCK = 256;
const MAX_STORED = 65535;
const LENGTH_ORDER = [16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15];

/** Lengths and distances are both coded by their leading bits, `keptBits` of them after the first. */
function bucket(value: number, keptBits: number, firstSymbol: number): Coded {
  const extraBits = Math.max(0, 31 - Math.clz32(value) - keptBits);
  return [firstSymbol + (extraBits << keptBits) + (value >> extraBits), value & ((1 << extraBits) - 1), extraBits];
}

function literalOf(token: Token): Coded {
  if (typeof token === 'number') return [token, 0, 0];
  return token.length === 258 ? [285, 0, 0] : bucket(token.length - 3, 2, 257);
}

function countsOf(symbols: readonly (Coded | undefined)[]): number[] {
  const counts: number[] = [];
  for (const coded of symbols) if (coded) counts[coded[0]] = (counts[coded[0]] ?? 0) + 1;
  return Array.from(counts, (count: number | undefined) => count ?? 0);
}

const extraBitsOf = (symbols: readonly (Coded | undefined)[]): number =>
  symbols.reduce((bits, coded) => bits + (coded?.[2] ?? 0), 0);

/** Run-length codes the code lengths, as in RFC 1951, section 3.2.7. */
function lengthRuns(lengths: readonly number[]): Coded[] {
  const runs: Coded[] = [];
  for (let index = 0; index < lengths.length;) {
    const length = lengths[index]!;
    const longestRepeat = length === lengths[index - 1] ? 6 : 1;
    const longest = length === 0 ? 138 : longestRepeat;
    let count = 1;
    while (count < longest && lengths[index + count] === length) count++;
    if (count < 3) runs.push([length, 0, 0]);
    else if (length !== 0) runs.push([16, count - 3, 2]);
    else runs.push(count < 11 ? [17, count - 3, 3] : [18, count - 11, 7]);
    index += count < 3 ? 1 : count;
  }
  return runs;
}

function fixedLiteralLength(symbol: number): number {
  if (symbol < 144 || symbol >= 280) return 8;
  return symbol < 256 ? 9 : 7;
}

export class BlockWriter {
  readonly bytes: number[] = [];
  readonly #fixedLiterals = codeWithLengths(Array.from({ length: 288 }, (_, symbol) => fixedLiteralLength(symbol)));
  readonly #fixedDistances = codeWithLengths(Array.from({ length: 30 }, () => 5));
  #pending = 0;
  #pendingBits = 0;

  stored(input: Uint8Array, isFinal: boolean): void {
    this.#write(Number(isFinal), 3);
    this.#write(0, -this.#pendingBits & 7);
    this.#write(input.length, 16);
    this.#write(input.length ^ 0xffff, 16);
    for (const byte of input) this.bytes.push(byte);
  }

  /** Writes the smallest of the three kinds of block. Without `input`, it cannot be stored. */
  smallest(tokens: readonly Token[], input: Uint8Array | undefined): void {
    const literals = [...tokens, END_OF_BLOCK].map(literalOf);
    const distances = tokens.map((token) => (typeof token === 'number' ? undefined : bucket(token.distance - 1, 1, 0)));
    const literalCounts = countsOf(literals);
    const distanceCounts = countsOf(distances);
    if (distanceCounts.length === 0) distanceCounts.push(1);

    const literalCode = optimalCode(literalCounts, 15);
    const distanceCode = optimalCode(distanceCounts, 15);
    const runs = lengthRuns([...literalCode.lengths, ...distanceCode.lengths]);
    const runCounts = countsOf(runs);
    const runCode = optimalCode(runCounts, 7);
    const listed = LENGTH_ORDER.slice(0, Math.max(4, LENGTH_ORDER.findLastIndex((symbol) => runCounts[symbol]) + 1));

    const shared = 3 + extraBitsOf(literals) + extraBitsOf(distances);
    const header = 14 + 3 * listed.length + costOf(runCode, runCounts) + extraBitsOf(runs);
    const dynamicSize = shared + header + costOf(literalCode, literalCounts) + costOf(distanceCode, distanceCounts);
    const fixedSize =
      shared + costOf(this.#fixedLiterals, literalCounts) + costOf(this.#fixedDistances, distanceCounts);
    if (input && input.length <= MAX_STORED && (input.length + 5) * 8 < Math.min(fixedSize, dynamicSize)) {
      return this.stored(input, false);
    }

    const isDynamic = dynamicSize < fixedSize;
    this.#write(isDynamic ? 0b100 : 0b010, 3);
    if (isDynamic) {
      this.#write(literalCounts.length - 257, 5);
      this.#write(distanceCounts.length - 1, 5);
      this.#write(listed.length - 4, 4);
      for (const symbol of listed) this.#write(runCode.lengths[symbol] ?? 0, 3);
      for (const run of runs) this.#symbol(runCode, run);
    }
    for (const [index, literal] of literals.entries()) {
      this.#symbol(isDynamic ? literalCode : this.#fixedLiterals, literal);
      const distance = distances[index];
      if (distance) this.#symbol(isDynamic ? distanceCode : this.#fixedDistances, distance);
    }
  }

  #symbol(code: Code, [symbol, extra, extraBits]: Coded): void {
    this.#write(code.bits[symbol]!, code.lengths[symbol]!);
    this.#write(extra, extraBits);
  }

  #write(value: number, bits: number): void {
    this.#pending |= value << this.#pendingBits;
    for (this.#pendingBits += bits; this.#pendingBits >= 8; this.#pendingBits -= 8) {
      this.bytes.push(this.#pending & 0xff);
      this.#pending >>>= 8;
    }
  }
}
