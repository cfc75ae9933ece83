import { currentObject, parseInstanceAddress } from '@clusterkit/graph/internal';
import type { Command } from '../../command.ts';
import { copiesIn } from '../../render/copies.ts';
import { renderStoredObject } from '../../render/state.ts';
import { showSensitiveFlags, stateFlags } from '../../shared-flags.ts';
import { schemasOf } from '../../state/access.ts';
import { choiceFlags, loadExisting, openChosenState } from './editing.ts';

export const command: Command = {
  arguments: 'ADDRESS',
  example: "clusterkit state show 'local_file.config[0]'",
  flags: { ...showSensitiveFlags, ...stateFlags, ...choiceFlags },
  async run(invocation) {
    const { args, flags, ui } = invocation;
    const address = parseInstanceAddress(args[0] ?? '');
    const state = await loadExisting(invocation, (await openChosenState(invocation)).store);
    const object = currentObject(state, address);
    // Only this object's provider has to be available.
    const schemas = await schemasOf(invocation, { ...state, objects: new Map([[address.text, object]]) });
    ui.write(
      renderStoredObject(object, schemas, copiesIn(state, schemas), {
        style: ui.style,
        reveal: flags.on('show-sensitive'),
      }),
    );
  },
};
