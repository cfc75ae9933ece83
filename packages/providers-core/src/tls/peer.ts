import type { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { isIP } from 'node:net';
import { connect, type TLSSocket } from 'node:tls';
import { createHttpClient } from '@clusterkit/artifacts/internal';
import type { Environment } from '@clusterkit/graph/provider';

export interface PeerOptions {
  readonly verify: boolean;
  /** The proxy settings, for an https:// address. */
  readonly env: Environment;
  readonly signal: AbortSignal;
}

const handshakeTimeoutMs = 30_000;

/** Only what the peer sent: `getPeerCertificate` would add a root from our own trust store. */
function chainOf(socket: TLSSocket): Buffer[] {
  const chain: Buffer[] = [];
  let next: X509Certificate | undefined = socket.getPeerX509Certificate();
  for (; next; next = next.issuerCertificate) chain.push(next.raw);
  return chain;
}

async function overTls(url: URL, { verify, signal }: PeerOptions): Promise<Buffer[]> {
  if (url.port === '') throw new Error('a tls:// address needs a port');
  const host = url.hostname.replace(/^\[|\]$/g, '');
  const servername = isIP(host) ? undefined : host;
  const socket = connect({ host, port: Number(url.port), servername, rejectUnauthorized: verify });
  socket.setTimeout(handshakeTimeoutMs, () => socket.destroy(new Error('no answer in 30 seconds')));
  try {
    await once(socket, 'secureConnect', { signal });
    return chainOf(socket);
  } finally {
    socket.destroy();
  }
}

async function overHttps(url: URL, { verify, env, signal }: PeerOptions): Promise<Buffer[]> {
  const client = await createHttpClient({ env, signal });
  const stream = client.stream(url, {
    throwHttpErrors: false,
    maxRedirects: 10,
    https: { rejectUnauthorized: verify },
    hooks: {
      beforeRequest: [
        // The shared agent resumes TLS sessions, and a resumed session shows no certificates.
        (options): void => {
          options.agent = { https: options.agent.https ?? false, http: options.agent.http };
        },
      ],
    },
  });
  try {
    return await new Promise((resolve, reject) => {
      stream.on('error', reject).on('response', ({ socket }: IncomingMessage) => {
        if ('encrypted' in socket) resolve(chainOf(socket as TLSSocket));
        else reject(new Error('it redirects to an address without TLS'));
      });
    });
  } finally {
    stream.destroy();
  }
}

/** The certificates that a server presents, in DER, its own first. */
export function peerCertificates(url: URL, options: PeerOptions): Promise<Buffer[]> {
  return url.protocol === 'tls:' ? overTls(url, options) : overHttps(url, options);
}
