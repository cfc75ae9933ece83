// What the registries of modules and of providers share: discovery, tokens and answers in JSON.
import { fetchText, isArtifactError, redactUrls, type TextResponse } from '@clusterkit/artifacts';
import type { Environment } from '../provider/provider.ts';

/** In a variable's name, `_` stands for a dot and `__` for a dash. */
export function tokenFor(host: string, env: Environment): string | undefined {
  const hostOf = (name: string): string =>
    name.slice('TF_TOKEN_'.length).replaceAll('__', '-').replaceAll('_', '.').toLowerCase();
  return Object.entries(env).find(([name]) => name.startsWith('TF_TOKEN_') && hostOf(name) === host)?.[1] || undefined;
}

export function field(json: unknown, name: string): unknown {
  return typeof json === 'object' && json !== null ? Reflect.get(json, name) : undefined;
}

export function itemsOf(json: unknown): readonly unknown[] {
  return Array.isArray(json) ? json : [];
}

export function stringsOf(json: unknown, name?: string): string[] {
  return itemsOf(json)
    .map((item) => (name === undefined ? item : field(item, name)))
    .filter((text) => typeof text === 'string');
}

export function jsonOf({ text, url }: TextResponse): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new Error(`the answer of ${redactUrls(url)} is not JSON`);
  }
}

export interface ServiceOptions {
  readonly env?: Environment;
  readonly signal?: AbortSignal;
  /** By host. `TF_TOKEN_*` comes first. */
  readonly tokens?: ReadonlyMap<string, string>;
}

export class ServiceClient {
  readonly #options: ServiceOptions;
  /** By URL: many calls tend to ask the same. */
  readonly #answers = new Map<string, TextResponse>();

  constructor(options: ServiceOptions) {
    this.#options = options;
  }

  async discover(host: string, kind: 'module' | 'provider'): Promise<URL> {
    const absent = `${host} is not a ${kind} registry`;
    const answer = await this.get(host, new URL(`https://${host}/.well-known/terraform.json`), absent);
    const service = field(jsonOf(answer), `${kind}s.v1`);
    if (typeof service !== 'string' || !URL.canParse(service, answer.url)) throw new Error(absent);
    return new URL(service.replace(/\/?$/, '/'), answer.url);
  }

  async get(host: string, url: URL, ifAbsent: string): Promise<TextResponse> {
    const answer = await this.find(host, url);
    if (!answer) throw new Error(ifAbsent);
    return answer;
  }

  /** Undefined when the server has no such document. */
  async find(host: string, url: URL): Promise<TextResponse | undefined> {
    const { env = {}, signal, tokens } = this.#options;
    // The registry itself names its service's address, which may be on another host, but never gets a token in the clear.
    const token = url.protocol === 'https:' ? (tokenFor(host, env) ?? tokens?.get(host)) : undefined;
    try {
      const answer = this.#answers.get(url.href) ?? (await fetchText({ url: url.href, token, env, signal }));
      this.#answers.set(url.href, answer);
      return answer;
    } catch (error) {
      const status = isArtifactError(error) ? error.status : undefined;
      if (status === 404) return undefined;
      if (status !== 401 && status !== 403) throw error;
      const variable = `TF_TOKEN_${host.replaceAll('-', '__').replaceAll('.', '_')}`;
      throw new Error(
        `the registry refused access (${status}). Put a valid token in ${variable}, or in a credentials block of the CLI configuration`,
      );
    }
  }
}
