// What a journal found on disk means for the state beside it.
import { hash } from 'node:crypto';
import { isJsonObject, type Diagnostic, type Diagnostics } from '@clusterkit/hcl/internal';
import { parseJournal, type JournalEntry } from './journal-format.ts';
import { stateDigest } from './state-format.ts';
import { applyRecord, objectKey, type Intent, type JournalRecord, type State, type StoredObject } from './state.ts';

export interface Recovery {
  /** The results that the stored state lacks, then the intents without a result. */
  readonly records: readonly JournalRecord[];
  /** Present when the journal holds records that cannot be replayed. */
  readonly unapplied?: { readonly keepAt: string; readonly warning: Diagnostic };
}

/** Notes an intent in `open`, or settles one. */
export function trackIntent(open: Map<string, Intent>, entry: JournalEntry): void {
  if (entry.kind === 'intent') open.set(entry.key, entry);
  else if (entry.kind === 'result') open.delete(entry.key);
}

/** `reached` is the place of the checkpoint whose state is on disk. */
function openIntents(entries: readonly JournalEntry[], reached: number = -1): Intent[] {
  const open = new Map<string, Intent>();
  for (const [index, entry] of entries.entries()) {
    trackIntent(open, entry);
    if (index === reached && entry.kind === 'checkpoint') for (const key of entry.settles ?? []) open.delete(key);
  }
  return [...open.values()];
}

export function recover(stored: State, path: string, bytes: Buffer): Recovery {
  const { base, entries, stranded } = parseJournal(path, bytes.toString());
  const digest = stateDigest(stored);
  const mark = entries.findLastIndex((entry) => entry.kind === 'checkpoint' && entry.digest === digest);
  const belongs = mark >= 0 || (base?.lineage === stored.lineage && base.serial === stored.serial);
  const results = entries.slice(mark + 1).filter((entry) => entry.kind === 'result');
  const records = belongs ? [...results, ...openIntents(entries, mark)] : [];
  const lost = describeEntries(belongs ? stranded : [...entries, ...stranded]);
  if (lost.length === 0) return { records };

  const keepAt = `${path}.${hash('sha256', bytes).slice(0, 8)}.unapplied`;
  const cause =
    belongs || base === undefined
      ? `${path} has a damaged line, so the records after it were not replayed.`
      : `${path} was left by an interrupted run, and the state has been changed or replaced since ` +
        `(the journal follows serial ${base.serial}, and the state is at ${stored.serial}), so it was not replayed.`;
  const detail =
    `${cause} The state may not know of these changes:\n\n${lost.map((text) => `  - ${text}`).join('\n')}\n\n` +
    `Check each one, and import or delete what is left over. The next write of the state moves the journal to ${keepAt}.`;
  const summary = 'State journal was not replayed';
  return {
    records,
    unapplied: { keepAt, warning: { severity: 'warning', code: 'journal-unapplied', summary, detail } },
  };
}

/** The stored state with what its journal adds, and a warning for each thing that is left open. */
export function withJournal(
  stored: State,
  path: string,
  journal: Buffer | undefined,
  locked: boolean,
  diagnostics: Diagnostics,
): State {
  if (journal === undefined) return stored;
  const { records, unapplied } = recover(stored, path, journal);
  if (unapplied !== undefined) diagnostics.add(unapplied.warning);
  const state = replay(stored, records);
  if (state.interrupted?.length) diagnostics.add(interruptionWarning(state.interrupted, locked));
  return state;
}

function replay(stored: State, records: readonly JournalRecord[]): State {
  if (records.length === 0) return stored;
  const objects = new Map(stored.objects);
  for (const record of records) applyRecord(objects, record);
  return { ...stored, objects, interrupted: records.filter((record) => record.kind === 'intent') };
}

/** `locked` tells that the run which began these changes cannot still be going. */
function interruptionWarning(intents: readonly Intent[], locked: boolean): Diagnostic {
  const run = locked ? 'A run was interrupted' : 'A run was interrupted, or is still going,';
  return {
    severity: 'warning',
    code: 'journal-interrupted',
    summary: 'Changes with an unknown outcome',
    detail:
      `${run} after it began these changes and before it recorded their results:\n\n` +
      `${intents.map((intent) => `  - ${describeIntent(intent)}`).join('\n')}\n\n` +
      'A plan settles them by looking at the objects, and says so where a provider cannot.',
  };
}

function describeEntries(entries: readonly JournalEntry[]): string[] {
  const outcomes = new Map<string, string>();
  for (const entry of entries) {
    if (entry.kind !== 'result') continue;
    for (const key of entry.remove) outcomes.set(key, `${key} was removed`);
    for (const object of entry.put) {
      outcomes.set(objectKey(object), `${objectKey(object)} was created or changed${identity(object)}`);
    }
  }
  return [...outcomes.values(), ...openIntents(entries).map(describeIntent)];
}

function describeIntent({ key, action, planned }: Intent): string {
  const outcome = { create: 'may exist', update: 'may have been changed', delete: 'may have been deleted' }[action];
  return `${key} ${outcome}${identity(planned)}`;
}

const IDENTIFYING_ATTRIBUTES = ['id', 'name', 'filename', 'path', 'host', 'project', 'region', 'zone'];

/** What a person needs to find the object. */
function identity(object: StoredObject | undefined): string {
  if (object === undefined || !isJsonObject(object.attributes)) return '';
  const { attributes, sensitivePaths } = object;
  const isSensitive = (name: string): boolean =>
    sensitivePaths.some(([first]) => first === undefined || first.kind === 'index' || first.name === name);
  const facts = IDENTIFYING_ATTRIBUTES.filter((name) => typeof attributes[name] === 'string' && !isSensitive(name)).map(
    (name) => `${name} = ${JSON.stringify(attributes[name])}`,
  );
  return facts.length === 0 ? '' : ` (${facts.join(', ')})`;
}
