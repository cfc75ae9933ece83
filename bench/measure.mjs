import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';

/** What `timeout` exits with. */
const KILLED = 137;
const SAMPLE_MS = 20;

export class Timeout extends Error {}

/** Wall time and peak resident memory of one command, by GNU time. Any exit code but 0 is an error. */
export function measure(command, { cwd, env, timeoutSeconds }) {
  return timed(['time', '-f', '%M', 'timeout', '--foreground', '--signal=KILL', timeoutSeconds, ...command], {
    cwd,
    env,
    limitMs: timeoutSeconds * 1000,
  });
}

/** Without the wrappers of `measure`, whose own start would blur a time of a few milliseconds. */
export function timed([program, ...args], options) {
  const start = performance.now();
  const { status, error, stdout, stderr } = spawnSync(program, args, {
    ...options,
    encoding: 'utf8',
    maxBuffer: 2 ** 30,
  });
  const ms = performance.now() - start;
  if (status === KILLED && ms >= options.limitMs) throw new Timeout();
  if (status !== 0) throw new Error(`${[program, ...args].join(' ')} failed: ${error?.message ?? stderr.slice(-2000)}`);
  return { ms, stdout, kib: Number(stderr.trimEnd().split('\n').at(-1)) };
}

export function median(numbers) {
  return numbers.toSorted((left, right) => left - right)[numbers.length >> 1];
}

function residentKib(pid) {
  try {
    const own = Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1] ?? 0);
    const threads = readdirSync(`/proc/${pid}/task`);
    const children = threads.flatMap(
      (thread) => readFileSync(`/proc/${pid}/task/${thread}/children`, 'utf8').match(/\d+/g) ?? [],
    );
    return children.reduce((sum, child) => sum + residentKib(child), own);
  } catch {
    return 0;
  }
}

/** GNU time reports only the largest process, and a peer's provider is one of its own, so their sum is sampled. */
export async function peakOfTree([program, ...args], options) {
  const child = spawn(program, args, { ...options, stdio: 'ignore' });
  let kib = 0;
  const timer = setInterval(() => (kib = Math.max(kib, residentKib(child.pid))), SAMPLE_MS);
  const [code] = await once(child, 'exit');
  clearInterval(timer);
  if (code !== 0) throw new Error(`${program} ${args.join(' ')} failed.`);
  return { kib };
}
