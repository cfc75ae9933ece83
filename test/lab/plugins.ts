// With CLUSTERKIT_PLUGINS=null,random,local,tls set, the tests run these real providers in place of the built-in ones.
import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { inject } from 'vitest';
import { providerProgram } from './programs.ts';

export const forcedPlugins: readonly string[] = process.env.CLUSTERKIT_PLUGINS?.match(/[^\s,]+/g) ?? [];

/** Lets the command line find the forced providers without an `init`. */
export function pluginEnvironment(): Record<string, string> {
  if (forcedPlugins.length === 0) return {};
  const path = join(inject('scratch'), `overrides-${process.pid}.tfrc`);
  const lines = forcedPlugins.map(
    (name) => `"hashicorp/${name}" = ${JSON.stringify(dirname(providerProgram(name)))}\n`,
  );
  writeFileSync(path, `provider_installation {\ndev_overrides {\n${lines.join('')}}\n}\n`);
  return { TF_CLI_CONFIG_FILE: path };
}
