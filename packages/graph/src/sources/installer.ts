import { cp, mkdir, mkdtemp, readdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { join, posix, resolve } from 'node:path';
import { redactUrls } from '@clusterkit/artifacts';
import { compareStrings, failure, isDiagnosticsError } from '@clusterkit/hcl/internal';
import { systemProblem } from '../failures.ts';
import type { Environment } from '../provider/provider.ts';
import { place } from '../terraform/arguments.ts';
import { diskTree } from '../terraform/files.ts';
import { loadWith, type LoadOptions, type TerraformConfiguration } from '../terraform/load.ts';
import { installedLocation, manifestFile, modulesFolder, parseManifest, staleness } from '../terraform/manifest.ts';
import type { ManifestRecord, PackageLocation, PackageRequest } from '../terraform/manifest.ts';
import { sourceText, type LocalSource, type RemoteSource } from '../terraform/module-source.ts';
import type { ModuleLocator } from '../terraform/module-tree.ts';
import { readCliConfig } from './cli-config.ts';
import { fetchPackage, type FetchContext } from './package.ts';
import { resolveInRegistry } from './registry.ts';
import { ServiceClient } from './services.ts';

export interface InstallEvent {
  /** `local` needs no installing. `download` is followed by `installed`. A module that is up to date has no event. */
  readonly type: 'local' | 'download' | 'installed';
  /** The names of the calls from the root, joined by dots. */
  readonly key: string;
  /** Without credentials. */
  readonly source: string;
  readonly version?: string;
  readonly directory: string;
}

export interface InstallOptions extends Omit<LoadOptions, 'files'> {
  /** For git, proxies, `TF_TOKEN_*` and `TF_CLI_CONFIG_FILE`. */
  readonly env?: Environment;
  /** Fetches every module again, at the newest version allowed. */
  readonly upgrade?: boolean;
  /** Keeps the archives whose address has a checksum. */
  readonly cacheDirectory?: string;
  readonly signal?: AbortSignal;
  readonly onEvent?: (event: InstallEvent) => void;
}

/** Follows a path inside a package. `*` stands for the only folder there, as in the archives that GitHub makes. */
async function findSubdirectory(root: string, subdirectory: string): Promise<string> {
  let found = '.';
  for (const name of subdirectory.split('/')) {
    const names = name === '*' ? await readdir(join(root, found)) : [name];
    if (names.length !== 1)
      throw new Error(`"*" in the folder ${subdirectory} matches ${names.length} entries instead of one`);
    found = posix.join(found, names[0]!);
  }
  if (!diskTree(root).list(found)) throw new Error(`the package has no folder ${subdirectory}`);
  return found;
}

class Installer implements ModuleLocator {
  readonly #options: InstallOptions;
  readonly #folder: string;
  readonly #records: Map<string, ManifestRecord>;
  /** By address: each package is fetched once, and copied for each call. */
  readonly #fetched = new Map<string, { readonly path: string; readonly subdirectory: string }>();
  /** The keys installed by this run. What lies below one must be installed again too. */
  readonly #renewed = new Set<string>();
  #scratch: string | undefined;
  #client: ServiceClient | undefined;

  constructor(options: InstallOptions, folder: string, records: Map<string, ManifestRecord>) {
    this.#options = options;
    this.#folder = folder;
    this.#records = records;
  }

  noteLocal(key: string, source: LocalSource, directory: string): void {
    const record = { Key: key, Source: sourceText(source), Dir: directory };
    if (this.#records.get(key)?.Dir !== directory)
      this.#options.onEvent?.({ type: 'local', key, source: record.Source, directory });
    this.#records.set(key, record);
  }

  async locate(request: PackageRequest): Promise<PackageLocation> {
    const { directory, upgrade, signal } = this.#options;
    const { key } = request;
    const record = this.#records.get(key);
    const renewedAbove = key.split('.').some((_, depth, names) => this.#renewed.has(names.slice(0, depth).join('.')));
    if (record && !upgrade && !renewedAbove && staleness(record, request) === undefined) {
      const location = installedLocation(directory, this.#folder, record);
      if (diskTree(directory).list(location.directory)) return location;
    }
    try {
      return installedLocation(directory, this.#folder, await this.#install(request));
    } catch (error) {
      signal?.throwIfAborted();
      const problem = isDiagnosticsError(error) ? error.message : systemProblem(error);
      const detail = `Cannot install the module "${key}" from ${sourceText(request.source)}: ${problem.replace(/\.$/, '')}.`;
      // The place is given in words, since a range would print the address with any password in it.
      throw failure(
        'module-download',
        'Failed to download module',
        `${redactUrls(detail)} It is called at ${place(request.range)}.`,
      );
    }
  }

  async #install({ key, source, constraints }: PackageRequest): Promise<ManifestRecord> {
    const { directory, onEvent } = this.#options;
    const { version, remote } =
      source.kind === 'registry'
        ? await resolveInRegistry(this.#registries(), source, constraints)
        : { version: undefined, remote: source };
    const top = posix.join(this.#folder, key);
    const event = { key, source: redactUrls(sourceText(source)), version };
    onEvent?.({ type: 'download', ...event, directory: top });

    const fetched = await this.#fetch(remote);
    const inner = posix.join(
      fetched.subdirectory,
      remote.subdirectory,
      source.kind === 'registry' ? source.subdirectory : '',
    );
    const found = await findSubdirectory(fetched.path, inner);
    // Should the run end half way through the copy, no record may vouch for it.
    if (this.#records.delete(key)) await this.save();
    await rm(resolve(directory, top), { recursive: true, force: true });
    await cp(fetched.path, resolve(directory, top), { recursive: true, verbatimSymlinks: true });

    const record = { Key: key, Source: sourceText(source), Version: version, Dir: posix.join(top, found) };
    this.#records.set(key, record);
    this.#renewed.add(key);
    onEvent?.({ type: 'installed', ...event, directory: record.Dir });
    return record;
  }

  #registries(): ServiceClient {
    const { directory, env, signal } = this.#options;
    return (this.#client ??= new ServiceClient({ env, signal, tokens: readCliConfig({ directory, env }).tokens }));
  }

  async #fetch(source: RemoteSource): Promise<{ readonly path: string; readonly subdirectory: string }> {
    const address = sourceText({ ...source, subdirectory: '' });
    const known = this.#fetched.get(address);
    if (known) return known;
    const { env = {}, signal, cacheDirectory } = this.#options;
    const scratch = await mkdtemp(join(await this.#scratchFolder(), 'package-'));
    const path = join(scratch, 'content');
    const context: FetchContext = { env, signal, cacheDirectory, scratch };
    const fetched = { path, subdirectory: await fetchPackage(source, path, context) };
    this.#fetched.set(address, fetched);
    return fetched;
  }

  async #scratchFolder(): Promise<string> {
    const folder = resolve(this.#options.directory, this.#folder);
    await mkdir(folder, { recursive: true });
    return (this.#scratch ??= await mkdtemp(join(folder, '.install-')));
  }

  /** Undefined when there are no modules to record. */
  async save(): Promise<string | undefined> {
    if (this.#records.size === 0 && this.#scratch === undefined) return undefined;
    this.#records.set('', { Key: '', Source: '', Dir: '.' });
    const text = JSON.stringify({ Modules: [...this.#records.values()].sort((a, b) => compareStrings(a.Key, b.Key)) });
    const draft = join(await this.#scratchFolder(), 'modules.json');
    // A source may hold a password.
    await writeFile(draft, text, { mode: 0o600 });
    await rename(draft, resolve(this.#options.directory, this.#folder, 'modules.json'));
    return text;
  }

  async close(): Promise<string | undefined> {
    try {
      return await this.save();
    } catch (error) {
      throw failure(
        'module-manifest',
        'Failed to record the modules',
        `Cannot write in ${this.#folder}: ${systemProblem(error)}.`,
      );
    } finally {
      if (this.#scratch !== undefined) await rm(this.#scratch, { recursive: true, force: true });
    }
  }
}

export async function install(options: InstallOptions): Promise<TerraformConfiguration> {
  const folder = modulesFolder(options.directory, options.dataDirectory);
  const previous = await readFile(resolve(options.directory, folder, 'modules.json'), 'utf8').catch(() => undefined);
  const installer = new Installer(options, folder, parseManifest(previous));
  // What was installed before a failure stays on record.
  const configuration = await loadWith(options, installer).catch(async (error: unknown) => {
    await installer.close();
    throw error;
  });
  const manifest = await installer.close();
  return manifest === undefined
    ? configuration
    : { ...configuration, files: new Map([...configuration.files, [manifestFile, manifest]]) };
}
