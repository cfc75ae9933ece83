import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { project, writeFiles } from '../../../../test/cli.ts';
import { GoogleClient } from '../../src/client/index.ts';
import { dig } from '../../src/client/request.ts';
import { readSchema } from '../../src/model/notation.ts';
import { schemas } from '../../src/model/schemas.ts';
import { tables } from '../../src/resources/tables.ts';
import { approved, configured, emulated, everyType, managedIn, stack } from './scene.ts';

/** Where an import id is not the object's id. */
function importId(address: string, attributes: any): string {
  const [type] = address.split('.');
  if (/_iam_(member|binding)$/.test(type!)) {
    const holder = attributes.project ?? attributes.bucket ?? attributes.service_account_id;
    return [holder, attributes.role, attributes.member, attributes.condition[0]?.title].filter(Boolean).join(' ');
  }
  return type === 'google_storage_bucket_object' ? `${attributes.bucket}/${attributes.name}` : attributes.id;
}

test('every type is created, imported, updated and destroyed', async () => {
  const emulator = await emulated({ pageSize: 3 });
  const site = stack(emulator, everyType());
  writeFiles(site.cwd, { 'registry.tf': 'resource "google_container_registry" "eu" { location = "EU" }' });
  await site.apply();
  await site.planClean();
  const built = managedIn(site.cwd);
  expect(new Set(Object.keys(built).map((address) => address.split('.')[0]))).toEqual(new Set(Object.keys(tables)));

  const adopter = stack(emulator, everyType());
  const { 'google_container_registry.eu': registry, ...importable } = built;
  expect(registry.id).toBe('eu.artifacts.demo.appspot.com');
  const imports = Object.entries(importable).map(
    ([address, attributes]) => `import {\n to = ${address}\n id = ${JSON.stringify(importId(address, attributes))}\n}`,
  );
  writeFiles(adopter.cwd, { 'imports.tf': imports.join('\n') });
  await adopter.run('plan', '-out=plan');
  const { resource_changes: changes } = JSON.parse((await adopter.run('show', '-json', 'plan')).stdout);
  const causes = changes.flatMap(({ address, change }: any) =>
    (change.replace_paths ?? [])
      .filter(
        ([name]: string[]) =>
          !change.after_unknown[name!] && JSON.stringify(change.before[name!]).match(/^(null|""|\[\])$/),
      )
      .map(([name]: string[]) => `${address} ${name}`),
  );
  expect(changes.filter(({ change }: any) => change.importing)).toHaveLength(imports.length);
  // No API tells these, so an imported object needs ignore_changes for them, as with Google's provider.
  expect(causes).toEqual([
    'google_compute_instance_template.node metadata_startup_script',
    'google_compute_instance_template.node name_prefix',
    'google_compute_instance_template.node region',
    'google_storage_bucket_object.image source',
  ]);

  await site.apply('-var=stage=2');
  await site.planClean('-var=stage=2');
  await site.destroy('-var=stage=2');
  expect(emulator.objects().filter((name) => !name.includes('artifacts'))).toEqual([]);
});

test('less common arguments are set and taken away', async () => {
  const emulator = await emulated();
  const site = stack(emulator, project({ 'main.tf': readFileSync(join(import.meta.dirname, 'less-common.tf')) }));
  await site.apply();
  await site.planClean();
  expect((await site.apply('-var=edited=true')).text).toContain('1 added, 8 changed, 1 destroyed');
  await site.planClean('-var=edited=true');
  await site.destroy('-var=edited=true');
  expect(emulator.objects()).toEqual([]);
});

test('each field and update of the tables names something in the real schema', () => {
  const namesIn = (block: any, prefix = ''): string[] => [
    ...[...block.attributes.keys()].map((name) => prefix + name),
    ...[...block.blocks].flatMap(([name, nested]) => [prefix + name, ...namesIn(nested.block, `${prefix}${name}.`)]),
  ];
  const fieldsIn = (fields: any = {}, prefix = ''): string[] =>
    Object.entries<any>(fields).flatMap(([name, field]) => [
      prefix + name,
      ...fieldsIn(field.fields, `${prefix}${name}.`),
    ]);
  const strays = Object.entries(tables).flatMap(([type, table]) => {
    const real = new Set(namesIn(readSchema((schemas.managed as any)[type]).block));
    const used = [
      ...fieldsIn(table.fields),
      ...(table.updates ?? []).flatMap(({ fields }) => fields),
      ...(table.unimplementedUpdates ?? []),
    ];
    return used.filter((name) => !real.has(name)).map((name) => `${type} ${name}`);
  });
  expect(strays).toEqual([]);
});

