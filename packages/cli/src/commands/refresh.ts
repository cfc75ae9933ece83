import { apply, plan } from '@clusterkit/graph';
import type { Command } from '../command.ts';
import { loadProjectAsking, requireFiles } from '../project.ts';
import { runOptions } from '../runs/engine.ts';
import { planChoices, runFlags, scopeFlags } from '../runs/planning.ts';
import { stateWriteFlags } from '../shared-flags.ts';
import { openState, withLock } from '../state/access.ts';
import { withRunView } from '../views/run-view.ts';

export const command: Command = {
  example: 'clusterkit refresh',
  flags: { ...scopeFlags, ...runFlags, ...stateWriteFlags },
  run: (invocation) =>
    withRunView(invocation, async (view) => {
      const choices = planChoices(invocation, 'refresh-only');
      const project = await loadProjectAsking(invocation);
      requireFiles(project);
      const access = await openState(invocation, project.settings);
      const options = runOptions(invocation, project, access, view);
      await withLock(invocation, access.store, 'OperationTypeRefresh', async () => {
        const planned = await plan({ ...options, ...choices });
        view.outputs((await apply(planned, options)).state, planned.schemas);
      });
    }),
};
