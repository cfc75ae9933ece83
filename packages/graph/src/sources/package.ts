// Fetches one package into a new folder. Failures are errors whose message is a clause for users.
import { stat, symlink } from 'node:fs/promises';
import { posix } from 'node:path';
import { fileURLToPath } from 'node:url';
import { archiveFormatOf, download, extract, fetchText, type ArchiveFormat } from '@clusterkit/artifacts/internal';
import type { Environment } from '../provider/provider.ts';
import { parseModuleSource, type RemoteSource } from '../terraform/module-source.ts';
import { cloneRepository } from './git.ts';

// Lower than for programs, since a module's archive usually has no checksum to vouch for it.
const MAX_DOWNLOAD_BYTES = 256 * 2 ** 20;
const UNPACKED = { maxBytes: 512 * 2 ** 20, maxEntries: 10_000 };

export interface FetchContext {
  readonly env: Environment;
  readonly signal?: AbortSignal;
  readonly cacheDirectory?: string;
  /** An empty folder that is removed afterwards. */
  readonly scratch: string;
}

const maxReferrals = 10;

/** Reads the address that a server gave for a package. */
export function referredSource(location: string, base: string): RemoteSource {
  const source = parseModuleSource(/^\.{0,2}\//.test(location) ? new URL(location, base).href : location);
  if (source.kind === 'remote' && source.getter !== 'file') return source;
  throw new Error('the server answered with an address that is not that of a remote package');
}

/** Removes a parameter that is meant for us, leaving the other bytes of the query alone, as it may be signed. */
function takeParameter(url: URL, name: string): string | undefined {
  const value = url.searchParams.get(name) ?? undefined;
  if (value === undefined) return undefined;
  url.search = url.search
    .slice(1)
    .split('&')
    .filter((pair) => pair.split('=', 1)[0] !== name)
    .join('&');
  return value;
}

function takeFormat(url: URL): ArchiveFormat | undefined {
  const named = takeParameter(url, 'archive');
  if (named === 'false') return undefined;
  const format = archiveFormatOf(named === undefined ? url.pathname : `.${named}`);
  const other = named ?? /\.((?:tar\.)?(?:bz2|xz|gz|zst)|tbz2|txz)$/.exec(url.pathname)?.[1];
  if (format || other === undefined) return format;
  throw new Error(`the archive format "${other}" is not supported; use zip, tar.gz or tar`);
}

function takeChecksum(url: URL): string | undefined {
  const checksum = takeParameter(url, 'checksum');
  const sha256 = /^(?:sha256:)?([\da-f]{64})$/i.exec(checksum ?? '')?.[1];
  if (checksum === undefined || sha256 !== undefined) return sha256;
  throw new Error('the only kind of "checksum" that is supported is sha256:HEX');
}

async function askForLocation(url: URL, { env, signal }: FetchContext): Promise<RemoteSource> {
  url.search += `${url.search === '' ? '' : '&'}terraform-get=1`;
  const answer = await fetchText({ url: url.href, env, signal });
  const tag = answer.text.match(/<meta\s[^<>]*>/gi)?.find((meta) => /\sname=["']?terraform-get["'\s>]/i.test(meta));
  const content = /\scontent=(["'])(.*?)\1/is.exec(tag ?? '')?.[2]?.replaceAll('&amp;', '&');
  const location = answer.header('x-terraform-get') ?? content;
  if (location) return referredSource(location, answer.url);
  throw new Error(
    'the server gave no X-Terraform-Get header. If the address is that of an archive, add ?archive=zip or ?archive=tar.gz',
  );
}

async function fetchOverHttp(url: URL, destination: string, context: FetchContext): Promise<RemoteSource | undefined> {
  const { env, signal, scratch } = context;
  const format = takeFormat(url);
  const sha256 = takeChecksum(url);
  if (!format && sha256 !== undefined) throw new Error('only an archive can have a "checksum"');
  if (!format) return askForLocation(url, context);
  const cacheDirectory = (sha256 !== undefined && context.cacheDirectory) || scratch;
  const { path } = await download({ url: url.href, sha256, cacheDirectory, env, signal, maxBytes: MAX_DOWNLOAD_BYTES });
  await extract({ archive: path, format, destination, signal, ...UNPACKED });
  return undefined;
}

/** A folder is linked, as OpenTofu does, so that edits to it show at once. */
async function useLocalFile(url: URL, destination: string, { signal }: FetchContext): Promise<void> {
  const format = takeFormat(url);
  if (url.search !== '') throw new Error('a file address takes no parameter but "archive"');
  const path = fileURLToPath(url);
  if (format) await extract({ archive: path, format, destination, signal, ...UNPACKED });
  else if ((await stat(path)).isDirectory()) await symlink(path, destination, 'dir');
  else throw new Error('it is neither a folder nor an archive');
}

/** Resolves to another source if a server refers to one. */
async function fetchOnce(
  source: RemoteSource,
  destination: string,
  context: FetchContext,
): Promise<RemoteSource | undefined> {
  const { getter } = source;
  const url = new URL(source.url);
  if (getter === 'http' || getter === 'https') return fetchOverHttp(url, destination, context);
  if (getter === 'git') await cloneRepository(url, destination, context);
  else if (getter === 'file') await useLocalFile(url, destination, context);
  else {
    throw new Error(
      `"${getter}" sources are not supported. Use git, an archive over HTTPS or a registry, or let "tofu init" install it`,
    );
  }
  return undefined;
}

/** Resolves to the folder inside the package that servers referred to, if they did. */
export async function fetchPackage(first: RemoteSource, destination: string, context: FetchContext): Promise<string> {
  let source: RemoteSource | undefined = first;
  let subdirectory = '';
  for (let referrals = 0; referrals <= maxReferrals; referrals++) {
    source = await fetchOnce(source, destination, context);
    if (!source) return subdirectory;
    subdirectory = posix.join(source.subdirectory, subdirectory);
  }
  throw new Error(`the server referred to another address more than ${maxReferrals} times`);
}
