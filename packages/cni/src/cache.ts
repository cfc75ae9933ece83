// An archive is fetched and unpacked once. Its plugins then lie in the content cache, and small records tell which.
import { createHash, randomUUID } from 'node:crypto';
import { realpath, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { addToCache, download, extract, fetchText, findCached, hashFile } from '@clusterkit/artifacts/internal';
import { isArtifactError, readNote, redactUrls, writeNote } from '@clusterkit/artifacts/internal';
import type { Artifact, DownloadOptions } from '@clusterkit/artifacts/internal';
import { CniError, isPluginName, pluginNameOf, type ArchiveLocation } from './release.ts';

export interface CacheOptions extends Pick<DownloadOptions, 'cacheDirectory' | 'env' | 'retryDelayMs'> {
  /** For an archive, and for all that it unpacks to. 1 GiB by default. */
  readonly maxBytes?: number;
}

/** Of callers that share a download, the first is the one that hears of it. */
export type Watch = Pick<DownloadOptions, 'signal' | 'onProgress'>;

export interface Release {
  readonly url: string;
  /** Of the archive. */
  readonly sha256: string;
  /** The SHA-256 of each plugin, in the order of their names. */
  readonly plugins: ReadonlyMap<string, string>;
  /** The cached files, if they have only just been unpacked and hashed. */
  readonly unpacked?: ReadonlyMap<string, Artifact>;
}

const MOST_BYTES = 1024 ** 3;
const MOST_ENTRIES = 1000;
const CHECKSUM_FILE_BYTES = 64 * 1024;

/** Reads the lines of `sha256sum`. */
function parseSums(text: string): Map<string, string> {
  return new Map(
    Array.from(text.matchAll(/^([\da-f]{64}) [ *](\S+)\r?$/gim), ([, sum, name]) => [name!, sum!.toLowerCase()]),
  );
}

function formatSums(sums: ReadonlyMap<string, string>): string {
  return Array.from(sums, ([name, sum]) => `${sum}  ${name}\n`).join('');
}

function sumsOf(files: ReadonlyMap<string, Artifact>): Map<string, string> {
  return new Map(Array.from(files, ([name, { sha256 }]) => [name, sha256]));
}

function digestOf(text: string): string {
  return createHash('sha256').update(text).digest('hex');
}

/** Share one among installations that run side by side, and they share one download. */
export class PluginCache {
  readonly #options: CacheOptions;
  readonly #underWay = new Map<string, Promise<unknown>>();

  constructor(options: CacheOptions) {
    this.#options = options;
  }

  /** Uses the network only for an archive that it has not seen. */
  async release({ urls, ...location }: ArchiveLocation, watch: Watch = {}): Promise<Release> {
    for (const url of urls.slice(0, -1)) {
      try {
        return await this.#releaseAt(url, location, watch);
      } catch (error) {
        // A bucket answers 403 for a name that it does not have.
        if (!isArtifactError(error) || (error.status !== 404 && error.status !== 403)) throw error;
      }
    }
    return this.#releaseAt(urls.at(-1)!, location, watch);
  }

  /** The cached files of these plugins, which are hashed again if they are older. Damaged ones are unpacked anew. */
  async files(release: Release, names: readonly string[], watch: Watch = {}): Promise<Map<string, Artifact>> {
    const files = new Map<string, Artifact>();
    for (const name of names) {
      const find = (): Promise<Artifact | undefined> =>
        findCached(this.#options.cacheDirectory, release.plugins.get(name)!);
      const file =
        release.unpacked?.get(name) ??
        (await find()) ??
        (await this.#unpack(release.url, release.sha256, watch).then(find));
      if (!file) throw new CniError(`The cache in ${this.#options.cacheDirectory} is damaged. Delete that folder.`);
      files.set(name, file);
    }
    return files;
  }

  #releaseAt(url: string, location: Omit<ArchiveLocation, 'urls'>, watch: Watch): Promise<Release> {
    if (location.sha256 !== undefined) return this.#releaseWith(url, location.sha256, watch);
    return this.#once(url, async () => {
      if (!location.hasChecksumFile) return this.#refuseUnverified(url, watch);
      const remembered = await this.#recall(digestOf(url));
      const release = await this.#releaseWith(url, remembered ?? (await this.#publishedChecksum(url, watch)), watch);
      // Only a checksum that an archive has lived up to is kept.
      if (remembered === undefined) await this.#remember(digestOf(url), release.sha256);
      return release;
    });
  }

  async #releaseWith(url: string, sha256: string, watch: Watch): Promise<Release> {
    const known = parseSums((await this.#recall(sha256)) ?? '');
    if (known.size > 0 && [...known.keys()].every(isPluginName)) return { url, sha256, plugins: known };
    const unpacked = await this.#unpack(url, sha256, watch);
    return { url, sha256, plugins: sumsOf(unpacked), unpacked };
  }

  async #publishedChecksum(url: string, watch: Watch): Promise<string> {
    const { env, retryDelayMs } = this.#options;
    const request = { url: `${url}.sha256`, env, retryDelayMs, signal: watch.signal, maxBytes: CHECKSUM_FILE_BYTES };
    const answer = await fetchText(request).catch((error: unknown) => {
      if (isArtifactError(error) && error.status === 404) return undefined;
      throw error;
    });
    if (!answer) return this.#refuseUnverified(url, watch);
    const name = url.slice(url.lastIndexOf('/') + 1);
    const sha256 = [...parseSums(answer.text)].find(([path]) => path.split('/').at(-1) === name)?.[1];
    if (sha256 === undefined) throw new CniError(`${redactUrls(request.url)} holds no checksum for ${name}.`);
    return sha256;
  }

  async #refuseUnverified(url: string, watch: Watch): Promise<never> {
    const { sha256 } = await download({ ...this.#options, url, ...watch });
    throw new CniError(
      `No checksum is known for ${redactUrls(url)}, so nothing was installed. What arrived has the SHA-256\n\n` +
        `  ${sha256}\n\nIf you trust it, give that as sha256. It will not be downloaded again.`,
    );
  }

  #unpack(url: string, sha256: string, watch: Watch): Promise<Map<string, Artifact>> {
    return this.#once(`${sha256} ${url}`, async () => {
      const { cacheDirectory, maxBytes = MOST_BYTES } = this.#options;
      const { path: archive } = await download({ ...this.#options, maxBytes, url, sha256, ...watch });
      const destination = join(cacheDirectory, 'cni', `.unpacked-${randomUUID()}`);
      try {
        const limits = { maxBytes, maxEntries: MOST_ENTRIES };
        const paths = await extract({ archive, format: 'tar.gz', destination, signal: watch.signal, ...limits });
        const plugins = await this.#keep(destination, paths);
        if (plugins.size === 0) throw new CniError(`${redactUrls(url)} holds no plugin, at its top or in bin/.`);
        await this.#remember(sha256, formatSums(sumsOf(plugins)));
        return plugins;
      } finally {
        await rm(destination, { recursive: true, force: true });
      }
    });
  }

  async #keep(folder: string, paths: readonly string[]): Promise<Map<string, Artifact>> {
    const files = new Map<string, Artifact>();
    for (const path of paths) {
      const name = pluginNameOf(path);
      if (name === undefined || !(await stat(join(folder, path)).catch(() => undefined))?.isFile()) continue;
      // Several plugins may be links to one program.
      files.set(name, await hashFile(await realpath(join(folder, path))));
    }
    const kept = new Map<string, Artifact>();
    for (const file of files.values()) {
      if (!kept.has(file.sha256)) kept.set(file.sha256, await addToCache(this.#options.cacheDirectory, file));
    }
    return new Map([...files.keys()].sort().map((name) => [name, kept.get(files.get(name)!.sha256)!]));
  }

  #once<T>(key: string, work: () => Promise<T>): Promise<T> {
    if (!this.#underWay.has(key)) {
      this.#underWay.set(
        key,
        work().finally(() => this.#underWay.delete(key)),
      );
    }
    return this.#underWay.get(key) as Promise<T>;
  }

  /** A record begins with its own hash, so a damaged one counts as absent. */
  async #recall(key: string): Promise<string | undefined> {
    const record = (await readNote(this.#recordPath(key)))?.toString() ?? '';
    const text = record.slice(record.indexOf('\n') + 1);
    return record.startsWith(`${digestOf(text)}\n`) ? text : undefined;
  }

  #remember(key: string, text: string): Promise<void> {
    return writeNote(this.#recordPath(key), `${digestOf(text)}\n${text}`);
  }

  #recordPath(key: string): string {
    return join(this.#options.cacheDirectory, 'cni', key);
  }
}