const address = (more = '') => `resource "google_compute_address" "a" {\n name = "a"\n ${more}\n}`;

test('drift is repaired, labels that others added stay, and a deleted object is made again', async () => {
  const emulator = await emulated();
  const site = stack(
    emulator,
    project(configured(address('labels = { team = "a" }'), 'default_labels = { env = "test" }')),
  );
  await site.apply();
  const client = new GoogleClient({ env: emulator.env, directory: site.cwd });
  const request = { service: 'compute', path: 'projects/demo/regions/us-central1/addresses/a' } as const;
  const { labelFingerprint } = await client.request(request);
  await client.mutate({
    ...request,
    path: `${request.path}/setLabels`,
    body: { labelFingerprint, labels: { team: 'b', theirs: 'yes' } },
  });
  await site.apply();
  expect((await client.request(request))['labels']).toEqual({ team: 'a', theirs: 'yes', env: 'test' });
  await client.mutate({ ...request, method: 'DELETE' });
  expect((await site.apply()).text).toContain('1 added');
});

test('an argument that is not implemented is refused by name, and survives in state', async () => {
  const emulator = await emulated();
  const site = stack(emulator, project(configured(address('ip_collection = "c"'))));
  expect((await site.attempt('validate', '-no-color')).text).toMatch(
    /line 9.*does not implement ip_collection of google_compute_address/,
  );
  writeFiles(
    site.cwd,
    configured(`resource "terraform_data" "a" { input = "c" }\n${address('ip_collection = terraform_data.a.output')}`),
  );
  expect((await site.attempt('plan', '-no-color')).text).toContain('does not implement ip_collection');

  writeFiles(site.cwd, configured(address()));
  await site.apply();
  const path = join(site.cwd, 'terraform.tfstate');
  writeFileSync(path, readFileSync(path, 'utf8').replace(/"ip_collection": ?null/, '"ip_collection": "kept"'));
  writeFiles(site.cwd, configured(address('labels = { a = "b" }')));
  expect((await site.apply()).text).toContain('1 changed');
  expect(managedIn(site.cwd)['google_compute_address.a'].ip_collection).toBe('kept');
});

test.each([
  ['google', '~> 3.76.0', {}],
  ['google-beta', '~> 4.47', {}],
  ['google', '>= 6, < 8', { 'goog-terraform-provisioned': 'true' }],
])('%s pinned to %s has the defaults of that release', async (source, version, labels) => {
  const pin = `terraform {\n required_providers {\n google = { source = "hashicorp/${source}", version = "${version}" }\n }\n}`;
  const site = stack(await emulated(), project(configured(`${pin}\n${address()}`)));
  await site.apply();
  expect(managedIn(site.cwd)['google_compute_address.a'].effective_labels).toEqual(labels);
});

test.each([
  [
    'a scope that GKE has added',
    'google_container_node_pool',
    {
      node_config: [
        { oauth_scopes: ['a', 'monitoring.write'].map((name) => `https://www.googleapis.com/auth/${name}`) },
      ],
    },
    'node_config.0.oauth_scopes',
    ['a'],
  ],
  [
    'the newest image of a family',
    'google_compute_disk',
    { image: 'https://www.googleapis.com/compute/v1/projects/debian-cloud/global/images/debian-12-bookworm-v1' },
    'image',
    'debian-cloud/debian-12',
  ],
])('%s is no change', (_, type, stored, path, configured) => {
  const field = path
    .split('.')
    .filter((name) => name !== '0')
    .reduce((parent: any, name) => parent.fields[name], tables[type]);
  expect(field.same(dig(stored, path), configured)).toBe(true);
  expect(field.same(dig(stored, path), typeof configured === 'string' ? 'debian-cloud/debian-11' : ['b'])).toBe(false);
});

