import { lazy } from '../command.ts';
import type { CommandTable } from '../command.ts';
import { cniCommand } from './cni/table.ts';
import { completionCommand } from './completion/table.ts';
import { k3sCommand } from './k3s/table.ts';
import { newCommand } from './new/table.ts';
import { stateCommands } from './state/table.ts';

const NO_LOGIN = 'clusterkit stores no credentials.';

export const commands: CommandTable = {
  new: newCommand,
  doctor: lazy('Check the credentials, hosts and programs that the configuration needs', () => import('./doctor.ts')),
  init: lazy('Install the modules that the configuration calls', () => import('./init.ts')),
  validate: lazy('Check the configuration, without reading state or objects', () => import('./validate.ts')),
  plan: lazy('Show what apply would change', () => import('./plan.ts')),
  apply: lazy('Create and change objects to match the configuration', () => import('./apply.ts')),
  destroy: lazy('Delete every object in the state', () => import('./destroy.ts')),
  output: lazy("Show the root module's outputs", () => import('./output.ts')),
  show: lazy('Show the state or a saved plan', () => import('./show.ts')),
  console: lazy('Evaluate expressions against the state', () => import('./console.ts')),
  convert: lazy('Write a Deployment Manager deployment as HCL with import blocks', () => import('./convert.ts')),
  emulate: lazy('Serve an emulator of Google Cloud on loopback', () => import('./emulate.ts')),
  fmt: lazy('Rewrite files in the standard style', () => import('./fmt.ts')),
  get: lazy('Install modules, and check nothing else', () => import('./get.ts')),
  graph: lazy('Print what waits for what, as DOT, Mermaid or SVG', () => import('./graph.ts')),
  import: lazy('Take an existing object into the state', () => import('./import.ts')),
  providers: lazy('Show which providers the configuration and the state need', () => import('./providers.ts')),
  refresh: lazy('Update the state to match the real objects', () => import('./refresh.ts')),
  render: lazy('Print a Deployment Manager configuration with its templates expanded', () => import('./render.ts')),
  test: lazy('Run the .tftest.hcl files', () => import('./test.ts')),
  ...stateCommands,
  k3s: k3sCommand,
  cni: cniCommand,
  completion: completionCommand,
  version: lazy('Show the version', () => import('./version.ts')),
  login: { refused: NO_LOGIN },
  logout: { refused: NO_LOGIN },
  metadata: { refused: 'clusterkit does not export function signatures.' },
};
