// Puts real providers beside the built-in ones, and installs them for `init`.
import { resolve } from 'node:path';
import { installProviders, ProviderChoice, providerNeeds } from '@clusterkit/graph/internal';
import type { Choice, Demand, ProviderEvent, ProviderNeed, ProviderTable } from '@clusterkit/graph/internal';
import { pluginProvider, residenceOf } from '@clusterkit/providers-core/plugin';
import type { Invocation } from '../command.ts';
import { invalidValue, usageError, type FlagTable } from '../flags.ts';
import { dataDirectoryOf } from '../project.ts';
import { printable } from '../render/text.ts';
import type { Say } from '../views/narrator.ts';
import { providers } from './built-in.ts';
import { providerPackages } from './packages.ts';

/** These stand in for nothing, so a package of the same name would be a stranger's. */
const OUR_OWN = /^terraform\.io\/builtin\/|^clusterkit\/|^hashicorp\/(k3s|cni)$/;
const COMPLETE = /^hashicorp\/(cloudinit|http|local|null|random|time|tls)$/;
/** Google's own provider would take its endpoints and credentials from the configuration. */
const EMULATED = /^hashicorp\/google(-beta)?$/;

export const pluginFlags: FlagTable = {
  lockfile: { value: 'readonly', help: 'Leave .terraform.lock.hcl as it is, and fail if it lacks a provider.' },
  'plugin-dir': { value: 'DIR', help: 'Take providers only from this folder. May be repeated.' },
};

export function withPlugins(invocation: Invocation, builtIn: ProviderTable): ProviderChoice {
  const { directory, env, stderr } = invocation.context;
  return new ProviderChoice({
    builtIn,
    builtInSources: [...providers.keys()],
    packages: providerPackages(directory, builtIn),
    isExclusive: (source) => OUR_OWN.test(source) || (invocation.emulation !== undefined && EMULATED.test(source)),
    isComplete: (source) => COMPLETE.test(source),
    plugin: (program, source, cacheDirectory) =>
      pluginProvider({ program, residence: residenceOf(source), cacheDirectory }),
    directory,
    dataDirectory: dataDirectoryOf(invocation),
    env,
    onNotice: (line) => stderr.write(`${printable(line)}\n`),
  });
}

export function choiceText({ kind, reason, package: packaged }: Choice, version?: string): string {
  if (packaged) return `package ${packaged.name}`;
  const plugin = version === undefined ? 'plugin' : `plugin ${version}`;
  const what = kind === 'built-in' ? 'built in' : plugin;
  return reason === undefined ? what : `${what}, because ${reason}`;
}

function eventText({ type, source, detail }: ProviderEvent): string {
  if (type === 'overridden') return `- ${source} is taken from ${detail}, as dev_overrides says`;
  const verb = { reused: 'Using previously-installed', download: 'Installing', installed: 'Installed' }[type];
  return `- ${verb} ${source} ${detail}${type === 'download' ? '...' : ''}`;
}

/** Honours `pluginFlags` and `-upgrade`. Without a state in `demand`, no entry leaves the lock file. */
export async function installPlugins(
  invocation: Invocation,
  builtIn: ProviderTable,
  demand: Demand,
  say: Say,
): Promise<void> {
  const { context, flags, ui } = invocation;
  const { directory, env } = context;
  const upgrade = flags.on('upgrade');
  const mode = flags.text('lockfile');
  if (mode !== undefined && mode !== 'readonly') throw invalidValue('lockfile', mode, '"readonly"');
  if (mode && upgrade)
    throw usageError('Cannot combine -upgrade and -lockfile=readonly', 'An upgrade changes the lock file.');
  const table = withPlugins(invocation, builtIn);
  const all = providerNeeds(demand);
  const needs: ProviderNeed[] = [];
  for (const [source, need] of all) {
    const { kind, reason, package: packaged } = await table.choose(source, demand, upgrade);
    if (kind === 'built-in') say(`- ${source} is built in to clusterkit`);
    else if (packaged) say(`- ${source} comes from the package ${packaged.name}`);
    else if (reason) say(`- ${source} runs as a plugin, because ${reason}`);
    // A lock on a built-in provider binds OpenTofu and the choice, so it moves along with the others.
    if (kind === 'plugin' || (kind === 'built-in' && upgrade && table.lockOf(need))) needs.push(need);
  }
  const changed = await installProviders({
    directory,
    dataDirectory: dataDirectoryOf(invocation),
    env,
    needs,
    keeps: (source) => demand.state === undefined || all.has(source),
    upgrade,
    frozen: mode !== undefined,
    pluginDirectories: flags.all('plugin-dir').map(({ value }) => resolve(directory, value)),
    signal: context.interruption(),
    onEvent: (event) => say(eventText(event)),
    onWarning: (warning) => ui.report(warning),
  });
  if (changed) say('.terraform.lock.hcl has changed. Commit it, so that everyone gets the same providers.');
}
