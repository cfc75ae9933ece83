import { isAbsent, serializeState } from '@clusterkit/graph/internal';
import type { Command } from '../../command.ts';
import { printable } from '../../render/text.ts';
import { emulateFlags } from '../../shared-flags.ts';
import { loadState } from '../../state/access.ts';
import { choiceFlags, openChosenState } from './editing.ts';

export const command: Command = {
  example: 'clusterkit state pull > copy.tfstate',
  flags: { ...choiceFlags, ...emulateFlags },
  async run(invocation) {
    const state = await loadState(invocation, (await openChosenState(invocation)).store);
    if (!isAbsent(state)) invocation.ui.line(printable(serializeState(state)));
  },
};
