import { spawnSync } from 'node:child_process';

/** What `timeout` exits with. */
const KILLED = 137;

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
