import { randomUUID } from 'node:crypto';
import { stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import type { Call, Provisioner, Surroundings } from '@clusterkit/graph/internal/provider';
import { boolType, isMapping, listType, mapType, stringType } from '@clusterkit/hcl';
import type { Value } from '@clusterkit/hcl';
import { runProcess } from '../hosts/process.ts';
import { absentAsUndefined } from '../system-error.ts';
import { Arguments, flatSchema } from './arguments.ts';
import { relayingLines } from './lines.ts';

/**
 * Node gives a child two sockets, on which `>/dev/stderr` fails. This puts one real pipe in their place and then
 * becomes the command. `command -p` works whatever PATH the user has set.
 */
const THROUGH_PIPE = `
if command -p mkfifo -m 600 "$1" 2>/dev/null; then
  (command -p cat "$1" &)
  exec >"$1" 2>&1
  command -p rm "$1"
fi
shift
exec "$@" </dev/null`;

function check(config: Value, call: Call): Arguments {
  const args = new Arguments(config, call);
  if (!args.has('command') || args.string('command') === '') args.refuse('command', 'The command cannot be empty.');
  return args;
}

function variablesOf(environment: Value | undefined): [string, string][] {
  const entries = environment && isMapping(environment) ? [...environment.entries] : [];
  return entries.flatMap(([name, value]): [string, string][] => (value.kind === 'string' ? [[name, value.value]] : []));
}

export function localExec(surroundings: Surroundings): Provisioner {
  const onWindows = process.platform === 'win32';
  return {
    schema: flatSchema(
      {
        command: stringType,
        environment: mapType(stringType),
        interpreter: listType(stringType),
        quiet: boolType,
        working_dir: stringType,
      },
      'command',
    ),
    needsConnection: false,
    validate: (config, call) => void check(config, call),

    async run(request, call) {
      const args = check(request.config, call);
      const directory = resolve(surroundings.directory, args.string('working_dir') ?? '');
      if (!(await stat(directory).catch(absentAsUndefined))?.isDirectory()) {
        args.refuse('working_dir', `There is no folder "${args.string('working_dir') ?? directory}".`);
      }
      if (!args.sound) return;

      const interpreter = args.strings('interpreter');
      const shell = onWindows ? ['cmd', '/C'] : ['/bin/sh', '-c'];
      const argv = [...(interpreter.length > 0 ? interpreter : shell), args.string('command') ?? ''];
      const shown = `[${argv.map((word) => JSON.stringify(word)).join(' ')}]`;
      request.output(args.bool('quiet') ? 'Executing: (hidden by quiet = true)' : `Executing: ${shown}`);

      const variables = variablesOf(args.value('environment'));
      const env = { ...surroundings.env, ...Object.fromEntries(variables) };
      // A shell in between would drop variables whose names it cannot spell.
      const direct = onWindows || variables.some(([name]) => !/^[a-z_]\w*$/i.test(name));
      const pipe = resolve(surroundings.env.TMPDIR ?? '/tmp', `clusterkit-${randomUUID()}`);
      const program = direct ? argv : ['/bin/sh', '-c', THROUGH_PIPE, 'local-exec', pipe, ...argv];
      const status = await relayingLines(
        (line) => request.output(line),
        (onOutput) => runProcess(program, { directory, env }, { signal: call.signal, onOutput }),
      );
      if (status !== 0) throw new Error(`The command on this machine ended with exit status ${status}.`);
    },
  };
}
