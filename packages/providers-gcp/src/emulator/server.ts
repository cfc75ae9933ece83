import { once } from 'node:events';
import { createServer } from 'node:http';
import type { IncomingMessage, Server, ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Reply } from './cloud.ts';
import { jsonReply } from './dispatch.ts';
import type { Dispatcher, LoggedRequest } from './dispatch.ts';
import { ApiError, EmulatorError, invalid } from './errors.ts';
import { MAX_BODY_BYTES, tooLarge } from './storage/uploads.ts';

export const LOOPBACK = '127.0.0.1';

function readBody(request: IncomingMessage): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    request.on('data', (chunk: Buffer) =>
      (size += chunk.length) > MAX_BODY_BYTES ? reject(tooLarge()) : chunks.push(chunk),
    );
    request.on('end', () => resolve(Buffer.concat(chunks))).on('error', reject);
  });
}

function refusalFor(error: unknown): Reply {
  let refusal = new ApiError(500, 'internalError', `A fault in the emulator: ${String(error)}`);
  if (error instanceof ApiError) refusal = error;
  else if (error instanceof URIError) refusal = invalid('The path is not valid percent-encoded text.');
  return jsonReply(refusal.body, { status: refusal.code, headers: {} });
}

export function httpServer(dispatcher: Dispatcher, record: (request: LoggedRequest) => void): Server {
  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method = 'GET', headers } = request;
    const origin = `http://${LOOPBACK}:${request.socket.localPort}`;
    const url = new URL(request.url?.startsWith('/') ? origin + request.url : origin);
    const log: LoggedRequest = {
      id: '',
      method,
      path: url.pathname,
      query: Object.fromEntries(url.searchParams),
      status: 0,
    };
    const reply = await readBody(request)
      .then((bytes) => dispatcher.answer({ method, url, headers, bytes }, log))
      .catch(refusalFor);
    log.status = reply?.status ?? 0;
    record(log);
    if (reply === undefined) return void response.destroy();
    response.writeHead(reply.status, { ...reply.headers, 'content-length': reply.bytes?.length ?? 0 }).end(reply.bytes);
  }
  // With a keep-alive timeout, a client could send on a connection just as it closes, and see a fault that nobody injected.
  const server = createServer(
    { keepAliveTimeout: 0 },
    (request, response) => void serve(request, response).catch(() => response.destroy()),
  );
  // Named as HTTPS_PROXY, the emulator keeps Google's provider from reaching Google. It would retry a plain hang-up.
  return server.on('connect', (_, socket) =>
    socket
      .on('error', () => {})
      .end('HTTP/1.1 403 Forbidden\r\n\r\n')
      .resume(),
  );
}

/** Gives the port. */
export async function listen(server: Server, port: number): Promise<number> {
  try {
    await once(server.listen(port, LOOPBACK), 'listening');
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new EmulatorError(`Cannot listen on ${LOOPBACK}:${port} (${code}). Choose another port.`);
  }
  return (server.address() as AddressInfo).port;
}

export async function stop(server: Server): Promise<void> {
  const closed = once(server.close(), 'close');
  server.closeAllConnections();
  await closed;
}
