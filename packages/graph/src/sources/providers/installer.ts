import { randomUUID } from 'node:crypto';
import { rename, rm, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { cacheDirectoryFor, redactUrls } from '@clusterkit/artifacts';
import { Diagnostics, failure, type Diagnostic, type Range } from '@clusterkit/hcl';
import { systemProblem } from '../../failures.ts';
import type { ProviderRequirement } from '../../module.ts';
import { parseProviderSource, sourceText } from '../../provider-address.ts';
import type { Environment } from '../../provider/provider.ts';
import { allows, constraintsText, newestAllowed, parseConstraints, type VersionConstraint } from '../../versions.ts';
import { readCliConfig, type InstallationMethod } from '../cli-config.ts';
import { ServiceClient } from '../services.ts';
import { LOCK_FILE, lockFileText, lockFor, readLockFile, type Lock, type LockFile } from './lock-file.ts';
import type { Origin, OriginContext } from './origins.ts';
import { currentPlatform } from './package.ts';
import { place, reuse, type Places } from './placement.ts';
import { originsFor } from './routes.ts';

/** All that the modules and the state ask of one source. */
export interface ProviderNeed extends Pick<ProviderRequirement, 'source' | 'registry' | 'constraints'> {
  readonly range?: Range;
}

export interface ProviderEvent {
  readonly type: 'reused' | 'download' | 'installed' | 'overridden';
  readonly source: string;
  /** The version, and for `installed` how far it can be trusted; for `overridden`, the folder. */
  readonly detail: string;
}

export interface ProviderInstallOptions {
  readonly directory: string;
  /** Absolute. */
  readonly dataDirectory: string;
  readonly needs: readonly ProviderNeed[];
  /** Whether the lock file keeps its entry for a source that is not in `needs`. */
  keeps(source: string): boolean;
  /** For the CLI configuration, tokens, proxies, and the cache that keeps downloads for all projects. */
  readonly env?: Environment;
  /** Takes the newest version allowed, whatever is locked. */
  readonly upgrade?: boolean;
  /** The lock file is not written, and a version that it lacks is an error. */
  readonly frozen?: boolean;
  /** If there are any, providers come from these folders alone. */
  readonly pluginDirectories?: readonly string[];
  readonly signal?: AbortSignal;
  readonly onEvent?: (event: ProviderEvent) => void;
  readonly onWarning?: (warning: Diagnostic) => void;
}

interface Installation {
  readonly options: ProviderInstallOptions;
  readonly methods: readonly InstallationMethod[] | undefined;
  readonly context: OriginContext;
  readonly places: Places;
}

async function newestVersion(
  address: string,
  constraints: readonly VersionConstraint[],
  origins: readonly Origin[],
): Promise<string> {
  const versions = (await Promise.all(origins.map((origin) => origin.versions(address)))).flat();
  const version = newestAllowed(constraints, versions);
  if (version !== undefined) return version;
  if (versions.length === 0)
    throw new Error(
      `it is not in ${origins.map(({ name }) => name).join(' or ')}. Check its source in required_providers`,
    );
  throw new Error(
    `no version meets "${constraintsText(constraints)}"; the newest release is ${newestAllowed([], versions) ?? 'none'}`,
  );
}

async function installOne(need: ProviderNeed, previous: Lock | undefined, installation: Installation): Promise<Lock> {
  const { options, methods, context, places } = installation;
  const { source } = need;
  const address = previous?.address ?? sourceText({ source, registry: need.registry });
  const parsed = need.constraints.flatMap(({ text }) => parseConstraints(text));
  const constraints = constraintsText(parsed);
  const kept = options.upgrade ? undefined : previous?.version;
  if (kept !== undefined && !allows(parsed, kept))
    throw new Error(
      `${LOCK_FILE} has version ${kept}, which does not meet "${constraints}". Run "clusterkit init -upgrade"`,
    );
  if (kept === undefined && options.frozen)
    throw new Error(`it is not in ${LOCK_FILE}, which -lockfile=readonly keeps as it is`);

  const origins = await originsFor(address, methods, options.directory, context);
  const requireOrigins = (): Origin[] => {
    if (origins.length > 0) return origins;
    throw new Error('no method in the provider_installation block of the CLI configuration includes it');
  };
  const version = kept ?? (await newestVersion(address, parsed, requireOrigins()));
  const release = { address, version };
  const locked = previous?.version === version ? previous.hashes : [];
  if (await reuse(release, locked, places)) {
    options.onEvent?.({ type: 'reused', source, detail: `v${version}` });
    return { ...release, constraints, hashes: locked };
  }
  options.onEvent?.({ type: 'download', source, detail: `v${version}` });
  for (const origin of requireOrigins()) {
    const fetched = await origin.fetch(release);
    if (!fetched) continue;
    const hash = await place(release, fetched, locked, places);
    if (options.frozen && locked.length > 0 && !locked.includes(hash))
      throw new Error(
        `${LOCK_FILE} has no h1: checksum for ${currentPlatform()}. Run init once without -lockfile=readonly`,
      );
    options.onEvent?.({ type: 'installed', source, detail: `v${version} (${fetched.trust})` });
    return { ...release, constraints, hashes: [...locked, hash, ...(fetched.vouched ?? [])] };
  }
  throw new Error(`version ${version} has no package for ${currentPlatform()}`);
}

async function writeLockFile(directory: string, file: LockFile): Promise<void> {
  const draft = join(directory, `${LOCK_FILE}.${randomUUID()}`);
  try {
    await writeFile(draft, lockFileText(file));
    await rename(draft, join(directory, LOCK_FILE));
  } catch (error) {
    await rm(draft, { force: true });
    throw failure('invalid-lock-file', 'Cannot write the lock file', `${LOCK_FILE}: ${systemProblem(error)}.`);
  }
}

/** Resolves to whether the lock file changed. After a failure it stays as it was. */
export async function install(options: ProviderInstallOptions): Promise<boolean> {
  const { directory, dataDirectory, env = {}, signal, needs, pluginDirectories = [] } = options;
  const cacheDirectory = cacheDirectoryFor(env);
  const before = readLockFile(directory);
  const locks = new Map([...before.locks].filter(([address]) => options.keeps(parseProviderSource(address)!.source)));
  const diagnostics = new Diagnostics();
  const { tokens, methods, overrides, pluginCacheDirectory } =
    needs.length > 0 ? readCliConfig(options) : readCliConfig({ directory });
  const warn = (summary: string, detail: string): void =>
    options.onWarning?.({ severity: 'warning', code: 'provider-download', summary, detail });
  const folders = pluginDirectories.map((path) => ({
    kind: 'filesystem_mirror' as const,
    location: resolve(directory, path),
  }));
  const installation: Installation = {
    options,
    methods: folders.length > 0 ? folders : methods,
    context: { client: new ServiceClient({ env, signal, tokens }), env, cacheDirectory, signal, warn },
    places: { installed: join(dataDirectory, 'providers'), shared: pluginCacheDirectory, cacheDirectory, signal },
  };
  const settle = async (need: ProviderNeed): Promise<void> => {
    const { source, registry, range } = need;
    const previous = lockFor(before, source, registry);
    const folder = overrides.get(source);
    if (folder !== undefined) options.onEvent?.({ type: 'overridden', source, detail: folder });
    try {
      const lock = folder === undefined ? await installOne(need, previous, installation) : previous;
      if (lock) locks.set(lock.address, lock);
    } catch (error) {
      const detail = redactUrls(`Cannot install ${source}: ${systemProblem(error).replace(/\.$/, '')}.`);
      diagnostics.error('provider-download', 'Failed to install provider', detail, range);
    }
  };
  await Promise.all(needs.map(settle));
  signal?.throwIfAborted();
  diagnostics.throwIfFailed();
  const after = { ...before, locks };
  const changed = !options.frozen && lockFileText(after) !== lockFileText(before);
  if (changed) await writeLockFile(directory, after);
  return changed;
}
