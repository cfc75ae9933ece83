import { randomUUID } from 'node:crypto';
import type { Duplex } from 'node:stream';
import type {
  CommandOptions,
  CommandResult,
  Content,
  FileStatus,
  Host,
  HostOptions,
  WriteOptions,
} from '@clusterkit/graph/provider';
import type { Connection } from './connection.ts';
import { PRIVATE_MODE, streamed } from './content.ts';
import { quotePath, quoteShell, receivePrivately, removingAfterwards } from './shell.ts';
import type { Endpoint } from './target.ts';

/** SSH's reason code for a channel that the server's policy forbids. */
const PROHIBITED = 1;

/** A host that drops each new connection at once is given up on. */
const CONNECTIONS_PER_COMMAND = 3;

/** ssh2 sends a command as one packet, and this is the most that every server must accept, less the framing. */
const LONGEST_COMMAND = 32_000;

export interface SshCommandOptions extends CommandOptions {
  /**
   * Runs the command in a terminal: all output is `stdout`, and an abort reaches past sudo. Input has no end
   * there, so the command must read it by count.
   */
  readonly terminal?: boolean;
}

export interface SshAccess {
  connect(signal: AbortSignal | undefined): Promise<Connection>;
  retire(): void;
}

/**
 * Closing a terminal hangs up on everything in it, even under sudo. Without one, sshd leaves a command running, and
 * ignores a request to signal it for root. So the command gets its input by count, and a watcher takes the end of
 * input, which comes only when the channel closes, as the order to end it.
 */
function commandLine(command: string, inputSize: number, terminal: boolean): string {
  if (terminal) return `exec /bin/sh -c ${quoteShell(command)}`;
  const input = inputSize === 0 ? ':' : `head -c ${inputSize}`;
  const watcher = '(cat <&3; kill -0 $$ && kill -TERM -$$) >/dev/null 2>&1 &';
  return `exec /bin/sh -c 'exec 3<&0; { ${input}; ${watcher} } | /bin/sh -c "$1" 3<&-' sh ${quoteShell(command)}`;
}

/** Reads the `rwsr-xr-t` of `ls -l`. */
function permissionBits(letters: string): number {
  let mode = 0;
  for (let index = 0; index < 9; index++) {
    const letter = letters.charAt(index);
    if (/[rwxst]/.test(letter)) mode |= 0o400 >> index;
    if (/[st]/i.test(letter)) mode |= 0o4000 >> Math.floor(index / 3);
  }
  return mode;
}

/** A host reached over SSH. Each operation is one command, and needs neither sftp nor scp there. */
export class SshHost implements Host {
  readonly name: string;
  private readonly access: SshAccess;

  constructor(name: string, access: SshAccess) {
    this.name = name;
    this.access = access;
  }

  async run(command: string, options: SshCommandOptions = {}): Promise<CommandResult> {
    const input = streamed(options.input ?? '');
    const terminal = options.terminal ?? false;
    const line = commandLine(command, input.size, terminal);
    if (Buffer.byteLength(line) > LONGEST_COMMAND) {
      throw new Error(`A command for ${this.name} is longer than ${LONGEST_COMMAND} bytes. Send it as input to sh.`);
    }
    for (let tries = 0; tries < CONNECTIONS_PER_COMMAND; tries++) {
      options.signal?.throwIfAborted();
      const connection = await this.access.connect(options.signal);
      const result = await connection.run({ ...options, line, input, terminal });
      if (result) return result;
    }
    throw new Error(`${this.name} accepts the login, but then closes the connection. Its sshd's log should say why.`);
  }

  /** A stream to an address as the host sees it. Undefined when its sshd forbids forwarding. */
  async tunnel(endpoint: Endpoint, signal: AbortSignal): Promise<Duplex | undefined> {
    const connection = await this.access.connect(signal);
    try {
      return await connection.tunnel(endpoint, signal);
    } catch (error) {
      const refusal = (error as Error).cause as (Error & { reason?: number }) | undefined;
      if (refusal?.reason === PROHIBITED) return undefined;
      throw refusal ?? error;
    }
  }

  /** Makes the next command log in afresh, as it must to see a change in the user's groups. */
  logOut(): void {
    this.access.retire();
  }

  read(path: string, options?: HostOptions): Promise<Uint8Array | undefined> {
    return this.inspect('cat', path, options);
  }

  async write(path: string, content: Content, { mode = PRIVATE_MODE, signal }: WriteOptions = {}): Promise<void> {
    const input = streamed(content);
    const file = quotePath(path);
    const draft = quotePath(`${path}.${randomUUID()}`);
    const work = [
      `if [ -d ${file} ]; then echo 'It is a folder.' >&2; false; fi`,
      receivePrivately(draft, input.size),
      `chmod ${mode.toString(8)} ${draft}`,
      `mv -f ${draft} ${file}`,
    ];
    const result = await this.run(removingAfterwards(draft, work.join(' && ')), { input, signal });
    if (result.status !== 0) throw this.failure('write', path, result);
  }

  async stat(path: string, options?: HostOptions): Promise<FileStatus | undefined> {
    // Unlike stat(1), ls has one format everywhere, unless GNU's is told to round sizes.
    const listing = await this.inspect('env -u BLOCK_SIZE -u LS_BLOCK_SIZE ls -dLn', path, options);
    if (!listing) return undefined;
    const [letters = '', , uid, gid, size = ''] = Buffer.from(listing).toString().split(/\s+/);
    const kind = letters.startsWith('-') ? 'file' : letters.startsWith('d') ? 'directory' : 'other';
    const mode = permissionBits(letters.slice(1));
    // A device has its numbers in place of a size.
    return { kind, size: Number(size) || 0, mode, uid: Number(uid), gid: Number(gid) };
  }

  private async inspect(program: string, path: string, options?: HostOptions): Promise<Uint8Array | undefined> {
    const result = await this.run(`LC_ALL=C ${program} ${quotePath(path)}`, options);
    if (result.status === 0) return result.stdout;
    // `test -e` could not tell a missing file from one that this user may not see.
    if (/(No such file or directory|Not a directory)\s*$/.test(Buffer.from(result.stderr).toString())) return undefined;
    throw this.failure('read', path, result);
  }

  private failure(verb: string, path: string, { status, stderr }: CommandResult): Error {
    const reason = Buffer.from(stderr).toString().trim() || `exit status ${status}`;
    return new Error(`Could not ${verb} ${path} on ${this.name}: ${reason}`);
  }
}
