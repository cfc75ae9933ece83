export { emptyBody, mergeBodies } from './bodies.ts';
export { loadInputs, parseInput, type InputArgument, type InputOptions } from './inputs.ts';
export { loadSettings, loadTerraform, type Inputs, type LoadOptions, type TerraformConfiguration } from './load.ts';
export type { Declared, LocalBackend, Settings } from './settings.ts';
