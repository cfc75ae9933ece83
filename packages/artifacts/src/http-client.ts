import { readFile } from 'node:fs/promises';
import type { Agents, Got } from 'got';
import { proxyFor, type Environment } from './proxy.ts';

export interface HttpClientOptions {
  /** Where the proxy settings and `SSL_CERT_FILE` are read. Empty by default. */
  readonly env?: Environment;
  readonly signal?: AbortSignal;
}

async function proxyAgents(proxy: URL): Promise<Agents> {
  const [{ HttpProxyAgent }, { HttpsProxyAgent }] = await Promise.all([
    import('http-proxy-agent'),
    import('https-proxy-agent'),
  ]);
  // As in Node's own agent. Otherwise every request would pay for a tunnel and a TLS handshake.
  const reuse = { keepAlive: true, timeout: 5000 };
  return { http: new HttpProxyAgent(proxy), https: new HttpsProxyAgent(proxy, reuse) };
}

/**
 * got, loaded on first use, with proxy settings, time limits for connecting and for silence, and no retries.
 * It drops `authorization` and `cookie` when a redirect leaves the host.
 */
export async function createHttpClient({ env = {}, signal }: HttpClientOptions = {}): Promise<Got> {
  const [{ got }, tls] = await Promise.all([import('got'), import('node:tls')]);
  const trusted = env['SSL_CERT_FILE'];
  const agents = new Map<string, Promise<Agents>>();
  return got.extend({
    signal,
    https: trusted ? { certificateAuthority: [...tls.rootCertificates, await readFile(trusted, 'utf8')] } : {},
    headers: { 'user-agent': 'clusterkit' },
    retry: { limit: 0 },
    timeout: { lookup: 30_000, connect: 30_000, secureConnect: 30_000, socket: 120_000 },
    hooks: {
      // Runs again after each redirect, whose host may need another route.
      beforeRequest: [
        async (options): Promise<void> => {
          const proxy = proxyFor(new URL(options.url ?? ''), env);
          if (proxy && !agents.has(proxy.href)) agents.set(proxy.href, proxyAgents(proxy));
          options.agent = (proxy && (await agents.get(proxy.href))) ?? { http: undefined, https: undefined };
        },
      ],
    },
  });
}
