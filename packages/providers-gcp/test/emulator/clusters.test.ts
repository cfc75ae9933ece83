import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { createServer, get } from 'node:https';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { issueLeaf, newAuthority } from '../../../../test/lab/certificates.ts';
import { cloud, COMPUTE } from './client.ts';

const CLUSTERS = 'container/v1/projects/demo/locations/us-central1-a/clusters';
const MAIN = `${CLUSTERS}/main`;
const cluster = { name: 'main', initialNodeCount: 2 };

test('both versions and both path styles reach one cluster, whose pool has a group manager', async () => {
  const { ok, refusal, emulator } = await cloud();
  await ok('POST container/v1beta1/projects/demo/zones/us-central1-a/clusters', {
    cluster: { ...cluster, initialClusterVersion: '1.33' },
  });
  await ok(`POST ${MAIN}/nodePools/default-pool:setSize`, { nodeCount: 5 });
  const read = await ok(`GET ${MAIN}`);
  expect(read).toMatchObject({
    status: 'RUNNING',
    currentNodeCount: 5,
    currentMasterVersion: '1.33.5-gke.1000',
    network: 'default',
  });
  expect(new X509Certificate(Buffer.from(read.masterAuth.clusterCaCertificate, 'base64')).ca).toBe(true);
  expect((await ok(`GET ${read.instanceGroupUrls[0].split('.com/')[1]}`)).targetSize).toBe(5);
  expect((await ok('GET container/v1/projects/demo/locations/-/clusters')).clusters).toEqual([read]);
  expect(await refusal(`DELETE ${COMPUTE}/global/networks/default`)).toContain('clusters/main');
  await ok(`DELETE ${MAIN}`);
  expect([emulator.objects(), (await ok(`GET ${COMPUTE}/zones/us-central1-a/instanceGroupManagers`)).items]).toEqual([
    [],
    undefined,
  ]);
});

test('a cluster takes one field an update, and one operation at a time', async () => {
  const { ok, refusal, advance } = await cloud({ operationMs: 10 });
  await ok(`POST ${CLUSTERS}`, { cluster });
  const update = { desiredReleaseChannel: { channel: 'STABLE' } };
  expect((await ok(`GET ${MAIN}`)).status).toBe('PROVISIONING');
  expect(await refusal(`PUT ${MAIN}`, { update })).toMatch(/^400 failedPrecondition.*incompatible operation/);
  advance(10);
  expect(await refusal(`PUT ${MAIN}`, { update: { ...update, desiredShieldedNodes: {} } })).toContain('Only one field');
  expect(await refusal(`PUT ${MAIN}`, { update: { ...update, etag: 'old' } })).toMatch(/^409 aborted/);
  await ok(`PUT ${MAIN}`, { update });
  expect(await ok(`GET ${MAIN}`)).toMatchObject({ status: 'RECONCILING', releaseChannel: { channel: 'STABLE' } });
});

test('a failed create can leave its cluster behind', async () => {
  const { ok } = await cloud({ faults: [{ kind: 'failed-operation', on: 'container.*.create', keepObject: true }] });
  expect(await ok(`POST ${CLUSTERS}`, { cluster })).toMatchObject({ status: 'DONE', error: { code: 8 } });
  expect((await ok(`GET ${MAIN}`)).status).toBe('ERROR');
});

test.each([
  [{ network: 'absent' }, /^404/],
  [{ ipAllocationPolicy: { clusterSecondaryRangeName: 'pods' } }, /secondary range "pods"/],
  [{ locations: ['europe-west1-b'] }, /not in the region/],
  [{ initialNodeCount: 0 }, /greater than zero/],
  [{ initialClusterVersion: 'new' }, /Version "new"/],
])('refuses a cluster with %j', async (change, expected) => {
  const { refusal } = await cloud();
  expect(await refusal(`POST ${CLUSTERS}`, { cluster: { ...cluster, ...change } })).toMatch(expected);
});

test("the relay gives the kubeconfig's login only to a caller with a valid token", async () => {
  const authority = await newAuthority('test');
  const { certificate: cert, key } = await issueLeaf(authority, { commonName: 'api' }, ['127.0.0.1']);
  const standIn = createServer({ cert, key }, (request, response) =>
    response.end(`${request.url} ${request.headers.authorization}`),
  );
  await once(standIn.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => standIn.close().closeAllConnections());
  const server = `https://127.0.0.1:${(standIn.address() as AddressInfo).port}`;
  const { ok, refusal, emulator } = await cloud({
    kubeconfig: { server, certificateAuthority: authority.certificate, token: 'admin' },
  });
  await ok(`POST ${CLUSTERS}`, { cluster });
  const { endpoint, masterAuth } = await ok(`GET ${MAIN}`);
  const ask = async (token: string) => {
    const ca = Buffer.from(masterAuth.clusterCaCertificate, 'base64');
    const [response] = await once(
      get(`https://${endpoint}/version?a=b`, { ca, headers: { authorization: `Bearer ${token}` } }),
      'response',
    );
    return `${response.statusCode} ${(await response.toArray()).join('')}`;
  };
  expect(await ask(emulator.token)).toBe('200 /version?a=b Bearer admin');
  expect(await ask('other')).toMatch(/^401 /);
  expect(await refusal('POST token', '')).toMatch(/^403/);
});

test('an attached cluster changes only what its mask may name', async () => {
  const { ok, refusal } = await cloud();
  const path = 'gkemulticloud/v1/projects/demo/locations/us-west1/attachedClusters';
  const body = {
    platformVersion: '1.33.0-gke.1',
    distribution: 'generic',
    oidcConfig: {},
    fleet: { project: 'projects/123' },
  };
  expect(await refusal(`POST ${path}?attached_cluster_id=edge`, { ...body, fleet: undefined })).toMatch(
    /^400 required.*fleet/,
  );
  expect(await ok(`POST ${path}?attached_cluster_id=edge`, body)).toMatchObject({
    done: true,
    response: { state: 'RUNNING' },
  });
  await ok(`PATCH ${path}/edge?updateMask=platform_version`, {
    platformVersion: '1.34.0-gke.1',
    description: 'ignored',
  });
  expect(await ok(`GET ${path}/edge`)).toSatisfy((read) => read.kubernetesVersion === '1.34' && !read.description);
  expect(await refusal(`PATCH ${path}/edge?updateMask=distribution`, body)).toMatch(/^400 .*updateMask/);
  expect(await refusal(`DELETE ${path}/edge?etag=old`)).toMatch(/^409 aborted/);
  await ok(`DELETE ${path}/edge`);
  await ok(`DELETE ${path}/edge?allowMissing=true`);
});
