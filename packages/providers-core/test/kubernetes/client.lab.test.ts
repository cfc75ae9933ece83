// The client against a real kube-apiserver.
import { writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { Duplex } from 'node:stream';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { runKubeTool, startApiServer } from '../../../../test/lab/api-server.ts';
import { newAuthority } from '../../../../test/lab/certificates.ts';
import { KubernetesClient, kubeconfigFor, parseKubeconfig, targetOf } from '../../src/kubernetes/index.ts';
import { stringifyKubeconfig } from '../../src/kubernetes/index.ts';

let api;
beforeAll(async () => {
  api = await startApiServer();
});
afterAll(() => api?.stop());

const MAPS = '/api/v1/namespaces/default/configmaps';
const configMap = (name, data = {}, labels?) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name, labels },
  data,
});

function clientOf(target, options) {
  const client = new KubernetesClient(target, options);
  onTestFinished(() => client.close());
  return client;
}

test('server-side apply creates, reports conflicts, forces, and refuses unknown fields and kinds', async () => {
  const { client } = api;
  await client.apply(configMap('dry'), { fieldManager: 'a', dryRun: true });
  expect(await client.get(`${MAPS}/dry`)).toBeUndefined();
  await client.apply(configMap('one', { key: 'a' }), { fieldManager: 'a' });
  await expect(client.apply(configMap('one', { key: 'b' }), { fieldManager: 'b' })).rejects.toMatchObject({
    status: 409,
    reason: 'Conflict',
    causes: [{ field: '.data.key' }],
  });
  const forced = await client.apply(configMap('one', { key: 'b' }), { fieldManager: 'b', force: true });
  expect(forced.data).toEqual({ key: 'b' });
  await expect(client.apply({ ...configMap('one'), dta: {} }, { fieldManager: 'a' })).rejects.toThrow('.dta');
  await expect(client.apply({ ...configMap('one'), kind: 'Map' }, { fieldManager: 'a' })).rejects.toThrow('no kind');
  expect((await client.patch(`${MAPS}/one`, { data: { key: null, b: 'c' } })).data).toEqual({ b: 'c' });
  expect([await client.delete(`${MAPS}/one`), await client.delete(`${MAPS}/one`)]).toEqual([true, false]);
});

test('a list follows every page', async () => {
  const names = ['p1', 'p2', 'p3', 'p4', 'p5'];
  for (const name of names) await api.client.create(MAPS, configMap(name, {}, { paged: 'yes' }));
  const items = await api.client.list(MAPS, { query: { limit: 2, labelSelector: 'paged=yes' } });
  expect(items.map(({ metadata }) => metadata.name)).toEqual(names);
});

test('TLS is strict about the CA and the name, on a socket of our own too', async () => {
  const stranger = await newAuthority('stranger');
  let dialled = 0;
  async function tunnel(host, port) {
    dialled++;
    const socket = connect(port, host).on('error', () => {});
    return Duplex.from({ readable: socket, writable: socket });
  }
  for (const options of [{}, { connect: tunnel }]) {
    const ready = (change) => clientOf({ ...api.target, ...change }, options).text('GET', '/readyz');
    expect(await ready({ serverName: 'kubernetes' })).toBe('ok');
    await expect(ready({ serverName: 'other' })).rejects.toMatchObject({ reason: 'ERR_TLS_CERT_ALTNAME_INVALID' });
    await expect(ready({ certificateAuthority: stranger.certificate })).rejects.toThrow('certificate');
    await expect(ready({ certificateAuthority: undefined })).rejects.toThrow('certificate');
  }
  dialled = 0;
  const client = clientOf(api.target, { connect: tunnel });
  for (let count = 0; count < 3; count++) await client.list(MAPS);
  expect(dialled).toBe(1);
});

test('a kubeconfig with a credential program works for kubectl and for us', async () => {
  const apiVersion = 'client.authentication.k8s.io/v1';
  const credential = JSON.stringify({ apiVersion, kind: 'ExecCredential', status: { token: api.token } });
  const exec = { apiVersion, command: '/bin/sh', args: ['-c', 'echo "$OUT"'], env: new Map([['OUT', credential]]) };
  const { server, certificateAuthority } = api.target;
  const path = `${api.kubeconfigPath}-exec`;
  writeFileSync(path, await stringifyKubeconfig(kubeconfigFor({ server, certificateAuthority, exec }, 'exec')));
  expect(await runKubeTool('kubectl', path, ['get', '--raw', MAPS])).toMatchObject({ status: 0 });

  const { stdout } = await runKubeTool('kubectl', path, ['config', 'view', '--raw']);
  expect(await clientOf(await targetOf(await parseKubeconfig(stdout))).get(MAPS)).toHaveProperty('items');
  await expect(clientOf({ server, certificateAuthority, token: 'no' }).get(MAPS)).rejects.toMatchObject({
    status: 401,
  });
});
