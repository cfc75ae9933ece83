import { installModules } from '@clusterkit/graph';
import type { Invocation } from '../command.ts';
import type { FlagTable } from '../flags.ts';
import { loadOptions, testDirectoryOf, type Project } from '../project.ts';
import { testDirectoryFlags, variableFlags } from '../shared-flags.ts';
import type { Say } from '../views/narrator.ts';

export const installFlags: FlagTable = {
  ...variableFlags,
  ...testDirectoryFlags,
  json: { help: 'Print one JSON event a line.' },
};

export function install(invocation: Invocation, upgrade: boolean, say: Say): Promise<Project> {
  const { context } = invocation;
  return installModules({
    ...loadOptions(invocation),
    testDirectory: testDirectoryOf(invocation),
    env: context.env,
    upgrade,
    signal: context.interruption(),
    onEvent({ type, key, source, version, directory }) {
      say(
        type === 'download'
          ? `Downloading ${source}${version ? ` ${version}` : ''} for ${key}...`
          : `- ${key} in ${directory}`,
      );
    },
  });
}
