import { resolve } from 'node:path';
import type { Shell } from '@clusterkit/graph/provider';
import { didYouMean } from '@clusterkit/hcl/internal';
import type { PluginCache, Release, Watch } from './cache.ts';
import { PLUGIN_MODE, type InstalledFile, type PluginFolder } from './folder.ts';
import { hostFolder } from './host-folder.ts';
import { localFolder } from './local-folder.ts';
import { architectureOf, CniError, locateArchive, type ArchiveChoice } from './release.ts';

export const DEFAULT_DIRECTORY = '/opt/cni/bin';

export interface Target {
  /** `/opt/cni/bin` by default. */
  readonly directory?: string;
  /** This machine by default. Its commands must be able to write to `directory`. */
  readonly host?: Shell;
  readonly signal?: AbortSignal;
}

export interface PluginOptions extends Target, ArchiveChoice {
  readonly cache: PluginCache;
  readonly onProgress?: Watch['onProgress'];
  /** All that the archive holds, by default. */
  readonly plugins?: readonly string[];
  /** The target's own by default. */
  readonly arch?: string;
}

export type PluginStatus = 'installed' | 'missing' | 'changed' | 'wrong mode';

/** The SHA-256 of each plugin, by name. */
export type PluginSums = ReadonlyMap<string, string>;

export interface Installation {
  readonly archiveSha256: string;
  readonly plugins: PluginSums;
  /** How each plugin was found. Those that were not `installed` have been written. */
  readonly found: ReadonlyMap<string, PluginStatus>;
}

export interface Verdict {
  readonly status: PluginStatus | 'not answering';
  /** The versions of the CNI specification that the plugin says it speaks. */
  readonly supportedVersions?: readonly string[];
}

function folderOf({ directory = DEFAULT_DIRECTORY, host, signal }: Target): PluginFolder {
  if (directory === '') throw new CniError('The folder for the plugins must not be empty text.');
  return host ? hostFolder(host, directory, signal) : localFolder(resolve(directory), signal);
}

function statusOf(file: InstalledFile | undefined, sha256: string): PluginStatus {
  if (!file) return 'missing';
  if (file.sha256 !== sha256) return 'changed';
  return file.mode === PLUGIN_MODE ? 'installed' : 'wrong mode';
}

function choosePlugins({ plugins }: Release, names: readonly string[] | undefined): PluginSums {
  const missing = names?.find((name) => !plugins.has(name));
  if (missing !== undefined) {
    const hint =
      missing === 'flannel'
        ? 'flannel has releases of its own, such as v1.9.1-flannel1.'
        : didYouMean(missing, plugins.keys()).trim();
    const held = [...plugins.keys()].join(', ');
    throw new CniError(`The archive has no plugin ${JSON.stringify(missing)}. It has ${held}. ${hint}`.trim());
  }
  return new Map([...plugins].filter(([name]) => names?.includes(name) ?? true));
}

/** The verified release that the options name, from the cache if it is there. */
export async function findRelease(options: PluginOptions): Promise<Release> {
  const { arch, url, cache, signal, onProgress } = options;
  if (url !== undefined && arch !== undefined) throw new CniError('A URL decides the architecture. Leave out arch.');
  const architecture = url === undefined ? architectureOf(arch ?? (await folderOf(options).architecture())) : '';
  const release = await cache.release(locateArchive(options, architecture), { signal, onProgress });
  return { ...release, plugins: choosePlugins(release, options.plugins) };
}

/** Hashes each file, and needs neither the cache nor the network. */
export async function checkPlugins(plugins: PluginSums, target: Target): Promise<Map<string, PluginStatus>> {
  const files = await folderOf(target).inspect([...plugins.keys()]);
  return new Map(Array.from(plugins, ([name, sha256]) => [name, statusOf(files.get(name), sha256)]));
}

/** Writes the plugins that are not as the archive has them, once all of the archive is verified. */
export async function installPlugins(options: PluginOptions): Promise<Installation> {
  const release = await findRelease(options);
  const found = await checkPlugins(release.plugins, options);
  const needed = [...found.keys()].filter((name) => found.get(name) !== 'installed');
  const { cache, signal, onProgress } = options;
  if (needed.length > 0) await folderOf(options).place(await cache.files(release, needed, { signal, onProgress }));
  return { archiveSha256: release.sha256, plugins: release.plugins, found };
}

/** Leaves a file that someone else has replaced since. */
export async function removePlugins(plugins: PluginSums, target: Target): Promise<void> {
  const found = await checkPlugins(plugins, target);
  const ours = [...found].flatMap(([name, status]) => (status === 'missing' || status === 'changed' ? [] : [name]));
  if (ours.length > 0) await folderOf(target).remove(ours);
}

export function listPlugins(target: Target): Promise<Map<string, InstalledFile>> {
  return folderOf(target).inspect();
}

/** The plugins of 2016 give only `cniVersion`. */
function supportedVersionsIn(answer: string): string[] | undefined {
  try {
    const { cniVersion, supportedVersions = [cniVersion] } = JSON.parse(answer) as Record<string, unknown>;
    const sound = Array.isArray(supportedVersions) && supportedVersions.every((each) => typeof each === 'string');
    return sound ? supportedVersions : undefined;
  } catch {
    return undefined;
  }
}

/** Compares the files with the archive, and asks each plugin for its VERSION. A file that differs is never run. */
export async function verifyPlugins(options: PluginOptions): Promise<Map<string, Verdict>> {
  const folder = folderOf(options);
  const verdicts = new Map<string, Verdict>();
  for (const [name, status] of await checkPlugins((await findRelease(options)).plugins, options)) {
    // cnitool comes with the old archives, and is no plugin.
    if (status !== 'installed' || name === 'cnitool') {
      verdicts.set(name, { status });
      continue;
    }
    const supportedVersions = supportedVersionsIn((await folder.askVersion(name)) ?? '');
    options.signal?.throwIfAborted();
    verdicts.set(name, { status: supportedVersions ? status : 'not answering', supportedVersions });
  }
  return verdicts;
}
