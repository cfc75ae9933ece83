import { resolve } from 'node:path';
import { localStore, memoryStore, stateSchemas } from '@clusterkit/graph';
import type { LocalStore, ResourceSchema, Settings, State, StateStore, Workspaces } from '@clusterkit/graph';
import { Diagnostics, failure } from '@clusterkit/hcl';
import type { Invocation } from './command.ts';
import { withPlugins } from './plugins.ts';
import { loadProjectSettings, openWorkspaces, providers, type Project } from './project.ts';

export interface StateAccess {
  readonly workspaces: Workspaces;
  readonly workspace: string;
  /** Absolute. */
  readonly path: string;
  readonly store: LocalStore;
}

export function refuseEncryption({ context }: Invocation): void {
  if (!context.env.TF_ENCRYPTION?.trim()) return;
  const detail =
    'TF_ENCRYPTION is set, but clusterkit would keep state and plans as plain text, so it touches neither.';
  throw failure('unsupported-encryption', 'State encryption is not supported', detail);
}

/** The one way to the state. Honours the `backend "local"` block, the workspace, `-state`, `-state-out` and `-backup`. */
export async function openState(invocation: Invocation, settings?: Settings): Promise<StateAccess> {
  const { context, flags } = invocation;
  refuseEncryption(invocation);
  const workspaces = openWorkspaces(invocation, settings ?? (await loadProjectSettings(invocation)));
  const workspace = workspaces.current();
  const real = resolve(context.directory, flags.text('state') || workspaces.statePath(workspace));
  const source = invocation.emulation?.statePath(real) ?? real;
  const out = flags.text('state-out');
  const backup = flags.text('backup') || undefined;
  const backupPath = backup === '-' ? false : backup && resolve(context.directory, backup);
  const path = out ? resolve(context.directory, out) : source;
  const readFrom = path === source ? undefined : source;
  return { workspaces, workspace, path, store: localStore(path, { backupPath, readFrom }) };
}

export type RunState = Pick<StateAccess, 'workspace' | 'path'> & { readonly store: StateStore };

export async function openRunState(invocation: Invocation, project: Project): Promise<RunState> {
  return project.stateless
    ? { workspace: 'default', path: '', store: memoryStore() }
    : openState(invocation, project.settings);
}

export async function loadState({ ui }: Invocation, store: StateStore): Promise<State> {
  const diagnostics = new Diagnostics();
  const state = await store.load(diagnostics);
  diagnostics.throwIfFailed();
  for (const warning of diagnostics.items) ui.report(warning);
  return state;
}

export function schemasOf(invocation: Invocation, state: State): Promise<ReadonlyMap<string, ResourceSchema>> {
  const { directory, env } = invocation.context;
  return stateSchemas(state, { providers: withPlugins(invocation, providers), directory, env });
}

/** Honours `-lock` and `-lock-timeout`. `operation` is what others are told, such as `OperationTypeApply`. */
export async function withLock<T>(
  { context, flags }: Invocation,
  store: StateStore,
  operation: string,
  work: () => Promise<T>,
): Promise<T> {
  const request = { operation, timeoutMs: flags.duration('lock-timeout'), signal: context.interruption() };
  const unlock = flags.on('lock', true) ? await store.lock(request) : undefined;
  try {
    return await work();
  } finally {
    await unlock?.();
  }
}
