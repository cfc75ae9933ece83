import type { Footer, Sink } from '../context.ts';

/** From the second column, since tmux saves the screen in its history whenever it is erased from the corner. */
const ERASE_BELOW = '\r \u001b[J\r';
const WRAP_OFF = '\u001b[?7l';
const WRAP_ON = '\u001b[?7h';

/**
 * The terminal that both output streams share. A footer stays below all that either of them writes.
 *
 * The cursor rests on an empty line above the footer, so erasing it needs no count of its lines, which a resize would
 * spoil, and the echo of a key falls where it does no harm.
 */
export class Terminal {
  #footer: { readonly lines: Footer; readonly stream: NodeJS.WriteStream } | undefined;
  #midLine = false;

  sink(stream: NodeJS.WriteStream): Sink {
    stream.on('error', () => {});
    return {
      isTerminal: true,
      get columns() {
        return stream.columns;
      },
      write: (text) => this.#write(stream, text),
      setFooter: (lines) => this.#setFooter(stream, lines),
    };
  }

  readonly #remove = (): void => this.#footer && this.#setFooter(this.#footer.stream, undefined);

  /** With no listener left, the signal stops the process as usual. The footer's owner sets it again later. */
  readonly #suspend = (): void => {
    this.#remove();
    process.kill(process.pid, 'SIGTSTP');
  };

  #setFooter(stream: NodeJS.WriteStream, lines: Footer | undefined): void {
    if (lines && !this.#footer) process.on('exit', this.#remove).on('SIGTSTP', this.#suspend);
    if (!lines) process.off('exit', this.#remove).off('SIGTSTP', this.#suspend);
    this.#write(stream, '', lines ? { lines, stream } : null);
  }

  #write(stream: NodeJS.WriteStream, text: string, footer = this.#footer ?? null): void {
    const erase = this.#footer && !this.#midLine ? ERASE_BELOW : '';
    this.#footer = footer ?? undefined;
    if (text !== '') this.#midLine = !text.endsWith('\n');
    // A terminal that was never given a size says 0.
    const lines = this.#midLine ? [] : (footer?.lines(stream.columns || 80, stream.rows || 24) ?? []);
    const drawn = lines.length > 0 ? `${WRAP_OFF}\n${lines.join('\n')}\r\u001b[${lines.length}A${WRAP_ON}` : '';
    stream.write(erase + text + drawn);
  }
}
