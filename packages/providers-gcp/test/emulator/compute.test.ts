import { describe, expect, test } from 'vitest';
import { loadApi } from '../../src/discovery/index.ts';
import { cloud, COMPUTE, LINK } from './client.ts';

const ZONE = `${COMPUTE}/zones/us-central1-a`;
const REGION = `${COMPUTE}/regions/us-central1`;
const machine = (more = {}) => ({
  machineType: 'zones/us-central1-a/machineTypes/e2-small',
  disks: [
    {
      boot: true,
      autoDelete: true,
      initializeParams: { sourceImage: 'projects/debian-cloud/global/images/family/debian-12' },
    },
  ],
  networkInterfaces: [{ accessConfigs: [{}] }],
  ...more,
});
const rule = { name: 'rule', allowed: [{ IPProtocol: 'tcp', ports: [22] }] };

describe('refuses', () => {
  test.each<[string, unknown, RegExp]>([
    ['global/firewalls', { ...rule, sourceRange: [] }, /^400 .*Unknown name "sourceRange".*sourceRanges/],
    ['global/firewalls', { ...rule, allowed: [{ port: 1 }] }, /^400 .*"port" at 'resource.allowed\[0\]'/],
    ['global/firewalls', { ...rule, direction: 'SIDEWAYS' }, /^400 .*EGRESS, INGRESS/],
    ['global/firewalls', { ...rule, priority: 'high' }, /^400 .*priority.*integer/],
    ['global/firewalls', { ...rule, name: 'Rule' }, /^400 .*regex/],
    ['global/firewalls', { ...rule, network: 'global/networks/absent' }, /^404 notFound.*absent/],
    ['global/firewalls', { ...rule, network: 'default' }, /^400 .*malformed/],
    ['global/firewalls?verbose=1', rule, /^400 .*"verbose"/],
    ['global/firewalls?requestId=00000000-0000-0000-0000-000000000000', rule, /^400 .*UUID/],
    ['global/firewalls', '{"name":', /^400 .*Invalid JSON/],
    ['global/firewalls', `${'['.repeat(5000)}${']'.repeat(5000)}`, /^400 .*nested/],
    ['global/firewalls', '{"__proto__":{"name":"rule"}}', /^400 .*Unknown name/],
    ['global/networks', { name: 'default' }, /^409 alreadyExists/],
    ['global/networks/%E0/addPeering', {}, /^400 .*percent/],
    ['global/interconnects', { name: 'a' }, /^501 .*interconnects/],
    ['regions/mars-1/addresses', { name: 'a' }, /^400 .*no such region/],
    [
      'regions/us-central1/subnetworks',
      { name: 'a', network: 'global/networks/default' },
      /^400 required.*ipCidrRange/,
    ],
    [
      'regions/us-central1/subnetworks',
      { name: 'a', network: 'global/networks/default', ipCidrRange: '10.128.0.0/24' },
      /overlaps/,
    ],
    [
      'zones/us-central1-a/instances',
      machine({ name: 'a', machineType: 'zones/us-central1-a/machineTypes/huge' }),
      /^404/,
    ],
    ['zones/us-central1-b/instances', machine({ name: 'a' }), /^400 .*machine type in us-central1-b/],
    [
      'zones/us-central1-a/instances',
      machine({ name: 'a', networkInterfaces: [{ networkIP: '10.9.9.9' }] }),
      /not in the range/,
    ],
    [
      'zones/us-central1-a/disks',
      { name: 'a', sourceImage: 'projects/debian-cloud/global/images/family/debian-1' },
      /^404/,
    ],
  ])('%s %# and changes nothing', async (path, body, expected) => {
    const { emulator, refusal } = await cloud();
    expect(await refusal(`POST ${COMPUTE}/${path}`, body)).toMatch(expected);
    expect(emulator.objects()).toEqual([]);
  });
});

