import type { Context, Input, Sink } from '../context.ts';
import { main } from '../main.ts';
import { Ui } from '../ui.ts';
import type { LineReader } from './lines.ts';
import { closeLostTerminals, isTerminal, isUnderNohup, processSink } from './streams.ts';
import { Terminal } from './terminal.ts';

/** A terminal that closes sends two hang-ups, one from the shell and one from the system. */
const HANG_UP_ECHO_MS = 1000;

function watchSignals(stderr: Sink, farewell: () => void): AbortSignal {
  const controller = new AbortController();
  let firstAt = 0;
  const onSignal = (name: string): void => {
    if (name === 'SIGHUP' && isUnderNohup()) return;
    if (controller.signal.aborted) {
      if (name === 'SIGHUP' && Date.now() - firstAt < HANG_UP_ECHO_MS) return;
      stderr.write('\nInterrupted twice. Exiting now.\n');
      farewell();
      process.exit(1);
    }
    stderr.write('\nInterrupt received. Waiting for work in flight; interrupt again to exit at once.\n');
    firstAt = Date.now();
    controller.abort();
  };
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, onSignal);
  return controller.signal;
}

function processInput(stdout: Sink, interruption: () => AbortSignal): Input {
  let reader: LineReader | undefined;
  return {
    get isTerminal() {
      return isTerminal(0, () => process.stdin);
    },
    async readLine(prompt, secret) {
      const { pipeReader, terminalReader } = await import('./lines.ts');
      if (interruption().aborted) return undefined;
      reader ??= this.isTerminal ? terminalReader(interruption()) : pipeReader(stdout, interruption());
      return reader(prompt, secret);
    },
    readAll: async (mostMib) => (await import('./lines.ts')).readInput(mostMib),
  };
}

/** Runs the command line of this process. The caller exits with the code. */
export async function runProcess(): Promise<number> {
  let outputLost = false;
  let signal: AbortSignal | undefined;
  const terminal = new Terminal();
  const stderr = processSink(
    2,
    () => process.stderr,
    terminal,
    () => {},
  );
  const stdout = processSink(
    1,
    () => process.stdout,
    terminal,
    () => (outputLost = true),
  );
  let farewell = (): void => stderr.write('The next run recovers from the journal.\n');
  const onForcedExit = (words: () => void): void => void (farewell = words);
  const interruption = (): AbortSignal => (signal ??= watchSignals(stderr, () => farewell()));
  const stdin = processInput(stdout, interruption);
  const context: Context = {
    directory: process.cwd(),
    env: process.env,
    stdin,
    stdout,
    stderr,
    interruption,
    onForcedExit,
  };
  const crash = (error: unknown): void => {
    new Ui(context).showFailure(error);
    process.exit(1);
  };
  process.on('exit', closeLostTerminals);
  process.on('uncaughtException', crash);
  // Without this, a command that waits for something that can never happen would exit with 0.
  process.on('beforeExit', () => crash(new Error('The command stopped without a result.')));
  const code = await main(process.argv.slice(2), context);
  if (!outputLost) return code;
  stderr.write('\nError: Standard output could not be written, so it is incomplete. Is the disk full?\n');
  return 1;
}