test('protected objects are not deleted, and abandoned ones stay', async () => {
  const emulator = await emulated();
  const cluster = 'resource "google_container_cluster" "a" {\n name = "a"\n initial_node_count = 1\n}';
  const site = stack(emulator, project(configured(`${cluster}\n${address('deletion_policy = "ABANDON"')}`)));
  await site.apply();
  expect((await site.attempt('destroy', ...approved)).text).toContain('first set deletion_protection = false');
  expect(Object.keys(managedIn(site.cwd))).toEqual(['google_container_cluster.a']);
  expect(emulator.objects()).toHaveLength(2);
});

test("a public image is looked up once, and the project's own each time", async () => {
  const emulator = await emulated();
  const disks = `resource "google_compute_disk" "a" {
    count = 4
    name  = "disk-\${count.index}"
    image = "debian-12"
  }`;
  await stack(emulator, project(configured(disks))).apply();
  const lookups = (owner) => emulator.requests.filter(({ path }) => path.includes(`/${owner}/global/images/`));
  expect([lookups('debian-cloud').length, lookups('demo').length]).toEqual([2, 8]);
});

test('changes to one cluster wait for each other, and grants to one project lose none', async () => {
  const emulator = await emulated({ operationMs: 20 });
  const site = stack(
    emulator,
    project(
      configured(`
    resource "google_container_cluster" "a" {
      name               = "a"
      initial_node_count = 1
    }
    resource "google_container_node_pool" "a" {
      count   = 4
      cluster = google_container_cluster.a.id
    }
    resource "google_project_iam_member" "a" {
      count   = 8
      project = "demo"
      role    = "roles/viewer"
      member  = "user:u\${count.index}@example.com"
    }`),
    ),
  );
  await site.apply();
  await site.planClean();
  expect(emulator.requests.filter(({ status }) => status >= 400 && status !== 404)).toEqual([]);
});

test.each([
  [address('address_type = "INNER"'), 'address_type must be one of INTERNAL, EXTERNAL'],
  [address('timeouts { create = "soon" }'), 'timeouts.create must be a duration'],
  [
    `resource "google_container_cluster" "a" {
      name = "a"
      master_authorized_networks_config {
        cidr_blocks { cidr_block = "203.0.113.7" }
      }
    }`,
    'cidr_block must be a range',
  ],
  [
    'resource "google_compute_subnetwork" "a" {\n name = "a"\n network = "a"\n ip_cidr_range = "10.0.0.0"\n}',
    'ip_cidr_range must be a range',
  ],
  [
    'resource "google_compute_firewall" "a" {\n name = "a"\n network = "a"\n allow { protocol = "tcp" }\n}',
    'An ingress rule needs one of',
  ],
  ['resource "google_storage_bucket" "a" {\n name = ".."\n location = "EU"\n}', '".." is not a name'],
  [
    'resource "google_compute_instance_group" "a" {\n name = "a"\n instances = [null]\n}',
    'instances must hold no null',
  ],
  [
    'resource "google_storage_bucket_object" "a" {\n name = "a"\n bucket = "b"\n source = "c"\n}',
    'source "c" cannot be read',
  ],
])('bad input gets one message: %#', async (source, message) => {
  const emulator = await emulated();
  expect((await stack(emulator, project(configured(source))).attempt('apply', ...approved)).text).toContain(message);
  expect(emulator.objects()).toEqual([]);
});

test('objects that name others as text are made and deleted in an order that works, unless none does', async () => {
  const emulator = await emulated();
  const source = (network: string) => `
    resource "google_compute_address" "a" {
      count        = 5
      name         = "a\${count.index}"
      address_type = "INTERNAL"
      subnetwork   = "core"
    }
    resource "google_compute_subnetwork" "core" {
      name          = "core"
      network       = "${network}"
      ip_cidr_range = "10.0.0.0/24"
    }
    resource "google_compute_network" "main" {
      name                    = "main"
      auto_create_subnetworks = false
    }`;
  const site = stack(emulator, project(configured(source('main'))));
  expect((await site.apply('-parallelism=2')).text).toContain('7 added');
  await site.destroy('-parallelism=2');
  expect(emulator.objects()).toEqual([]);
  writeFiles(site.cwd, configured(source('mian')));
  expect((await site.attempt('apply', ...approved)).text).toContain("networks/mian' was not found");
});
