import { describe, expect, it } from 'vitest';
import { fixture, scene, verbs } from './scene.ts';

const pool = (name: string, initialNodeCount = 1) => ({ name, initialNodeCount });
const cluster = (fields: object) => ({
  name: 'c',
  type: 'container.v1.cluster',
  properties: { zone: 'us-central1-a', cluster: fields },
});
const CLUSTER = 'container/v1/projects/p/locations/us-central1-a/clusters/c';

describe('a GKE cluster', () => {
  it.each(['v1', 'v1beta1'])('is made with its type provider through %s', async (version) => {
    const { cli, converge, succeed, emulator } = await scene(
      { 'c.jinja': fixture('cluster.jinja') },
      { operationMs: 20 },
    );
    const args = ['c.jinja', `--properties=version:${version}`];
    const [create, ...others] = await converge(...args);
    expect([create!.path.split('/')[2], others]).toEqual([version, []]);
    expect(create!.body).toMatchObject({ cluster: { name: 'demo' } });
    await succeed('convert', ...args);
    expect((await cli('plan')).text).toContain('2 to import, 0 to add, 0 to change, 0 to destroy');
    await succeed('destroy', ...args);
    expect(emulator.objects()).toEqual([]);
  });

  it('takes several changes at once, one request for each', async () => {
    const { declare, converge } = await scene({}, { operationMs: 20 });
    const networks = (cidrBlock: string) => ({ enabled: true, cidrBlocks: [{ cidrBlock }] });
    declare(cluster({ masterAuthorizedNetworksConfig: networks('10.0.0.0/8'), nodePools: [pool('a')] }));
    await converge();
    const addonsConfig = { httpLoadBalancing: { disabled: true } };
    const config = { machineType: 'e2-small', labels: { tier: 'web' } };
    const nodePools = [{ ...pool('a', 3), config, autoscaling: { enabled: true, maxNodeCount: 4 } }];
    declare(
      cluster({
        masterAuthorizedNetworksConfig: networks('10.1.0.0/16'),
        addonsConfig,
        nodePools,
        resourceLabels: { a: 'b' },
      }),
    );
    const requests = await converge();
    expect(requests.map(({ status }) => status)).toEqual(Array(7).fill(200));
    expect(requests.map(({ body }) => body)).toEqual(
      expect.arrayContaining([
        { update: { desiredMasterAuthorizedNetworksConfig: networks('10.1.0.0/16') } },
        { update: { desiredAddonsConfig: addonsConfig } },
        { nodeCount: 3 },
        expect.objectContaining({ labels: { labels: { tier: 'web' } } }),
      ]),
    );
  });

  it('names a field that cannot change, and is replaced only with -replace', async () => {
    const { declare, converge, run, succeed, emulator } = await scene();
    declare(cluster({ description: 'one', nodePools: [pool('a')] }));
    await converge();
    declare(cluster({ description: 'two', nodePools: [{ ...pool('a'), config: { preemptible: true } }] }));
    emulator.requests.length = 0;
    const { code, text } = await run('apply');
    expect(code).toBe(1);
    expect(text).toContain('no method that can change cluster.description, cluster.nodePools[a].config.preemptible');
    await succeed('apply', '-replace=gcp_resource.c');
    expect(verbs(emulator.requests.filter(({ method }) => method !== 'GET'))).toEqual([
      'clusters.delete',
      'clusters.create',
    ]);
  });

  const separately = (names: string[]) => [
    cluster({ initialNodeCount: 1 }),
    ...names.map((name) => ({
      name,
      type: 'container.v1.nodePool',
      properties: { zone: 'us-central1-a', clusterId: '$(ref.c.name)', nodePool: { initialNodeCount: 1 } },
    })),
  ];
  const inline = (names: string[]) => [cluster({ nodePools: names.map((name) => pool(name)) })];

  it.each([
    ['in the cluster', inline],
    ['as resources', separately],
  ])('loses a pool that is written %s, whether or not it is gone already', async (_, resources) => {
    const { declare, converge, byHand } = await scene();
    declare(...resources(['a', 'b', 'd']));
    await converge();
    declare(...resources(['a', 'b']));
    expect(await converge()).toMatchObject([{ method: 'DELETE', path: expect.stringMatching(/nodePools\/d$/) }]);
    await byHand('DELETE', `${CLUSTER}/nodePools/b`);
    expect(verbs(await converge())).toEqual(['nodePools.create']);
    await byHand('DELETE', `${CLUSTER}/nodePools/b`);
    declare(...resources(['a']));
    expect(await converge()).toEqual([]);
  });
});
