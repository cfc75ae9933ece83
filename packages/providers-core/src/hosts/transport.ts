import { once } from 'node:events';
import { connect } from 'node:net';
import type { Duplex } from 'node:stream';
import { basicAuthorization } from '../base64.ts';
import { endpointText, LastingError } from './target.ts';
import type { Endpoint, HttpProxy } from './target.ts';

async function throughProxy(endpoint: Endpoint, proxy: HttpProxy, signal: AbortSignal): Promise<Duplex> {
  const { request } = await import('node:http');
  const path = endpointText(endpoint);
  const headers: Record<string, string> = { host: path };
  if (proxy.user !== undefined) headers['proxy-authorization'] = basicAuthorization(proxy.user, proxy.password);
  const socket = await openSocket(proxy, undefined, signal);
  return new Promise((resolve, reject) => {
    request({ method: 'CONNECT', path, headers, signal, createConnection: () => socket })
      .on('connect', ({ statusCode }, _socket, head) => {
        if (statusCode === 200) {
          socket.unshift(head);
          return resolve(socket);
        }
        socket.destroy();
        const answer = `the proxy ${endpointText(proxy)} answered with status ${statusCode}`;
        reject(
          statusCode === 407 ? new LastingError(`Check the proxy's user and password: ${answer}.`) : new Error(answer),
        );
      })
      .on('error', reject)
      .end();
  });
}

/** ssh2 writes each packet in three pieces. What it writes in one tick goes out in one system call. */
function gatherWrites(socket: Duplex): Duplex {
  const write = socket.write.bind(socket) as (...args: unknown[]) => boolean;
  socket.write = (...args: unknown[]): boolean => {
    if (socket.writableCorked === 0) {
      socket.cork();
      process.nextTick(() => socket.uncork());
    }
    return write(...args);
  };
  return socket;
}

/** A TCP connection without Nagle's delay, which would add about 90 ms to every command. */
export async function openSocket(
  endpoint: Endpoint,
  proxy: HttpProxy | undefined,
  signal: AbortSignal,
): Promise<Duplex> {
  if (proxy) return throughProxy(endpoint, proxy, signal);
  const socket = connect({ host: endpoint.host, port: endpoint.port, noDelay: true });
  try {
    await once(socket, 'connect', { signal });
    return gatherWrites(socket);
  } catch (error) {
    socket.destroy();
    throw error;
  }
}
