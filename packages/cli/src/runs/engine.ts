// The engine's options, wired to the providers, the environment and the user.
import type { Configuration, RunOptions, Settings, ValidateOptions } from '@clusterkit/graph/internal';
import type { Invocation } from '../command.ts';
import { openWorkspaces, type Project } from '../project.ts';
import { builtInProviders, builtInProvisioners } from '../providers/built-in.ts';
import { withPlugins } from '../providers/plugins.ts';
import type { RunState, StateAccess } from '../state/access.ts';
import type { RunView } from '../views/run-view.ts';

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
    provisioners: builtInProvisioners(path),
    env: context.env,
    workingDirectory: startDirectory,
    workspace,
    signal: context.interruption(),
    onEvent: (event) => event.type === 'warning' && ui.report(event.diagnostic),
  };
}

/** The caller holds the lock, so that nobody can change the state between plan and apply. */
export function runOptions(invocation: Invocation, project: Project, access: RunState, view?: RunView): RunOptions {
  const options = engineOptions(invocation, project, access);
  return {
    ...options,
    store: access.store,
    handled: ['backend', 'encryption'],
    lock: false,
    parallelism: invocation.flags.positiveInteger('parallelism'),
    onEvent: (event) => (event.type === 'warning' ? options.onEvent?.(event) : view?.progress(event)),
  };
}
