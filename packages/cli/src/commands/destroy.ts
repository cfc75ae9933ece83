import { applyFlags, planAndApply } from '../applying.ts';
import type { Command } from '../command.ts';
import { withRunView } from '../views/run-view.ts';

export const command: Command = {
  example: 'clusterkit destroy -target=module.agents',
  flags: applyFlags,
  run: (invocation) => withRunView(invocation, (view) => planAndApply(invocation, view, 'destroy')),
};
