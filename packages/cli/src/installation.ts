import { installModules } from '@clusterkit/graph';
import type { Invocation } from './command.ts';
import type { FlagTable } from './flags.ts';
import { loadOptions, testDirectoryOf } from './project.ts';
import type { Project } from './project.ts';
import { printable } from './render/text.ts';
import { testDirectoryFlags, variableFlags } from './shared-flags.ts';
import { startJsonLog } from './views/json-log.ts';

export type Say = (line: string) => void;

export const installFlags: FlagTable = {
  ...variableFlags,
  ...testDirectoryFlags,
  json: { help: 'Print one JSON event a line.' },
};

export function narrator({ flags, ui }: Invocation): Say {
  if (!flags.on('json')) return (line) => ui.line(printable(line));
  const log = startJsonLog(ui);
  return (line) => log('output', line);
}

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
