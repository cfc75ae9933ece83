import { checkPush, keepIntents } from '@clusterkit/graph/internal';
import type { Command } from '../../command.ts';
import { emulateFlags, lockFlags } from '../../shared-flags.ts';
import { loadState, withLock } from '../../state/access.ts';
import { choiceFlags, openChosenState, readGivenState } from './editing.ts';

export const command: Command = {
  arguments: 'FILE',
  example: 'clusterkit state push copy.tfstate',
  flags: {
    force: { help: 'Overwrite a state of another lineage or a higher serial.' },
    ...lockFlags,
    ...choiceFlags,
    ...emulateFlags,
  },
  async run(invocation) {
    const { store } = await openChosenState(invocation);
    const incoming = await readGivenState(invocation, invocation.args[0] ?? '');
    await withLock(invocation, store, 'state-push', async () => {
      const stored = await loadState(invocation, store);
      if (!invocation.flags.on('force')) checkPush(stored, incoming);
      await keepIntents(store, stored, incoming);
      await store.overwrite(incoming);
    });
  },
};
