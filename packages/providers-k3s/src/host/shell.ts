import type { CommandResult, Shell, StreamedContent } from '@clusterkit/graph/provider';
import { quoteShell, streamed, type SshHost } from '@clusterkit/providers-core/hosts';

export interface ScriptOptions {
  /** The script's standard input. */
  readonly payload?: StreamedContent;
  /** Takes standard output, which the result then lacks. */
  readonly onOutput?: (chunk: Uint8Array) => void;
  readonly signal?: AbortSignal;
}

const START = 'clusterkit-script';

// sudo reads a password only if it needs one, so whatever stands before the start line is skipped.
const INTERPRETER = `while read -r line && [ "$line" != ${START} ]; do :; done; read -r line; eval "$(printf %s "$line" | base64 -d || echo exit 127)"`;

const PRELUDE = `set -eu
umask 022
PATH="$PATH:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
put() { mkdir -p "\${1%/*}"; rm -f "$1.new"; (umask 077; printf %s "$3" >"$1.new"); chmod "$2" "$1.new"; mv -f "$1.new" "$1"; }
`;

/** A line of script that replaces a file whole. printf is built in, so the text is in no argument list. */
export function putFile(path: string, text: string, mode: string = '600'): string {
  return `put ${quoteShell(path)} ${mode} ${quoteShell(text)}`;
}

/** Tries the password alone first, because sudo would take the lines after a wrong one for further tries. */
function asRoot(size: number, hasPassword: boolean): string {
  const input = `head -c ${size}`;
  const sudo = `sudo -S -k -p ''`;
  const password = `printf '%s\\n' "$password"`;
  return [
    `run=${quoteShell(INTERPRETER)}`,
    hasPassword ? 'IFS= read -r password' : '',
    `if [ "$(id -u)" = 0 ]; then ${input} | /bin/sh -c "$run"; else`,
    hasPassword
      ? `${password} | ${sudo} true && { ${password}; ${input}; } | ${sudo} /bin/sh -c "$run"`
      : `${input} | sudo -n /bin/sh -c "$run"`,
    'fi',
  ].join('\n');
}

const text = (bytes: Uint8Array): string => Buffer.from(bytes).toString();

/** Runs scripts as root, one remote command each. A script travels as input, so it may hold secrets. */
export class RootShell {
  private readonly host: SshHost;
  private readonly sudoPassword: string | undefined;
  private terminal = false;

  constructor(host: SshHost, sudoPassword: string | undefined) {
    this.host = host;
    this.sudoPassword = sudoPassword;
  }

  /** Gives standard output, and throws unless the script succeeds. */
  async run(script: string, options: ScriptOptions = {}): Promise<string> {
    let result = await this.send(script, options);
    if (result.status !== 0 && !this.terminal && /must have a tty/.test(text(result.stderr))) {
      this.terminal = true;
      result = await this.send(script, options);
    }
    if (result.status === 0) return text(result.stdout);
    const output = (text(result.stderr).trim() || text(result.stdout).trim()).split(/\r?\n/).slice(-30).join('\n');
    const advice = this.sudoPassword === undefined ? 'Set sudo_password, or log in as root.' : 'Check sudo_password.';
    throw new Error(
      /\bsudo(ers|:)/.test(output) ? `sudo failed. ${advice}\n${output}` : output || `exit status ${result.status}`,
    );
  }

  /** For libraries that run commands of their own. A `run` must have come first, to learn what sudo needs. */
  asShell(name: string): Shell {
    return {
      name,
      run: async (command, { input = '', signal } = {}) => {
        const result = await this.send(`exec /bin/sh -c ${quoteShell(command)}`, { payload: streamed(input), signal });
        return this.terminal
          ? { ...result, stdout: Buffer.from(text(result.stdout).replaceAll('\r\n', '\n')) }
          : result;
      },
    };
  }

  private async send(script: string, { payload, onOutput, signal }: ScriptOptions): Promise<CommandResult> {
    const { sudoPassword, terminal } = this;
    const password = Buffer.from(sudoPassword === undefined ? '' : `${sudoPassword}\n`);
    const head = Buffer.from(`${START}\n${Buffer.from(PRELUDE + script).toString('base64')}\n`);
    const size = head.length + (payload?.size ?? 0);
    async function* open(): AsyncIterable<Uint8Array> {
      yield Buffer.concat([password, head]);
      if (payload) yield* payload.open();
    }
    const errors: Uint8Array[] = [];
    const follow = (chunk: Uint8Array, stream: 'stdout' | 'stderr'): void => {
      if (stream === 'stdout') onOutput?.(chunk);
      else errors.push(chunk);
    };
    const result = await this.host.run(asRoot(size, sudoPassword !== undefined), {
      input: { size: password.length + size, open },
      onOutput: onOutput && follow,
      terminal,
      signal,
    });
    return onOutput ? { ...result, stderr: Buffer.concat(errors) } : result;
  }
}
