import { isAbsent, serializeState } from '@clusterkit/graph/internal';
import type { Command } from '../../command.ts';
import { chosenDeployment, deploymentNameFlags } from '../../deployment.ts';
import { printable } from '../../render/text.ts';
import { emulateFlags, variableFlags } from '../../shared-flags.ts';
import { loadState, openState } from '../../state-access.ts';

export const command: Command = {
  example: 'clusterkit state pull > copy.tfstate',
  flags: { ...deploymentNameFlags, ...variableFlags, ...emulateFlags },
  async run(invocation) {
    const state = await loadState(invocation, (await openState(invocation, chosenDeployment(invocation))).store);
    if (!isAbsent(state)) invocation.ui.line(printable(serializeState(state)));
  },
};
