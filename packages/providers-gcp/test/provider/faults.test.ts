// The faults that users report of Google's provider, against the emulator.
import { setTimeout } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { project, startCli } from '../../../../test/cli.ts';
import { approved, configured, emulated, stack, type Emulator } from './scene.ts';

const network = 'resource "google_compute_network" "a" {\n name = "a"\n auto_create_subnetworks = false\n}';
const template = `resource "google_compute_instance_template" "a" {
  name_prefix  = "a-"
  machine_type = "e2-small"
  disk { source_image = "debian-cloud/debian-12" }
  network_interface { network = "default" }
}`;
const cluster = `${network}
resource "google_compute_subnetwork" "a" {
  name          = "a"
  network       = google_compute_network.a.id
  ip_cidr_range = "10.0.0.0/24"
}
resource "google_container_cluster" "a" {
  name                     = "a"
  network                  = google_compute_network.a.id
  subnetwork               = google_compute_subnetwork.a.id
  initial_node_count       = 1
  remove_default_node_pool = true
  deletion_protection      = false
}`;
const account = 'resource "google_service_account" "a" { account_id = "account" }';

const accepted = (emulator: Emulator, id: string) =>
  emulator.requests.filter((request) => request.id === id && !(request.status >= 400));
const CREATE_CLUSTER = 'container.projects.locations.clusters.create';

async function setUp(source: string) {
  const emulator = await emulated();
  return { emulator, ...stack(emulator, project(configured(source))) };
}

describe.each([
  ['a cluster', cluster, CREATE_CLUSTER, /clusters\/a$/],
  ['a template with a made-up name', template, 'compute.instanceTemplates.insert', /instanceTemplates/],
])('%s is made once and destroyed', (_, source, on, pattern) => {
  async function expectOne(site: Awaited<ReturnType<typeof setUp>>) {
    await site.apply();
    expect(site.emulator.objects().filter((name) => pattern.test(name))).toHaveLength(1);
    await site.planClean();
    await site.destroy();
    expect(site.emulator.objects()).toEqual([]);
  }

  test('when its operation fails and leaves it behind', async () => {
    const site = await setUp(source);
    site.emulator.inject({
      on,
      kind: 'failed-operation',
      keepObject: true,
      message: 'ZONE_RESOURCE_POOL_EXHAUSTED',
      times: 1,
    });
    expect((await site.attempt('apply', ...approved)).text).toContain('use another zone');
    expect((await site.run('plan', '-no-color')).text).toContain('tainted');
    await expectOne(site);
  });

  test.each([undefined, 503])('when its answer is lost (%s)', async (status) => {
    const site = await setUp(source);
    site.emulator.inject({ on, kind: 'lost-answer', status, times: 1 });
    await expectOne(site);
  });

  test('when every answer of one run is lost', async () => {
    const site = await setUp(source);
    const lift = site.emulator.inject({ on, kind: 'lost-answer' });
    await site.attempt('apply', ...approved);
    lift();
    await expectOne(site);
  });

  test('when the process is killed while polling', async () => {
    const site = await setUp(source);
    const release = site.emulator.inject({ on, kind: 'slow-operation' });
    const { child, done } = startCli(['apply', ...approved], site);
    while (!site.emulator.requests.some(({ id }) => /operations\.get/i.test(id))) await setTimeout(10);
    child.kill('SIGKILL');
    await done;
    release();
    await expectOne(site);
    expect(accepted(site.emulator, on)).toHaveLength(1);
  });
});

test.each([
  ['network', network],
  ['service account', account],
])("someone else's %s of the same name is never adopted", async (_, source) => {
  const { emulator, apply } = await setUp(source);
  await apply();
  const other = stack(emulator, project(configured(source)));
  for (let run = 0; run < 2; run++)
    expect((await other.attempt('apply', ...approved)).text).toMatch(/already exists.*import block/);
  await other.destroy();
  expect(emulator.objects()).toHaveLength(1);
});

test.each([
  ['disabled-api', /API is disabled.*gcloud services enable compute\.googleapis\.com/],
  ['denied', /compute\.networks\.create.*Grant the caller a role/],
  ['quota', /Quota 'NETWORKS' exceeded.*ask for more/],
] as const)('%s names the resource, the cause and the remedy, and is not retried', async (kind, message) => {
  const { emulator, attempt } = await setUp(network);
  emulator.inject({ on: 'compute.networks.insert', kind });
  const { code, text } = await attempt('apply', ...approved);
  expect(code).toBe(1);
  expect(text).toContain('with google_compute_network.a');
  expect(text).toMatch(message);
  expect(text).not.toContain(emulator.token);
  expect(emulator.requests.filter(({ method }) => method === 'POST')).toHaveLength(1);
});

test('a missing or refused credential names the resource and the remedy', async () => {
  const emulator = await emulated();
  const folder = project(configured(network));
  const missing = await stack(emulator, folder, { GOOGLE_OAUTH_ACCESS_TOKEN: undefined }).attempt('apply', ...approved);
  expect(missing.text).toMatch(/google_compute_network\.a.*No Google credential was found\. Run "gcloud auth/);
  const refused = await stack(emulator, folder, { GOOGLE_OAUTH_ACCESS_TOKEN: 'ya29.stale' }).attempt(
    'apply',
    ...approved,
  );
  expect(refused.text).toMatch(/google_compute_network\.a.*Renew the access token/);
  expect(refused.text).not.toContain('ya29.stale');
});
