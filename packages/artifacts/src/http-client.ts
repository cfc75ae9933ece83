import { readFile } from 'node:fs/promises';
import type { Agents, CancelableRequest, Got, HandlerFunction } from 'got';
import { ArtifactError } from './error.ts';
import { proxyFor, type Environment } from './proxy.ts';

export interface HttpClientOptions {
  /** Where the proxy settings and `SSL_CERT_FILE` are read. Empty by default. */
  readonly env?: Environment;
  readonly signal?: AbortSignal;
}

const MAX_ANSWER_MIB = 256;

/** For an answer that is read whole, as it is once decompressed. A stream's reader sets its own limit. */
async function bounded(request: CancelableRequest): Promise<unknown> {
  let isTooLarge = false;
  void request.on('downloadProgress', ({ transferred }) => {
    isTooLarge = transferred > MAX_ANSWER_MIB * 2 ** 20;
    if (isTooLarge) request.cancel();
  });
  return request.catch((error: unknown) => {
    throw isTooLarge ? new ArtifactError('too-large', `its body passes the limit of ${MAX_ANSWER_MIB} MiB`) : error;
  });
}

const boundAnswers = ((options, next) =>
  options.isStream ? next(options) : bounded(next(options) as CancelableRequest)) as HandlerFunction;

async function proxyAgents(proxy: URL): Promise<Agents> {
  const [{ HttpProxyAgent }, { HttpsProxyAgent }] = await Promise.all([
    import('http-proxy-agent'),
    import('https-proxy-agent'),
  ]);
  // Without reuse, every request would pay for a tunnel and a TLS handshake.
  const https = new HttpsProxyAgent(proxy, { keepAlive: true });
  // An idle tunnel is closed when Node's own agent would close it. The constructor drops this option.
  https.options.timeout = 5000;
  return { http: new HttpProxyAgent(proxy), https };
}

/**
 * got, loaded on first use, with proxy settings, time limits for connecting and for silence, a limit on answers, and no retries.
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
    handlers: [boundAnswers],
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
