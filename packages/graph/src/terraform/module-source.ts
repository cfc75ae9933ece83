import { isAbsolute, posix } from 'node:path';
import { failure } from '@clusterkit/hcl';
import type { Range } from '@clusterkit/hcl';
import { publicRegistries } from '../provider-address.ts';

export interface LocalSource {
  readonly kind: 'local';
  readonly path: string;
}

export interface RegistrySource {
  readonly kind: 'registry';
  readonly host: string;
  /** `namespace/name/system`. */
  readonly name: string;
  /** The module's folder inside the package, or empty. */
  readonly subdirectory: string;
}

export interface RemoteSource {
  readonly kind: 'remote';
  /** How it is fetched: `git`, `https`, `s3` and so on. */
  readonly getter: string;
  /** Whether the address names the getter, as in `git::https://…`. */
  readonly forced: boolean;
  readonly url: string;
  readonly subdirectory: string;
}

export type PackageSource = RegistrySource | RemoteSource;
export type ModuleSource = LocalSource | PackageSource;

/** Cuts `//folder` out of an address, leaving its query. */
function splitSubdirectory(text: string): { address: string; subdirectory: string } {
  const end = text.includes('?') ? text.indexOf('?') : text.length;
  const scheme = text.slice(0, end).indexOf('://');
  const at = text.slice(0, end).indexOf('//', scheme < 0 ? 0 : scheme + 3);
  if (at < 0) return { address: text, subdirectory: '' };
  return { address: text.slice(0, at) + text.slice(end), subdirectory: text.slice(at + 2, end) };
}

const registryPattern =
  /^(?:([^/@\s]+\.[^/@\s]+)\/)?([a-z\d](?:[\w-]{0,62}[a-z\d])?\/[a-z\d](?:[\w-]{0,62}[a-z\d])?\/[a-z\d]{1,64})$/i;
const gitHosts = ['github.com', 'bitbucket.org'];

/** Expands the shorthands for which an address needs no scheme. `inner` is a folder that the shorthand names. */
function detect(address: string): { getter?: string; url: string; inner?: string } | undefined {
  if (/^[a-z][a-z\d+.-]+:\/\//i.test(address)) return { url: address };
  if (isAbsolute(address)) return { url: `file://${address}` };
  const [, path = '', query = ''] = /^([^?]*)(.*)$/s.exec(address) ?? [];
  const [host = '', owner, repository, ...inner] = path.split('/');
  if (gitHosts.includes(host) && owner && repository) {
    const url = `https://${host}/${owner}/${repository.replace(/\.git$/, '')}.git${query}`;
    return { getter: 'git', url, inner: inner.join('/') };
  }
  const scp = /^git@([^:/]+):\/?(.+)$/s.exec(address);
  if (scp) return { getter: 'git', url: `ssh://git@${scp[1]}/${scp[2]}` };
  if (host.endsWith('.amazonaws.com')) return { getter: 's3', url: `https://${address}` };
  if (host.endsWith('.googleapis.com')) return { getter: 'gcs', url: `https://${address}` };
  return undefined;
}

/** Throws a `DiagnosticsError`, which never quotes the address: that may hold a password. */
export function parseModuleSource(text: string, range?: Range): ModuleSource {
  const invalid = (detail: string): Error =>
    failure('invalid-module-source', 'Invalid module source address', detail, range);
  const inside = (folder: string): string => {
    const clean = posix.normalize(`./${folder}`).replace(/\/$/, '');
    if (clean === '..' || clean.startsWith('../')) throw invalid('The folder after "//" leads out of the package.');
    return clean === '.' ? '' : clean;
  };
  if (/^\.\.?[/\\]/.test(text)) return { kind: 'local', path: text.replaceAll('\\', '/') };

  const [, forced, rest = text] = /^([a-z\d]+)::(.+)$/is.exec(text) ?? [];
  const { address, subdirectory } = splitSubdirectory(rest);
  const [, host = publicRegistries[0]!, name] = (forced === undefined && registryPattern.exec(address)) || [];
  if (name !== undefined && !gitHosts.includes(host.toLowerCase())) {
    return { kind: 'registry', host: host.toLowerCase(), name, subdirectory: inside(subdirectory) };
  }
  const detected = detect(address);
  if (!detected || !URL.canParse(detected.url)) {
    throw invalid(
      'A source is a local path that starts with "./" or "../", a registry address such as "namespace/name/system", or a URL such as "git::https://example.com/network.git".',
    );
  }
  const getter = forced ?? detected.getter;
  return {
    kind: 'remote',
    getter: getter ?? new URL(detected.url).protocol.slice(0, -1),
    forced: getter !== undefined,
    url: detected.url,
    subdirectory: inside(posix.join(detected.inner ?? '', subdirectory)),
  };
}

/** The normal form, which modules.json holds. */
export function sourceText(source: ModuleSource): string {
  if (source.kind === 'local') {
    const path = posix.normalize(source.path).replace(/\/$/, '');
    if (path === '.' || path === '..') return `${path}/`;
    return path.startsWith('../') ? path : `./${path}`;
  }
  const folder = source.subdirectory === '' ? '' : `//${source.subdirectory}`;
  if (source.kind === 'registry') return `${source.host}/${source.name}${folder}`;
  return (source.forced ? `${source.getter}::` : '') + source.url.replace(/(?=\?)|$/, () => folder);
}
