import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { project, runInProcess, startCli, writeFiles } from '../../../../test/cli.ts';
import { fixture, scene, verbs } from './scene.ts';

const stack = fixture('stack.yaml');
const network = (name: string, more: object = {}) => ({ name, type: 'compute.v1.network', properties: more });
const NETWORKS = 'compute/v1/projects/p/global/networks';

describe('a deployment', () => {
  it('is applied, updated by the methods of each API, and destroyed', async () => {
    const { cwd, emulator, converge, succeed, byHand } = await scene({
      'a.yaml': stack,
      'other.tf': 'resource "terraform_data" "other" {}',
    });
    await converge();
    expect(await succeed('output', 'a.yaml', '-raw', 'ip')).toMatch(/^10\.1\.0\.\d+$/);
    expect(existsSync(join(cwd, 'deployments.tfstate.d/p/demo.tfstate'))).toBe(true);
    expect(existsSync(join(cwd, 'terraform.tfstate'))).toBe(false);
    const edits = {
      '10.1.0.0/24': '10.1.0.0/20',
      '[22]': '[2222]',
      Robot: 'Droid',
      'a@ex': 'b@ex',
      'tier: one': 'tier: two',
    };
    writeFiles(cwd, { 'a.yaml': Object.entries(edits).reduce((text, [from, to]) => text.replace(from, to), stack) });
    expect(verbs(await converge()).sort()).toEqual([
      'firewalls.patch',
      'instances.setLabels',
      'serviceAccounts.patch',
      'serviceAccounts.setIamPolicy',
      'subnetworks.expandIpCidrRange',
    ]);
    const account = 'iam/v1/projects/p/serviceAccounts/robot-one@p.iam.gserviceaccount.com';
    expect((await byHand('POST', `${account}:getIamPolicy`)).bindings).toEqual([
      { role: 'roles/viewer', members: ['user:b@example.com'] },
    ]);
    await byHand('PATCH', 'compute/v1/projects/p/global/firewalls/ssh', { sourceRanges: ['0.0.0.0/0'] });
    expect(await converge()).toMatchObject([{ body: { sourceRanges: ['10.0.0.0/8'] } }]);
    await succeed('destroy');
    expect(emulator.objects()).toEqual([]);
  });

  it('keeps the time of its first apply, and learns the number of its project', async () => {
    const template = `resources: [{name: n, type: compute.v1.network, properties: {description: "{{ env.current_time }} {{ env.project_number }}"}}]`;
    const { succeed, byHand } = await scene({ 't.jinja': template });
    await succeed('apply', 't.jinja');
    const { projectNumber } = await byHand('GET', 'cloudresourcemanager/v1/projects/p');
    expect((await byHand('GET', `${NETWORKS}/n`)).description).toMatch(
      new RegExp(`^\\d{10} ${projectNumber as string}$`),
    );
    vi.setSystemTime(Date.now() + 60_000);
    onTestFinished(() => void vi.useRealTimers());
    await succeed('plan', 't.jinja', '-detailed-exitcode');
  });

  it('applies a saved plan without its templates, under -emulate', async () => {
    const cwd = project({ 'a.yaml': stack });
    const run = (...args: string[]) =>
      runInProcess([...args, '-emulate'], { cwd, env: { GCE_METADATA_HOST: '127.0.0.1:9' } });
    const names = ['-deployment=demo', '-project=p'];
    expect((await run('plan', 'a.yaml', ...names, '-out=next')).code).toBe(0);
    rmSync(join(cwd, 'a.yaml'));
    expect((await run('apply', 'next')).stdout).toContain('7 added');
    expect((await run('output', ...names, '-raw', 'ip')).stdout).toMatch(/^10\.1\.0\./);
    expect(existsSync(join(cwd, 'deployments.tfstate.d'))).toBe(false);
  });

  it.each([
    [{ name: 'x', type: 'compute.v1.netwrk' }, 'has no type netwrk. Did you mean "network"'],
    [{ name: 'x', type: 'pubsub.v1.topic' }, 'has no API named pubsub v1'],
    [{ name: 'x', type: 'missing.jinja' }, 'missing.jinja'],
    [{ name: 'x', type: 'p/nothing:/things' }, 'needs the type provider nothing'],
    [{ name: 'x', type: 'compute.v1.disk' }, 'needs the property zone'],
    [{ name: '..', type: 'compute.v1.network' }, 'is not a name'],
    [{ name: 'x', action: 'gcp-types/compute-v1:compute.instances.halt' }, 'has no method'],
  ])('changes nothing when it holds %j', async (resource, message) => {
    const { declare, run, emulator } = await scene();
    declare(network('fine'), resource);
    const { code, text } = await run('apply');
    expect([code, emulator.objects()]).toEqual([1, []]);
    expect(text).toContain(message);
    expect(text).toContain('a.yaml line 1');
  });

  it('warns of a field that the API lacks, and refuses a reference that finds nothing', async () => {
    const { declare, run } = await scene();
    declare(network('a', { mtuu: 1500 }), network('b', { description: '$(ref.a.name.x)' }));
    const { text } = await run('apply');
    expect(text).toContain('has no field mtuu, so it is not sent. Did you mean "mtu"');
    expect(text).toContain('$(ref.a.name.x) finds nothing');
  });

  it('keeps a private key between runs, and out of the plan', async () => {
    const key = { name: 'key', type: 'iam.v1.serviceAccounts.key', properties: { parent: '$(ref.robot-one.name)' } };
    const resources = [{ name: 'robot-one', type: 'iam.v1.serviceAccount' }, key];
    const outputs = [{ name: 'key', value: '$(ref.key.privateKeyData)' }];
    const { succeed, converge } = await scene({ 'a.yaml': JSON.stringify({ resources, outputs }) });
    await converge();
    const secret = await succeed('output', 'a.yaml', '-raw', 'key');
    expect(secret.length).toBeGreaterThan(100);
    expect((await succeed('output')) + (await succeed('destroy'))).not.toContain(secret.slice(20, 60));
  });

  it('moves a grant to another member, and brings a deleted role back', async () => {
    const { declare, converge, succeed, byHand } = await scene();
    const resources = (member: string, role: object) => [
      {
        name: 'role',
        type: 'gcp-types/iam-v1:projects.roles',
        properties: { parent: 'projects/p', roleId: 'reader', role },
      },
      {
        name: 'grant',
        type: 'gcp-types/cloudresourcemanager-v1:virtual.projects.iamMemberBinding',
        properties: { resource: 'p', role: '$(ref.role.name)', member },
      },
    ];
    declare(...resources('user:a@example.com', { title: 'One', includedPermissions: ['compute.disks.get'] }));
    await converge();
    await succeed('destroy');
    const role = { includedPermissions: ['compute.disks.list'] };
    declare(...resources('user:a@example.com', role));
    expect(verbs(await converge())).toEqual(['roles.undelete', 'roles.patch', 'projects.setIamPolicy']);
    expect(await byHand('GET', 'iam/v1/projects/p/roles/reader')).toMatchObject(role);
    declare(...resources('user:b@example.com', role));
    await converge();
    const { bindings } = await byHand('POST', 'cloudresourcemanager/v1/projects/p:getIamPolicy', {});
    expect(bindings).toContainEqual({ role: 'projects/p/roles/reader', members: ['user:b@example.com'] });
  });

  it('runs each action when its policy says', async () => {
    const { declare, succeed, emulator } = await scene();
    const action = (name: string, policy: string, value: string) => ({
      name,
      action: 'gcp-types/storage-v1:storage.buckets.patch',
      properties: { bucket: '$(ref.demo-assets.name)', labels: { [name]: value } },
      metadata: { runtimePolicy: [policy] },
    });
    const calls = async (command: string, value: string) => {
      const policies = { once: 'CREATE', changed: 'UPDATE_ON_CHANGE', always: 'UPDATE_ALWAYS', last: 'DELETE' };
      declare(
        { name: 'demo-assets', type: 'storage.v1.bucket' },
        ...Object.entries(policies).map(([name, policy]) => action(name, policy, value)),
      );
      emulator.requests.length = 0;
      await succeed(command);
      const patches = emulator.requests.filter(({ method }) => method === 'PATCH');
      return patches.flatMap(({ body }) => Object.keys((body as { labels: object }).labels)).sort();
    };
    expect(await calls('apply', 'a')).toEqual(['always', 'changed', 'once']);
    expect(await calls('apply', 'a')).toEqual(['always']);
    expect(await calls('apply', 'b')).toEqual(['always', 'changed']);
    expect(await calls('destroy', 'b')).toEqual(['last']);
  });

  it('uses an API without a table, and fetches its description once', async () => {
    const name = { name: { location: 'path', type: 'string' } };
    const method = (httpMethod: string) => ({
      httpMethod,
      path: 'v1/{+name}',
      flatPath: 'v1/projects/{projectsId}/topics/{topicsId}',
      parameters: name,
      request: httpMethod === 'PUT' ? { $ref: 'Topic' } : undefined,
      response: { $ref: 'Topic' },
    });
    const methods = { create: method('PUT'), get: method('GET'), delete: method('DELETE') };
    const document = {
      name: 'pubsub',
      version: 'v1',
      rootUrl: 'https://pubsub.invalid/',
      resources: { projects: { resources: { topics: { methods } } } },
      schemas: { Topic: { type: 'object', properties: { name: { type: 'string' } } } },
    };
    const stored = new Map<string, string>([['/apis/pubsub/v1/rest', JSON.stringify(document)]]);
    const seen: string[] = [];
    const server = createServer(async (request, response) => {
      const { method: verb, url = '' } = request;
      seen.push(`${verb} ${url}`);
      if (verb === 'PUT') stored.set(url, Buffer.concat(await request.toArray()).toString());
      response.writeHead(stored.has(url) ? 200 : 404).end(stored.get(url) ?? '{}');
    });
    await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
    onTestFinished(() => void server.close());
    const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
    const { env, declare, converge, run } = await scene();
    declare({ name: 'x', type: 'pubsub.v1.topic', properties: { topic: 'news' } });
    env.GOOGLE_DISCOVERY_CUSTOM_ENDPOINT = url;
    expect((await run('plan')).text).toContain('Set GOOGLE_PUBSUB_CUSTOM_ENDPOINT');
    env.GOOGLE_PUBSUB_CUSTOM_ENDPOINT = `${url}v1/`;
    await converge();
    expect(stored.get('/v1/projects/p/topics/news')).toBe('{"name":"projects/p/topics/news"}');
    expect(seen.filter((line) => line.includes('/rest'))).toHaveLength(1);
  });
});

