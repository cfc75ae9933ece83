import { existsSync } from 'node:fs';
import type { State } from '@clusterkit/graph';
import { Diagnostics, isDiagnosticsError } from '@clusterkit/hcl';
import type { Command, Invocation } from '../command.ts';
import { usageError } from '../flags.ts';
import { loadProject, testDirectoryOf, type Project } from '../project.ts';
import { providers } from '../providers/built-in.ts';
import { installPlugins, pluginFlags } from '../providers/plugins.ts';
import { inputFlags, lockFlags } from '../shared-flags.ts';
import { openState } from '../state/access.ts';
import { recordPathOf } from '../state/home.ts';
import { narrator, type Say } from '../views/narrator.ts';
import { install, installFlags } from './installation.ts';

const NO_CLOUD = 'It applies to the "remote" backend and the cloud block, which clusterkit lacks.';
const BACKEND_FLAGS = ['backend-config', 'reconfigure', 'migrate-state', 'force-copy'];

/** It may name providers that the configuration no longer does. Why it cannot be read is for a plan to tell. */
async function readableState(invocation: Invocation, { settings }: Project): Promise<State | undefined> {
  try {
    return await (await openState(invocation, settings)).store.load(new Diagnostics());
  } catch (error) {
    if (isDiagnosticsError(error)) return undefined;
    throw error;
  }
}

async function setUpBackend(invocation: Invocation, { settings: { declared } }: Project, say: Say): Promise<void> {
  const { flags } = invocation;
  const [given] = flags.all(...BACKEND_FLAGS);
  if (!flags.on('backend', true)) {
    if (given) throw usageError(`Cannot combine -backend=false and -${given.name}`, 'Leave one out.');
  } else if (declared && (given || declared.backend || existsSync(recordPathOf(invocation)))) {
    await (await import('../state/migration.ts')).initializeBackend(invocation, declared, say);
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
    backend: { help: 'With =false, leave the backend and the state alone.' },
    'backend-config': { value: 'NAME=VALUE|FILE', help: 'Set arguments of the backend block. May be repeated.' },
    reconfigure: { help: 'Take up a changed backend, and leave the state where it is.' },
    'migrate-state': { help: 'Take up a changed backend, and copy the states there.' },
    'force-copy': { help: 'The same, without asking.' },
    ...lockFlags,
    cloud: { refused: NO_CLOUD },
    'ignore-remote-version': { refused: NO_CLOUD },
    'from-module': { refused: 'Copy the module yourself, or call it from a module block.' },
  },
  async run(invocation) {
    const { flags } = invocation;
    const say = narrator(invocation);
    const project = await (flags.on('get', true)
      ? install(invocation, flags.on('upgrade'), say)
      : loadProject(invocation, { testDirectory: testDirectoryOf(invocation) }));
    if (project.files.size === 0) return say('This folder has no .tf file, so there is nothing to initialize.');
    await setUpBackend(invocation, project, say);
    const state = flags.on('backend', true) ? await readableState(invocation, project) : undefined;
    await installPlugins(invocation, providers, { configuration: project, state }, say);
    say('clusterkit has been successfully initialized!');
  },
};
