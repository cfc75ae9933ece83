import { describe, expect, it } from 'vitest';
import { scene, verbs } from './scene.ts';

const zone = 'us-central1-a';
const cluster = (fields: object) => ({
  name: 'c',
  type: 'container.v1.cluster',
  properties: { zone, cluster: fields },
});

describe('a size that is taken out', () => {
  it('leaves a node pool its nodes', async () => {
    const { declare, converge } = await scene();
    declare(cluster({ nodePools: [{ name: 'a', initialNodeCount: 3 }] }));
    await converge();
    declare(cluster({ nodePools: [{ name: 'a', autoscaling: { enabled: true, maxNodeCount: 4 } }] }));
    expect(verbs(await converge())).toEqual(['nodePools.setAutoscaling']);
  });

  it('leaves a group its instances', async () => {
    const { declare, converge } = await scene();
    const disks = [
      { boot: true, initializeParams: { sourceImage: 'projects/debian-cloud/global/images/family/debian-12' } },
    ];
    const properties = { machineType: 'e2-small', disks, networkInterfaces: [{ network: 'global/networks/default' }] };
    const resources = (size: object) => [
      { name: 't', type: 'compute.v1.instanceTemplate', properties: { properties } },
      {
        name: 'g',
        type: 'compute.v1.instanceGroupManager',
        properties: { zone, baseInstanceName: 'g', instanceTemplate: '$(ref.t.selfLink)', ...size },
      },
    ];
    declare(...resources({ targetSize: 2 }));
    await converge();
    declare(...resources({}));
    expect(await converge()).toEqual([]);
  });
});

describe('grants', () => {
  const users = (...names: string[]) => names.map((name) => `user:${name}@example.com`);
  const binding = (member: string, index: number, condition?: object) => ({
    name: `grant-${index}`,
    type: 'gcp-types/cloudresourcemanager-v1:virtual.projects.iamMemberBinding',
    properties: { resource: 'p', role: 'roles/viewer', member, condition },
  });
  const POLICY = 'cloudresourcemanager/v1/projects/p:getIamPolicy';

  it.each([
    ['swap', ['b', 'a'], ['a', 'b']],
    ['follow a new one', ['c', 'a', 'b'], ['a', 'b', 'c']],
    ['move up', ['b'], ['b']],
    ['change case', ['A', 'b'], ['a', 'b']],
  ])('stay when their members %s', async (_, written, granted) => {
    const { declare, converge, byHand } = await scene();
    for (const names of [['a', 'b'], written]) {
      declare(...users(...names).map((member, index) => binding(member, index)));
      await converge();
    }
    const { bindings } = await byHand('POST', POLICY, {});
    expect((bindings as { members: string[] }[]).flatMap(({ members }) => members).sort()).toEqual(users(...granted));
  });

  it('lose their old condition', async () => {
    const { declare, converge, byHand } = await scene();
    for (const expression of ['true', 'false']) {
      declare(binding('user:a@example.com', 0, { title: 't', expression }));
      await converge();
    }
    const { bindings } = await byHand('POST', POLICY, { options: { requestedPolicyVersion: 3 } });
    expect(bindings).toMatchObject([{ condition: { expression: 'false' } }]);
  });

  it('are revoked from accessControl even when another was revoked by hand', async () => {
    const { declare, converge, byHand } = await scene();
    const policy = (...names: string[]) => ({ bindings: [{ role: 'roles/viewer', members: users(...names) }] });
    const robot = (gcpIamPolicy: object) => ({
      name: 'robot-one',
      type: 'iam.v1.serviceAccount',
      accessControl: { gcpIamPolicy },
    });
    const account = 'iam/v1/projects/p/serviceAccounts/robot-one@p.iam.gserviceaccount.com';
    declare(robot(policy('a', 'b')));
    await converge();
    await byHand('POST', `${account}:setIamPolicy`, { policy: policy('a') });
    declare(robot(policy('b')));
    await converge();
    expect(await byHand('POST', `${account}:getIamPolicy`)).toMatchObject(policy('b'));
  });
});

it('refuses to adopt one object for two resources', async () => {
  const { declare, run, byHand } = await scene();
  await byHand('POST', 'compute/v1/projects/p/global/networks', { name: 'n' });
  declare(...['a', 'b'].map((name) => ({ name, type: 'compute.v1.network', properties: { name: 'n' } })));
  const { code, text } = await run('apply');
  expect([code, text]).toEqual([1, expect.stringContaining('both mean projects/p/global/networks/n')]);
});

it("hides an output that holds a cluster's login, also after a conversion", async () => {
  const outputs = [{ name: 'login', value: '$(ref.c.masterAuth)' }];
  const { succeed, cli } = await scene({
    'a.yaml': JSON.stringify({ resources: [cluster({ initialNodeCount: 1 })], outputs }),
  });
  expect(await succeed('apply')).toContain('login = <sensitive>');
  await succeed('convert');
  expect((await cli('plan')).text).toContain('login = (sensitive value)');
});

it('changes nothing when a reference misspells a field', async () => {
  const { declare, run, emulator } = await scene();
  declare(
    { name: 'n', type: 'compute.v1.network' },
    { name: 'f', type: 'compute.v1.firewall', properties: { network: '$(ref.n.selflink)' } },
  );
  const { code, text } = await run('apply');
  expect([code, emulator.objects()]).toEqual([1, []]);
  expect(text).toMatch(/a\.yaml line 1.*has no field selflink\. Did you mean "selfLink"/);
});
