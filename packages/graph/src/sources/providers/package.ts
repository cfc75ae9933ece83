// One release of a provider for one platform: where it is kept, and its hashes as the lock file has them.
import { createHash } from 'node:crypto';
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { rememberedHash } from '@clusterkit/artifacts/internal';
import { compareStrings } from '@clusterkit/hcl/internal';

export interface Release {
  /** `HOST/NAMESPACE/TYPE`. */
  readonly address: string;
  readonly version: string;
}

const GO_NAMES: Readonly<Record<string, string>> = { x64: 'amd64', ia32: '386', win32: 'windows', sunos: 'solaris' };

export function currentPlatform(): string {
  return [process.platform, process.arch].map((name) => GO_NAMES[name] ?? name).join('_');
}

export function programPrefix(address: string): string {
  return `terraform-provider-${address.split('/').at(-1)}`;
}

/** The layout of `.terraform/providers`, of a plugin cache and of an unpacked mirror. */
export function packageFolder(root: string, { address, version }: Release): string {
  return join(root, address, version, currentPlatform());
}

export function namesIn(folder: string): Promise<string[]> {
  return readdir(folder).catch(() => []);
}

export async function findProgram(folder: string, address: string): Promise<string | undefined> {
  const prefix = programPrefix(address);
  const names = (await namesIn(folder)).sort();
  const name = names.find((each) => each === prefix || each.startsWith(`${prefix}_`) || each.startsWith(`${prefix}.`));
  return name && join(folder, name);
}

export const zipHash = (sha256: string): string => `zh:${sha256.toLowerCase()}`;

/** Go's `h1:` hash of a folder: the SHA-256 of a sorted list of its files' hashes. */
export async function contentHash(folder: string, cacheDirectory: string): Promise<string> {
  const list = createHash('sha256');
  for (const name of (await readdir(folder, { recursive: true })).sort(compareStrings)) {
    const path = join(folder, name);
    if ((await stat(path)).isFile()) list.update(`${await rememberedHash(path, cacheDirectory)}  ${name}\n`);
  }
  return `h1:${list.digest('base64')}`;
}

/** As in OpenTofu, an entry without hashes admits any package. */
export function admits(locked: readonly string[], hashes: readonly string[]): boolean {
  return locked.length === 0 || hashes.some((hash) => locked.includes(hash));
}
