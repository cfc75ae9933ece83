// Loads the configuration as the flags and the environment ask, and wires the engine to what is built in.
import { loadInputs, loadSettings, loadTerraform, localWorkspaces, parseInput } from '@clusterkit/graph/internal';
import type {
  Configuration,
  InputValue,
  ProviderFactory,
  ProvisionersFactory,
  Settings,
  LoadOptions,
  TerraformConfiguration,
  ValidateOptions,
  Variable,
  Workspaces,
} from '@clusterkit/graph/internal';
import { failure } from '@clusterkit/hcl';
import { coreProviders } from '@clusterkit/providers-core';
import { googleProviders } from '@clusterkit/providers-gcp';
import { resolve } from 'node:path';
import type { K3sProviderOptions } from '@clusterkit/providers-k3s';
import type { Emulation, Invocation } from './command.ts';
import { k3sSources } from './commands/k3s/provider.ts';
import { withPlugins } from './plugins.ts';
import { printable } from './render/text.ts';
import type { StateAccess } from './state-access.ts';
import { withOtherStates } from './state-home.ts';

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

const cni: ProviderFactory = async (context) => {
  const [{ cniProvider }, { sshHosts }] = await Promise.all([
    import('@clusterkit/cni/provider'),
    import('./ssh-access.ts'),
  ]);
  return cniProvider({ openHosts: () => sshHosts(context.env) })(context);
};

function apiProvider(emulation?: Emulation): ProviderFactory {
  return async (context) =>
    new (await import('@clusterkit/providers-gcp/internal/deployment-manager')).ApiProvider(context, {
      emulator: emulation?.env,
    });
}

export const providers: ReadonlyMap<string, ProviderFactory> = new Map([
  ...coreProviders,
  ...k3sSources(),
  ...googleProviders(),
  ['clusterkit/gcp', apiProvider()],
  // The type cni_plugins implies the first source, so it needs no required_providers.
  ['hashicorp/cni', cni],
  ['clusterkit/cni', cni],
  ['siderolabs/talos', async (context) => (await import('@clusterkit/providers-gcp/talos')).provider(context)],
]);

export function knownHostsFile(statePath: string): string {
  return `${statePath}.known_hosts`;
}

/** For a run, whose providers remember host keys beside its state. */
export function builtInProviders(
  invocation: Invocation,
  settings: Settings | undefined,
  statePath: string,
  orders?: K3sProviderOptions['orders'],
): ValidateOptions['providers'] {
  const { emulation } = invocation;
  const table = new Map([
    ...providers,
    ...googleProviders({ emulator: emulation?.env }),
    ['clusterkit/gcp', apiProvider(emulation)],
    ...k3sSources({ knownHostsFile: knownHostsFile(statePath), orders }),
  ]);
  return withOtherStates(invocation, table, settings);
}

function provisioners(statePath: string): ProvisionersFactory {
  return async (context) =>
    (await import('@clusterkit/providers-core/provisioners')).coreProvisioners({
      knownHostsFile: knownHostsFile(statePath),
    })(context);
}

type StatePlace = Pick<StateAccess, 'workspace' | 'path'>;

function localPlace(invocation: Invocation, settings: Settings | undefined): StatePlace {
  const workspaces = openWorkspaces(invocation, settings);
  const workspace = workspaces.current();
  const path = workspaces.statePath(workspace);
  return { workspace, path: invocation.emulation?.statePath(path) ?? path };
}

/** Work that opens no state leaves the last argument out, and so needs no backend. */
export function engineOptions(
  invocation: Invocation,
  configuration: Configuration & Partial<Pick<Project, 'providers' | 'settings'>>,
  { workspace, path }: StatePlace = localPlace(invocation, configuration.settings),
): ValidateOptions {
  const { context, startDirectory, ui } = invocation;
  return {
    configuration,
    providers: withPlugins(
      invocation,
      configuration.providers ?? builtInProviders(invocation, configuration.settings, path),
    ),
    provisioners: provisioners(path),
    env: context.env,
    workingDirectory: startDirectory,
    workspace,
    signal: context.interruption(),
    onEvent: (event) => event.type === 'warning' && ui.report(event.diagnostic),
  };
}
