// The module registry protocol: discovery, a list of versions, and where one version can be fetched.
import { fetchText, isArtifactError, type TextResponse } from '@clusterkit/artifacts';
import type { Environment } from '../provider/provider.ts';
import type { RegistrySource, RemoteSource } from '../terraform/module-source.ts';
import { newestAllowed, type VersionConstraint } from '../versions.ts';
import { referredSource } from './package.ts';

/** In a variable's name, `_` stands for a dot and `__` for a dash. */
export function tokenFor(host: string, env: Environment): string | undefined {
  const hostOf = (name: string): string =>
    name.slice('TF_TOKEN_'.length).replaceAll('__', '-').replaceAll('_', '.').toLowerCase();
  return Object.entries(env).find(([name]) => name.startsWith('TF_TOKEN_') && hostOf(name) === host)?.[1] || undefined;
}

function field(json: unknown, name: string): unknown {
  return typeof json === 'object' && json !== null ? Reflect.get(json, name) : undefined;
}

function jsonOf({ text, url }: TextResponse): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new Error(`the answer of ${url} is not JSON`);
  }
}

export class RegistryClient {
  readonly #env: Environment;
  readonly #signal: AbortSignal | undefined;
  /** By URL: many calls tend to ask about the same module. */
  readonly #answers = new Map<string, TextResponse>();

  constructor({ env = {}, signal }: { readonly env?: Environment; readonly signal?: AbortSignal }) {
    this.#env = env;
    this.#signal = signal;
  }

  async resolve(
    { host, name }: RegistrySource,
    constraints: readonly VersionConstraint[],
  ): Promise<{ version: string; remote: RemoteSource }> {
    const service = await this.#discover(host);
    const listing = jsonOf(
      await this.#get(host, new URL(`${name}/versions`, service), 'the registry has no such module'),
    );
    const entries = field(field(field(listing, 'modules'), '0'), 'versions');
    const versions = (Array.isArray(entries) ? entries : [])
      .map((entry) => field(entry, 'version'))
      .filter((text) => typeof text === 'string');
    const version = newestAllowed(constraints, versions);
    if (version === undefined) {
      throw new Error(
        `no version meets the constraint; the newest release is ${newestAllowed([], versions) ?? 'none'}`,
      );
    }

    const answer = await this.#get(
      host,
      new URL(`${name}/${version}/download`, service),
      `the registry has no version ${version}`,
    );
    const location =
      answer.header('x-terraform-get') ?? (answer.text === '' ? undefined : field(jsonOf(answer), 'location'));
    if (typeof location !== 'string') throw new Error(`the registry did not say where version ${version} is`);
    return { version: version.replace(/^v/, ''), remote: referredSource(location, answer.url) };
  }

  async #discover(host: string): Promise<URL> {
    const absent = `${host} is not a module registry`;
    const answer = await this.#get(host, new URL(`https://${host}/.well-known/terraform.json`), absent);
    const service = field(jsonOf(answer), 'modules.v1');
    if (typeof service !== 'string' || !URL.canParse(service, answer.url)) throw new Error(absent);
    return new URL(service.replace(/\/?$/, '/'), answer.url);
  }

  async #get(host: string, url: URL, ifAbsent: string): Promise<TextResponse> {
    // The registry itself names its service's address, which may be on another host, but never gets a token in the clear.
    const token = url.protocol === 'https:' ? tokenFor(host, this.#env) : undefined;
    try {
      const answer =
        this.#answers.get(url.href) ??
        (await fetchText({ url: url.href, token, env: this.#env, signal: this.#signal }));
      this.#answers.set(url.href, answer);
      return answer;
    } catch (error) {
      const status = isArtifactError(error) ? error.status : undefined;
      const variable = `TF_TOKEN_${host.replaceAll('-', '__').replaceAll('.', '_')}`;
      if (status === 401 || status === 403)
        throw new Error(`the registry refused access (${status}). Put a valid token in ${variable}`);
      throw status === 404 ? new Error(ifAbsent) : error;
    }
  }
}
