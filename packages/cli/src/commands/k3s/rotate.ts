import { didYouMean } from '@clusterkit/hcl/internal';
import { rotatables } from '@clusterkit/providers-k3s/internal';
import type { Command } from '../../command.ts';
import { usageError } from '../../flags.ts';
import { carryOut, orderFlags } from './orders.ts';

export const command: Command = {
  arguments: 'WHAT',
  choices: rotatables,
  example: 'clusterkit k3s rotate token',
  flags: { force: { help: 'With ca: move to another root. Every pod must then be restarted.' }, ...orderFlags },
  run(invocation) {
    const [given = ''] = invocation.args;
    const what = rotatables.find((name) => name === given);
    if (!what)
      throw usageError('Cannot rotate that', `Give one of: ${rotatables.join(', ')}.${didYouMean(given, rotatables)}`);
    const force = invocation.flags.on('force');
    if (force && what !== 'ca') throw usageError('Cannot use -force here', 'It applies only to rotate ca.');
    return carryOut(
      invocation,
      { rotate: { what, force } },
      `This rotates the ${what}, and restarts in turn each node that uses it.`,
    );
  },
};
