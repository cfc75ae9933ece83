import type { Command } from '../command.ts';
import { deploymentFlags, policyFlags } from '../front-ends/deployment-flags.ts';
import { applyFlags, planAndApply } from '../runs/applying.ts';
import { withRunView } from '../views/run-view.ts';

export const command: Command = {
  arguments: '[FILE]',
  example: 'clusterkit destroy -target=module.agents',
  flags: { ...applyFlags, ...deploymentFlags, ...policyFlags },
  run: (invocation) => withRunView(invocation, (view) => planAndApply(invocation, view, 'destroy')),
};
