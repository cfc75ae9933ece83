import type { ProviderFactory } from '@clusterkit/graph';
import { coreProviders } from '@clusterkit/providers-core';
import { pluginProvider, residenceOf } from '@clusterkit/providers-core/plugin';
import { forcedPlugins } from './plugins.ts';
import { providerProgram } from './programs.ts';

/** The built-in providers, but for the named ones, which are real. */
export function labProviders(real: readonly string[] = forcedPlugins): Map<string, ProviderFactory> {
  const providers = new Map(coreProviders);
  for (const name of real) {
    const source = `hashicorp/${name}`;
    providers.set(source, pluginProvider({ program: providerProgram(name), residence: residenceOf(source) }));
  }
  return providers;
}
