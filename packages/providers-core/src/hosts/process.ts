import { spawn } from 'node:child_process';
import type { ChildProcess, ChildProcessWithoutNullStreams } from 'node:child_process';
import { once } from 'node:events';
import { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  tethered,
  type CommandOptions,
  type CommandResult,
  type Surroundings,
} from '@clusterkit/graph/internal/provider';
import { errorCode } from '../system-error.ts';
import { unlessAborted } from '../waiting.ts';
import { CommandOutput, signalStatus, streamed } from './content.ts';

const GRACE_MS = 2000;
const POLL_MS = 20;

/** False when the group has no process left. */
function signalGroup(leader: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-leader, signal);
  } catch {
    return false;
  }
}

async function endProcessGroup(child: ChildProcess): Promise<void> {
  if (child.pid === undefined) return;
  signalGroup(child.pid, 'SIGTERM');
  for (let waited = 0; waited < GRACE_MS && signalGroup(child.pid, 0); waited += POLL_MS) await sleep(POLL_MS);
  signalGroup(child.pid, 'SIGKILL');
  // Windows has no process groups.
  child.kill('SIGKILL');
  for (const stream of child.stdio) stream?.destroy();
}

async function start(
  argv: readonly string[],
  { directory, env }: Surroundings,
): Promise<ChildProcessWithoutNullStreams> {
  const [program = '', ...args] = argv;
  try {
    const child = tethered(
      () => spawn(program, args, { cwd: directory, env, detached: process.platform !== 'win32' }),
      'group',
    );
    await once(child, 'spawn');
    return child;
  } catch (error) {
    // Node's own message may quote the command or the environment.
    const code = errorCode(error);
    if (code === 'E2BIG') throw new Error('The command or its environment is longer than this system allows.');
    if (code === 'ERR_INVALID_ARG_VALUE') throw new Error('The program is empty, or some text holds a NUL character.');
    throw new Error(`The command could not be started in ${directory} (${code}).`);
  }
}

/** Runs a program on this machine, in a process group of its own so that an abort reaches its children. */
export async function runProcess(
  argv: readonly string[],
  surroundings: Surroundings,
  { input = '', signal, onOutput }: CommandOptions,
): Promise<CommandResult> {
  signal?.throwIfAborted();
  const child = await start(argv, surroundings);
  const output = new CommandOutput(onOutput);
  output.follow(child.stdout, 'stdout');
  output.follow(child.stderr, 'stderr');
  const source = Readable.from(streamed(input).open());
  const ended = new Promise<number>((resolve, reject) => {
    child.on('close', (status, killer) => resolve(status ?? signalStatus(killer ?? '')));
    // A command is free not to read its input.
    source.on('error', reject).pipe(child.stdin.on('error', () => {}));
  });
  try {
    return output.result(await unlessAborted(ended, signal));
  } catch (error) {
    await endProcessGroup(child);
    throw error;
  } finally {
    source.destroy();
  }
}
