// What may happen between a change that is cut short and the next apply.
import { cpSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { project } from '../../../../test/cli.ts';
import { startEmulator } from '../../src/emulator/index.ts';
import { approved, configured, emulated, everyType, managedIn, stack } from './scene.ts';

const network = (more = '') => `resource "google_compute_network" "a" {\n name = "a"\n ${more}\n}`;
const impatient = 'timeouts { create = "30ms" }';

/** Leaves the create of a network open in the journal, with its operation still running. */
async function cutShort(source: string) {
  const emulator = await emulated();
  const site = stack(emulator, project(configured(source)));
  const release = emulator.inject({ on: 'compute.networks.insert', kind: 'slow-operation' });
  expect((await site.attempt('apply', ...approved)).text).toContain('did not end in time');
  release();
  return { emulator, ...site };
}

test.each([
  ['taint', 'terraform_data.b'],
  ['state', 'rm', 'terraform_data.b'],
  ['state', 'mv', 'terraform_data.b', 'terraform_data.c'],
  ['import', 'google_compute_network.a', 'a'],
])('an object whose create was cut short is not lost by %s %s', async (...command) => {
  const site = await cutShort(`${network(impatient)}\nresource "terraform_data" "b" {}`);
  await site.run(...command);
  await site.apply();
  expect(site.emulator.requests.filter(({ id }) => /networks\.(insert|delete)/.test(id))).toHaveLength(1);
  await site.destroy();
  expect(site.emulator.objects()).toEqual([]);
});

test('state rm forgets a create that was cut short when it names it', async () => {
  const site = await cutShort(`${network(impatient)}\nresource "terraform_data" "b" {}`);
  await site.run('state', 'rm', 'google_compute_network.a');
  await site.destroy();
  expect(site.emulator.objects()).toHaveLength(1);
});

test('a network does not keep its default route because its create was cut short', async () => {
  const site = await cutShort(network(`${impatient}\n delete_default_routes_on_create = true`));
  await site.apply();
  expect(site.emulator.requests.filter(({ id }) => id === 'compute.routes.delete')).toHaveLength(1);
  await site.planClean();
});

test('a change that may simply be made again is still undone by a destroy after a crash', async () => {
  const emulator = await emulated();
  const source =
    'resource "google_os_login_ssh_public_key" "a" {\n user = "a@example.com"\n key = "ssh-ed25519 AAAA"\n}';
  const site = stack(emulator, project(configured(source)));
  const lift = emulator.inject({ on: '*.getLoginProfile', kind: 'error', status: 409, reason: 'operationInProgress' });
  const running = site.apply();
  await vi.waitUntil(() => emulator.requests.some(({ status }) => status === 409), { timeout: 20_000 });
  // The folder as a kill would leave it now.
  const crashed = stack(emulator, project());
  cpSync(site.cwd, crashed.cwd, { recursive: true });
  lift();
  await running;
  expect(Object.keys(managedIn(site.cwd))).toHaveLength(1);
  await crashed.destroy();
  expect(emulator.objects()).toEqual([]);
});

test('updates and deletes outlast a lost answer', async () => {
  const emulator = await emulated();
  const site = stack(emulator, everyType());
  await site.apply();
  const methods = ['storage.objects.insert', '*.setMaintenancePolicy', '*.roles.delete'];
  for (const on of methods) emulator.inject({ on, kind: 'lost-answer', times: 1 });
  await site.apply('-var=stage=2');
  await site.destroy('-var=stage=2');
  expect(emulator.requests.filter(({ status }) => status === 0)).toHaveLength(methods.length);
  expect(emulator.objects()).toEqual([]);
});

test('a fault that could never strike is refused', async () => {
  const faults = [{ on: 'compute.network.insert', kind: 'quota' }] as const;
  await expect(startEmulator({ faults })).rejects.toThrow('No method matches');
});

test('deletion protection does not keep a cluster that never worked from being replaced', async () => {
  const emulator = await emulated();
  const source = 'resource "google_container_cluster" "a" {\n name = "a"\n initial_node_count = 1\n}';
  const site = stack(emulator, project(configured(source)));
  emulator.inject({ on: '*.clusters.create', kind: 'failed-operation', keepObject: true, times: 1 });
  expect((await site.attempt('apply', ...approved)).code).toBe(1);
  await site.apply();
  expect(managedIn(site.cwd)['google_container_cluster.a'].deletion_protection).toBe(true);
});
