import { applyFlags, planAndApply } from '../applying.ts';
import type { Command } from '../command.ts';
import { deploymentFlags, policyFlags } from '../deployment.ts';
import { withRunView } from '../views/run-view.ts';

export const command: Command = {
  arguments: '[FILE]',
  example: 'clusterkit destroy -target=module.agents',
  flags: { ...applyFlags, ...deploymentFlags, ...policyFlags },
  run: (invocation) => withRunView(invocation, (view) => planAndApply(invocation, view, 'destroy')),
};
