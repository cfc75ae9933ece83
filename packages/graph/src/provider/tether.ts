// No code of ours runs after `kill -9`, so a small shell outlives us and ends the children that were still running.
import { spawn, type ChildProcess } from 'node:child_process';
import type { Socket } from 'node:net';

/** Each line lists what runs now. The input ends when this process does, however it ends. */
const WATCHER = `while read -r line; do running=$line; done
[ -n "$running" ] || exit 0
kill -s TERM -- $running; command -p sleep 2; kill -s KILL -- $running`;

// Of the process, not of an engine: one watcher serves all, so a child costs no second process.
let lifeline: Socket | undefined;
const running = new Set<number>();

function startWatcher(): Socket | undefined {
  const watcher = spawn('/bin/sh', ['-c', WATCHER], {
    cwd: '/',
    env: {},
    stdio: ['pipe', 'ignore', 'ignore'],
    detached: true,
  });
  const forget = (): void => void (lifeline = undefined);
  watcher.on('error', forget).on('exit', forget).unref();
  return (watcher.stdin as Socket | undefined)?.on('error', () => {}).unref();
}

/** Starts a child that ends when this process does. With `group`, so does the process group that it leads. */
export function tethered<Child extends ChildProcess>(
  start: () => Child,
  reach: 'process' | 'group' = 'process',
): Child {
  if (process.platform === 'win32') return start();
  lifeline ??= startWatcher();
  const child = start();
  if (child.pid === undefined) return child;
  const target = reach === 'group' ? -child.pid : child.pid;
  const tell = (): void => void lifeline?.write(`${[...running].join(' ')}\n`);
  running.add(target);
  tell();
  // A group may go on after its leader, and is ours for as long as it holds the output open.
  child.once(reach === 'group' ? 'close' : 'exit', () => {
    running.delete(target);
    tell();
  });
  return child;
}
