import { appendFileSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { project } from '../../../../test/cli.ts';
import { startEmulator, type Fault } from '../../src/emulator/index.ts';
import { cloud, COMPUTE } from './client.ts';

const NETWORKS = `${COMPUTE}/global/networks`;
const NETWORK = { name: 'main', autoCreateSubnetworks: false };
const REQUEST_ID = '123e4567-e89b-42d3-a456-426614174000';
const on = 'compute.networks.insert';

test('a slow operation keeps its object busy, and a slow delete keeps it there', async () => {
  const { ok, refusal, advance } = await cloud({ operationMs: 1000 });
  const { name, status } = await ok(`POST ${NETWORKS}`, NETWORK);
  expect(status).toBe('RUNNING');
  expect(await refusal(`POST ${COMPUTE}/global/routes`, { name: 'a', network: 'global/networks/main' })).toMatch(
    /^400 resourceNotReady/,
  );
  advance(1000);
  expect(await ok(`POST ${COMPUTE}/global/operations/${name}/wait`)).toMatchObject({ status: 'DONE', progress: 100 });
  await ok(`DELETE ${NETWORKS}/main`);
  expect(await refusal(`POST ${NETWORKS}`, NETWORK)).toMatch(/^409/);
  advance(1000);
  expect(await refusal(`GET ${NETWORKS}/main`)).toMatch(/^404/);
});

test('a held operation ends when its fault is lifted', async () => {
  const { ok, emulator, advance } = await cloud();
  const lift = emulator.inject({ kind: 'slow-operation', on: 'serviceusage.*', times: 1 });
  const { name } = await ok('POST serviceusage/v1/projects/demo/services/dns.googleapis.com:enable', {});
  advance(1e9);
  expect(await ok(`GET serviceusage/v1/${name}`)).toMatchObject({ done: false });
  lift();
  expect(await ok(`GET serviceusage/v1/${name}`)).toMatchObject({
    done: true,
    response: { service: { state: 'ENABLED' } },
  });
});

test('after a lost answer, the same requestId gives the first operation, and a list finds it', async () => {
  const { ok, send, refusal, emulator } = await cloud({ faults: [{ kind: 'lost-answer', on, times: 1 }] });
  await expect(send(`POST ${NETWORKS}?requestId=${REQUEST_ID}`, NETWORK)).rejects.toThrow('fetch failed');
  const operation = await ok(`POST ${NETWORKS}?requestId=${REQUEST_ID}`, NETWORK);
  expect((await ok(`GET ${COMPUTE}/global/operations?filter=clientOperationId="${REQUEST_ID}"`)).items).toEqual([
    operation,
  ]);
  expect(await refusal(`POST ${NETWORKS}`, NETWORK)).toMatch(/^409/);
  expect(emulator.requests[0]).toEqual({
    id: on,
    method: 'POST',
    path: `/${NETWORKS}`,
    query: { requestId: REQUEST_ID },
    body: NETWORK,
    status: 0,
  });
});

test.each<[Fault, RegExp]>([
  [{ on, kind: 'error', status: 503 }, /^503 backendError/],
  [{ on: 'compute.*', kind: 'disabled-api' }, /^403 accessNotConfigured: compute.googleapis.com .* demo/],
  [{ on: '*.insert', kind: 'denied' }, /^403 forbidden: Required 'compute.networks.create'/],
  [{ on, kind: 'quota' }, /^403 quotaExceeded: Quota 'NETWORKS'/],
  [{ on, kind: 'rate-limit', path: 'projects/demo/' }, /^429 rateLimitExceeded/],
])('the fault %j strikes as often as it is told', async (fault, expected) => {
  const { ok, refusal } = await cloud({ faults: [{ ...fault, times: 2 }] });
  expect(await refusal(`POST ${NETWORKS}`, NETWORK)).toMatch(expected);
  expect(await refusal(`POST ${NETWORKS}`, NETWORK)).toMatch(expected);
  await ok(`POST ${NETWORKS}`, NETWORK);
});

test.each([false, true])('a failed operation with keepObject %s', async (keepObject) => {
  const { ok, emulator } = await cloud({
    faults: [{ kind: 'failed-operation', on: '*', keepObject, message: 'Full.' }],
  });
  expect(await ok(`POST ${NETWORKS}`, NETWORK)).toMatchObject({
    status: 'DONE',
    error: { errors: [{ message: 'Full.' }] },
  });
  expect(emulator.objects()).toHaveLength(keepObject ? 1 : 0);
  await ok(`DELETE ${NETWORKS}/default`);
  await ok(`GET ${COMPUTE}/regions/us-west1/subnetworks/default`);
});

test('a disabled API refuses until it is enabled', async () => {
  const { ok, refusal } = await cloud();
  await ok('POST serviceusage/v1/projects/demo/services/compute.googleapis.com:disable', {});
  expect(await refusal(`GET ${NETWORKS}`)).toMatch(/^403 accessNotConfigured/);
  await ok('POST serviceusage/v1/projects/demo/services:batchEnable', { serviceIds: ['compute.googleapis.com'] });
  await ok(`GET ${NETWORKS}`);
});

test('tokens are checked, expire, and are never repeated in an answer or the log', async () => {
  const { ok, refusal, advance, emulator } = await cloud({ tokenLifetimeMs: 5000 });
  const { access_token: token } = await ok('POST token', '', { authorization: '' });
  const headers = { authorization: `Bearer ${token}` };
  await ok(`GET ${NETWORKS}`, undefined, headers);
  advance(5000);
  const expired = await refusal(`GET ${NETWORKS}`, undefined, headers);
  expect(expired).toMatch(/^401/);
  expect(await refusal(`GET ${NETWORKS}`, undefined, { authorization: '' })).toMatch(/^401/);
  expect(expired + JSON.stringify(emulator.requests)).not.toContain(token);
});

test('a private file keeps the objects, the token and a running operation, even with a torn last line', async () => {
  const file = join(project(), 'objects');
  const first = await cloud({ file, operationMs: 1000 });
  const { name } = await first.ok(`POST ${NETWORKS}`, NETWORK);
  await first.emulator.close();
  writeFileSync(file, `\uFEFF${readFileSync(file, 'utf8').replaceAll('\n', '\r\n')}`);
  appendFileSync(file, '[["half');

  const { ok, advance, emulator } = await cloud({ file });
  expect([emulator.token, statSync(file).mode & 0o777]).toEqual([first.emulator.token, 0o600]);
  expect((await ok(`GET ${COMPUTE}/global/operations/${name}`)).status).toBe('RUNNING');
  advance(1000);
  await ok(`DELETE ${NETWORKS}/main`);
});

test('a port that is taken is named', async () => {
  const port = Number(new URL((await cloud()).emulator.url).port);
  await expect(startEmulator({ port })).rejects.toThrow(`Cannot listen on 127.0.0.1:${port}`);
});
