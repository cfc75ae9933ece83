import { readFile } from 'node:fs/promises';
import type { Agent, AgentOptions } from 'node:http';
import type { Agent as SecureAgent } from 'node:https';
import type { Got } from 'got';
import { proxyFor, type Environment } from './proxy.ts';

export interface HttpClientOptions {
  /** Where the proxy settings and `SSL_CERT_FILE` are read. Empty by default. */
  readonly env?: Environment;
  readonly signal?: AbortSignal;
}

export const USER_AGENT: string = 'clusterkit';
export const CONNECT_MS: number = 30_000;
export const SILENCE_MS: number = 120_000;

/** Undefined when Node's own list is all. */
export async function trustedCertificates({ SSL_CERT_FILE: file }: Environment): Promise<string[] | undefined> {
  return file ? [...(await import('node:tls')).rootCertificates, await readFile(file, 'utf8')] : undefined;
}

export async function proxyAgents(proxy: URL, options?: AgentOptions): Promise<{ http: Agent; https: SecureAgent }> {
  const [{ HttpProxyAgent }, { HttpsProxyAgent }] = await Promise.all([
    import('http-proxy-agent'),
    import('https-proxy-agent'),
  ]);
  return { http: new HttpProxyAgent(proxy, options), https: new HttpsProxyAgent(proxy, options) };
}

/**
 * got, loaded on first use, with proxy settings, time limits for connecting and for silence, and no retries.
 * It drops `authorization` and `cookie` when a redirect leaves the host.
 */
export async function createHttpClient({ env = {}, signal }: HttpClientOptions = {}): Promise<Got> {
  const [{ got }, certificateAuthority] = await Promise.all([import('got'), trustedCertificates(env)]);
  return got.extend({
    signal,
    https: certificateAuthority ? { certificateAuthority } : {},
    headers: { 'user-agent': USER_AGENT },
    retry: { limit: 0 },
    timeout: { lookup: CONNECT_MS, connect: CONNECT_MS, secureConnect: CONNECT_MS, socket: SILENCE_MS },
    hooks: {
      // Runs again after each redirect, whose host may need another route.
      beforeRequest: [
        async (options): Promise<void> => {
          const proxy = proxyFor(new URL(options.url ?? ''), env);
          options.agent = proxy ? await proxyAgents(proxy) : { http: undefined, https: undefined };
        },
      ],
    },
  });
}
