import { readFileSync, statSync } from 'node:fs';
import { relative } from 'node:path';
import { unsealState, versionFiles, type State, type StateStore } from '@clusterkit/graph/internal';
import { isDiagnosticsError } from '@clusterkit/hcl';
import type { Invocation } from '../../command.ts';
import { loadState, type StateAccess } from '../../state/access.ts';

export interface Version {
  /** As the user would write it. */
  readonly file: string;
  readonly replacedAt: Date;
  /** Undefined if it is damaged, or encrypted in another way. */
  readonly state: State | undefined;
}

/** Newest first. */
export async function earlierVersions({ context }: Invocation, { path, cipher }: StateAccess): Promise<Version[]> {
  const versions: Version[] = [];
  for (const file of versionFiles(path)) {
    const opened = await unsealState(cipher, file, readFileSync(file)).catch((error: unknown) => {
      if (!isDiagnosticsError(error)) throw error;
    });
    versions.push({ file: relative(context.directory, file), replacedAt: statSync(file).mtime, state: opened?.state });
  }
  return versions.sort((left, right) => right.replacedAt.getTime() - left.replacedAt.getTime());
}

/** Undefined when the state is torn, or is empty beside a backup. */
export function loadUnlessDamaged(invocation: Invocation, store: StateStore): Promise<State | undefined> {
  return loadState(invocation, store).catch((error: unknown) => {
    if (isDiagnosticsError(error) && error.diagnostics[0]?.code === 'state-damaged') return undefined;
    throw error;
  });
}

export function managedKeys({ objects }: State): string[] {
  return [...objects].flatMap(([key, { address }]) => (address.mode === 'managed' ? [key] : []));
}
