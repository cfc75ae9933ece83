import { execFile } from 'node:child_process';
import { chmod, constants, copyFile, lstat, mkdir, mkdtemp, readdir, rename, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { hashFile, type Artifact } from '@clusterkit/artifacts';
import { tethered } from '@clusterkit/graph/internal/provider';
import { PLUGIN_MODE, VERSION_REQUEST, VERSION_TIMEOUT_MS, type InstalledFile, type PluginFolder } from './folder.ts';
import { CniError, isPluginName } from './release.ts';

function absentAs<T>(fallback: T): (error: NodeJS.ErrnoException) => T {
  return (error) => {
    if (error.code === 'ENOENT') return fallback;
    throw error;
  };
}

async function inspect(directory: string, names?: readonly string[]): Promise<Map<string, InstalledFile>> {
  const files = new Map<string, InstalledFile>();
  for (const name of names ?? (await readdir(directory).catch(absentAs([]))).filter(isPluginName).sort()) {
    const path = join(directory, name);
    const status = await stat(path).catch(absentAs(undefined));
    if (status?.isFile()) files.set(name, { sha256: (await hashFile(path)).sha256, mode: status.mode & 0o7777 });
  }
  return files;
}

async function place(directory: string, files: ReadonlyMap<string, Artifact>, signal?: AbortSignal): Promise<void> {
  for (const name of files.keys()) {
    const status = await lstat(join(directory, name)).catch(absentAs(undefined));
    if (status?.isDirectory()) throw new CniError(`${join(directory, name)} is a folder. Move it away first.`);
  }
  await mkdir(directory, { recursive: true, mode: 0o755 });
  const staging = await mkdtemp(join(directory, '.staging-'));
  try {
    const copies = Array.from(files, async ([name, { path }]) => {
      await copyFile(path, join(staging, name), constants.COPYFILE_FICLONE);
      await chmod(join(staging, name), PLUGIN_MODE);
    });
    // All must have ended before a failure cleans up.
    await Promise.allSettled(copies);
    await Promise.all(copies);
    signal?.throwIfAborted();
    for (const name of files.keys()) await rename(join(staging, name), join(directory, name));
  } finally {
    await rm(staging, { recursive: true, force: true });
  }
}

function askVersion(path: string, signal?: AbortSignal): Promise<string | undefined> {
  return new Promise((resolve) => {
    const options = { env: { CNI_COMMAND: 'VERSION' }, timeout: VERSION_TIMEOUT_MS, signal };
    const child = tethered(() => execFile(path, options, (error, stdout) => resolve(error ? undefined : stdout)));
    // Old plugins read their input to its end, and new ones may not read it at all.
    child.stdin?.on('error', () => {}).end(VERSION_REQUEST);
  });
}

export function localFolder(directory: string, signal?: AbortSignal): PluginFolder {
  return {
    architecture: async () => process.arch,
    inspect: (names) => inspect(directory, names),
    place: (files) => place(directory, files, signal),
    async remove(names) {
      for (const name of names) await rm(join(directory, name), { force: true });
    },
    askVersion: (name) => askVersion(join(directory, name), signal),
  };
}
