import { createHash, randomBytes } from 'node:crypto';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { createHttpClient } from '../src/http-client.ts';
import { download, fetchText } from '../src/index.ts';
import { proxyFor } from '../src/proxy.ts';
import { loopbackIdentity, scratch, serve } from './fixtures.ts';

const content = randomBytes(300_000);
const sha256 = createHash('sha256').update(content).digest('hex');
const get = (url, options = {}) => download({ url, cacheDirectory: scratch(), retryDelayMs: 1, ...options });
const whole = (_, response) => response.end(content);

function cut(response) {
  response.writeHead(200, { 'content-length': content.length, etag: '"v1"' });
  response.write(content.subarray(0, 100_000), () => setTimeout(() => response.destroy(), 50));
}

test('downloads once, and again only if the cached file is damaged', async () => {
  const { url, requests } = await serve(whole);
  const progress = [];
  const options = { sha256, cacheDirectory: scratch(), onProgress: (step) => progress.push(step) };
  const first = await get(url, options);
  expect(progress.at(-1)).toEqual({ received: content.length, total: content.length });
  expect(await get(url, options)).toEqual(first);
  expect(requests).toHaveLength(1);
  writeFileSync(first.path, 'damaged');
  expect(readFileSync((await get(url, options)).path).equals(content)).toBe(true);
});

test('an answer that is read whole is cut off at the limit, once decompressed', async () => {
  const bomb = Buffer.concat(Array(40).fill(gzipSync(Buffer.alloc(2 ** 23))));
  const { url } = await serve((_, response) =>
    response.writeHead(200, { 'content-encoding': 'gzip', 'content-length': bomb.length }).end(bomb),
  );
  await expect((await createHttpClient())(url, { responseType: 'buffer' })).rejects.toThrow('limit of 256 MiB');
});

test('resumes a broken transfer, and waits out a busy server', async () => {
  const { url, requests } = await serve((request, response, count) => {
    if (count < 3) return count === 1 ? cut(response) : response.writeHead(503).end();
    const start = Number(/\d+/.exec(request.headers.range)[0]);
    response.writeHead(206, { 'content-range': `bytes ${start}-${content.length - 1}/${content.length}` });
    response.end(content.subarray(start));
  });
  expect(readFileSync((await get(url)).path).equals(content)).toBe(true);
  expect(requests[2].headers).toMatchObject({ 'if-range': '"v1"', range: expect.stringMatching(/^bytes=[1-9]/) });
});

test('starts over when the server ignores the range', async () => {
  const { url } = await serve((request, response, count) => (count === 1 ? cut(response) : whole(request, response)));
  expect(readFileSync((await get(url, { sha256 })).path).equals(content)).toBe(true);
});

test.each([
  ['checksum-mismatch', whole, { sha256: '0'.repeat(64) }],
  ['too-large', whole, { maxBytes: 1000 }],
  ['too-large', (_, response) => response.write(content), { maxBytes: 1000 }],
  ['http-status', (_, response) => response.writeHead(404).end(), {}],
  ['network', (_, response) => cut(response), { retries: 1 }],
  ['network', (request) => request.socket.destroy(), {}],
])('fails with %s, keeps nothing and shows no credential', async (code, handler, options) => {
  const { host } = await serve(handler);
  const cacheDirectory = scratch();
  const url = `http://user:hunter2@${host}/file?signature=hunter2`;
  const error = await get(url, { cacheDirectory, ...options }).catch((caught) => caught);
  expect(error).toMatchObject({ code });
  expect(inspect(error, { depth: null })).not.toContain('hunter2');
  expect(readdirSync(join(cacheDirectory, 'sha256'))).toEqual([]);
});

test('stops when it is told to', async () => {
  const controller = new AbortController();
  const { url } = await serve((_, response) => response.write('start'));
  await expect(get(url, { signal: controller.signal, onProgress: () => controller.abort() })).rejects.toMatchObject({
    name: 'AbortError',
  });
});

test('sends credentials to their own host only', async () => {
  const other = await serve((_, response) => response.end('there'));
  const own = await serve((_, response) => response.writeHead(302, { location: other.url }).end());
  expect((await fetchText({ url: own.url, token: 't' })).text).toBe('there');
  await fetchText({ url: `http://u:p@${own.host}` });
  expect(own.requests.map(({ headers }) => headers.authorization)).toEqual(['Bearer t', 'Basic dTpw']);
  expect(other.requests.map(({ headers }) => headers.authorization)).toEqual([undefined, undefined]);
});

test('checks certificates, and does not follow https to http', async () => {
  const identity = loopbackIdentity();
  const plain = await serve(whole);
  const { url } = await serve((_, response) => response.writeHead(302, { location: plain.url }).end(), identity);
  const env = { SSL_CERT_FILE: join(scratch(), 'ca.pem') };
  writeFileSync(env.SSL_CERT_FILE, identity.cert);
  await expect(fetchText({ url })).rejects.toThrow(/self.signed certificate/);
  await expect(fetchText({ url, env })).rejects.toThrow('from https to plain http');
  expect(plain.requests).toEqual([]);
});

test('goes through the proxy of the given environment', async () => {
  const identity = loopbackIdentity();
  const secure = await serve(whole, identity);
  const proxy = await serve((request, response) => response.end(request.url));
  let tunnels = 0;
  proxy.server.on('connect', (_, client) => {
    tunnels++;
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    const upstream = connect(secure.server.address().port, '127.0.0.1').on('error', () => client.destroy());
    client
      .on('error', () => upstream.destroy())
      .pipe(upstream)
      .pipe(client);
  });
  const env = { http_proxy: proxy.host, HTTPS_PROXY: proxy.url, SSL_CERT_FILE: join(scratch(), 'ca.pem') };
  writeFileSync(env.SSL_CERT_FILE, identity.cert);
  expect((await fetchText({ url: 'http://files.invalid/a', env })).text).toBe('http://files.invalid/a');
  // Only a handshake through the tunnel can find that the certificate is for another name.
  await expect(fetchText({ url: 'https://files.invalid/a', env })).rejects.toThrow(/does not match certificate/);
  const client = await createHttpClient({ env });
  const anyName = { https: { checkServerIdentity: () => undefined } };
  tunnels = 0;
  for (const name of ['a', 'b', 'c']) await client(`https://files.invalid/${name}`, anyName);
  expect([secure.requests.length, tunnels]).toEqual([3, 1]);
});

test.each([
  ['https://a.example', '', true],
  ['https://127.0.0.2', '', false],
  ['https://a.example', '*', false],
  ['https://b.a.example', 'x, a.example', false],
  ['https://ba.example', 'a.example', true],
  ['https://a.example', '.a.example', true],
  ['https://a.example', 'a.example:443', false],
  ['https://a.example', 'a.example:8443', true],
  ['https://10.1.2.3', '10.0.0.0/8', false],
  ['https://[fd00::1]', 'fd00::1', false],
])('%s with NO_PROXY=%s', (url, exempt, proxied) => {
  expect(proxyFor(new URL(url), { HTTPS_PROXY: 'proxy.example:3128', NO_PROXY: exempt }) !== undefined).toBe(proxied);
});
