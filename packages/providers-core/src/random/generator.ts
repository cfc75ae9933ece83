import { randomBytes } from 'node:crypto';
import { warmState } from './warm-state.ts';

/** Gives 63 random bits at each call. */
export type Generator = () => bigint;

/** The most characters, bytes or items of one random value. */
export const sizeLimit = 1 << 20;

const stateLength = 607;
const tapDistance = 273;
const modulus = 2 ** 31 - 1;

/** With a seed, the sequence is that of the real provider, so that a seeded result is the same under both. */
export function createGenerator(seed: string | null): Generator {
  return seed ? laggedFibonacci(BigInt.asIntN(64, crc64(seed))) : () => randomBytes(8).readBigUInt64LE() >> 1n;
}

/** With the ISO polynomial. */
function crc64(text: string): bigint {
  const ones = (1n << 64n) - 1n;
  let crc = ones;
  for (const byte of Buffer.from(text)) {
    crc ^= BigInt(byte);
    for (let bit = 0; bit < 8; bit++) crc = crc & 1n ? (crc >> 1n) ^ (0xd8n << 56n) : crc >> 1n;
  }
  return crc ^ ones;
}

function laggedFibonacci(seed: bigint): Generator {
  let lehmer = (Number(seed % BigInt(modulus)) + modulus) % modulus || 89482311;
  const step = (): bigint => BigInt((lehmer = (lehmer * 48271) % modulus));
  for (let skipped = 0; skipped < 20; skipped++) step();

  const warm = Buffer.from(warmState, 'base64');
  const state = BigUint64Array.from(
    { length: stateLength },
    (_, index) => (step() << 40n) ^ (step() << 20n) ^ step() ^ warm.readBigUInt64LE(index * 8),
  );
  let tap = 0;
  return () => {
    tap = (tap + stateLength - 1) % stateLength;
    const feed = (tap + stateLength - tapDistance) % stateLength;
    state[feed] = state[feed]! + state[tap]!;
    return BigInt.asUintN(63, state[feed]);
  };
}

/** Uniform in `[0, bound)`, for a bound from 1 to 2^63. */
export function below(generator: Generator, bound: bigint): bigint {
  const unusedBits = bound <= modulus ? 32n : 0n;
  const span = 1n << (63n - unusedBits);
  const fairLimit = span - (span % bound);
  for (;;) {
    const drawn = generator() >> unusedBits;
    if (drawn < fairLimit) return drawn % bound;
  }
}

export function shuffled<T>(generator: Generator, items: readonly T[]): T[] {
  const result: T[] = [];
  for (const [index, item] of items.entries()) {
    const other = Number(below(generator, BigInt(index + 1)));
    result[index] = result[other]!;
    result[other] = item;
  }
  return result;
}
