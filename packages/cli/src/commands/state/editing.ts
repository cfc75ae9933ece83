// What the commands that look into or edit the state have in common.
import { existsSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { decodeState, isAbsent, localStore } from '@clusterkit/graph';
import type { LocalStore, State, StateStore } from '@clusterkit/graph';
import { failure } from '@clusterkit/hcl';
import type { Invocation } from '../../command.ts';
import { Flags } from '../../flags.ts';
import type { FlagTable } from '../../flags.ts';
import { stateWriteFlags, variableFlags } from '../../shared-flags.ts';
import { loadState, openState, withLock } from '../../state-access.ts';

export const editFlags: FlagTable = {
  ...stateWriteFlags,
  backup: { value: 'FILE', help: 'Keep the previous state in this file, not in one named after the time.' },
  'state-out': { refused: 'This command edits the state in place. Copy the file, and name the copy with -state.' },
  ...variableFlags,
};

export const dryRunFlags: FlagTable = {
  'dry-run': { help: 'Say what would change, and change nothing.' },
};

export async function loadExisting(invocation: Invocation, store: StateStore): Promise<State> {
  const state = await loadState(invocation, store);
  if (!isAbsent(state)) return state;
  const detail = 'Nothing has been applied in this folder and workspace. Apply first, or name a file with -state.';
  throw failure('no-state', 'No state file was found', detail);
}

/** An edit by hand cannot be undone by planning again, so each one gets a backup of its own. */
export function storeForEdit({ context, flags }: Invocation, path: string, backupFlag: string): LocalStore {
  const named = flags.text(backupFlag);
  if (named && named !== '-') return localStore(path, { backupPath: resolve(context.directory, named) });
  let second = Math.floor(Date.now() / 1000);
  while (existsSync(`${path}.${second}.backup`)) second++;
  return localStore(path, { backupPath: `${path}.${second}.backup` });
}

/** Runs `edit` on the workspace's state, under its lock. */
export async function editState(
  invocation: Invocation,
  operation: string,
  edit: (state: State, store: StateStore, path: string) => Promise<void>,
): Promise<void> {
  // To `state mv`, -state-out is a second state, not another place for this one.
  const { path } = await openState({
    ...invocation,
    flags: new Flags(invocation.flags.all('state', 'var', 'var-file')),
  });
  const store = storeForEdit(invocation, path, 'backup');
  await withLock(invocation, store, operation, async () => edit(await loadExisting(invocation, store), store, path));
}

/** A state that the user hands in; `-` is standard input. */
export async function readGivenState({ context }: Invocation, name: string): Promise<State> {
  if (name === '-') return decodeState('Standard input', await context.stdin.readAll());
  return decodeState(name, readFileSync(resolve(context.directory, name)));
}
