// Which origins are asked for a provider.
import { join, resolve } from 'node:path';
import { publicRegistries } from '../../provider-address.ts';
import type { InstallationMethod } from '../cli-config.ts';
import { folderOrigin, mirrorOrigin, registryOrigin, type Origin, type OriginContext } from './origins.ts';

function matches(pattern: string, address: string): boolean {
  const parts = [publicRegistries[0], ...pattern.toLowerCase().split('/')].slice(-3);
  return address.split('/').every((part, index) => parts[index] === '*' || parts[index] === part);
}

/** Without settings, a provider that lies in one of the customary folders is not looked for elsewhere. */
async function impliedOrigins(address: string, directory: string, context: OriginContext): Promise<Origin[]> {
  const { HOME, XDG_DATA_HOME = HOME && join(HOME, '.local/share') } = context.env;
  const folders = [
    'terraform.d',
    HOME && join(HOME, '.terraform.d'),
    XDG_DATA_HOME && join(XDG_DATA_HOME, 'opentofu'),
    XDG_DATA_HOME && join(XDG_DATA_HOME, 'terraform'),
    '/usr/local/share/terraform',
    '/usr/share/terraform',
  ];
  const holders: Origin[] = [];
  for (const folder of folders) {
    const origin = folder ? folderOrigin(resolve(directory, folder, 'plugins')) : undefined;
    if (origin && (await origin.versions(address)).length > 0) holders.push(origin);
  }
  return holders.length > 0 ? holders : [registryOrigin(context)];
}

export async function originsFor(
  address: string,
  methods: readonly InstallationMethod[] | undefined,
  directory: string,
  context: OriginContext,
): Promise<Origin[]> {
  if (!methods) return impliedOrigins(address, directory, context);
  const named = (patterns: readonly string[] = []): boolean => patterns.some((pattern) => matches(pattern, address));
  return methods
    .filter(({ include, exclude }) => (!include?.length || named(include)) && !named(exclude))
    .map(({ kind, location }) => {
      if (kind === 'direct') return registryOrigin(context);
      return kind === 'network_mirror' ? mirrorOrigin(location, context) : folderOrigin(location);
    });
}
