import { checkpointEdit, isAbsent, type State } from '@clusterkit/graph/internal';
import { failure } from '@clusterkit/hcl';
import type { Command, Invocation } from '../../command.ts';
import { usageError } from '../../flags.ts';
import { counted, printable } from '../../render/text.ts';
import { inputFlags } from '../../shared-flags.ts';
import { loadState, withLock, type StateAccess } from '../../state/access.ts';
import { editFlags, openForEdit, readGivenState } from './editing.ts';
import { earlierVersions, loadUnlessDamaged, managedKeys } from './versions.ts';

async function chosenVersion(invocation: Invocation, access: StateAccess): Promise<State> {
  const [wanted = ''] = invocation.args;
  if (!/^\d+$/.test(wanted)) return readGivenState(invocation, wanted);
  const matches = (await earlierVersions(invocation, access)).flatMap(({ state }) =>
    state?.serial === Number(wanted) ? [state] : [],
  );
  if (new Set(matches.map(({ lineage }) => lineage)).size === 1) return matches[0]!;
  const problem = matches.length === 0 ? 'No earlier version has' : 'Versions of several lineages have';
  const detail = `${problem} the serial ${wanted}. Give a serial or a file that "clusterkit state history" lists.`;
  throw failure('state-no-version', 'Cannot tell which version to restore', detail);
}

function showEffect({ ui }: Invocation, current: State | undefined, version: State): void {
  if (!current)
    return ui.line('The current state cannot be read. What was created after this version will be untracked.');
  const list = (heading: string, from: State, lacking: State): void => {
    const keys = managedKeys(from).filter((key) => !lacking.objects.has(key));
    if (keys.length > 0) ui.line(`${heading}\n${keys.map((key) => `  ${printable(key)}\n`).join('')}`);
  };
  if (current.lineage && current.lineage !== version.lineage) ui.line('This version is of another lineage.\n');
  list('These will be forgotten, and not deleted:', current, version);
  list('These will be tracked again, whether or not they still exist:', version, current);
}

export const command: Command = {
  arguments: 'SERIAL|FILE',
  example: 'clusterkit state restore 12',
  flags: { 'auto-approve': { help: 'Do not ask first.' }, ...inputFlags, ...editFlags },
  async run(invocation) {
    const { flags, ui } = invocation;
    const asks = !flags.on('auto-approve');
    if (asks && !ui.mayAsk) throw usageError('Approval is needed', 'Questions are turned off. Add -auto-approve.');
    const access = await openForEdit(invocation);
    const { store } = access;
    return withLock(invocation, store, 'state-restore', async () => {
      const version = await chosenVersion(invocation, access);
      const current = await (store.repair ? loadUnlessDamaged : loadState)(invocation, store);
      showEffect(invocation, current, version);
      if (asks && !(await ui.confirm(`Restore serial ${version.serial}?`, 'Only the state will change.'))) {
        ui.line('Restore cancelled.');
        return 1;
      }
      if (current && !(isAbsent(current) && store.repair)) await checkpointEdit(store, current, version);
      else await store.repair!(version);
      const held = counted(managedKeys(version).length, 'object');
      ui.line(`Restored serial ${version.serial}, with ${held}. Run "clusterkit plan" to compare it with what exists.`);
      return 0;
    });
  },
};
