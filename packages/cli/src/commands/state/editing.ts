// What the commands that look into or edit the state have in common.
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { decodeState, envelopeOf, isAbsent, unsealState, MAX_STATE_MIB } from '@clusterkit/graph/internal';
import type { State, StateStore } from '@clusterkit/graph/internal';
import { failure } from '@clusterkit/hcl';
import { readBounded } from '@clusterkit/hcl/internal/node';
import type { Invocation } from '../../command.ts';
import { Flags, type FlagTable } from '../../flags.ts';
import { chosenDeployment, deploymentNameFlags } from '../../front-ends/deployment-flags.ts';
import { loadProjectSettings } from '../../project.ts';
import { stateWriteFlags, variableFlags } from '../../shared-flags.ts';
import { loadState, openState, withLock, type StateAccess } from '../../state/access.ts';
import { encryptionOf } from '../../state/home.ts';

/** With `-var`, since the backend and encryption blocks may use variables. */
export const choiceFlags: FlagTable = { ...deploymentNameFlags, ...variableFlags };

export const editFlags: FlagTable = {
  ...stateWriteFlags,
  backup: { value: 'FILE', help: 'Keep the previous state in this file, not in one named after the time.' },
  'state-out': { refused: 'This command edits the state in place. Copy the file, and name the copy with -state.' },
  ...choiceFlags,
};

export const dryRunFlags: FlagTable = {
  'dry-run': { help: 'Say what would change, and change nothing.' },
};

/** The folder's state, or that of the deployment which `choiceFlags` name. */
export function openChosenState(invocation: Invocation): Promise<StateAccess> {
  return openState(invocation, chosenDeployment(invocation));
}

export async function loadExisting(invocation: Invocation, store: StateStore): Promise<State> {
  const state = await loadState(invocation, store);
  if (!isAbsent(state)) return state;
  const detail = 'Nothing has been applied in this folder and workspace. Apply first, or name a file with -state.';
  throw failure('no-state', 'No state file was found', detail);
}

/** An edit by hand cannot be undone by planning again, so each one gets a backup of its own. */
export function backupForEdit({ context, flags }: Invocation, path: string, backupFlag: string): string {
  const named = flags.text(backupFlag);
  if (named && named !== '-') return resolve(context.directory, named);
  let second = Math.floor(Date.now() / 1000);
  while (existsSync(`${path}.${second}.backup`)) second++;
  return `${path}.${second}.backup`;
}

export async function openForEdit(invocation: Invocation): Promise<StateAccess> {
  // To `state mv`, -state-out is a second state, not another place for this one.
  const flags = new Flags(invocation.flags.all('state', 'var', 'var-file'));
  const access = await openState({ ...invocation, flags }, chosenDeployment(invocation));
  return { ...access, store: access.backedUpTo(backupForEdit(invocation, access.path, 'backup')) };
}

/** Runs `edit` on the workspace's state, under its lock. */
export async function editState(
  invocation: Invocation,
  operation: string,
  edit: (state: State, store: StateStore, access: StateAccess) => Promise<void>,
): Promise<void> {
  const access = await openForEdit(invocation);
  const { store } = access;
  await withLock(invocation, store, operation, async () => edit(await loadExisting(invocation, store), store, access));
}

/** A state that the user hands in may be plain, as `state pull` prints it, or encrypted. */
export async function decodeGivenState(invocation: Invocation, name: string, bytes: Uint8Array): Promise<State> {
  if (!envelopeOf(bytes)) return decodeState(name, bytes);
  const encryption = await encryptionOf(invocation, await loadProjectSettings(invocation));
  return (await unsealState(encryption.state, name, bytes)).state;
}

/** `-` is standard input. */
export async function readGivenState(invocation: Invocation, name: string): Promise<State> {
  const { stdin, directory } = invocation.context;
  if (name === '-') return decodeGivenState(invocation, 'Standard input', await stdin.readAll(MAX_STATE_MIB));
  return decodeGivenState(invocation, name, readBounded(resolve(directory, name), MAX_STATE_MIB));
}
