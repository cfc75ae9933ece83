// Stops a run at each of its writes, by copying what a kill at that instant would leave.
import { writeFileSync } from 'node:fs';
import type { Disk } from '../../packages/graph/src/state/disk.ts';

export const SEED = Number(process.env.CRASH_SEED ?? 1);

/** Numbers from 0 up to 1, the same for the same seed. */
export function seededRandom(seed: number): () => number {
  let state = seed;
  return () => {
    state = Math.imul((state += 0x9e3779b9) ^ (state >>> 16), 0x21f0aaad);
    state = Math.imul(state ^ (state >>> 15), 0x735a2d97);
    return ((state ^ (state >>> 15)) >>> 0) / 2 ** 32;
  };
}

/**
 * Calls `stop` before and in the middle of each write, and on both sides of each rename and removal. What a killed
 * process has written stays whether or not it was synced, so no time is spent on that.
 */
export function stoppingDisk(disk: Disk, random: () => number, stop: () => void): Disk {
  const around =
    <Args extends unknown[]>(call: (...args: Args) => void) =>
    (...args: Args): void => {
      stop();
      call(...args);
      stop();
    };
  return {
    write(descriptor, data) {
      const bytes = Buffer.from(data);
      const tear = Math.floor(random() * bytes.length);
      for (const part of [bytes.subarray(0, tear), bytes.subarray(tear)]) {
        stop();
        writeFileSync(descriptor, part);
      }
      stop();
    },
    sync: async () => {},
    rename: around((from, to) => disk.rename(from, to)),
    remove: around((path) => disk.remove(path)),
    loadLock: () => disk.loadLock(),
  };
}
