import type { TerraformConfiguration } from '../terraform/load.ts';
import type { InstallOptions } from './installer.ts';
import type { ProviderInstallOptions } from './providers/installer.ts';

export type { ProviderEvent, ProviderInstallOptions, ProviderNeed } from './providers/installer.ts';
export type { InstallEvent, InstallOptions } from './installer.ts';

/** Installs the modules that a configuration calls, as `init` does, and loads it. Rejects with a `DiagnosticsError`. */
export async function installModules(options: InstallOptions): Promise<TerraformConfiguration> {
  const { install } = await import('./installer.ts');
  return install(options);
}

/** Installs real providers and records them in the lock file. Resolves to whether that file changed. */
export async function installProviders(options: ProviderInstallOptions): Promise<boolean> {
  const { install } = await import('./providers/installer.ts');
  return install(options);
}
