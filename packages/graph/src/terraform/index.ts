export { loadInputs, parseInput, type InputOptions } from './inputs.ts';
export { loadSettings, loadTerraform, type Inputs, type LoadOptions, type TerraformConfiguration } from './load.ts';
export type { Declared, LocalBackend, Settings } from './settings.ts';
