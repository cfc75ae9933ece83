import { noCipher } from '../encryption/cipher.ts';
import type { ProviderContext } from '../provider/provider.ts';
import type { StateLocation } from '../provider/stored-outputs.ts';
import { readIfPresent } from '../state/disk.ts';
import { unsealState } from '../state/sealed-state.ts';
import type { State } from '../state/state.ts';
import { DEFAULT_WORKSPACE, localWorkspaces } from '../state/workspaces.ts';
import { localBackendOf } from './arguments.ts';
import { openBackend, requireWorkspaces } from './settings.ts';

async function fetchDocument(
  { backend, config, workspace }: StateLocation,
  context: ProviderContext,
): Promise<[name: string, bytes: Uint8Array | undefined]> {
  if (backend === 'local') {
    const { path: defaultStatePath, workspaceDirectory } = localBackendOf(config);
    const path = localWorkspaces({ directory: context.directory, defaultStatePath, workspaceDirectory }).statePath(
      workspace,
    );
    return [path, readIfPresent(path)];
  }
  const client = await openBackend(context.otherStates?.backends ?? new Map(), backend, config, context);
  if (workspace !== DEFAULT_WORKSPACE) requireWorkspaces(client);
  return [client.place(workspace), (await client.get(workspace))?.bytes];
}

export async function readOtherState(location: StateLocation, context: ProviderContext): Promise<State | undefined> {
  const [name, bytes] = await fetchDocument(location, context);
  if (!bytes?.length) return undefined;
  const cipher = (await context.otherStates?.cipherFor(location.reader)) ?? noCipher;
  return (await unsealState(cipher, name, bytes)).state;
}
