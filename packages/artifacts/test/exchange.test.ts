import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { createExchange } from '../src/index.ts';

const get = { method: 'GET', headers: {} };

async function serve(handler) {
  const server = createServer(handler).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return new URL(`http://127.0.0.1:${server.address().port}/`);
}

test('sends a body with any method, and gives a redirect as it is', async () => {
  const url = await serve(async (request, response) => {
    const seen = { body: await text(request), names: Object.keys(request.headers).sort() };
    response.writeHead(302, { location: '/other' }).end(JSON.stringify(seen));
  });
  const exchange = await createExchange({});
  const answer = await exchange(url, { method: 'DELETE', headers: { a: '1', b: undefined }, body: 'é' });
  expect([answer.status, answer.headers.location]).toEqual([302, '/other']);
  expect(JSON.parse(answer.body.toString())).toEqual({
    body: 'é',
    names: ['a', 'connection', 'content-length', 'host', 'user-agent'],
  });
});

test('keeps one connection, also to a proxy', async () => {
  const ports = new Set();
  const url = await serve((request, response) => {
    ports.add(request.socket.remotePort);
    response.end(request.url);
  });
  const exchange = await createExchange({ HTTP_PROXY: url.href });
  const paths = [];
  for (const target of [url, url, new URL('http://api.invalid/a'), new URL('http://api.invalid/b')]) {
    paths.push((await exchange(target, get)).body.toString());
  }
  expect(paths).toEqual(['/', '/', 'http://api.invalid/a', 'http://api.invalid/b']);
  expect(ports.size).toBe(2);
});

test('rejects for half an answer, a time limit and an abort', async () => {
  const url = await serve((request, response) => {
    response.writeHead(200, { 'content-length': 10 }).write('half', () => request.url === '/cut' && response.destroy());
  });
  const exchange = await createExchange({});
  await expect(exchange(new URL('cut', url), get)).rejects.toMatchObject({ code: 'ECONNRESET' });
  await expect(exchange(url, { ...get, timeout: 30 })).rejects.toMatchObject({ code: 'ETIMEDOUT' });
  await expect(exchange(url, { ...get, signal: AbortSignal.timeout(30) })).rejects.toMatchObject({ code: 'ABORT_ERR' });
});
