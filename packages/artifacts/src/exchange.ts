import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { CONNECT_MS, proxyAgents, SILENCE_MS, trustedCertificates, USER_AGENT } from './http-client.ts';
import { proxyFor, type Environment } from './proxy.ts';

export interface ExchangeRequest {
  readonly method: string;
  readonly headers: Readonly<Record<string, string | undefined>>;
  readonly body?: string | Uint8Array;
  readonly signal?: AbortSignal;
  /** For the whole exchange, in milliseconds. */
  readonly timeout?: number;
}

export interface ExchangeResponse {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  readonly body: Buffer;
}

/** Resolves with an answer of any status. Rejects with Node's own error when there is none, or only a part. */
export type Exchange = (url: URL, request: ExchangeRequest) => Promise<ExchangeResponse>;

function collect(response: IncomingMessage, done: (answer: ExchangeResponse) => void): IncomingMessage {
  const pieces: Buffer[] = [];
  return response
    .on('data', (piece: Buffer) => pieces.push(piece))
    .on('end', () => done({ status: response.statusCode!, headers: response.headers, body: Buffer.concat(pieces) }));
}

/**
 * For APIs that take hundreds of small calls, where got would cost more than the calls do. It has the proxies, trust
 * and time limits of `createHttpClient`, keeps connections open, and follows no redirect.
 */
export async function createExchange(env: Environment): Promise<Exchange> {
  const ca = await trustedCertificates(env);
  const agents = new Map<string, ReturnType<typeof proxyAgents>>();
  const agentsFor = (proxy: URL): ReturnType<typeof proxyAgents> => {
    if (!agents.has(proxy.href)) agents.set(proxy.href, proxyAgents(proxy, { keepAlive: true }));
    return agents.get(proxy.href)!;
  };
  const transports: { http?: typeof import('node:http').request; https?: typeof import('node:https').request } = {};

  return async (url, { method, headers: given, body, signal, timeout }) => {
    const scheme = url.protocol === 'https:' ? 'https' : 'http';
    const send = (transports[scheme] ??= (
      await (scheme === 'https' ? import('node:https') : import('node:http'))
    ).request);
    const proxy = proxyFor(url, env);
    const agent = proxy && (await agentsFor(proxy))[scheme];
    const all = { 'user-agent': USER_AGENT, 'content-length': body && Buffer.byteLength(body), ...given };
    const headers = Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined && value !== ''));
    let timer: NodeJS.Timeout | undefined;
    try {
      return await new Promise((resolve, reject) => {
        const request = send(url, { method, headers, agent, ca, signal, timeout: CONNECT_MS });
        const giveUp = (): void => {
          reject(Object.assign(new Error('Timeout awaiting an answer'), { code: 'ETIMEDOUT' }));
          request.destroy();
        };
        if (timeout !== undefined) timer = setTimeout(giveUp, timeout);
        // This limit takes the place of the first once there is a connection.
        request.setTimeout(SILENCE_MS, giveUp);
        request.on('error', reject).on('response', (response) => collect(response, resolve).on('error', reject));
        request.end(body);
      });
    } finally {
      clearTimeout(timer);
    }
  };
}
