// Each kind of key file, against a stand-in for Google's token endpoints that checks what it is sent.
import { generateKeyPairSync, verify } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { GoogleClient } from '../../src/client/index.ts';
import { jumpingClock } from '../provider/scene.ts';

const { publicKey, privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
const PLATFORM = 'https://www.googleapis.com/auth/cloud-platform';
const TARGET = '/v1/projects/-/serviceAccounts/target@p.iam.gserviceaccount.com:generateAccessToken';

function holderOf(form, url) {
  if (form.get('grant_type') === 'refresh_token')
    return (
      ['client_id', 'client_secret', 'refresh_token'].map((name) => form.get(name)).join() === 'id,hush,fresh' && 'user'
    );
  const [header, claims, signature] = form.get('assertion').split('.');
  const { iss, aud, scope } = JSON.parse(Buffer.from(claims, 'base64url').toString());
  const signed = verify('sha256', Buffer.from(`${header}.${claims}`), publicKey, Buffer.from(signature, 'base64url'));
  return signed && aud === `${url}/token` && scope.includes(PLATFORM) && iss;
}

/** A token is its holder's name and a serial number. */
async function tokenServer() {
  let serial = 0;
  const impersonations = [];
  const server = createServer(async (request, response) => {
    const body = await text(request);
    const answer = (status, json) =>
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(json));
    if (decodeURIComponent(request.url) === TARGET) {
      impersonations.push({ by: request.headers.authorization, ...JSON.parse(body) });
      return answer(200, { accessToken: `target-${++serial}`, expireTime: new Date(Date.now() + 3_600_000) });
    }
    if (request.url !== '/token') return answer(200, request.headers);
    const holder = holderOf(new URLSearchParams(body), url);
    if (holder) return answer(200, { access_token: `${holder}-${++serial}`, expires_in: 3600, token_type: 'Bearer' });
    return answer(400, { error: `invalid_grant for ${body}`, error_description: 'Refused.' });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}`;
  const token_uri = `${url}/token`;
  const private_key = privateKey.export({ type: 'pkcs8', format: 'pem' });
  const keys = {
    robot: { type: 'service_account', client_email: 'robot', private_key, token_uri },
    user: { type: 'authorized_user', client_id: 'id', client_secret: 'hush', refresh_token: 'fresh', token_uri },
  };
  const impersonating = (source_credentials) => ({
    type: 'impersonated_service_account',
    service_account_impersonation_url: url + TARGET,
    delegates: ['projects/-/serviceAccounts/middle'],
    source_credentials,
  });
  const clientOf = (key, options = {}) =>
    new GoogleClient({
      directory: '/',
      env: { HTTPS_PROXY: url, METADATA_SERVER_DETECTION: 'none' },
      endpoints: { compute: url, iam_credentials: `${url}/v1/` },
      credentials: JSON.stringify(key),
      clock: jumpingClock(),
      ...options,
    });
  return { keys, impersonating, clientOf, impersonations };
}

test.each(['robot', 'user'])(
  "a %s's key is exchanged at its token_uri, and again before the hour ends",
  async (name) => {
    const { keys, clientOf } = await tokenServer();
    const client = clientOf({ ...keys[name], quota_project_id: 'payer' });
    const headers = await client.request({ service: 'compute', path: 'a' });
    expect(headers).toMatchObject({ authorization: `Bearer ${name}-1`, 'x-goog-user-project': 'payer' });
    expect(await client.accessToken()).toBe(`${name}-1`);
    await client.clock.sleep(56 * 60_000);
    expect(await client.accessToken()).toBe(`${name}-2`);
  },
);

test.each(['robot', 'user'])('a %s acts as another account, by a key file or by the provider block', async (name) => {
  const { keys, impersonating, clientOf, impersonations } = await tokenServer();
  const block = { impersonate: 'target@p.iam.gserviceaccount.com', delegates: ['middle'], scopes: ['narrow'] };
  expect(await clientOf(impersonating(keys[name]), { scopes: ['narrow'] }).accessToken()).toBe('target-2');
  expect(await clientOf(keys[name], block).accessToken()).toBe('target-4');
  const asked = { scope: ['narrow'], delegates: ['projects/-/serviceAccounts/middle'] };
  expect(impersonations).toMatchObject([1, 3].map((serial) => ({ by: `Bearer ${name}-${serial}`, ...asked })));
});

test('a refused key gets a remedy, and its secrets are not quoted', async () => {
  const { keys, impersonating, clientOf } = await tokenServer();
  const revoked = { ...keys.user, refresh_token: 'revoked' };
  for (const key of [revoked, impersonating(revoked)]) {
    const { message } = await clientOf(key)
      .accessToken()
      .catch((error) => error);
    expect(message).toMatch(/invalid_grant.*log in again/);
    expect(message).not.toMatch(/hush|revoked/);
  }
});
