import { expect, test } from 'vitest';
import { scene } from './scene.ts';

test("the state commands work on a deployment's state when they are given its name", async () => {
  const { cli, declare, succeed } = await scene();
  declare({ name: 'net', type: 'compute.v1.network', properties: { autoCreateSubnetworks: false } });
  await succeed('apply');
  const ok = async (line: string) => {
    const { code, text } = await cli(...line.split(' '), '-deployment=demo', '-project=p');
    expect(code, text).toBe(0);
    return text;
  };
  for (const line of ['state list', 'state show gcp_resource.net', 'state pull', 'show'])
    expect(await ok(line)).toContain('gcp_resource');
  await ok('taint gcp_resource.net');
  expect(await succeed('plan')).toContain('1 to add, 0 to change, 1 to destroy');
  await ok('untaint gcp_resource.net');
  expect(await ok('state history')).toContain('demo.tfstate');
  await ok('state mv gcp_resource.net gcp_resource.other');
  await ok('state rm gcp_resource.other');
  expect(await ok('state list')).toBe('');
  expect((await cli('state', 'list', '-deployment=demo')).text).toContain('-project is missing');
  expect((await cli('state', 'list')).text).toContain('No state file');
});
