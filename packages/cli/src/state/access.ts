import { existsSync, statSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { DEFAULT_WORKSPACE, localStore, memoryStore, stateSchemas } from '@clusterkit/graph/internal';
import type { Cipher, EditableStore, ResourceSchema, Settings, State, StateStore } from '@clusterkit/graph/internal';
import { Diagnostics, failure } from '@clusterkit/hcl';
import { pastable } from '@clusterkit/graph/internal/provider';
import type { Invocation } from '../command.ts';
import { usageError } from '../flags.ts';
import { dataDirectoryOf, loadProjectSettings, openWorkspaces, type Project } from '../project.ts';
import { providers } from '../providers/built-in.ts';
import { withPlugins } from '../providers/plugins.ts';
import { diagnosticsOf } from '../ui.ts';
import { encryptionOf, openHome, type StateHome } from './home.ts';

export interface StateAccess {
  readonly workspace: string;
  /** Absolute. A remote state has only its journal, backups and host keys beside this name. */
  readonly path: string;
  /** Names a remote state. */
  readonly place?: string;
  readonly store: EditableStore;
  readonly cipher: Cipher;
  /** The same state, with its backup in another place. */
  readonly backedUpTo: (backupPath: string) => EditableStore;
}

type Opened = readonly [path: string, open: (backupPath: string | false | undefined) => EditableStore, place?: string];

export const emulatorFolder = (invocation: Invocation): string => join(dataDirectoryOf(invocation), 'emulator');

/** Where the state that stands in for a real one is kept. */
export function emulatedStatePath(invocation: Invocation, real: string): string {
  return join(emulatorFolder(invocation), encodeURIComponent(relative(invocation.context.directory, real)));
}

/** Without the flag, a plan would be for a real project, and other commands would find nothing. */
function warnOfForgottenEmulate(invocation: Invocation, real: string): void {
  // An empty file is only something to lock.
  const holdsState = (path: string): boolean => existsSync(path) && statSync(path).size > 0;
  if (holdsState(real) || !holdsState(emulatedStatePath(invocation, real))) return;
  const detail = 'So far this folder has only an emulated state. To work on that, add -emulate.';
  invocation.ui.report({ severity: 'warning', code: 'not-emulated', summary: 'This run is not emulated', detail });
}

function openFile(invocation: Invocation, own: string, cipher: Cipher): Opened {
  const { context, flags, emulation } = invocation;
  const real = resolve(context.directory, flags.text('state') || own);
  if (!emulation) warnOfForgottenEmulate(invocation, real);
  const source = emulation?.statePath(real) ?? real;
  const out = flags.text('state-out');
  const path = out ? resolve(context.directory, out) : source;
  const readFrom = path === source ? undefined : source;
  return [path, (backupPath) => localStore(path, { backupPath, readFrom, cipher })];
}

function openRemote(invocation: Invocation, home: StateHome, settings: Settings, workspace: string): Opened {
  const [flag] = invocation.flags.all('state', 'state-out');
  if (flag)
    throw usageError(
      `Cannot use -${flag.name} with a remote backend`,
      'Use "state pull" and "state push" to work on a file.',
    );
  const { remoteName } = settings;
  const name =
    remoteName === undefined ? workspace : remoteName + (workspace === DEFAULT_WORKSPACE ? '' : `.${workspace}`);
  const local = openWorkspaces(invocation, settings).statePath(workspace);
  if (remoteName !== undefined && existsSync(local)) {
    const detail = `Move it to the backend, and then delete the file:\n\n  TF_WORKSPACE=${name} clusterkit state push ${pastable(local)}`;
    throw failure('backend-uninitialized', 'This state is still in a local file', detail);
  }
  return [home.pathOf(name), (backupPath) => home.storeOf(name, backupPath), home.client?.place(name)];
}

/** The one way to the state. Honours the backend, encryption, the workspace, `-state`, `-state-out` and `-backup`. */
export async function openState(invocation: Invocation, given?: Settings): Promise<StateAccess> {
  const { context, flags } = invocation;
  const settings = given ?? (await loadProjectSettings(invocation));
  const { state: cipher } = await encryptionOf(invocation, settings);
  const home = await openHome(invocation, settings, cipher);
  const workspace = openWorkspaces(invocation).current();
  const [path, open, place] = home.client
    ? openRemote(invocation, home, settings, workspace)
    : openFile(invocation, home.pathOf(workspace), cipher);
  const backup = flags.text('backup') || undefined;
  const backupPath = backup === '-' ? false : backup && resolve(context.directory, backup);
  return { workspace, path, place, cipher, store: open(backupPath), backedUpTo: open };
}

export type RunState = Pick<StateAccess, 'workspace' | 'path' | 'place'> & { readonly store: StateStore };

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
  { context, flags, ui }: Invocation,
  store: StateStore,
  operation: string,
  work: () => Promise<T>,
): Promise<T> {
  const request = { operation, timeoutMs: flags.duration('lock-timeout'), signal: context.interruption() };
  const unlock = flags.on('lock', true) ? await store.lock(request) : undefined;
  const result = await work().catch(async (error: unknown) => {
    // A lock that cannot be released must not hide why the work failed.
    await unlock?.().catch((later: unknown) => diagnosticsOf(later).forEach((each) => ui.report(each)));
    throw error;
  });
  await unlock?.();
  return result;
}
