import { createServer } from 'node:http';
import { connect } from 'node:net';
import type { TLSSocket } from 'node:tls';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { bodyLimit } from '../../src/http/request.ts';
import { applied, attempt, listening, pinned, serve, serveSecurely } from './scene.ts';

const get = (url: string, more = '') => `data "http" "a" {\n url = "${url}"\n ${more}\n}\n`;

test('retries a 503 and a broken connection', async () => {
  let calls = 0;
  const url = await serve((request, response) => {
    if (++calls === 1) response.writeHead(503).end();
    else if (calls === 2) request.socket.destroy();
    else response.end('done');
  });
  const { state } = await applied(get(url, 'retry {\n attempts = 2\n min_delay_ms = 1\n}'));
  expect([calls, state['data.http.a'].response_body]).toEqual([3, 'done']);
});

test('a failure does not print credentials', async () => {
  const url = await serve((_, response) => response.writeHead(500).end('marker'));
  const address = `${url.replace('//', '//user:marker@')}/marker?token=marker`;
  const source = `variable "url" {}\n${get('${var.url}')}`;
  const { code, text } = await attempt(source, undefined, { TF_VAR_url: address });
  expect(code).toBe(1);
  expect(text).toContain(`The GET to ${url} failed: the server answered with status 500.`);
  expect(text).not.toContain('marker');
});

test('does not take authorization along to another host', async () => {
  const other = await serve((request, response) => response.end(String(request.headers.authorization)));
  const url = await serve((_, response) => response.writeHead(302, { location: other }).end());
  const { state } = await applied(get(url, 'request_headers = { Authorization = "Bearer a" }'));
  expect(state['data.http.a'].response_body).toBe('undefined');
});

test.each(['identity', 'gzip'])('refuses a body past the limit, sent as %s', async (encoding) => {
  const bytes = Buffer.alloc(bodyLimit + 1);
  const body = encoding === 'gzip' ? gzipSync(bytes, { level: 1 }) : bytes;
  const url = await serve((_, response) => response.setHeader('content-encoding', encoding).end(body));
  expect((await attempt(get(url))).text).toContain('Response too large');
});

test('gives up on a silent server', async () => {
  const url = await serve(() => {});
  expect((await attempt(get(url, 'request_timeout_ms = 50'))).text).toMatch(/failed: Timeout .* 50ms/);
});

test('keeps bytes that are not text, with a warning', async () => {
  const url = await serve((_, response) => response.end(Buffer.of(0xff)));
  const { state, text } = await applied(get(url));
  expect(state['data.http.a'].response_body_base64).toBe('/w==');
  expect(text).toContain('not UTF-8');
});

test('verifies the server, and shows a client certificate', async () => {
  const { url, ca, cert, key } = await serveSecurely(
    (request, response) => response.end((request.socket as TLSSocket).getPeerX509Certificate()?.subject),
    { requestCert: true },
  );
  expect((await attempt(get(url))).text).toContain('self-signed certificate');
  const pems = Object.entries({ ca_cert_pem: ca, client_cert_pem: cert, client_key_pem: key });
  const { state } = await applied(get(url, pems.map(([name, pem]) => `${name} = ${JSON.stringify(pem)}`).join('\n')));
  expect(state['data.http.a'].response_body).toBe('CN=leaf');
});

test.each([
  ['~> 1.2', '/text', 0, 'Apply complete'],
  ['~> 1.2', '/binary', 1, 'text Content-Type'],
  ['~> 2.0', '/binary', 0, 'Apply complete'],
  ['~> 2.0', '/missing', 1, 'accepts only 200'],
  ['>= 1.0', '/missing', 0, 'Use response_body'],
])('pinned to %s, %s exits with %i', async (pin, path, code, message) => {
  const url = await serve((request, response) => {
    const type = request.url === '/binary' ? 'application/octet-stream' : 'application/json';
    response.writeHead(request.url === '/missing' ? 404 : 200, { 'content-type': type }).end('{}');
  });
  const result = await attempt(`${pinned('http', pin)}${get(url + path)}output "a" { value = data.http.a.body }`);
  expect(result).toMatchObject({ code, text: expect.stringContaining(message) });
  expect(result.text.includes('deprecated')).toBe(pin === '>= 1.0');
});

test('tls_certificate verifies by default, and goes through the configured proxy', async () => {
  const { url, port, ca } = await serveSecurely((_, response) => response.end());
  const fetching = (address: string, more = '') => `data "tls_certificate" "a" {\n url = "${address}"\n ${more}\n}`;
  for (const address of [url, url.replace('https', 'tls')]) {
    expect((await attempt(fetching(address))).text).toContain('self-signed certificate');
  }

  const asked: unknown[] = [];
  const proxy = createServer().on('connect', (request, socket) => {
    asked.push(request.url, atob(request.headers['proxy-authorization']!.slice('Basic '.length)));
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    const target = connect(port, '127.0.0.1');
    for (const end of [socket, target]) end.on('error', () => {});
    socket.pipe(target).pipe(socket);
  });
  const { state } = await applied(`
    provider "tls" {
      proxy {
        url      = "http://127.0.0.1:${await listening(proxy)}"
        username = "user"
        password = "p@ss%"
      }
    }
    ${fetching('https://site.test', 'verify_chain = false')}`);
  expect(asked).toEqual(['site.test:443', 'user:p@ss%']);
  expect(state['data.tls_certificate.a'].certificates).toMatchObject([{ cert_pem: ca }, { subject: 'CN=leaf' }]);
});
