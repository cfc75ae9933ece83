import { constants } from 'node:os';
import type { CommandOptions, CommandResult, Content, StreamedContent } from '@clusterkit/graph/provider';

export const PRIVATE_MODE = 0o600;

/** Any content as a stream that fails, rather than leave its reader waiting, when it is not of the stated size. */
export function streamed(content: Content): StreamedContent {
  if (typeof content === 'string') return streamed(Buffer.from(content));
  if (ArrayBuffer.isView(content)) return { size: content.length, open: () => [content] };
  return {
    size: content.size,
    async *open() {
      let seen = 0;
      for await (const chunk of content.open()) {
        seen += chunk.length;
        if (seen > content.size) break;
        yield chunk;
      }
      if (seen !== content.size) throw new Error('The content changed in size while it was being sent.');
    },
  };
}

export function signalStatus(signal: string): number {
  const numbers: Readonly<Record<string, number>> = constants.signals;
  return 128 + (numbers[signal] ?? 0);
}

/** Keeps a command's output for its result, unless the caller takes it as it arrives. */
export class CommandOutput {
  private readonly chunks = { stdout: [] as Uint8Array[], stderr: [] as Uint8Array[] };
  private readonly onOutput: CommandOptions['onOutput'];

  constructor(onOutput: CommandOptions['onOutput']) {
    this.onOutput = onOutput;
  }

  follow(source: NodeJS.ReadableStream, stream: 'stdout' | 'stderr'): void {
    source.on('data', (chunk: Uint8Array) => {
      if (this.onOutput) this.onOutput(chunk, stream);
      else this.chunks[stream].push(chunk);
    });
  }

  result(status: number): CommandResult {
    return { status, stdout: Buffer.concat(this.chunks.stdout), stderr: Buffer.concat(this.chunks.stderr) };
  }
}
