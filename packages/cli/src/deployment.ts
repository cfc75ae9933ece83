// The flags that name a Deployment Manager deployment, and their meaning for the expander.
import type { ExpandOptions } from '@clusterkit/compat/deployment-manager';
import type { Invocation } from './command.ts';
import { invalidValue, usageError } from './flags.ts';
import type { FlagTable } from './flags.ts';

export const deploymentFlags: FlagTable = {
  deployment: { value: 'NAME', help: 'The name of the deployment.' },
  project: { value: 'ID', help: 'The Google Cloud project.' },
  properties: { value: 'KEY:VALUE,...', help: 'The properties of a template that is given as FILE. May be repeated.' },
  'project-number': { value: 'NUMBER', help: 'What templates see as env["project_number"].' },
  username: { value: 'EMAIL', help: 'What templates see as env["username"].' },
  'allow-python': { help: 'Run Python templates in python3. They are programs, and get all of your rights.' },
};

export function expandOptions({ context, flags, ui }: Invocation, file: string): ExpandOptions {
  const needed = (name: string): string => {
    const value = flags.text(name);
    if (value) return value;
    throw usageError(`The flag -${name} is missing`, 'Name both: -deployment=NAME -project=ID.');
  };
  const projectNumber = flags.text('project-number');
  if (projectNumber !== undefined && !/^\d+$/.test(projectNumber))
    throw invalidValue('project-number', projectNumber, 'digits');
  return {
    file,
    directory: context.directory,
    deployment: needed('deployment'),
    project: needed('project'),
    projectNumber,
    username: flags.text('username'),
    currentTime: Math.floor(Date.now() / 1000),
    properties: flags.all('properties').map(({ value }) => value),
    python: flags.on('allow-python') ? { program: 'python3', env: context.env } : undefined,
    onWarning: (warning) => ui.report(warning),
  };
}
