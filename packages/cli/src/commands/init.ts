import type { Module, ProviderRequirement } from '@clusterkit/graph';
import { Diagnostics } from '@clusterkit/hcl';
import type { Command } from '../command.ts';
import { invalidValue } from '../flags.ts';
import { install, installFlags, narrator } from '../installation.ts';
import { loadProject, providers, testDirectoryOf } from '../project.ts';
import { inputFlags } from '../shared-flags.ts';

const LOCAL_ONLY =
  'State is kept in a local file. Set its path in a backend "local" block, and move the file yourself.';
const NO_STATE = 'Changes nothing: init never opens the state.';

function requirementsOf(root: Module): Map<string, ProviderRequirement> {
  const bySource = new Map<string, ProviderRequirement>();
  const modules = new Set([root]);
  for (const module of modules) {
    for (const each of module.requiredProviders.values())
      if (!bySource.has(each.source)) bySource.set(each.source, each);
    for (const call of module.calls.values()) modules.add(call.module);
  }
  return bySource;
}

export const command: Command = {
  example: 'clusterkit init -upgrade',
  flags: {
    upgrade: { help: 'Download modules again, at the newest version allowed.' },
    get: { help: 'With =false, download nothing.' },
    ...installFlags,
    ...inputFlags,
    lockfile: { value: 'readonly', help: 'Changes nothing: built-in providers need no lock file.' },
    backend: { help: NO_STATE },
    reconfigure: { help: NO_STATE },
    lock: { help: NO_STATE },
    'lock-timeout': { value: 'DURATION', help: NO_STATE },
    'backend-config': { refused: LOCAL_ONLY },
    'migrate-state': { refused: LOCAL_ONLY },
    'force-copy': { refused: LOCAL_ONLY },
    cloud: { refused: LOCAL_ONLY },
    'ignore-remote-version': { refused: LOCAL_ONLY },
    'from-module': { refused: 'Copy the module yourself, or call it from a module block.' },
    'plugin-dir': { refused: 'Only built-in providers run.' },
  },
  async run(invocation) {
    const { flags } = invocation;
    const say = narrator(invocation);
    const lockfile = flags.text('lockfile') ?? 'readonly';
    if (lockfile !== 'readonly') throw invalidValue('lockfile', lockfile, '"readonly"');
    const project = await (flags.on('get', true)
      ? install(invocation, flags.on('upgrade'), say)
      : loadProject(invocation, { testDirectory: testDirectoryOf(invocation) }));
    if (project.files.size === 0) return say('This folder has no .tf file, so there is nothing to initialize.');
    const diagnostics = new Diagnostics();
    for (const { source, range } of requirementsOf(project.root).values()) {
      const detail = `The provider ${source} is not built in, and clusterkit does not install provider plugins.`;
      if (providers.get(source)) say(`- ${source} is built in to clusterkit`);
      else diagnostics.error('unsupported-provider', 'Provider is not available', detail, range);
    }
    diagnostics.throwIfFailed();
    say('clusterkit has been successfully initialized!');
  },
};
