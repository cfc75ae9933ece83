// The part of `init` that records the backend, and copies the states when it has changed.
import { copyFileSync, existsSync, mkdirSync, renameSync, rmSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { DEFAULT_WORKSPACE, isAbsent, isEmpty, sameContent } from '@clusterkit/graph/internal';
import type { Declared, State } from '@clusterkit/graph/internal';
import { asking, readRecord, writeRecord } from '@clusterkit/graph/internal/backends';
import { failure } from '@clusterkit/hcl';
import type { Invocation } from '../command.ts';
import { usageError } from '../flags.ts';
import { openWorkspaces } from '../project.ts';
import { printable } from '../render/text.ts';
import type { Say } from '../views/narrator.ts';
import { loadState, withLock } from './access.ts';
import { CHANGE_REMEDY, configuredBackend, hasSameArguments, homeAt } from './backends.ts';
import { encryptionOf, knownHostsFile, recordPathOf, workspacesIn, type StateHome } from './home.ts';

interface Place {
  readonly home: StateHome;
  readonly workspace: string;
}

function nameOf({ home, workspace }: Place): string {
  return home.client?.place(workspace) ?? home.pathOf(workspace);
}

/** OpenTofu leaves an empty file where it has moved a state away. */
function lacksFile({ home, workspace }: Place): boolean {
  return !home.client && !statSync(home.pathOf(workspace), { throwIfNoEntry: false })?.size;
}

/** A remote name leaves out whatever may be a credential, such as a URL's query, so two places can share one. */
async function isSamePlace(invocation: Invocation, from: Place, to: Place): Promise<boolean> {
  if (nameOf(from) !== nameOf(to)) return false;
  if (!from.home.client) return true;
  const stateIn = ({ home, workspace }: Place): Promise<State> => loadState(invocation, home.storeOf(workspace));
  const [old, found] = [await stateIn(from), await stateIn(to)];
  return old.lineage === found.lineage && old.serial === found.serial && sameContent(old, found);
}

async function isApproved(
  { flags, ui }: Invocation,
  [from, state]: [Place, State],
  [to, existing]: [Place, State],
): Promise<boolean> {
  const isStale = existing.lineage === state.lineage && existing.serial > state.serial && !sameContent(existing, state);
  const overwritten = isStale
    ? `a NEWER version of it (serial ${existing.serial}, against ${state.serial})`
    : 'the state that is there';
  const effect = isEmpty(existing) && !isStale ? 'which holds no state yet' : `and overwrite ${overwritten}`;
  const explanation = `Copy ${nameOf(from)} to ${nameOf(to)}, ${effect}.`;
  if (isStale && (flags.on('force-copy') || !ui.mayAsk)) {
    const detail = `${explanation} Only an answer can allow that: run "clusterkit init -migrate-state", and say "no" to keep the newer state.`;
    throw failure('migration-stale', 'The state to copy is out of date', detail);
  }
  if (flags.on('force-copy')) return true;
  const answer = ui.mayAsk
    ? await ui.ask(
        `Do you want to copy the state?\n  ${printable(explanation)}\n  Enter "yes" to copy, or "no" to go on without it.`,
      )
    : undefined;
  if (answer?.trim() === 'yes' || answer?.trim() === 'no') return answer.trim() === 'yes';
  throw usageError('Approval is needed to copy the state', `${explanation} Answer "yes" or "no", or add -force-copy.`);
}

/** Tells whether it copied. Both places are locked meanwhile. */
async function copyState(invocation: Invocation, from: Place, to: Place): Promise<boolean> {
  const [source, destination] = [from.home.storeOf(from.workspace), to.home.storeOf(to.workspace)];
  const [sourcePath, destinationPath] = [from.home.pathOf(from.workspace), to.home.pathOf(to.workspace)];
  return withLock(invocation, source, 'migration source state', async () => {
    const state = await loadState(invocation, source);
    if (state.interrupted?.length) {
      const detail = `A copy of ${nameOf(from)} would forget them. Put the old backend back, and apply first.`;
      throw failure('journal-pending', 'The state has changes with an unknown outcome', detail);
    }
    if (isEmpty(state) && from.workspace === DEFAULT_WORKSPACE) return false;
    if (lacksFile(to)) rmSync(destinationPath, { force: true });
    return withLock(invocation, destination, 'migration destination state', async () => {
      const existing = await loadState(invocation, destination);
      // An empty workspace is copied only so that it exists.
      if (isEmpty(state) && !isAbsent(existing)) return false;
      if (!(await isApproved(invocation, [from, state], [to, existing]))) return false;
      await destination.overwrite(await source.checkpoint(state));
      mkdirSync(dirname(destinationPath), { recursive: true });
      if (existsSync(knownHostsFile(sourcePath)))
        copyFileSync(knownHostsFile(sourcePath), knownHostsFile(destinationPath));
      return true;
    });
  });
}

/** The workspaces that are known without a list, if the backend refuses one. */
async function unlisted({ ui }: Invocation, { client }: StateHome, current: string): Promise<Set<string> | undefined> {
  const remote = client?.workspaces;
  if (!remote || (await asking('Failed to list workspaces', () => remote.list()))) return undefined;
  const detail =
    'The old backend refuses to list them, so only the default and the selected one are copied. Move any other with "state pull" and "state push".';
  ui.report({ severity: 'warning', code: 'workspaces-unlisted', summary: 'Workspaces may be left behind', detail });
  return new Set([DEFAULT_WORKSPACE, current]);
}

/** Gives the local files that were copied. */
async function migrate(invocation: Invocation, old: StateHome, home: StateHome, say: Say): Promise<string[]> {
  const copiedFiles: string[] = [];
  const workspaces = await workspacesIn(invocation, old);
  const holdsOne = home.client !== undefined && !home.client.workspaces;
  for (const workspace of (await unlisted(invocation, old, workspaces.current())) ?? workspaces.list()) {
    const [from, to] = [
      { home: old, workspace },
      { home, workspace: holdsOne ? DEFAULT_WORKSPACE : workspace },
    ];
    const isUnused = lacksFile(from) && !existsSync(`${old.pathOf(workspace)}.journal`);
    if (isUnused || (await isSamePlace(invocation, from, to))) continue;
    if (holdsOne && workspace !== workspaces.current()) {
      say(`Left workspace "${workspace}" in ${nameOf(from)}, as the new backend holds only one state.`);
    } else if (await copyState(invocation, from, to)) {
      say(`Copied ${nameOf(from)} to ${nameOf(to)}.`);
      if (!old.client) copiedFiles.push(old.pathOf(workspace));
    }
  }
  if (holdsOne && !workspaces.overridden) openWorkspaces(invocation).select(DEFAULT_WORKSPACE);
  return copiedFiles;
}

/** Honours `-backend-config`, `-reconfigure`, `-migrate-state` and `-force-copy`. */
export async function initializeBackend(invocation: Invocation, declared: Declared, say: Say): Promise<void> {
  const { flags } = invocation;
  const migrates = flags.on('migrate-state') || flags.on('force-copy');
  if (flags.on('migrate-state') && flags.on('reconfigure'))
    throw usageError(
      'Cannot combine -migrate-state and -reconfigure',
      'One takes the state along, and the other does not.',
    );
  const overrides = flags.all('backend-config').map(({ value }) => value);
  const configured = await configuredBackend(invocation, declared, overrides);
  if (!configured && overrides.length > 0)
    throw usageError(
      'The flag -backend-config needs a backend block',
      'Add one, such as terraform { backend "gcs" {} }.',
    );
  const path = recordPathOf(invocation);
  const recorded = flags.on('reconfigure') ? undefined : readRecord(path);
  const isKept = overrides.length === 0 && recorded?.type === configured?.type && recorded?.hash === configured?.hash;
  const wanted = isKept ? recorded : configured;
  const changes = !isKept && !(recorded && wanted && (await hasSameArguments(recorded, wanted)));
  if (changes && recorded && !migrates)
    throw failure('backend-changed', 'Backend configuration changed', CHANGE_REMEDY);

  const { state: cipher } = await encryptionOf(invocation, { declared });
  const home = await homeAt(invocation, wanted, cipher);
  // A backend that cannot be reached is not recorded.
  await (home.client && !home.client.workspaces
    ? loadState(invocation, home.storeOf(DEFAULT_WORKSPACE))
    : workspacesIn(invocation, home));
  const copiedFiles = changes ? await migrate(invocation, await homeAt(invocation, recorded, cipher), home, say) : [];
  if (!isKept || flags.on('reconfigure')) await writeRecord(path, wanted);
  // Left in place, one would pass for the current state without the block. Until now, it was the current state.
  for (const file of copiedFiles) renameSync(file, `${file}.backup`);
  if (changes) say(`Successfully configured the backend "${wanted?.type ?? 'local'}".`);
}
