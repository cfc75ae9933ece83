import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import {
  download,
  fetchText,
  hashFile,
  type Artifact,
  type HttpClientOptions,
  type Progress,
} from '@clusterkit/artifacts/internal';

export type Architecture = 'amd64' | 'arm64' | 'arm';

/** From the output of `uname -m`. */
export function architectureOf(machine: string): Architecture | undefined {
  if (machine === 'x86_64' || machine === 'amd64') return 'amd64';
  if (machine === 'aarch64' || machine === 'arm64') return 'arm64';
  return machine.startsWith('arm') ? 'arm' : undefined;
}

const BINARIES: Readonly<Record<Architecture, string>> = { amd64: 'k3s', arm64: 'k3s-arm64', arm: 'k3s-armhf' };
const LARGEST_ASSET = 4 * 1024 ** 3;

export interface ReleaseOptions extends HttpClientOptions {
  readonly version: string;
  readonly url: string;
  /** Absolute. Takes the place of `url`. */
  readonly directory?: string;
  readonly cacheDirectory: string;
  readonly onProgress?: (name: string, progress: Progress) => void;
}

export interface Asset {
  readonly name: string;
  readonly url: string;
  readonly sha256: string;
}

function once<T>(started: Map<string, Promise<T>>, key: string, start: () => Promise<T>): Promise<T> {
  if (!started.has(key)) started.set(key, start());
  return started.get(key)!;
}

/** One release's files. Each is fetched once, however many hosts ask. */
export class Release {
  private readonly options: ReleaseOptions;
  private readonly checksums = new Map<string, Promise<string>>();
  private readonly files = new Map<string, Promise<Artifact>>();

  constructor(options: ReleaseOptions) {
    this.options = options;
  }

  async asset(kind: 'binary' | 'images', architecture: Architecture): Promise<Asset> {
    const { directory, version, env, signal } = this.options;
    const name = kind === 'binary' ? BINARIES[architecture] : `k3s-airgap-images-${architecture}.tar.zst`;
    const list = `sha256sum-${architecture}.txt`;
    const text = await once(this.checksums, list, async () =>
      directory
        ? readFile(join(directory, version, list), 'utf8')
        : (await fetchText({ url: this.url(list), env, signal })).text,
    );
    const lines = text.split('\n').map((line) => line.trim().split(/\s+\*?/));
    const sha256 = lines.find(([sum = '', file]) => file === name && /^[\da-f]{64}$/i.test(sum))?.[0]?.toLowerCase();
    if (!sha256) throw new Error(`${list} of k3s ${version} has no checksum for ${name}.`);
    return { name, url: this.url(name), sha256 };
  }

  /** A local copy that matches the checksum. */
  file({ name, url, sha256 }: Asset): Promise<Artifact> {
    const { directory, version, cacheDirectory, env, signal } = this.options;
    return once(this.files, name, async () => {
      const onProgress = (progress: Progress): void => this.options.onProgress?.(name, progress);
      if (!directory)
        return download({ url, sha256, cacheDirectory, env, signal, onProgress, maxBytes: LARGEST_ASSET });
      const found = await hashFile(join(directory, version, name));
      if (found.sha256 === sha256) return found;
      throw new Error(`${found.path} has the SHA-256 ${found.sha256}, but ${sha256} was expected.`);
    });
  }

  private url(name: string): string {
    return `${this.options.url.replace(/\/$/, '')}/${encodeURIComponent(this.options.version)}/${name}`;
  }
}
