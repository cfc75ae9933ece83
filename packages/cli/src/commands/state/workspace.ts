import { emptyState, isAbsent, objectKey } from '@clusterkit/graph/internal';
import type { State, StateStore, Workspaces } from '@clusterkit/graph/internal';
import { failure } from '@clusterkit/hcl';
import type { Command, Invocation } from '../../command.ts';
import { loadProjectSettings, openWorkspaces } from '../../project.ts';
import { printable } from '../../render/text.ts';
import { lockFlags, variableFlags } from '../../shared-flags.ts';
import { loadState, withLock } from '../../state/access.ts';
import { encryptionOf, openHome, workspacesIn, type StateHome } from '../../state/home.ts';
import { readGivenState } from './editing.ts';

interface Folder {
  readonly home: StateHome;
  readonly workspaces: Workspaces;
}

async function openFolder(invocation: Invocation): Promise<Folder> {
  const settings = await loadProjectSettings(invocation);
  const home = await openHome(invocation, settings, (await encryptionOf(invocation, settings)).state);
  return { home, workspaces: await workspacesIn(invocation, home) };
}

/** A remote workspace exists only once it has a state. */
async function createWorkspace(
  invocation: Invocation,
  { home, workspaces }: Folder,
  name: string,
  state?: State,
): Promise<void> {
  const store = home.storeOf(name);
  workspaces.create(name);
  if (state === undefined && !home.client) return;
  await withLock(invocation, store, 'workspace-new', async () => {
    if (isAbsent(await loadState(invocation, store))) await store.checkpoint(state ?? emptyState());
  });
}

function announceCreated({ ui }: Invocation, name: string, isEmpty: boolean): void {
  ui.line(ui.style.green(`Created and switched to workspace "${name}"!`));
  if (isEmpty)
    ui.line('\nIt has a state of its own, which is empty: a plan here sees nothing of the other workspaces.');
}

const create: Command = {
  arguments: 'NAME',
  example: 'clusterkit workspace new staging',
  flags: { state: { value: 'FILE', help: 'Start with a copy of this state.' }, ...lockFlags, ...variableFlags },
  async run(invocation) {
    const [name = ''] = invocation.args;
    const folder = await openFolder(invocation);
    const file = invocation.flags.text('state');
    const state = file ? await readGivenState(invocation, file) : undefined;
    await createWorkspace(invocation, folder, name, state);
    announceCreated(invocation, name, state === undefined);
  },
};

const select: Command = {
  arguments: 'NAME',
  example: 'clusterkit workspace select -or-create staging',
  flags: { 'or-create': { help: 'Create the workspace if it does not exist.' }, ...variableFlags },
  async run(invocation) {
    const { args, flags, ui } = invocation;
    const [name = ''] = args;
    const folder = await openFolder(invocation);
    const { workspaces } = folder;
    if (flags.on('or-create') && !workspaces.overridden && !workspaces.exists(name)) {
      await createWorkspace(invocation, folder, name);
      return announceCreated(invocation, name, true);
    }
    if (workspaces.select(name)) ui.line(ui.style.green(`Switched to workspace "${name}".`));
  },
};

const list: Command = {
  example: 'clusterkit workspace list',
  flags: variableFlags,
  async run(invocation) {
    const { ui } = invocation;
    const { workspaces } = await openFolder(invocation);
    const current = workspaces.current();
    for (const name of workspaces.list()) ui.line(`${name === current ? '*' : ' '} ${printable(name)}`);
    ui.line();
    if (workspaces.overridden) ui.line('The environment variable TF_WORKSPACE selects the active workspace.');
  },
};

const show: Command = {
  example: 'clusterkit workspace show',
  flags: variableFlags,
  async run(invocation) {
    invocation.ui.line(openWorkspaces(invocation).current());
  },
};

/** What deleting the workspace would make us forget, objects that may exist included. */
async function trackedObjects(invocation: Invocation, store: StateStore): Promise<string[]> {
  const state = await withLock(invocation, store, 'workspace-delete', () => loadState(invocation, store));
  const managed = [...state.objects.values()].filter(({ address }) => address.mode === 'managed');
  return [...new Set([...managed.map(objectKey), ...(state.interrupted ?? []).map(({ key }) => key)])];
}

const remove: Command = {
  arguments: 'NAME',
  example: 'clusterkit workspace delete staging',
  flags: { force: { help: 'Delete it even if its state tracks objects.' }, ...lockFlags, ...variableFlags },
  async run(invocation) {
    const { args, flags, ui } = invocation;
    const [name = ''] = args;
    const { home, workspaces } = await openFolder(invocation);
    workspaces.checkRemovable(name);
    const tracked = await trackedObjects(invocation, home.storeOf(name));
    if (tracked.length > 0 && !flags.on('force')) {
      const detail =
        `Workspace "${name}" tracks these objects:\n${tracked.map((key) => `  - ${key}\n`).join('')}\n` +
        'Destroy them first. With -force they are forgotten, and go on existing.';
      throw failure('workspace-not-empty', 'Workspace is not empty', detail);
    }
    const remote = home.client?.workspaces;
    if (remote)
      await (
        await import('@clusterkit/graph/internal/backends')
      ).asking('Failed to delete the workspace', () => remote.delete(name));
    workspaces.remove(name);
    ui.line(ui.style.green(`Deleted workspace "${name}"!`));
    if (tracked.length === 0) return;
    const detail = `The objects that "${name}" tracked may still exist, and no state knows of them now.`;
    ui.report({ severity: 'warning', code: 'workspace-not-empty', summary: 'Workspace was not empty', detail });
  },
};

export const commands = { new: create, select, list, show, delete: remove } satisfies Record<string, Command>;
