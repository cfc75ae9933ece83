import { closeSync } from 'node:fs';
import { envelopeOf, noCipher, type Cipher } from '../encryption/cipher.ts';
import { readIfPresent, replaceFile, swapIn, syncDirectoryOf, type Disk } from './disk.ts';
import { entryLine, headerLine, type JournalEntry } from './journal-format.ts';
import { recover, trackIntent } from './recovery.ts';
import type { Intent, JournalRecord, State } from './state.ts';

/**
 * A journal's plain lines. In an encrypted one, each write is an envelope on a line of its own; the first was written
 * whole, so only a wrong key fails there, and any later one that does not open counts as a damaged line.
 */
export async function openJournal(
  cipher: Cipher,
  path: string,
  bytes: Buffer | undefined,
): Promise<Buffer | undefined> {
  if (!bytes?.length) return bytes;
  const [first = '', ...rest] = bytes.toString().split('\n');
  const head = await cipher.open(path, Buffer.from(first));
  if (!envelopeOf(Buffer.from(first))) return bytes;
  const parts = [head.bytes];
  for (const line of rest.map((text) => Buffer.from(text))) {
    const opened = envelopeOf(line) && (await cipher.open(path, line).catch(() => undefined));
    parts.push(opened?.bytes ?? Buffer.from('\n'));
  }
  return Buffer.concat(parts);
}

/** The journal file of one run. Calls must not overlap; `stored` is always the state that is on disk. */
export class Journal {
  readonly #disk: Disk;
  readonly #path: string;
  readonly #cipher: Cipher;
  /** Open while the file ends in a whole line and its header names the stored state. */
  #descriptor: number | undefined;
  /** This run's intents that have no result yet. */
  readonly #open = new Map<string, Intent>();
  /** The keys of the intents that an earlier run left open. */
  #inherited: readonly string[] = [];
  /** Once a write or sync has failed, nobody knows what the file holds, and nothing may be promised after it. */
  #failure: Error | undefined;

  constructor(disk: Disk, path: string, cipher: Cipher = noCipher) {
    this.#cipher = cipher;
    this.#disk = disk;
    this.#path = path;
  }

  async write(stored: State, records: readonly JournalRecord[]): Promise<void> {
    // Results count even if the write fails, as the next checkpoint holds them. A refused intent is never acted on.
    let written = false;
    try {
      await this.#extend(stored, records);
      written = true;
    } finally {
      for (const record of records) if (written || record.kind === 'result') trackIntent(this.#open, record);
    }
  }

  /**
   * Says that the state with this digest is about to replace `stored`, so that after a crash between that and
   * `restart` the journal is not taken for a stale one.
   */
  async announce(stored: State, digest: string): Promise<void> {
    if (this.#descriptor === undefined && (await this.#inherit(stored)).length === 0) return;
    const settles = this.#inherited.filter((key) => !this.#open.has(key));
    try {
      await this.#extend(stored, [{ kind: 'checkpoint', digest, settles }]);
    } catch {
      // The state must still get its chance: it may hold results that the journal could not take.
    }
  }

  /** Drops what the state on disk now includes. Follows `announce`. */
  async restart(stored: State): Promise<void> {
    this.close();
    this.#inherited = [];
    if (this.#open.size === 0) this.#disk.remove(this.#path);
    else await this.#begin(stored, [...this.#open.values()]);
  }

  close(): void {
    if (this.#descriptor !== undefined) closeSync(this.#descriptor);
    this.#descriptor = undefined;
  }

  async #extend(stored: State, entries: readonly JournalEntry[]): Promise<void> {
    if (this.#failure !== undefined) throw this.#failure;
    try {
      if (this.#descriptor === undefined) {
        await this.#begin(stored, [...(await this.#inherit(stored)), ...entries]);
      } else {
        this.#disk.write(this.#descriptor, await this.#sealed(entries.map(entryLine).join('')));
        await this.#disk.sync(this.#descriptor);
      }
    } catch (error) {
      this.#failure = error as Error;
      throw error;
    }
  }

  /** The records that a file already there passes on. If it holds others, a copy is kept first. */
  async #inherit(stored: State): Promise<readonly JournalRecord[]> {
    const bytes = await openJournal(this.#cipher, this.#path, readIfPresent(this.#path));
    if (bytes === undefined) return [];
    const { records, unapplied } = recover(stored, this.#path, bytes);
    if (unapplied !== undefined) await replaceFile(this.#disk, unapplied.keepAt, await this.#sealed(bytes.toString()));
    this.#inherited = records.filter(({ kind }) => kind === 'intent').map(({ key }) => key);
    return records;
  }

  async #sealed(lines: string): Promise<string> {
    const sealed = (await this.#cipher.sealer())(lines);
    return sealed === lines ? lines : `${String(sealed)}\n`;
  }

  async #begin(stored: State, entries: readonly JournalEntry[]): Promise<void> {
    const descriptor = await swapIn(
      this.#disk,
      this.#path,
      await this.#sealed(headerLine(stored) + entries.map(entryLine).join('')),
    );
    try {
      await syncDirectoryOf(this.#disk, this.#path);
    } catch (error) {
      closeSync(descriptor);
      throw error;
    }
    this.#descriptor = descriptor;
  }
}
