import type { Value } from '@clusterkit/hcl';

export interface LocalStateLocation {
  /** The folder that the other paths start from. */
  readonly directory: string;
  readonly workspace: string;
  readonly defaultStatePath?: string;
  readonly workspaceDirectory?: string;
}

/** The root outputs of a state on this machine, or undefined if it has none stored. Takes no lock. */
export async function readStoredOutputs(location: LocalStateLocation): Promise<Map<string, Value> | undefined> {
  const [{ readIfPresent }, { decodeState }, { localWorkspaces }] = await Promise.all([
    import('../state/disk.ts'),
    import('../state/state-format.ts'),
    import('../state/workspaces.ts'),
  ]);
  const path = localWorkspaces(location).statePath(location.workspace);
  const bytes = readIfPresent(path);
  if (!bytes?.length) return undefined;
  return new Map(Array.from(decodeState(path, bytes).outputs, ([name, { value }]) => [name, value]));
}
