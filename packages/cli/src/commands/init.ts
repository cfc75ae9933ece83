import type { State } from '@clusterkit/graph';
import { Diagnostics, isDiagnosticsError } from '@clusterkit/hcl';
import type { Command, Invocation } from '../command.ts';
import { install, installFlags, narrator } from '../installation.ts';
import { installPlugins, pluginFlags } from '../plugins.ts';
import { loadProject, providers, testDirectoryOf, type Project } from '../project.ts';
import { inputFlags } from '../shared-flags.ts';
import { openState } from '../state-access.ts';

const LOCAL_ONLY =
  'State is kept in a local file. Set its path in a backend "local" block, and move the file yourself.';
const NO_STATE = 'Changes nothing: init neither locks nor writes the state.';

/** It may name providers that the configuration no longer does. Why it cannot be read is for a plan to tell. */
async function readableState(invocation: Invocation, { settings }: Project): Promise<State | undefined> {
  try {
    return await (await openState(invocation, settings)).store.load(new Diagnostics());
  } catch (error) {
    if (isDiagnosticsError(error)) return undefined;
    throw error;
  }
}

export const command: Command = {
  example: 'clusterkit init -upgrade',
  flags: {
    upgrade: { help: 'Take modules and providers at the newest version allowed.' },
    get: { help: 'With =false, download no module.' },
    ...installFlags,
    ...inputFlags,
    ...pluginFlags,
    backend: { help: 'With =false, do not look in the state for providers.' },
    reconfigure: { help: NO_STATE },
    lock: { help: NO_STATE },
    'lock-timeout': { value: 'DURATION', help: NO_STATE },
    'backend-config': { refused: LOCAL_ONLY },
    'migrate-state': { refused: LOCAL_ONLY },
    'force-copy': { refused: LOCAL_ONLY },
    cloud: { refused: LOCAL_ONLY },
    'ignore-remote-version': { refused: LOCAL_ONLY },
    'from-module': { refused: 'Copy the module yourself, or call it from a module block.' },
  },
  async run(invocation) {
    const { flags } = invocation;
    const say = narrator(invocation);
    const project = await (flags.on('get', true)
      ? install(invocation, flags.on('upgrade'), say)
      : loadProject(invocation, { testDirectory: testDirectoryOf(invocation) }));
    if (project.files.size === 0) return say('This folder has no .tf file, so there is nothing to initialize.');
    const state = flags.on('backend', true) ? await readableState(invocation, project) : undefined;
    await installPlugins(invocation, providers, { configuration: project, state }, say);
    say('clusterkit has been successfully initialized!');
  },
};
