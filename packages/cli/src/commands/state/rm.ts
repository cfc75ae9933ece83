import {
  addressHint,
  checkpointEdit,
  findInstances,
  parseSelector,
  removeInstances,
  selects,
} from '@clusterkit/graph/internal';
import { failure } from '@clusterkit/hcl';
import type { Command } from '../../command.ts';
import { printable } from '../../render/text.ts';
import { dryRunFlags, editFlags, editState } from './editing.ts';

export const command: Command = {
  arguments: 'ADDRESS...',
  example: 'clusterkit state rm -dry-run module.old',
  flags: { ...dryRunFlags, ...editFlags },
  async run(invocation) {
    const { args, flags, ui } = invocation;
    const selectors = args.map(parseSelector);
    await editState(invocation, 'state-rm', async (state, store) => {
      const addresses = selectors.flatMap((selector) => findInstances(state, selector));
      const doubtful = (state.interrupted ?? []).flatMap(({ action, planned }) =>
        action === 'create' && planned && selectors.some((one) => selects(one, planned.address)) ? planned.address : [],
      );
      const removed = new Set([...addresses, ...doubtful].map(({ text }) => text));
      const names = new Set(Array.from(removed, (text) => printable(text)));
      if (flags.on('dry-run')) {
        for (const name of names) ui.line(`Would remove ${name}`);
        if (names.size === 0) ui.line('Would have removed nothing.');
        return;
      }
      if (names.size === 0) {
        const detail = `No matching objects found in the state. ${addressHint(state, args[0]!)}`;
        throw failure('state-no-match', 'Invalid target address', detail);
      }
      const interrupted = state.interrupted?.filter(({ key }) => !removed.has(key));
      await checkpointEdit(store, { ...state, interrupted }, removeInstances(state, addresses));
      for (const name of names) ui.line(`Removed ${name}`);
      ui.line(`Successfully removed ${names.size} resource instance(s).`);
    });
  },
};
