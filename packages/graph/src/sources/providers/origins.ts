// The places that providers come from: a registry, a mirror on the network, or a folder.
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { download, hashFile, type Artifact, type TextResponse } from '@clusterkit/artifacts';
import { publicRegistries } from '../../provider-address.ts';
import type { Environment } from '../../provider/provider.ts';
import { field, itemsOf, jsonOf, stringsOf, type ServiceClient } from '../services.ts';
import { currentPlatform, namesIn, packageFolder, programPrefix, zipHash, type Release } from './package.ts';
import { findSigner } from './signature.ts';

const LARGEST_CHECKSUMS = 1 << 20;

export interface OriginContext {
  readonly client: ServiceClient;
  readonly env: Environment;
  readonly cacheDirectory: string;
  readonly signal?: AbortSignal;
  warn(summary: string, detail: string): void;
}

export interface Fetched {
  /** A zip file, or a folder. */
  readonly content: Artifact | string;
  /** If there are any, the package must have one of these hashes. */
  readonly expected?: readonly string[];
  /** Hashes that the author vouches for, those of other platforms too. */
  readonly vouched?: readonly string[];
  /** In words, how far it can be trusted. */
  readonly trust: string;
}

export interface Origin {
  readonly name: string;
  versions(address: string): Promise<string[]>;
  /** Undefined when it has no package for this platform. */
  fetch(release: Release): Promise<Fetched | undefined>;
}

function linkIn(json: unknown, name: string, { url }: TextResponse): string {
  const link = field(json, name);
  if (typeof link === 'string' && URL.canParse(link, url)) return new URL(link, url).href;
  throw new Error(`the server's answer has no "${name}"`);
}

function fetchFile(
  { env, cacheDirectory, signal }: OriginContext,
  url: string,
  limits: { sha256?: string; maxBytes?: number },
): Promise<Artifact> {
  return download({ url, env, cacheDirectory, signal, ...limits });
}

export function folderOrigin(root: string): Origin {
  const ending = `_${currentPlatform()}.zip`;
  return {
    name: root,
    async versions(address) {
      const start = `${programPrefix(address)}_`;
      return (await namesIn(join(root, address))).flatMap((name) => {
        if (name.startsWith(start) && name.endsWith(ending)) return name.slice(start.length, -ending.length);
        return existsSync(packageFolder(root, { address, version: name })) ? name : [];
      });
    },
    async fetch(release) {
      const { address, version } = release;
      const folder = packageFolder(root, release);
      const zip = join(root, address, `${programPrefix(address)}_${version}${ending}`);
      const content = existsSync(folder) ? folder : existsSync(zip) ? await hashFile(zip) : undefined;
      return content === undefined ? undefined : { content, trust: 'unauthenticated' };
    },
  };
}

export function mirrorOrigin(location: string, context: OriginContext): Origin {
  const base = new URL(location.replace(/\/?$/, '/'));
  // With ./ in front, a host with a port is not taken for a scheme.
  const find = (path: string): Promise<TextResponse | undefined> =>
    context.client.find(base.host, new URL(`./${path}`, base));
  return {
    name: base.origin + base.pathname,
    async versions(address) {
      const answer = await find(`${address}/index.json`);
      return Object.keys((answer && field(jsonOf(answer), 'versions')) ?? {});
    },
    async fetch({ address, version }) {
      const answer = await find(`${address}/${version}.json`);
      const entry = answer && field(field(jsonOf(answer), 'archives'), currentPlatform());
      if (!answer || !entry) return undefined;
      const expected = stringsOf(field(entry, 'hashes'));
      const sha256 = expected.find((hash) => hash.startsWith('zh:'))?.slice(3);
      const content = await fetchFile(context, linkIn(entry, 'url', answer), { sha256 });
      return { content, expected, trust: expected.length > 0 ? 'verified checksum' : 'unauthenticated' };
    },
  };
}

async function checkSignature(
  address: string,
  sums: Buffer,
  answer: TextResponse,
  context: OriginContext,
): Promise<string> {
  const json = jsonOf(answer);
  const keys = stringsOf(field(field(json, 'signing_keys'), 'gpg_public_keys'), 'ascii_armor');
  if (keys.length === 0) {
    // OpenTofu's registry has no keys for some authors, and OpenTofu installs their providers.
    if (!address.startsWith(`${publicRegistries[0]}/`) || context.env.OPENTOFU_ENFORCE_GPG_VALIDATION === 'true')
      throw new Error('the registry lists no key to check its signature with');
    context.warn(`${address} is not signed`, 'The registry has no key for it, so only its checksum was verified.');
    return 'not signed';
  }
  const signature = await fetchFile(context, linkIn(json, 'shasums_signature_url', answer), {
    maxBytes: LARGEST_CHECKSUMS,
  });
  const { keyId, expired } = await findSigner(sums, await readFile(signature.path), keys);
  if (expired && context.env.OPENTOFU_ENFORCE_GPG_EXPIRATION === 'true')
    throw new Error(`its key ${keyId} has expired`);
  if (expired)
    context.warn(`The key of ${address} has expired`, `The key ${keyId} was valid when it signed this release.`);
  return `signed, key ID ${keyId}`;
}

export function registryOrigin(context: OriginContext): Origin {
  const find = async (address: string, path: string): Promise<TextResponse | undefined> => {
    const [host = '', ...name] = address.split('/');
    return context.client.find(
      host,
      new URL(`${name.join('/')}/${path}`, await context.client.discover(host, 'provider')),
    );
  };
  return {
    name: 'its registry',
    async versions(address) {
      const answer = await find(address, 'versions');
      const json = answer && jsonOf(answer);
      for (const text of stringsOf(field(json, 'warnings'))) context.warn(`The registry warns of ${address}`, text);
      return stringsOf(itemsOf(field(json, 'versions')), 'version');
    },
    async fetch({ address, version }) {
      const answer = await find(address, `${version}/download/${currentPlatform().replace('_', '/')}`);
      if (!answer) return undefined;
      const json = jsonOf(answer);
      const protocols = stringsOf(field(json, 'protocols'));
      if (protocols.length > 0 && !protocols.some((protocol) => /^[56](\.|$)/.test(protocol)))
        throw new Error(`version ${version} speaks plugin protocol ${protocols.join(' and ')}, not 5 or 6`);
      const list = await fetchFile(context, linkIn(json, 'shasums_url', answer), { maxBytes: LARGEST_CHECKSUMS });
      const sums = await readFile(list.path);
      const trust = await checkSignature(address, sums, answer, context);
      const lines = [...sums.toString().matchAll(/^([\da-f]{64}) [ *]?(\S+)/gim)];
      const sha256 = lines.find(([, , name]) => name === field(json, 'filename'))?.[1];
      if (sha256 === undefined || zipHash(sha256) !== zipHash(String(field(json, 'shasum'))))
        throw new Error("the registry's checksum is not the one in the author's list");
      const content = await fetchFile(context, linkIn(json, 'download_url', answer), { sha256 });
      return { content, vouched: lines.map(([, hash]) => zipHash(hash!)), trust };
    },
  };
}
