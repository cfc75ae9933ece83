import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

const INTERVAL_MS = 15;

/** The flag is put back at once, since V8 refuses cached code that was made under other flags. */
function garbageCollector(): (options: { type: 'minor' }) => void {
  setFlagsFromString('--expose-gc');
  try {
    return runInNewContext('gc');
  } finally {
    setFlagsFromString('--no-expose-gc');
  }
}

/** Streams leave spent buffers outside the heap, where V8 lets up to 100 MiB of them lie before it looks. */
export async function withLittleMemory<T>(work: () => Promise<T>): Promise<T> {
  let collect: ReturnType<typeof garbageCollector> | undefined;
  const timer = setInterval(() => (collect ??= garbageCollector())({ type: 'minor' }), INTERVAL_MS);
  try {
    return await work();
  } finally {
    clearInterval(timer);
  }
}
