import { checkpointEdit, findInstances, parseInstanceAddress, taint, untaint } from '@clusterkit/graph/internal';
import type { InstanceAddress, State } from '@clusterkit/graph/internal';
import type { Command } from '../../command.ts';
import { printable } from '../../render/text.ts';
import { stateWriteFlags } from '../../shared-flags.ts';
import { loadState, withLock } from '../../state/access.ts';
import { choiceFlags, openChosenState } from './editing.ts';

function taintCommand(name: string, edit: (state: State, address: InstanceAddress) => State, outcome: string): Command {
  return {
    arguments: 'ADDRESS',
    example: `clusterkit ${name} 'null_resource.agent["a"]'`,
    flags: {
      'allow-missing': { help: 'Only warn if the state has no such instance.' },
      ...stateWriteFlags,
      ...choiceFlags,
    },
    async run(invocation) {
      const { args, flags, ui } = invocation;
      const address = parseInstanceAddress(args[0] ?? '');
      const { store } = await openChosenState(invocation);
      await withLock(invocation, store, name, async () => {
        const state = await loadState(invocation, store);
        if (flags.on('allow-missing') && !findInstances(state).some(({ text }) => text === address.text)) {
          const detail = `The state has no ${address.text}, which -allow-missing permits.`;
          return ui.report({
            severity: 'warning',
            code: 'state-no-instance',
            summary: 'No such resource instance',
            detail,
          });
        }
        await checkpointEdit(store, state, edit(state, address));
        ui.line(`Resource instance ${printable(address.text)} has been ${outcome}.`);
      });
    },
  };
}

export const commands: Readonly<Record<'taint' | 'untaint', Command>> = {
  taint: taintCommand('taint', taint, 'marked as tainted'),
  untaint: taintCommand('untaint', untaint, 'successfully untainted'),
};
