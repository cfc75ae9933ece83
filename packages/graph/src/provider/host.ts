/** Bytes that need not fit in memory. `open` is called when their turn comes, and must give exactly `size`. */
export interface StreamedContent {
  readonly size: number;
  open(): AsyncIterable<Uint8Array> | Iterable<Uint8Array>;
}

/** Text stands for its UTF-8 bytes. */
export type Content = string | Uint8Array | StreamedContent;

export interface HostOptions {
  /** Ends the work, with every process that it started, and rejects with the signal's reason. */
  readonly signal?: AbortSignal;
}

export interface CommandOptions extends HostOptions {
  /** The command's standard input, which is otherwise empty. Secrets go here: other users can read a command. */
  readonly input?: Content;
  /** Takes output as it arrives. The result then holds none. */
  readonly onOutput?: (chunk: Uint8Array, stream: 'stdout' | 'stderr') => void;
}

export interface CommandResult {
  /** As in a shell: 128 plus the signal's number when one ended the command. */
  readonly status: number;
  readonly stdout: Uint8Array;
  readonly stderr: Uint8Array;
}

export interface WriteOptions extends HostOptions {
  /** Permission bits. By default only the owner can read and write. */
  readonly mode?: number;
}

export interface FileStatus {
  readonly kind: 'file' | 'directory' | 'other';
  readonly size: number;
  /** Permission bits. */
  readonly mode: number;
  readonly uid: number;
  readonly gid: number;
}

/** A machine with a POSIX shell: this one, or one reached over SSH. Errors name the host and never quote a command. */
export interface Host {
  /** For messages. */
  readonly name: string;
  /** Runs a shell command at most once. A status other than 0 is a result, and losing the host is an error. */
  run(command: string, options?: CommandOptions): Promise<CommandResult>;
  /** Undefined when there is no such file. */
  read(path: string, options?: HostOptions): Promise<Uint8Array | undefined>;
  /** Replaces the file whole or not at all. Its folder must exist. */
  write(path: string, content: Content, options?: WriteOptions): Promise<void>;
  /** Follows links. Undefined when there is no such file. */
  stat(path: string, options?: HostOptions): Promise<FileStatus | undefined>;
}

/** The part of a host that is enough for work done wholly by commands. */
export type Shell = Pick<Host, 'name' | 'run'>;