test('an object comes back with full links and defaults, without output-only input, by name or id', async () => {
  const { ok } = await cloud();
  const { targetId } = await ok(`POST ${COMPUTE}/global/firewalls`, {
    ...rule,
    selfLink: 'mine',
    description: 'global/networks/text',
  });
  const firewall = await ok(`GET compute/beta/projects/demo/global/firewalls/${targetId}`);
  expect(firewall).toMatchObject({
    kind: 'compute#firewall',
    selfLink: `${LINK}/global/firewalls/rule`,
    network: `${LINK}/global/networks/default`,
    description: 'global/networks/text',
    allowed: [{ ports: ['22'] }],
    priority: 1000,
  });
  await ok(`PATCH ${COMPUTE}/global/firewalls/rule`, { priority: 5, sourceTags: ['a'], sourceRanges: [] });
  expect(await ok(`GET ${COMPUTE}/global/firewalls/rule`)).toEqual({
    ...firewall,
    priority: 5,
    sourceTags: ['a'],
    sourceRanges: undefined,
  });
});

test('every collection that can be inserted is served from its schema', async () => {
  const { send, ok, emulator } = await cloud();
  const inserts = Object.entries((await loadApi('compute.v1')).methods).filter(([name]) => name.endsWith('.insert'));
  const made = [];
  for (const [name, { path }] of inserts) {
    const collection = `compute/v1/${path}`
      .replace('{project}', 'demo')
      .replace('{region}', 'us-west1')
      .replace('{zone}', 'us-west1-a');
    const { status, text } = await send(`POST ${collection}`, { name: 'one' });
    expect([200, 400], `${name}: ${text}`).toContain(status);
    if (status !== 200) continue;
    made.push(name);
    expect((await ok(`GET ${collection}?filter=name=one`)).items).toMatchObject([
      { name: 'one', kind: expect.any(String) },
    ]);
    await ok(`DELETE ${collection}/one`);
  }
  expect(made.length).toBeGreaterThanOrEqual(25);
  expect(emulator.objects()).toEqual([]);
});

test('what is in use cannot be deleted, and an instance takes its disk and addresses with it', async () => {
  const { ok, refusal, emulator } = await cloud({ externalRange: '127.0.9.0/24' });
  await ok(`POST ${REGION}/addresses`, { name: 'fixed' });
  const networkInterfaces = [{ accessConfigs: [{ natIP: '127.0.9.2' }] }];
  await ok(`POST ${ZONE}/instances`, machine({ name: 'one', networkInterfaces }));
  expect(await ok(`GET ${REGION}/addresses/fixed`)).toMatchObject({ address: '127.0.9.2', status: 'IN_USE' });
  expect(await refusal(`POST ${ZONE}/instances`, machine({ name: 'two', networkInterfaces }))).toContain(
    'already in use',
  );
  for (const path of [`${REGION}/addresses/fixed`, `${ZONE}/disks/one`, `${COMPUTE}/global/networks/default`]) {
    expect(await refusal(`DELETE ${path}`)).toMatch(/^400 resourceInUseByAnotherResource.*instances\/one/);
  }
  await ok(`DELETE ${ZONE}/instances/one`);
  await ok(`DELETE ${REGION}/addresses/fixed`);
  await ok(`DELETE ${COMPUTE}/global/networks/default`);
  expect(emulator.objects()).toEqual([]);
  expect(await refusal(`GET ${REGION}/subnetworks/default`)).toMatch(/^404/);
});

test('an address that an instance gives up can be used again', async () => {
  const { ok } = await cloud();
  await ok(`POST ${ZONE}/instances`, machine({ name: 'one' }));
  const [{ natIP }] = (await ok(`GET ${ZONE}/instances/one`)).networkInterfaces[0].accessConfigs;
  await ok(`POST ${ZONE}/instances/one/deleteAccessConfig?networkInterface=nic0&accessConfig=external-nat`);
  await ok(`POST ${ZONE}/instances`, machine({ name: 'two', networkInterfaces: [{ accessConfigs: [{ natIP }] }] }));
});

