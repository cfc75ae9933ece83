import type { TerraformConfiguration } from '../terraform/load.ts';
import type { InstallOptions } from './installer.ts';

export type { InstallEvent, InstallOptions } from './installer.ts';

/** Installs the modules that a configuration calls, as `init` does, and loads it. Rejects with a `DiagnosticsError`. */
export async function installModules(options: InstallOptions): Promise<TerraformConfiguration> {
  const { install } = await import('./installer.ts');
  return install(options);
}
