// Every resource type is compared in ../provider/oracle.lab.test.ts. This adds slow operations, and Google's Go library
// for Storage.
import { expect, onTestFinished, test } from 'vitest';
import { project } from '../../../../test/cli.ts';
import { peerOutput } from '../../../../test/lab/programs.ts';
import { startEmulator } from '../../src/emulator/index.ts';
import { clientOf } from './client.ts';

const STACK = `
terraform {
  backend "gcs" {
    bucket = "states"
    prefix = "demo"
  }
}
provider "google" {
  project       = "demo-project"
  zone          = "europe-west4-a"
  poll_interval = "20ms"
  batching { enable_batching = false }
}
resource "google_project_service" "container" { service = "container.googleapis.com" }
resource "google_compute_network" "main" { name = "main" }
resource "google_container_cluster" "main" {
  name                     = "main"
  network                  = google_compute_network.main.id
  initial_node_count       = 1
  remove_default_node_pool = true
  deletion_protection      = false
  depends_on               = [google_project_service.container]
}
`;

test("Google's provider waits for all three kinds of operation, and tofu keeps its state in a bucket", async () => {
  const emulator = await startEmulator({ operationMs: 30 });
  onTestFinished(() => emulator.close());
  const { ok } = clientOf(emulator);
  await ok('POST storage/v1/b?project=demo-project', { name: 'states' });
  // The provider asks Google who it is, whatever its endpoints. As its proxy, the emulator refuses that.
  const guard = { HTTPS_PROXY: emulator.url, https_proxy: emulator.url, NO_PROXY: '', no_proxy: '' };
  const cwd = project({ 'main.tf': STACK });
  const env = { ...emulator.env, ...guard, HOME: cwd, GCE_METADATA_HOST: new URL(emulator.url).host };
  const tofu = (...args: string[]) => peerOutput('tofu', args, { cwd, env });

  await tofu('init');
  await tofu('apply', '-auto-approve');
  const state = await ok('GET storage/v1/b/states/o/demo%2Fdefault.tfstate?alt=media');
  expect(state.resources).toHaveLength(3);
  await tofu('destroy', '-auto-approve');

  const polls = emulator.requests.filter(({ id }) => /[oO]perations\.get$/.test(id)).map(({ id }) => id.split('.')[0]);
  expect(new Set(polls)).toEqual(new Set(['compute', 'container', 'serviceusage']));
  expect(emulator.requests.some(({ query }) => query.ifGenerationMatch === '0')).toBe(true);
  expect(emulator.objects()).toEqual(['storage/b/states', 'storage/b/states/o/demo%2Fdefault.tfstate']);
});
