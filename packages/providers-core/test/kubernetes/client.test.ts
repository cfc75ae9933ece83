// Answers that a real API server seldom gives, from a stand-in. client.lab.test.ts uses the real one.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { project } from '../../../../test/cli.ts';
import { issueLeaf, newAuthority } from '../../../../test/lab/certificates.ts';
import { apiPath, KubernetesClient } from '../../src/kubernetes/index.ts';

const authority = await newAuthority('test');
const { certificate, key } = await issueLeaf(authority, { commonName: 'api' }, ['127.0.0.1']);
const apiVersion = 'client.authentication.k8s.io/v1';

async function serve(handle, login = {}, prefix = '') {
  const requests = [];
  const server = createServer({ cert: certificate, key }, (request, response) => {
    requests.push(request);
    handle(response, requests.length, request);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const target = { server: `127.0.0.1:${server.address().port}${prefix}`, certificateAuthority: authority.certificate };
  const client = new KubernetesClient({ ...target, ...login });
  onTestFinished(() => {
    client.close();
    server.close().closeAllConnections();
  });
  return { client, requests };
}

const busy = (response, seconds = '0') => response.writeHead(429, { 'retry-after': seconds }).end('{"message":"busy"}');

test('a 429 is tried again only with Retry-After, and only so often', async () => {
  const recovering = await serve((response, count) => (count < 3 ? busy(response) : response.end('{"a":1}')));
  expect(await recovering.client.get('/x')).toEqual({ a: 1 });

  const stuck = await serve((response) => busy(response));
  await expect(stuck.client.get('/x', { retries: 2 })).rejects.toThrow('status 429: busy');
  expect(stuck.requests).toHaveLength(3);

  const budget = await serve((response) => response.writeHead(429).end());
  await expect(budget.client.get('/x')).rejects.toMatchObject({ status: 429 });
  expect(budget.requests).toHaveLength(1);
});

test('a signal ends a request and a wait, with its own reason', async () => {
  for (const answer of [() => {}, (response) => busy(response, '30')]) {
    const stop = new AbortController();
    const { client } = await serve((response) => {
      answer(response);
      setTimeout(() => stop.abort(new Error('enough')), 50);
    });
    await expect(client.get('/x', { signal: stop.signal })).rejects.toThrow('enough');
  }
});

test('a redirect is not followed, and no error holds the token', async () => {
  const answers = [
    (response) => response.writeHead(302, { location: '/y' }).end(),
    (response) => response.destroy(),
    () => {},
  ];
  for (const answer of answers) {
    const { client, requests } = await serve(answer, { token: 'hunter2' });
    const error = await client.get('/x', { timeoutMs: 500 }).catch((thrown) => thrown);
    expect(error.name).toBe('KubernetesError');
    expect(inspect(error, { depth: 9 })).not.toContain('hunter2');
    expect(requests.map(({ url }) => url)).not.toContain('/y');
  }
});

test("names stay inside their part of the path, under the server's own", async () => {
  const { client, requests } = await serve((response) => response.end('{}'), {}, '/k8s/');
  await client.get(apiPath`/nodes/${'a/../b?c#d'}`, { query: { labelSelector: 'a=b&c', unset: undefined } });
  expect(requests[0].url).toBe('/k8s/nodes/a%2F..%2Fb%3Fc%23d?labelSelector=a%3Db%26c');
  for (const name of ['', '.', '..']) expect(() => apiPath`/nodes/${name}`).toThrow('cannot be the name');
});

test.each(['', ' ', 'http://127.0.0.1:1', 'https://user:secret@127.0.0.1:1'])(
  'the address "%s" is refused',
  (server) => {
    expect(() => new KubernetesClient({ server })).toThrow('The address of the Kubernetes API server');
  },
);

test('a credential program runs once for many requests, and again after a 401', async () => {
  const runs = join(project(), 'runs');
  const script = `printf x >>"$0"; read -r token <"$0"
    printf '{"apiVersion":"${apiVersion}","kind":"ExecCredential","status":{"token":"%s"}}' "$token"`;
  const exec = { apiVersion, command: '/bin/sh', args: ['-c', script, runs] };
  const { client, requests } = await serve((response, count) => response.writeHead(count === 4 ? 401 : 200).end('{}'), {
    exec,
  });
  await Promise.all([client.get('/a'), client.get('/b'), client.get('/c')]);
  await client.get('/d');
  expect(requests.map(({ headers }) => headers.authorization.slice('Bearer '.length))).toEqual([
    'x',
    'x',
    'x',
    'x',
    'xx',
  ]);
  expect(readFileSync(runs, 'utf8')).toBe('xx');
});

test.each([
  [{ command: '/no/such/program' }, 'was not found'],
  [{ command: '/bin/sh', args: ['-c', 'echo hunter2; echo log in first >&2; exit 3'] }, 'failed (3). log in first'],
  [{ command: '/bin/sh', args: ['-c', 'echo hunter2'] }, 'did not print an ExecCredential'],
])('a failing credential program is explained: %j', async (exec, message) => {
  const { client, requests } = await serve(() => {}, { exec: { apiVersion, ...exec } });
  const error = await client.get('/x').catch((thrown) => thrown);
  expect(error.message).toContain(message);
  expect(error.message).not.toContain('hunter2');
  expect(requests).toEqual([]);
});

test('after a reset a read is repeated, and a write is not', async () => {
  const flaky = () => serve((response, count) => (count === 1 ? response.destroy() : response.end('{}')));
  expect(await (await flaky()).client.get('/x')).toEqual({});
  await expect((await flaky()).client.create('/x', {})).rejects.toMatchObject({ reason: 'ECONNRESET' });
});

test('a client key that cannot be read is named as the cause', async () => {
  const login = { clientCertificate: certificate, clientKey: key.replaceAll('\n', '\r') };
  const { client } = await serve((response) => response.end('{}'), login);
  await expect(client.get('/api')).rejects.toThrow('the client certificate or key is unusable');
});
