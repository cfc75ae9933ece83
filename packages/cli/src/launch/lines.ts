import { createInterface } from 'node:readline';
import { Writable } from 'node:stream';
import { fileTooLarge, MAX_FILE_MIB } from '@clusterkit/hcl/internal/node';
import type { Sink } from '../context.ts';

export type LineReader = (prompt: string, secret: boolean) => Promise<string | undefined>;

/** Edits the line in raw mode, where Ctrl-C arrives as a key. Between questions the terminal is left as it was. */
export function terminalReader(signal: AbortSignal): LineReader {
  const history: string[] = [];
  return (prompt, secret) =>
    new Promise((resolve) => {
      const output = secret ? new Writable({ write: (_chunk, _encoding, done) => done() }) : process.stdout;
      const editor = createInterface({
        input: process.stdin,
        output,
        prompt,
        signal,
        terminal: true,
        history: secret ? [] : history,
      });
      let answer: string | undefined;
      editor.once('line', (line) => {
        answer = line;
        editor.close();
      });
      editor.once('SIGINT', () => process.emit('SIGINT', 'SIGINT'));
      editor.once('close', () => {
        if (secret || answer === undefined) process.stdout.write('\n');
        resolve(answer);
      });
      if (secret) process.stdout.write(prompt);
      editor.prompt();
    });
}

/** One reader serves every question, since a pipe delivers several answers at once. */
export function pipeReader(stdout: Sink, signal: AbortSignal): LineReader {
  const lines = createInterface({ input: process.stdin, crlfDelay: Infinity, signal })[Symbol.asyncIterator]();
  let total = 0;
  process.stdin.on('data', ({ length }: Buffer) => {
    if ((total += length) > MAX_FILE_MIB * 2 ** 20) process.stdin.destroy(fileTooLarge('Standard input', MAX_FILE_MIB));
  });
  return async (prompt) => {
    stdout.write(prompt);
    const next: IteratorResult<string> = await lines.next();
    return next.done ? undefined : next.value;
  };
}

export async function readInput(mostMib: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let total = 0;
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    if ((total += chunk.length) > mostMib * 2 ** 20) throw fileTooLarge('Standard input', mostMib);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
