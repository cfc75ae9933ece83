import { createInterface } from 'node:readline';
import { Writable } from 'node:stream';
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
  return async (prompt) => {
    stdout.write(prompt);
    const next: IteratorResult<string> = await lines.next();
    return next.done ? undefined : next.value;
  };
}
