import { rotatables } from '@clusterkit/providers-k3s/internal';
import type { Command } from '../../command.ts';
import { usageError } from '../../flags.ts';
import { carryOut, orderFlags } from './orders.ts';

export const command: Command = {
  arguments: 'WHAT',
  example: 'clusterkit k3s rotate token',
  flags: { force: { help: 'With ca: move to another root. Every pod must then be restarted.' }, ...orderFlags },
  run(invocation) {
    const what = rotatables.find((name) => name === invocation.args[0]);
    if (!what) throw usageError('Cannot rotate that', `Give one of: ${rotatables.join(', ')}.`);
    const force = invocation.flags.on('force');
    if (force && what !== 'ca') throw usageError('Cannot use -force here', 'It applies only to rotate ca.');
    return carryOut(
      invocation,
      { rotate: { what, force } },
      `This rotates the ${what}, and restarts in turn each node that uses it.`,
    );
  },
};