describe('adoption', () => {
  it('lists each adoption, sends no create or delete, and leaves an empty plan', async () => {
    const { converge, succeed, emulator } = await scene({ 'a.yaml': stack });
    await converge();
    const objects = emulator.objects();
    expect(await succeed('destroy', '--delete-policy=abandon')).toContain('7 to forget');
    expect(emulator.objects()).toEqual(objects);
    const plan = await succeed('plan');
    expect(plan.match(/will be imported/g)).toHaveLength(7);
    expect(plan).toContain('7 to import, 0 to add, 0 to change, 0 to destroy');
    expect(plan).not.toContain('Warning');
    expect(await converge()).toEqual([]);
  });

  it('updates what differs in an adopted object, and names what it cannot update', async () => {
    const { declare, byHand, succeed, converge } = await scene();
    await byHand('POST', NETWORKS, { name: 'a', mtu: 1460, description: 'old' });
    declare(network('a', { mtu: 1500, description: 'new' }));
    expect(await succeed('plan')).toContain('differs from the configuration in description');
    expect(await converge()).toMatchObject([{ method: 'PATCH', body: { mtu: 1500 } }]);
  });

  it('honours CREATE and ACQUIRE, and never adopts an object of its own under a second name', async () => {
    const { declare, byHand, run, converge, emulator } = await scene();
    declare(network('a'));
    expect((await run('plan', '-create-policy=ACQUIRE')).text).toContain('networks/a does not exist');
    await byHand('POST', NETWORKS, { name: 'a' });
    expect((await run('apply', '-create-policy=CREATE')).text).toContain('networks/a already exists');
    await converge('-create-policy=ACQUIRE');
    declare(network('renamed', { name: 'a' }));
    expect((await run('apply')).text).toContain('already belongs to the resource a');
    expect(emulator.objects()).toHaveLength(1);
  });

  it('converts to HCL whose plan holds imports and nothing else', async () => {
    const { cwd, converge, succeed, run, cli, emulator } = await scene({ 'a.yaml': stack });
    await converge();
    await succeed('convert');
    const hcl = readFileSync(join(cwd, 'demo.tf'), 'utf8');
    expect(hcl).toMatch(/resource "google_compute_subnetwork" "subnet" {[^}]+= google_compute_network\.net\.self_link/);
    expect(hcl).toContain('resource "gcp_resource" "robot"');
    expect((await run('convert')).text).toContain('exists already');
    expect(hcl).toContain('resource "google_storage_bucket"');
    expect(hcl).toContain('resource "google_project_iam_member"');
    expect((await cli('init')).code).toBe(0);
    emulator.requests.length = 0;
    expect((await cli('apply', '-auto-approve')).text).toContain('7 to import, 0 to add, 0 to change, 0 to destroy');
    expect(emulator.requests.filter(({ method, id }) => method !== 'GET' && !id.endsWith('getIamPolicy'))).toEqual([]);
    expect([(await cli('plan', '-detailed-exitcode')).code, (await cli('fmt', '-check')).code]).toEqual([0, 0]);
  });
});