test.each([
  ['setLabels', 'labelFingerprint', (instance) => instance.labelFingerprint, { labels: { a: 'b' } }],
  ['setTags', 'fingerprint', (instance) => instance.tags.fingerprint, { items: ['a'] }],
  ['setMetadata', 'fingerprint', (instance) => instance.metadata.fingerprint, { items: [{ key: 'a', value: 'b' }] }],
])('%s needs the current fingerprint', async (verb, field, read, change) => {
  const { ok, refusal } = await cloud();
  await ok(`POST ${ZONE}/instances`, machine({ name: 'one' }));
  const body = { ...change, [field]: read(await ok(`GET ${ZONE}/instances/one`)) };
  expect(await refusal(`POST ${ZONE}/instances/one/${verb}`, change)).toMatch(/^412 conditionNotMet/);
  await ok(`POST ${ZONE}/instances/one/${verb}`, body);
  expect(await refusal(`POST ${ZONE}/instances/one/${verb}`, body)).toMatch(/^412 conditionNotMet/);
});

test("a boot disk's labels can be set as Google's provider does after a resize", async () => {
  const { ok } = await cloud();
  await ok(`POST ${ZONE}/instances`, machine({ name: 'one' }));
  const { labelFingerprint } = await ok(`GET ${ZONE}/disks/one`);
  await ok(`POST ${ZONE}/disks/one/setLabels`, { labelFingerprint, labels: { a: 'b' }, sizeGb: 30 });
  expect((await ok(`GET ${ZONE}/disks/one`)).labels).toEqual({ a: 'b' });
});

test('a managed group makes and deletes its instances, and holds its template', async () => {
  const { ok, refusal, emulator } = await cloud();
  const { targetId } = await ok(`POST ${COMPUTE}/global/instanceTemplates`, {
    name: 'base',
    properties: machine({ machineType: 'e2-small' }),
  });
  const namedPorts = [{ name: 'http', port: 80 }];
  const manager = `${REGION}/instanceGroupManagers/web`;
  await ok(`POST ${REGION}/instanceGroupManagers`, {
    name: 'web',
    instanceTemplate: `global/instanceTemplates/${targetId}`,
    targetSize: 4,
    namedPorts,
  });
  expect((await ok(`GET ${ZONE}/instances`)).items).toHaveLength(2);
  await ok(`POST ${manager}/resize?size=1`);
  expect((await ok(`POST ${manager}/listManagedInstances`)).managedInstances).toHaveLength(1);
  expect(await ok(`GET ${manager}`)).toMatchObject({
    targetSize: 1,
    namedPorts,
    instanceTemplate: `${LINK}/global/instanceTemplates/base`,
  });
  expect(await refusal(`DELETE ${COMPUTE}/global/instanceTemplates/base`)).toContain('already being used');
  await ok(`DELETE ${manager}`);
  expect(emulator.objects()).toEqual(['compute/projects/demo/global/instanceTemplates/base']);
});

test('a list is paged without loss while objects go, and a filter is honoured or refused', async () => {
  const { ok, refusal } = await cloud({ pageSize: 2 });
  const list = `${COMPUTE}/global/httpHealthChecks`;
  for (const name of ['e', 'd', 'c', 'b', 'a']) await ok(`POST ${list}`, { name });
  const seen = [];
  for (let token = ''; token !== undefined;) {
    const page = await ok(`GET ${list}?pageToken=${token}`);
    for (const { name } of page.items) seen.push(name);
    await ok(`DELETE ${list}/${page.items[0].name}`);
    token = page.nextPageToken;
  }
  expect(seen).toEqual(['a', 'b', 'c', 'd', 'e']);
  const filtered = (filter: string) => `GET ${list}?filter=${encodeURIComponent(filter)}`;
  expect((await ok(filtered('(name != "b") AND port=80'))).items).toMatchObject([{ name: 'd' }]);
  expect(await refusal(filtered('name=b OR name=d'))).toMatch(/^501/);
  expect(await refusal(`GET ${list}?pageToken=junk`)).toMatch(/^400/);
});
