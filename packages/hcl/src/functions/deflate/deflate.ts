// Makes the choices of Go's default compressor. zlib's output is as valid but has other bytes, and a changed
// `user_data` replaces a machine.
import { BlockWriter } from './blocks.ts';
import type { Token } from './blocks.ts';

const WINDOW = 32768;
const MIN_MATCH = 4;
const MAX_MATCH = 258;
/** A match this long is taken without looking for a better one at the next byte. */
const LAZY_MATCH = 16;
/** A match this long ends the search. */
const NICE_MATCH = 128;
const MAX_TRIES = 128;
/** The shortest match is not worth a longer distance. */
const MAX_SHORT_DISTANCE = 4096;
const HASH_BITS = 17;
const BLOCK_TOKENS = 16384;

type Match = Exclude<Token, number>;

/** Chains together the places where the same four bytes may start. */
class MatchFinder {
  readonly #input: Uint8Array;
  readonly #view: DataView;
  readonly #heads = new Int32Array(1 << HASH_BITS).fill(-1);
  readonly #earlier = new Int32Array(WINDOW);

  constructor(input: Uint8Array) {
    this.#input = input;
    this.#view = new DataView(input.buffer, input.byteOffset, input.length);
  }

  /** Returns the previous place in the chain, or -1. */
  insert(position: number): number {
    if (position + MIN_MATCH > this.#input.length) return -1;
    const hash = Math.imul(this.#view.getUint32(position), 0x1e35a7bd) >>> (32 - HASH_BITS);
    const previous = (this.#earlier[position % WINDOW] = this.#heads[hash]!);
    this.#heads[hash] = position;
    return previous;
  }

  longest(position: number, first: number, windowStart: number): Match | undefined {
    const input = this.#input;
    const limit = Math.min(MAX_MATCH, input.length - position);
    const oldest = Math.max(windowStart, position - WINDOW);
    let best: Match | undefined;
    for (let candidate = first, tries = MAX_TRIES; candidate >= oldest && tries > 0; tries--) {
      const distance = position - candidate;
      let length = 0;
      while (length < limit && input[candidate + length] === input[position + length]) length++;
      if (length > (best?.length ?? MIN_MATCH - 1) && (length > MIN_MATCH || distance <= MAX_SHORT_DISTANCE)) {
        best = { length, distance };
        if (length >= Math.min(limit, NICE_MATCH)) break;
      }
      if (distance === WINDOW) break;
      candidate = this.#earlier[candidate % WINDOW]!;
    }
    return best;
  }
}

/** A DEFLATE stream (RFC 1951) as Go writes it, with or without a flush before it is closed. */
export function deflate(input: Uint8Array, isFlushed: boolean): Uint8Array {
  const finder = new MatchFinder(input);
  const writer = new BlockWriter();
  let tokens: Token[] = [];
  let blockStart = 0;
  // Go holds two windows at a time, and can neither match nor store what has slid out of them.
  let windowStart = 0;
  const endBlock = (end: number): void => {
    writer.smallest(tokens, blockStart >= windowStart ? input.subarray(blockStart, end) : undefined);
    [tokens, blockStart] = [[], end];
  };

  // What starts at the previous byte, held back in case this byte starts something better.
  let held: Token | undefined;
  for (let position = 0; position < input.length;) {
    const windowEnd = windowStart + 2 * WINDOW;
    if (windowEnd < input.length && windowEnd - position < MIN_MATCH + MAX_MATCH) windowStart += WINDOW;
    const candidate = finder.insert(position);
    const heldLength = typeof held === 'object' ? held.length : 0;
    const searches = heldLength < LAZY_MATCH && input.length - position > heldLength;
    const match = searches ? finder.longest(position, candidate, windowStart) : undefined;

    if (typeof held === 'object' && (match?.length ?? 0) <= heldLength) {
      tokens.push(held);
      for (const end = position + heldLength - 1; ++position < end;) finder.insert(position);
      held = undefined;
      if (tokens.length === BLOCK_TOKENS) endBlock(position);
    } else {
      if (held !== undefined) tokens.push(input[position - 1]!);
      if (tokens.length === BLOCK_TOKENS) endBlock(position);
      held = match ?? input[position]!;
      position++;
    }
  }
  if (held !== undefined) tokens.push(held);
  if (tokens.length > 0) endBlock(input.length);
  if (isFlushed) writer.stored(new Uint8Array(), false);
  writer.stored(new Uint8Array(), true);
  return Uint8Array.from(writer.bytes);
}
