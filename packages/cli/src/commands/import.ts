import { importObject, parseInstanceAddress } from '@clusterkit/graph';
import type { Command } from '../command.ts';
import { loadProjectAsking, requireFiles } from '../project.ts';
import { runOptions } from '../runs/engine.ts';
import { parallelismFlags } from '../runs/planning.ts';
import { emulatorFlags, inputFlags, stateWriteFlags, variableFlags } from '../shared-flags.ts';
import { openState, withLock } from '../state/access.ts';
import { withRunView } from '../views/run-view.ts';

export const command: Command = {
  arguments: 'ADDRESS ID',
  example: 'clusterkit import random_id.cluster p-9hUg',
  flags: {
    ...variableFlags,
    ...inputFlags,
    ...parallelismFlags,
    ...emulatorFlags,
    ...stateWriteFlags,
    config: { refused: 'Use -chdir=DIR before the command, with -state if the state is elsewhere.' },
  },
  run: (invocation) =>
    withRunView(invocation, async (view) => {
      const { args, ui } = invocation;
      const [text = '', id = ''] = args;
      const address = parseInstanceAddress(text);
      const project = await loadProjectAsking(invocation);
      requireFiles(project);
      const access = await openState(invocation, project.settings);
      const options = runOptions(invocation, project, access, view);
      await withLock(invocation, access.store, 'import', () => importObject(address, id, options));
      ui.line(
        `\n${ui.style.green('Import successful!')} Run plan to see whether the configuration matches the object.`,
      );
    }),
};
