// A real kube-apiserver behind an emulated GKE cluster.
import { afterAll, beforeAll, expect, it } from 'vitest';
import { startApiServer, type ApiServer } from '../../../../test/lab/api-server.ts';
import { fixture, scene } from './scene.ts';

let server: ApiServer;
beforeAll(async () => void (server = await startApiServer()));
afterAll(() => server.stop());

const COLLECTION = 'p/kubernetes:/api/v1/namespaces/{namespace}';
const listed = async (plural: string) =>
  JSON.parse(await server.client.text('GET', `/api/v1/namespaces/default/${plural}`)).items.filter(
    ({ metadata }: { metadata: { name: string } }) => metadata.name !== 'kubernetes',
  );

function workloads(port: number) {
  const object = (name: string, kind: string, collection: string, spec: object) => ({
    name,
    type: `${COLLECTION}/${collection}`,
    properties: { apiVersion: 'v1', kind, namespace: 'default', metadata: { name, labels: { app: 'web' } }, spec },
  });
  const containers = [{ name: 'web', image: 'example.invalid/web', ports: [{ containerPort: port }] }];
  return [
    object('controller', 'ReplicationController', 'replicationcontrollers/{name}', {
      template: { metadata: { labels: { app: 'web' } }, spec: { containers } },
    }),
    object('long', 'Service', 'services/{name}', { ports: [{ port }] }),
    object('short', 'Service', 'services', { ports: [{ port }] }),
  ];
}

it.each(['/openapi/v2', '/swaggerapi/api/v1'])(
  'creates, updates, adopts and deletes objects through the type provider of another deployment, at %s',
  async (descriptor) => {
    const { declare, converge, succeed } = await scene(
      { 'c.jinja': fixture('cluster.jinja') },
      { kubeconfig: server.kubeconfig },
    );
    await succeed('apply', 'c.jinja', '--deployment=cluster', `--properties=descriptor:${descriptor}`);
    declare(...workloads(80));
    await converge();
    const before = await listed('services');
    expect(before).toHaveLength(2);
    declare(...workloads(81));
    await converge();
    expect(await listed('services')).toMatchObject(
      before.map(({ spec }: { spec: { clusterIP: string } }) => ({
        spec: { clusterIP: spec.clusterIP, ports: [{ port: 81 }] },
      })),
    );
    expect(await listed('replicationcontrollers')).toMatchObject([
      { spec: { template: { spec: { containers: [{ ports: [{ containerPort: 81 }] }] } } } },
    ]);
    await succeed('destroy', '-delete-policy=ABANDON');
    expect(await succeed('apply')).toContain('3 imported, 0 added, 0 changed');
    await succeed('destroy');
    expect([await listed('services'), await listed('replicationcontrollers')]).toEqual([[], []]);
  },
);
