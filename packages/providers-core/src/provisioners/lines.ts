import { StringDecoder } from 'node:string_decoder';
import type { CommandOptions, CommandResult } from '@clusterkit/graph/provider';

/** Output without line ends is passed on in pieces, so that it cannot fill memory. */
const LONGEST_LINE = 65_536;

/** Cuts a stream into lines. A lone carriage return ends one too, as progress bars print them. */
export class Lines {
  private readonly decoder = new StringDecoder('utf8');
  private readonly emit: (line: string) => void;
  private partial = '';
  private afterReturn = false;

  constructor(emit: (line: string) => void) {
    this.emit = emit;
  }

  write(chunk: Uint8Array): void {
    for (const piece of this.decoder.write(chunk).split(/([\r\n])/)) {
      if (piece === '') continue;
      const isEnd = piece === '\r' || piece === '\n';
      if (!isEnd) this.partial += piece;
      if (isEnd ? !this.afterReturn : this.partial.length >= LONGEST_LINE) this.flush();
      this.afterReturn = piece === '\r';
    }
  }

  end(): void {
    this.partial += this.decoder.end();
    if (this.partial !== '') this.flush();
  }

  private flush(): void {
    this.emit(this.partial);
    this.partial = '';
  }
}

/** Runs a command with its output going to `emit`, to the last unfinished line, and gives its exit status. */
export async function relayingLines(
  emit: (line: string) => void,
  run: (onOutput: CommandOptions['onOutput']) => Promise<CommandResult>,
): Promise<number> {
  const lines = { stdout: new Lines(emit), stderr: new Lines(emit) };
  try {
    return (await run((chunk, stream) => lines[stream].write(chunk))).status;
  } finally {
    lines.stdout.end();
    lines.stderr.end();
  }
}
