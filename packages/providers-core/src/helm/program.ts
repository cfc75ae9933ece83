import { access, constants, stat } from 'node:fs/promises';
import { delimiter, isAbsolute, join } from 'node:path';
import { cacheDirectoryFor, download, extract, fetchText } from '@clusterkit/artifacts';
import {
  probed,
  type Environment,
  type Finding,
  type Operation,
  type Surroundings,
} from '@clusterkit/graph/internal/provider';
import { runProcess } from '../hosts/process.ts';

export const PINNED_VERSION = 'v4.2.4';

export interface HelmProgram {
  readonly path: string;
  readonly major: number;
}

const isWindows = process.platform === 'win32';
const fileName = isWindows ? 'helm.exe' : 'helm';

async function isProgram(path: string): Promise<boolean> {
  try {
    await access(path, constants.X_OK);
    return (await stat(path)).isFile();
  } catch {
    return false;
  }
}

async function onPath(env: Environment): Promise<string | undefined> {
  // A relative entry would run whatever the configuration's folder holds.
  for (const folder of (env['PATH'] ?? env['Path'] ?? '').split(delimiter).filter(isAbsolute)) {
    if (await isProgram(join(folder, fileName))) return join(folder, fileName);
  }
  return undefined;
}

async function pinned(env: Environment, signal: AbortSignal, operation?: Pick<Operation, 'part'>): Promise<string> {
  const architecture = { x64: 'amd64', ia32: '386', ppc64: 'ppc64le' }[process.arch as string] ?? process.arch;
  const platform = `${isWindows ? 'windows' : process.platform}-${architecture}`;
  const cacheDirectory = cacheDirectoryFor(env);
  const destination = join(cacheDirectory, 'helm', `${PINNED_VERSION}-${platform}`);
  const path = join(destination, platform, fileName);
  if (await isProgram(path)) return path;
  const format = isWindows ? 'zip' : 'tar.gz';
  const site = (env['CLUSTERKIT_HELM_MIRROR'] || 'https://get.helm.sh').replace(/\/$/, '');
  const url = `${site}/helm-${PINNED_VERSION}-${platform}.${format}`;
  try {
    const sha256 = /^[\da-f]{64}\b/.exec((await fetchText({ url: `${url}.sha256`, env, signal })).text)?.[0];
    if (!sha256) throw new Error('Its checksum file holds no SHA-256 digest.');
    const archive = await download({
      url,
      sha256,
      cacheDirectory,
      env,
      signal,
      onProgress: (bytes) => operation?.part({ name: 'helm', activity: 'Downloading', bytes }),
    });
    await extract({
      archive: archive.path,
      format,
      destination,
      include: (entry) => entry === `${platform}/${fileName}`,
      signal,
    });
  } catch (error) {
    signal.throwIfAborted();
    // Another process may have been quicker.
    if (await isProgram(path)) return path;
    throw new Error(
      `There is no helm on PATH, and helm ${PINNED_VERSION} could not be fetched. ${(error as Error).message} Install helm, or try again.`,
    );
  }
  return path;
}

/** Downloads nothing. */
export function examineHelm(surroundings: Surroundings, signal: AbortSignal): Promise<Finding> {
  return probed('Program helm', async () => {
    if (!(await onPath(surroundings.env))) return `None is on PATH, so apply uses a download of ${PINNED_VERSION}.`;
    const { path, major } = await findHelm(surroundings, signal);
    return `${path} is Helm ${major}.`;
  });
}

/** The helm on PATH, else the pinned version, which is downloaded once and held to its published checksum. */
export async function findHelm(
  surroundings: Surroundings,
  signal: AbortSignal,
  operation?: Pick<Operation, 'part'>,
): Promise<HelmProgram> {
  const path = (await onPath(surroundings.env)) ?? (await pinned(surroundings.env, signal, operation));
  const { stdout } = await runProcess([path, 'version', '--template={{.Version}}'], surroundings, { signal });
  const major = Number(/^v(\d+)\./.exec(Buffer.from(stdout).toString())?.[1]);
  if (major === 3 || major === 4) return { path, major };
  throw new Error(
    `${path} is neither Helm 3 nor Helm 4. Replace it, or take it off PATH to use helm ${PINNED_VERSION}.`,
  );
}
