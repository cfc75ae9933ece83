import { isAbsent, type State } from '@clusterkit/graph/internal';
import type { Command } from '../../command.ts';
import { printable } from '../../render/text.ts';
import { stateFlags } from '../../shared-flags.ts';
import { choiceFlags, openChosenState } from './editing.ts';
import { earlierVersions, loadUnlessDamaged, managedKeys } from './versions.ts';

const row = (serial: string, objects: string, until: string, file: string): string =>
  `${serial.padEnd(8)}${objects.padEnd(9)}${until.padEnd(22)}${file}`.trimEnd();

export const command: Command = {
  example: 'clusterkit state history',
  flags: { ...stateFlags, ...choiceFlags },
  async run(invocation) {
    const { ui } = invocation;
    const access = await openChosenState(invocation);
    const current = await loadUnlessDamaged(invocation, access.store);
    const versions = await earlierVersions(invocation, access);
    const describe = (state: State | undefined, until: string, file: string): string => {
      if (!state) return row('-', '-', until, `${file} (unreadable)`);
      const isForeign = current?.lineage && state.lineage !== current.lineage;
      return row(
        String(state.serial),
        String(managedKeys(state).length),
        until,
        file + (isForeign ? ' (another lineage)' : ''),
      );
    };
    ui.line(row('SERIAL', 'OBJECTS', 'IN USE UNTIL', 'FILE'));
    if (!current || !isAbsent(current)) ui.line(describe(current, 'now', 'the current state'));
    for (const { state, replacedAt, file } of versions)
      ui.line(describe(state, `${replacedAt.toISOString().slice(0, 19)}Z`, printable(file)));
    if (access.place)
      ui.line('\nThese are the versions that runs in this folder replaced. The backend may keep others.');
  },
};
