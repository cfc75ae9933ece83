// A journal is lines of a checksum, a space and a JSON object: first a header, then one line for each entry.
import { hash } from 'node:crypto';
import { failure, parseJson, stringifyJson, type JsonObject } from '@clusterkit/hcl/internal';
import { countIn, definedFields, listIn, objectIn, ShapeError, stringIn, stringsIn } from './fields.ts';
import { objectsFromJson, resourceToJson } from './resource-format.ts';
import type { JournalRecord, State } from './state.ts';

const FORMAT = 'clusterkit-journal';
const VERSION = 1;
const CHECKSUM_LENGTH = 16;

/** The stored state that a journal's records come after. */
export type JournalBase = Pick<State, 'lineage' | 'serial'>;

/** Announces a state file, by its digest, that includes every result so far. It is written before that file is. */
export interface CheckpointMark {
  readonly kind: 'checkpoint';
  readonly digest: string;
  /** The keys of an earlier run's intents that this state settles. */
  readonly settles?: readonly string[];
}

export type JournalEntry = JournalRecord | CheckpointMark;

export interface JournalContents {
  /** Undefined when the header is damaged. */
  readonly base?: JournalBase;
  /** Up to the first damaged line. */
  readonly entries: readonly JournalEntry[];
  /** Sound entries after a damaged line. A torn tail has none. */
  readonly stranded: readonly JournalEntry[];
}

function checksum(text: string): string {
  return hash('sha256', text).slice(0, CHECKSUM_LENGTH);
}

function line(json: JsonObject): string {
  const text = stringifyJson(json);
  return `${checksum(text)} ${text}\n`;
}

export function headerLine({ lineage, serial }: JournalBase): string {
  return line({ format: FORMAT, version: VERSION, lineage, serial });
}

export function entryLine(entry: JournalEntry): string {
  switch (entry.kind) {
    case 'checkpoint':
      return line(
        definedFields({ kind: entry.kind, digest: entry.digest, settles: entry.settles && [...entry.settles] }),
      );
    case 'intent': {
      const { kind, key, action, planned } = entry;
      return line(definedFields({ kind, key, action, planned: planned && resourceToJson([planned]) }));
    }
    case 'result': {
      const { kind, key, remove, put } = entry;
      return line({ kind, key, remove: [...remove], put: put.map((object) => resourceToJson([object])) });
    }
  }
}

function entryFromJson(json: JsonObject): JournalEntry {
  const { kind, action, planned } = json;
  if (kind === 'checkpoint') {
    const settles = json.settles === undefined ? undefined : stringsIn(json.settles, 'settles');
    return { kind, digest: stringIn(json.digest, 'digest'), settles };
  }
  const key = stringIn(json.key, 'key');
  if (kind === 'result') {
    return { kind, key, remove: stringsIn(json.remove, 'remove'), put: objectsFromJson(listIn(json.put, 'put')) };
  }
  if (kind === 'intent' && (action === 'create' || action === 'update' || action === 'delete')) {
    return { kind, key, action, planned: planned === undefined ? undefined : objectsFromJson([planned])[0] };
  }
  throw new ShapeError('it holds an unknown kind of record');
}

function baseFromJson(header: JsonObject): JournalBase {
  if (header.format !== FORMAT) throw new ShapeError('it has no header');
  const version = countIn(header.version, 'version');
  if (version !== VERSION) throw new ShapeError(`it is in format ${version}, and this version reads format ${VERSION}`);
  return { lineage: stringIn(header.lineage, 'lineage'), serial: countIn(header.serial, 'serial') };
}

export function parseJournal(name: string, text: string): JournalContents {
  let base: JournalBase | undefined;
  const entries: JournalEntry[] = [];
  const stranded: JournalEntry[] = [];
  let damaged = false;
  try {
    for (const content of text.split(/\r?\n/)) {
      const body = content.slice(CHECKSUM_LENGTH + 1);
      if (content.slice(0, CHECKSUM_LENGTH) !== checksum(body)) {
        damaged = true;
        continue;
      }
      const json = objectIn(parseJson(body), 'record');
      if (damaged) stranded.push(entryFromJson(json));
      else if (base === undefined) base = baseFromJson(json);
      else entries.push(entryFromJson(json));
    }
  } catch (error) {
    // The checksum held, so this is no damage: another version wrote it, and guessing could lose objects.
    const problem = error instanceof ShapeError ? error.message : 'it holds a record of an unknown form';
    throw failure(
      'journal-version',
      'Unsupported state journal',
      `${name} cannot be read: ${problem}. Finish the interrupted run with the version of clusterkit that began it.`,
    );
  }
  return { base, entries, stranded };
}
