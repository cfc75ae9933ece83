// Edits that look like no change, or whose object has moved on since the plan.
import { expect, test, vi } from 'vitest';
import { project, writeFiles } from '../../../../test/cli.ts';
import { diskImage } from '../../src/resources/images.ts';
import { tables } from '../../src/resources/tables.ts';
import { readClientOptions } from '../../src/settings.ts';
import { configured, emulated, managedIn, stack } from './scene.ts';

const instance = (more: string) => `resource "google_compute_instance" "a" {
  machine_type              = "e2-small"
  allow_stopping_for_update = true
  boot_disk {
    initialize_params { image = "debian-12" }
  }
  network_interface { network = "default" }
  ${more}
}`;

test.each([
  ['demo/talos-1-12-2', 'talos-1-12-1', false],
  ['demo/talos-1-12-2', 'demo/talos-2', false],
  ['demo/talos-1-12-2', 'talos', true],
  ['debian-cloud/debian-12-bookworm-arm64-v1', 'debian-12', false],
  ['debian-cloud/debian-12-bookworm-arm64-v1', 'debian-12-arm64', true],
  ['ubuntu-os-cloud/ubuntu-minimal-2404-noble-amd64-v1', 'ubuntu-2404-lts-amd64', false],
  ['ubuntu-os-cloud/ubuntu-2404-noble-amd64-v1', 'ubuntu-2404-lts-amd64', true],
  ['cos-cloud/cos-121-18867-0-94', 'cos-121-lts', true],
  ['windows-cloud/windows-server-2022-dc-v1', 'windows-2022', true],
  ['windows-cloud/windows-server-2022-dc-core-v1', 'windows-2022', false],
])('whether a disk of %s will do for %s', (image, wanted, same) => {
  const stored = `projects/${image.replace('/', '/global/images/')}`;
  expect(diskImage.same!(stored as never, wanted as never, {} as never)).toBe(same);
});

test.each([
  ['10.0.0.1', 'projects/demo/regions/us-central1/addresses/a', true],
  ['2001:db8::/96', 'reserved', true],
  ['10.0.0.1', '2001:db8::', false],
  ['10.0.0.1', '10.0.0.2', false],
  ['reserved', 'other', false],
])('whether a forwarding rule at %s will do for %s', (stored, wanted, same) => {
  expect(tables.google_compute_forwarding_rule.fields.ip_address.same(stored, wanted)).toBe(same);
});

test('a request_timeout too long for a timer does not end every request at once', () => {
  expect(readClientOptions({ request_timeout: '1000h' }, { env: {} }).requestTimeout).toBe(2 ** 31 - 1);
});

test('text stays text when its 512th byte is half a character', async () => {
  const source = `resource "google_storage_bucket" "a" {\n name = "files"\n location = "EU"\n}
    resource "google_storage_bucket_object" "a" {
      for_each = { text = "a${'é'.repeat(300)}", binary = "a\\u0001" }
      bucket   = google_storage_bucket.a.name
      name     = each.key
      content  = each.value
    }`;
  const site = stack(await emulated(), project(configured(source)));
  await site.apply();
  const typeOf = (key: string) => managedIn(site.cwd)[`google_storage_bucket_object.a[${key}]`].content_type;
  expect(['text', 'binary'].map(typeOf)).toEqual(['text/plain; charset=utf-8', 'application/octet-stream']);
});

test('an instance goes back to the default service account', async () => {
  const source = (email: string) =>
    configured(`resource "google_service_account" "a" { account_id = "account" }
      ${instance(`name = "a"\n service_account {\n email = ${email}\n scopes = ["cloud-platform"]\n}`)}`);
  const site = stack(await emulated(), project(source('google_service_account.a.email')));
  await site.apply();
  writeFiles(site.cwd, source('"default"'));
  await site.apply();
  expect(managedIn(site.cwd)['google_compute_instance.a'].service_account[0].email).toMatch(/^\d+-compute@/);
  await site.planClean();
});

test('a group is not asked to remove a deleted instance, and gets a replaced one back with the next apply', async () => {
  const emulator = await emulated();
  const site = stack(
    emulator,
    project(
      configured(`variable "size" { default = 2 }
      ${instance('count = var.size\n name = "a${count.index}"')}
      resource "google_compute_instance_group" "a" {
        name      = "a"
        instances = google_compute_instance.a[*].self_link
      }`),
    ),
  );
  await site.apply();
  await site.apply('-var=size=1');
  expect(emulator.requests.filter(({ id }) => id.endsWith('removeInstances'))).toEqual([]);
  await site.planClean('-var=size=1');
  await site.apply('-var=size=1', '-replace=google_compute_instance.a[0]');
  expect((await site.apply('-var=size=1')).text).toContain('1 changed');
  await site.planClean('-var=size=1');
});

test('a disk is still deleted when its instance goes while it is being detached', async () => {
  const emulator = await emulated();
  const disk = stack(emulator, project(configured('resource "google_compute_disk" "a" {\n name = "d"\n size = 10\n}')));
  await disk.apply();
  const machine = stack(emulator, project(configured(instance('name = "a"\n attached_disk { source = "d" }'))));
  await machine.apply();
  const lift = emulator.inject({ on: '*.detachDisk', kind: 'error', status: 400, reason: 'resourceNotReady' });
  const destroying = disk.destroy();
  await vi.waitUntil(() => emulator.requests.some(({ id }) => id.endsWith('detachDisk')), { timeout: 20_000 });
  await machine.destroy();
  lift();
  await destroying;
  expect(emulator.objects()).toEqual([]);
});
