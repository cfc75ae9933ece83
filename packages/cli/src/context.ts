import type { Environment } from '@clusterkit/graph';

/** Lines that fit a terminal of this size. */
export type Footer = (columns: number, rows: number) => readonly string[];

/** Where text goes. `write` returns once the text has been taken, so that nothing piles up in memory. */
export interface Sink {
  readonly isTerminal: boolean;
  readonly columns?: number;
  write(text: string): void;
  /** Draws a footer now, and below all later output of either stream. Undefined removes it. Only a terminal has this. */
  setFooter?(footer: Footer | undefined): void;
}

export interface Input {
  readonly isTerminal: boolean;
  /** Undefined at the end of input, or once the run is interrupted. A secret is not echoed. */
  readLine(prompt: string, secret: boolean): Promise<string | undefined>;
  /** Refuses more than `mostMib`, since a pipe may never end. */
  readAll(mostMib: number): Promise<Uint8Array>;
}

/** All that a command knows of the outside, so that it can also run inside another program. */
export interface Context {
  /** Absolute. */
  readonly directory: string;
  readonly env: Environment;
  readonly stdin: Input;
  readonly stdout: Sink;
  readonly stderr: Sink;
  /** Asking for it says that the command stops by itself. Until then an interrupt ends the process. */
  interruption(): AbortSignal;
  /** Gives the command last words, should a second interrupt end the process. They cannot wait for anything. */
  onForcedExit?(farewell: () => void): void;
}
