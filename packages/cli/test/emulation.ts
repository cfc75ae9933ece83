import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect } from 'vitest';

export function example(name: string): Record<string, string> {
  return { 'main.tf': readFileSync(join(import.meta.dirname, '../../../examples', name, 'main.tf'), 'utf8') };
}

/** A server that stands where Google would be, as proxy and as metadata server. A test that reaches it fails. */
export function useDecoy() {
  const reached: string[] = [];
  const server = createServer((socket) =>
    socket.once('data', (bytes) => {
      reached.push(bytes.toString().split('\r\n')[0]!);
      socket.end('HTTP/1.1 403 Forbidden\r\n\r\n');
    }),
  );
  beforeAll(() => once(server.listen(0, '127.0.0.1'), 'listening'));
  afterEach(() => expect(reached.splice(0)).toEqual([]));
  afterAll(() => void server.close());
  const host = () => `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const env = (home: string): Record<string, string | undefined> => ({
    HOME: home,
    GCE_METADATA_HOST: host(),
    HTTPS_PROXY: `http://${host()}`,
    NO_PROXY: '127.0.0.1',
  });
  return { host, env };
}
