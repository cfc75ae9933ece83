import { failure } from '@clusterkit/hcl';
import type { Command } from '../../command.ts';
import { stateFlags } from '../../shared-flags.ts';
import { choiceFlags, openChosenState } from './editing.ts';

export const command: Command = {
  arguments: 'LOCK_ID',
  example: 'clusterkit force-unlock 5e330cf0-4c5a-49de-854f-8c0c79ca6304',
  flags: { force: { help: 'Do not ask first.' }, ...stateFlags, ...choiceFlags },
  async run(invocation) {
    const { args, flags, ui } = invocation;
    const { store } = await openChosenState(invocation);
    if (!flags.on('force')) {
      const explanation = 'If the command that holds the lock is still running, two may then change the state at once.';
      const approved = ui.mayAsk && (await ui.confirm('Do you really want to force-unlock?', explanation));
      if (!approved) throw failure('cancelled', 'force-unlock cancelled', 'Answer "yes", or pass -force.');
    }
    await store.forceUnlock(args[0] ?? '');
    ui.line(ui.style.green('The state has been successfully unlocked!'));
  },
};
