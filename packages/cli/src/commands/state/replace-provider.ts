import { checkpointEdit, replaceProvider, wholeSource } from '@clusterkit/graph/internal';
import { failure } from '@clusterkit/hcl';
import type { Command } from '../../command.ts';
import { printable } from '../../render/text.ts';
import { editFlags, editState } from './editing.ts';

export const command: Command = {
  arguments: 'FROM TO',
  example: 'clusterkit state replace-provider registry.terraform.io/hashicorp/tls hashicorp/tls',
  flags: { 'auto-approve': { help: 'Do not ask first.' }, ...editFlags },
  async run(invocation) {
    const { args, flags, ui } = invocation;
    const from = wholeSource(args[0] ?? '');
    const to = wholeSource(args[1] ?? '');
    await editState(invocation, 'state-replace-provider', async (before, store) => {
      const { state, resources } = replaceProvider(before, from, to);
      if (resources.length === 0) return ui.line('No matching resources found.');
      const { bold, green, red, yellow } = ui.style;
      ui.line('clusterkit will perform the following actions:\n');
      ui.line(`  ${yellow('~')} Updating provider:\n    ${red('-')} ${from}\n    ${green('+')} ${to}\n`);
      ui.line(`${bold('Changing')} ${resources.length} resources:\n`);
      for (const resource of resources) ui.line(`  ${printable(resource)}`);
      if (!flags.on('auto-approve')) {
        if (!ui.mayAsk) throw failure('approval-needed', 'Approval is needed', 'Input is off, so pass -auto-approve.');
        ui.line();
        const approved = await ui.confirm('Do you want to make these changes?', 'Only the state is changed.');
        if (!approved) return ui.line('Cancelled replacing providers.');
      }
      await checkpointEdit(store, before, state);
      ui.line(`\nSuccessfully replaced provider for ${resources.length} resources.`);
    });
  },
};
