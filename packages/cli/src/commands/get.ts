import type { Command } from '../command.ts';
import { narrator } from '../views/narrator.ts';
import { install, installFlags } from './installation.ts';

export const command: Command = {
  example: 'clusterkit get -update',
  flags: { update: { help: 'Download modules again, at the newest version allowed.' }, ...installFlags },
  async run(invocation) {
    await install(invocation, invocation.flags.on('update'), narrator(invocation));
  },
};