it('converts a router, and keeps the API form where the google type would lack a required argument', async () => {
  const { cwd, declare, converge, succeed, cli } = await scene();
  const disks = [
    { boot: true, initializeParams: { sourceImage: 'projects/debian-cloud/global/images/family/debian-12' } },
  ];
  const properties = { machineType: 'e2-small', disks, networkInterfaces: [{ network: 'global/networks/default' }] };
  const group = { zone: 'us-central1-a', baseInstanceName: 'g', targetSize: 1, instanceTemplate: '$(ref.t.selfLink)' };
  declare(
    { name: 'r', type: 'compute.v1.router', properties: { region: 'us-central1', network: 'global/networks/default' } },
    { name: 't', type: 'compute.v1.instanceTemplate', properties: { properties } },
    {
      name: 'g',
      type: 'compute.v1.instanceGroupManager',
      properties: { ...group, autoHealingPolicies: [{ initialDelaySec: 60 }] },
    },
  );
  await converge();
  await succeed('convert');
  expect(readFileSync(join(cwd, 'demo.tf'), 'utf8')).toMatch(/"google_compute_router" "r".*"gcp_resource" "g"/s);
  expect((await cli('plan')).text).toContain('3 to import, 0 to add, 0 to change, 0 to destroy');
});

describe('a create that goes wrong', () => {
  const cluster = {
    name: 'c',
    type: 'container.v1.cluster',
    properties: { zone: 'us-central1-a', cluster: { initialNodeCount: 1 } },
  };
  const on = 'container.*.clusters.create';

  it('is sent once when its answer is lost', async () => {
    const { declare, converge } = await scene({}, { faults: [{ on, kind: 'lost-answer' }] });
    declare(cluster);
    expect(verbs(await converge())).toEqual(['clusters.create']);
  });

  it('leaves its remains in the state, to be replaced', async () => {
    const { declare, run, converge } = await scene(
      {},
      { faults: [{ on, kind: 'failed-operation', keepObject: true, times: 1 }] },
    );
    declare(cluster);
    expect((await run('apply')).code).toBe(1);
    expect(verbs(await converge())).toEqual(['clusters.delete', 'clusters.create']);
  });

  it('is found again after a kill, even where adoption is off', async () => {
    const { declare, converge, emulator, cwd, env } = await scene();
    declare(cluster);
    const lift = emulator.inject({ on, kind: 'slow-operation' });
    const { child, done } = startCli(['apply', 'a.yaml', '-deployment=demo', '-project=p', '-auto-approve'], {
      cwd,
      env,
    });
    await vi.waitUntil(() => emulator.requests.some(({ id }) => id.endsWith('operations.get')), 20_000);
    child.kill('SIGKILL');
    await done;
    lift();
    expect(await converge('-create-policy=CREATE')).toEqual([]);
    expect(readdirSync(join(cwd, 'deployments.tfstate.d/p'))).toContain('demo.tfstate');
  });
});
