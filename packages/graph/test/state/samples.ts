import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Diagnostics, isDiagnosticsError } from '@clusterkit/hcl';
import { parseInstanceAddress } from '../../src/address-syntax.ts';
import { onTestFinished } from 'vitest';
import {
  emptyState,
  localStore,
  objectKey,
  type JournalRecord,
  type State,
  type StoredObject,
} from '../../src/state/index.ts';

export const PROVIDER = 'provider["terraform.io/builtin/terraform"]';

export function object(address: string, fields: Partial<StoredObject> = {}): StoredObject {
  return {
    address: parseInstanceAddress(address),
    provider: PROVIDER,
    schemaVersion: 0,
    attributes: { id: `id of ${address}` },
    sensitivePaths: [],
    tainted: false,
    dependencies: [],
    createBeforeDestroy: false,
    ...fields,
  };
}

export function stateOf(...items: (string | StoredObject)[]): State {
  const objects = items.map((item) => (typeof item === 'string' ? object(item) : item));
  return { ...emptyState(), objects: new Map(objects.map((each) => [objectKey(each), each])) };
}

export const intent = (key: string): JournalRecord => ({ kind: 'intent', key, action: 'create', planned: object(key) });
export const created = (key: string): JournalRecord => ({ kind: 'result', key, remove: [], put: [object(key)] });
export const deleted = (key: string): JournalRecord => ({ kind: 'result', key, remove: [key], put: [] });
export const keysOf = (state: State) => [...state.objects.keys()].sort();

export function scratch(): string {
  const directory = mkdtempSync(join(tmpdir(), 'state é '));
  onTestFinished(() => rmSync(directory, { recursive: true, force: true }));
  return directory;
}

/** What the next command would see. */
export async function reopen(path: string) {
  const diagnostics = new Diagnostics();
  const state = await localStore(path).load(diagnostics);
  const interrupted = (state.interrupted ?? []).map(({ key }) => key);
  return { state, keys: keysOf(state), interrupted, warnings: diagnostics.items };
}

export async function refusal(work: () => unknown) {
  try {
    await work();
  } catch (error) {
    if (isDiagnosticsError(error)) return error.diagnostics[0]!;
    throw error;
  }
  throw new Error('expected a refusal');
}
