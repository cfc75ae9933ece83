import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { project } from '../../../../test/cli.ts';
import { TokenCache } from '../../src/client/credentials.ts';
import { GoogleClient, type ClientOptions } from '../../src/client/index.ts';
import { emulated, externalAccount, jumpingClock } from '../provider/scene.ts';

type Answer = [status: number, body?: object, headers?: Record<string, string>];

/** Gives the answers in turn, and then the last one again. */
async function scripted(answers: Answer[], options: Partial<ClientOptions> = {}) {
  const seen: IncomingMessage[] = [];
  const server = createServer((request, response) => {
    const [status, body = {}, headers] = answers[seen.length] ?? answers.at(-1)!;
    seen.push(request);
    response.writeHead(status, headers).end(JSON.stringify(body));
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => server.close().closeAllConnections());
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const endpoints = Object.fromEntries(
    ['compute', 'container', 'iam_credentials'].map((name) => [name, `http://${host}/`]),
  );
  const env = { GCE_METADATA_HOST: host, ...options.env };
  const client = new GoogleClient({
    directory: project(),
    accessToken: 'secret',
    clock: jumpingClock(),
    endpoints,
    ...options,
    env,
  });
  return { client, seen };
}

const failure = (status: number, reason = '', message = ''): Answer => [
  status,
  { error: { message, errors: [{ reason }] } },
];

test.each([
  ['a read after 503', 'container', 'GET', failure(503), 2],
  ['a Compute create after 503', 'compute', 'POST', failure(503), 2],
  ['a create without a request id after 503', 'container', 'POST', failure(503), 1],
  ['a create after a rate limit', 'container', 'POST', failure(403, 'rateLimitExceeded'), 2],
  [
    'a create while the cluster is busy',
    'container',
    'POST',
    failure(400, '', 'Cluster is running incompatible operation x.'),
    2,
  ],
  [
    'a create while GKE upgrades the cluster',
    'container',
    'POST',
    failure(
      400,
      'failedPrecondition',
      'Operation x is currently upgrading cluster a. Please wait and try again once it is done.',
    ),
    2,
  ],
  ['a create after a used-up quota', 'compute', 'POST', failure(403, 'quotaExceeded'), 1],
  ['a redirect', 'compute', 'GET', [307, {}, { location: '/elsewhere' }] as Answer, 1],
] as const)('%s', async (_, service, method, answer, sends) => {
  const { client, seen } = await scripted([answer, [200]]);
  const succeeded = await client.mutate({ service, method, path: 'a' }).then(Boolean, () => false);
  expect([succeeded, seen.length]).toEqual([sends === 2, sends]);
  expect(new Set(seen.map(({ url }) => url)).size).toBe(1);
});

test('only an empty page token ends a list', async () => {
  const { client } = await scripted([
    [200, { items: [{ n: 1 }], nextPageToken: 'a' }],
    [200, { nextPageToken: 'b' }],
    [200, { items: [{ n: 2 }] }],
  ]);
  expect(await client.list({ service: 'compute', path: 'a' })).toEqual([{ n: 1 }, { n: 2 }]);
});

test.each([
  [
    'compute',
    'projects/p/zones/z/disks',
    { kind: 'compute#operation', name: 'o', selfLink: 'https://elsewhere.test/projects/p/zones/z/operations/o' },
    { status: 'DONE', error: { errors: [{ message: 'broke' }] } },
    '/projects/p/zones/z/operations/o',
  ],
  [
    'container',
    'projects/p/locations/l/clusters',
    { operationType: 'CREATE', name: 'o' },
    { status: 'DONE', statusMessage: 'broke' },
    '/projects/p/locations/l/operations/o',
  ],
  [
    'container',
    'projects/p/things',
    { name: 'operations/o' },
    { done: true, error: { code: 9, message: 'broke' } },
    '/operations/o',
  ],
] as const)('an operation of %s at %s is polled on its own endpoint', async (service, path, first, last, polled) => {
  const { client, seen } = await scripted([[200, first], [404], [200, last]]);
  await expect(client.mutate({ service, path })).rejects.toThrow(/The operation \S*operations\/o failed: broke/);
  expect(seen.slice(1).map(({ url }) => url)).toEqual([polled, polled]);
});

test('a token that an error quotes is hidden', async () => {
  const { client } = await scripted([failure(400, '', 'Bad header: Bearer secret')]);
  await expect(client.request({ service: 'compute', path: 'a' })).rejects.toThrow('Bearer (token)');
});

test('impersonation asks with the own token, and uses the one that it gets', async () => {
  const granted = { accessToken: 'granted', expireTime: '2100-01-01T00:00:00Z' };
  const options = { impersonate: 'a@p.iam.gserviceaccount.com', userProjectOverride: true };
  const { client, seen } = await scripted([[200, granted], [200]], options);
  await Promise.all([1, 2].map(() => client.request({ service: 'compute', path: 'projects/p' })));
  expect(seen.map(({ headers }) => headers.authorization)).toEqual([
    'Bearer secret',
    'Bearer granted',
    'Bearer granted',
  ]);
  expect(seen[1]!.headers['x-goog-user-project']).toBe('p');
});

test('a project in a domain is charged under its own id', async () => {
  const { client, seen } = await scripted([[200]], { userProjectOverride: true });
  await client.request({ service: 'compute', path: 'projects/example.com%3Ap/zones' });
  expect(seen[0]!.headers['x-goog-user-project']).toBe('example.com:p');
});

test('a token that was slow to arrive is not kept past its end', async () => {
  const clock = jumpingClock();
  let serial = 0;
  const cache = new TokenCache(async () => {
    await clock.sleep(60_000);
    return { value: `token-${++serial}`, lifetime: 20_000 };
  }, clock);
  expect([(await cache.get()).value, (await cache.get()).value]).toEqual(['token-1', 'token-2']);
});

test('the metadata server is the last resort, and its token is renewed early', async () => {
  const token = (name: string): Answer => [
    200,
    { access_token: name, expires_in: 3600 },
    { 'metadata-flavor': 'Google' },
  ];
  const { client } = await scripted([token('first'), token('second')], { accessToken: undefined });
  const tokens = [];
  for (const minutes of [0, 54, 2]) {
    await client.clock.sleep(minutes * 60_000);
    tokens.push(await client.accessToken());
  }
  expect(tokens).toEqual(['first', 'first', 'second']);
});

test.each([
  [{ credentials: 'no' }, { GOOGLE_OAUTH_ACCESS_TOKEN: 'a' }, 'The credentials argument'],
  [{}, { GOOGLE_CREDENTIALS: 'no', GCLOUD_KEYFILE_JSON: 'no' }, 'GOOGLE_CREDENTIALS'],
  [{}, { GCLOUD_KEYFILE_JSON: 'no', GOOGLE_APPLICATION_CREDENTIALS: 'no' }, 'GCLOUD_KEYFILE_JSON'],
  [{}, { GOOGLE_APPLICATION_CREDENTIALS: '{"private_key": "hush"' }, 'GOOGLE_APPLICATION_CREDENTIALS'],
])('the first source that is set is used, and never quoted: %#', async (options, env, origin) => {
  const { client, seen } = await scripted([[500]], { accessToken: undefined, ...options, env });
  const { message } = await client.accessToken().catch((error) => error);
  expect(message.startsWith(origin)).toBe(true);
  expect([message.includes('hush'), seen.length]).toEqual([false, 0]);
});

test("gcloud's key file is exchanged for a token, however it was saved", async () => {
  const emulator = await emulated();
  const text = `\uFEFF${JSON.stringify(externalAccount(emulator), null, 2).replaceAll('\n', '\r\n')}`;
  const HOME = project({ [join('.config', 'gcloud', 'application_default_credentials.json')]: text });
  const env = { ...emulator.env, GOOGLE_OAUTH_ACCESS_TOKEN: undefined, METADATA_SERVER_DETECTION: 'none', HOME };
  const client = new GoogleClient({ env, directory: HOME });
  expect(await client.request({ service: 'compute', path: 'projects/p/global/networks/default' })).toMatchObject({
    name: 'default',
  });
});
