import { appendFileSync, closeSync, existsSync, openSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { EmulatorError } from './errors.ts';
import { isFields } from './fields.ts';
import { Store } from './store.ts';
import type { Change } from './store.ts';

const HEADER = '{"clusterkit-emulator":1}';

export interface Journal {
  readonly store: Store;
  /** Commits the store's changes. Done before each answer, so a killed process loses nothing that a client saw. */
  save(): void;
  close(): void;
}

function isChange(value: unknown): value is Change {
  if (!Array.isArray(value) || typeof value[0] !== 'string') return false;
  return value[1] === null || (isFields(value[1]) && isFields(value[1].value));
}

function readChanges(file: string): Change[] {
  const text = existsSync(file) ? readFileSync(file, 'utf8') : '';
  const [header, ...lines] = text.replace(/^\uFEFF/, '').split(/\r?\n/);
  const damaged = (line: number): EmulatorError =>
    new EmulatorError(`Line ${line} of ${file} was not written by this emulator. Delete the file to start afresh.`);
  if (text !== '' && header !== HEADER) throw damaged(1);
  return lines.flatMap((line, index) => {
    let changes: unknown;
    try {
      changes = JSON.parse(line);
    } catch {
      // The last line is empty, or was cut short by a kill before its request was answered.
      if (index === lines.length - 1) return [];
    }
    if (!Array.isArray(changes) || !changes.every(isChange)) throw damaged(index + 2);
    return changes;
  });
}

/** A store that is kept in a file, with a line for each request that changed it, or else only in memory. */
export function openJournal(file: string | undefined): Journal {
  const store = new Store(file === undefined ? [] : readChanges(file));
  if (file === undefined) return { store, save: () => void store.commit(), close: () => {} };
  const lines = Array.from(store.entries(), (change) => `${JSON.stringify([change])}\n`);
  writeFileSync(`${file}.new`, `${HEADER}\n${lines.join('')}`, { mode: 0o600 });
  renameSync(`${file}.new`, file);
  const descriptor = openSync(file, 'a');
  return {
    store,
    save() {
      const changes = store.commit();
      if (changes.length > 0) appendFileSync(descriptor, `${JSON.stringify(changes)}\n`);
    },
    close: () => closeSync(descriptor),
  };
}
