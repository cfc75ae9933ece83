// The flags that name a Deployment Manager deployment, and their meaning for the expander.
import type { ExpandOptions } from '@clusterkit/compat/deployment-manager';
import type { Settings } from '@clusterkit/graph/internal';
import type { Invocation } from '../command.ts';
import { invalidValue, usageError, type FlagTable } from '../flags.ts';

export const STATE_SUFFIX = '.tfstate';
/** The name under which a saved plan carries its expanded deployment. */
export const SAVED_DEPLOYMENT = '<deployment>';

export const deploymentNameFlags: FlagTable = {
  deployment: { value: 'NAME', help: 'The name of a Deployment Manager deployment.' },
  project: { value: 'ID', help: "The deployment's Google Cloud project." },
};

export const policyFlags: FlagTable = {
  'create-policy': { value: 'POLICY', help: 'CREATE_OR_ACQUIRE (the default), ACQUIRE or CREATE.' },
  'delete-policy': { value: 'POLICY', help: 'DELETE (the default), or ABANDON to forget objects and leave them.' },
};

export const deploymentFlags: FlagTable = {
  ...deploymentNameFlags,
  properties: { value: 'KEY:VALUE,...', help: 'The properties of a template that is given as FILE. May be repeated.' },
  'project-number': { value: 'NUMBER', help: 'What templates see as env["project_number"].' },
  username: { value: 'EMAIL', help: 'What templates see as env["username"].' },
  'allow-python': { help: 'Run Python templates in python3. They are programs, and get all of your rights.' },
  config: { refused: 'Name the configuration as an argument, with no flag before it.' },
  template: { refused: 'Name the template as an argument, with no flag before it.' },
  preview: { refused: 'Use the plan command.' },
};

function deploymentNamed({ flags }: Invocation): Pick<ExpandOptions, 'deployment' | 'project'> {
  const needed = (name: string): string => {
    const value = flags.text(name);
    if (value) return value;
    throw usageError(`The flag -${name} is missing`, 'Name both: -deployment=NAME -project=ID.');
  };
  return { deployment: needed('deployment'), project: needed('project') };
}

/** Each deployment has a state of its own, whatever Terraform files share its folder. */
export function deploymentSettings(project: string, deployment: string): Settings {
  if (!/^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$/.test(deployment))
    throw invalidValue('deployment', deployment, 'up to 63 small letters, digits and dashes, with a letter first');
  if (!/^[a-z0-9][-a-z0-9.:]*$/.test(project)) throw invalidValue('project', project, 'the id of a project');
  const base = `deployments.tfstate.d/${project}/${deployment}`;
  return {
    backend: { path: base + STATE_SUFFIX, workspaceDirectory: `${base}.d` },
    remoteName: `${project}.${deployment}`,
  };
}

/** For a command that needs only a state. Undefined, which means the folder's own, unless the flags name a deployment. */
export function chosenDeployment(invocation: Invocation, isRequired: boolean = false): Settings | undefined {
  if (!isRequired && invocation.flags.all('deployment', 'project').length === 0) return undefined;
  const { project, deployment } = deploymentNamed(invocation);
  return deploymentSettings(project, deployment);
}

export function expandOptions(invocation: Invocation, file: string): ExpandOptions {
  const { context, flags, ui } = invocation;
  const projectNumber = flags.text('project-number');
  if (projectNumber !== undefined && !/^\d+$/.test(projectNumber))
    throw invalidValue('project-number', projectNumber, 'digits');
  return {
    file,
    directory: context.directory,
    ...deploymentNamed(invocation),
    projectNumber,
    username: flags.text('username'),
    currentTime: Math.floor(Date.now() / 1000),
    properties: flags.all('properties').map(({ value }) => value),
    python: flags.on('allow-python') ? { program: 'python3', env: context.env } : undefined,
    onWarning: (warning) => ui.report(warning),
  };
}
