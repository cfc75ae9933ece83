// Loads the configuration as the flags and the environment ask.
import { loadInputs, loadSettings, loadTerraform, localWorkspaces, parseInput } from '@clusterkit/graph/internal';
import type {
  Configuration,
  InputValue,
  Settings,
  LoadOptions,
  TerraformConfiguration,
  ValidateOptions,
  Variable,
  Workspaces,
} from '@clusterkit/graph/internal';
import { failure } from '@clusterkit/hcl';
import { resolve } from 'node:path';
import type { Invocation } from './command.ts';
import { printable } from './render/text.ts';

export interface Project extends TerraformConfiguration {
  /** In place of the built-in table. */
  readonly providers?: ValidateOptions['providers'];
  /** Nothing is stored between runs. */
  readonly stateless?: boolean;
  close?(): Promise<void>;
}

type Variables = ReadonlyMap<string, Variable>;

export function dataDirectoryOf({ context: { directory, env } }: Invocation): string {
  return resolve(directory, env.TF_DATA_DIR || '.terraform');
}

export function openWorkspaces(
  invocation: Invocation,
  settings?: Settings,
  remoteNames?: readonly string[],
): Workspaces {
  const { directory, env } = invocation.context;
  const { path, workspaceDirectory } = settings?.backend ?? {};
  return localWorkspaces({
    directory,
    env,
    dataDirectory: dataDirectoryOf(invocation),
    remoteNames,
    defaultStatePath: path && resolve(directory, path),
    workspaceDirectory: workspaceDirectory && resolve(directory, workspaceDirectory),
  });
}

/** From tfvars files, the environment and, unless `withFlags` is false, `-var` and `-var-file`. */
export function givenInputs(
  { context: { directory, env }, flags, ui }: Invocation,
  variables: Variables,
  withFlags: boolean = true,
  testDirectory?: string,
): Promise<Map<string, InputValue>> {
  const written = (withFlags ? flags.all('var', 'var-file') : []).map(({ name, value }) =>
    name === 'var' ? { kind: 'var' as const, text: value } : { kind: 'var-file' as const, path: value },
  );
  return loadInputs({
    directory,
    variables,
    env,
    arguments: written,
    testDirectory,
    onWarning: (warning) => ui.report(warning),
  });
}

/** What stays unanswered is left for the engine to report. */
export async function askForMissing(
  { ui }: Invocation,
  variables: Variables,
  inputs: Map<string, InputValue>,
): Promise<Map<string, InputValue>> {
  if (!ui.mayAsk) return inputs;
  for (const name of [...variables.keys()].sort()) {
    const variable = variables.get(name);
    if (variable === undefined || variable.default !== undefined || inputs.has(name)) continue;
    const description = variable.description ? `\n${variable.description.trimEnd()}`.replaceAll('\n', '\n  ') : '';
    const question = ui.style.bold(`var.${name}`) + printable(description);
    const answer = await ui.ask(question, variable.sensitive || variable.ephemeral);
    if (answer === undefined) break;
    inputs.set(name, parseInput(variable, answer));
  }
  return inputs;
}

export function testDirectoryOf({ flags }: Invocation): string {
  return flags.text('test-directory') ?? 'tests';
}

export function loadOptions(invocation: Invocation): LoadOptions {
  const { context, startDirectory, ui } = invocation;
  return {
    directory: context.directory,
    dataDirectory: context.env.TF_DATA_DIR || undefined,
    workspace: openWorkspaces(invocation).current(),
    workingDirectory: startDirectory,
    homeDirectory: context.env.HOME,
    inputs: (variables) => givenInputs(invocation, variables),
    onWarning: (warning) => ui.report(warning),
  };
}

export function loadProject(invocation: Invocation, overrides: Partial<LoadOptions> = {}): Promise<Project> {
  return loadTerraform({ ...loadOptions(invocation), ...overrides });
}

/** For a run, which needs a value for every variable. */
export function loadProjectAsking(invocation: Invocation): Promise<Project> {
  return loadProject(invocation, {
    inputs: async (variables) => askForMissing(invocation, variables, await givenInputs(invocation, variables)),
  });
}

/** Reads only the root module's `terraform` blocks. */
export function loadProjectSettings(invocation: Invocation): Promise<Settings> {
  return loadSettings(loadOptions(invocation));
}

export function requireFiles({ files }: Configuration): void {
  if (files.size > 0) return;
  const detail =
    'This folder has no .tf file. Start a project with "clusterkit new", use -chdir=DIR for another folder, or name ' +
    'a Deployment Manager or Converge file. To delete all that a state here holds, use the destroy command.';
  throw failure('no-configuration', 'No configuration files', detail);
}
