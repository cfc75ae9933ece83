import { execFile } from 'node:child_process';
import { resolve } from 'node:path';
import {
  ArgumentError,
  computed,
  defineDataSource,
  defineEphemeral,
  optional,
  required,
  shape,
  type Inputs,
  type Operation,
  type Results,
} from '@clusterkit/graph/provider';
import { tethered } from '@clusterkit/graph/internal/provider';

const outputLimit = 64 * 1024 * 1024;
const shownErrorLength = 4000;

const schema = {
  command: required(shape.checked(shape.string, (name) => (name === '' ? 'must not be empty' : undefined))),
  arguments: optional(shape.list(shape.nullable(shape.string))),
  stdin: optional(shape.string),
  working_directory: optional(shape.string),
  allow_non_zero_exit_code: optional(shape.bool),
  exit_code: computed(shape.integer),
  stdout: computed(shape.nullable(shape.string)),
  stderr: computed(shape.nullable(shape.string)),
};
type Outcome = Results<typeof schema>;

/** Node's own messages repeat the arguments, which may be secret. */
function startFailure(code: string): ArgumentError {
  const detail =
    code === 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER'
      ? 'It wrote more than 64 MiB. Make it write to a file instead.'
      : `It ended with ${code}. Check that the command is executable, and that working_directory exists.`;
  return new ArgumentError('command', 'Cannot run the command', detail);
}

function run(inputs: Inputs<typeof schema>, { directory, env, signal }: Operation): Promise<Outcome> {
  const args = (inputs.arguments ?? []).filter((argument) => argument !== null);
  if (args.some((argument) => argument.includes('\0'))) {
    throw new ArgumentError('arguments', 'Invalid argument', 'An argument of a command cannot hold a NUL character.');
  }
  const options = { cwd: resolve(directory, inputs.working_directory ?? '.'), env, signal, maxBuffer: outputLimit };
  return new Promise((done, fail) => {
    const child = tethered(() =>
      execFile(inputs.command, args, options, (error, stdout, stderr) => {
        if (typeof error?.code === 'string') return fail(startFailure(error.code));
        // A signal leaves no code.
        done({ exit_code: error ? (error.code ?? -1) : 0, stdout: stdout || null, stderr: stderr || null });
      }),
    );
    // The command may exit without reading its input.
    child.stdin?.on('error', () => {}).end(inputs.stdin ?? '');
  });
}

function checkExit(inputs: Inputs<typeof schema>, outcome: Outcome, shown: string | null): Outcome {
  if (outcome.exit_code === 0 || inputs.allow_non_zero_exit_code) return outcome;
  const detail = `It exited with status ${outcome.exit_code}. If that is expected, set allow_non_zero_exit_code.`;
  const errors = shown ? `\n\n${shown.slice(-shownErrorLength).trimEnd()}` : '';
  throw new ArgumentError('command', 'The command failed', detail + errors);
}

export const commandDataSource = defineDataSource({
  schema,
  async read(inputs, operation) {
    const outcome = await run(inputs, operation);
    return checkExit(inputs, outcome, outcome.stderr);
  },
});

/** Its output is presumed secret, so a failure does not show it. */
export const ephemeralCommand = defineEphemeral({
  schema,
  open: async (inputs, operation) => checkExit(inputs, await run(inputs, operation), null),
});
