// Long operations and short tokens, on a clock that jumps instead of waiting.
import { join } from 'node:path';
import { apply, loadTerraform, localStore, plan } from '@clusterkit/graph';
import { expect, test } from 'vitest';
import { project } from '../../../../test/cli.ts';
import { googleProviders } from '../../src/index.ts';
import { configured, emulated, environmentOf, externalAccount, jumpingClock } from './scene.ts';

const MINUTE = 60_000;
const cluster = (timeout: string) => `resource "google_container_cluster" "a" {
  name                = "a"
  initial_node_count  = 1
  deletion_protection = false
  timeouts { create = "${timeout}" }
}`;

async function setUp(tokenLifetimeMs?: number) {
  const clock = jumpingClock();
  const emulator = await emulated({ now: clock.now, tokenLifetimeMs });
  emulator.inject({ on: '*.clusters.create', kind: 'slow-operation', ms: 40 * MINUTE });
  const store = localStore(join(project(), 'terraform.tfstate'));
  const optionsFor = async (source: string, provider = '') => {
    const directory = project({ 'main.tf': configured(source, provider)['main.tf'].replace('10ms', '1m') });
    const configuration = await loadTerraform({ directory });
    return { configuration, store, providers: googleProviders({ clock }), env: environmentOf(emulator) };
  };
  const creates = () => emulator.requests.filter(({ id }) => id.endsWith('clusters.create'));
  return { clock, emulator, optionsFor, creates };
}

test('an operation of 40 minutes succeeds under a timeout of 60', async () => {
  const { clock, optionsFor } = await setUp();
  const [options, start] = [await optionsFor(cluster('60m')), clock.now()];
  expect((await apply(await plan(options), options)).added).toBe(1);
  expect(clock.now() - start).toBeGreaterThanOrEqual(40 * MINUTE);
});

test('under a timeout of 5 it fails, names the operation, and a rerun resumes it', async () => {
  const { emulator, optionsFor, creates } = await setUp();
  const options = await optionsFor(cluster('5m'));
  const failure = await apply(await plan(options), options).catch((error) => error);
  expect(failure.diagnostics[0].detail).toMatch(/operations\/operation-\S+ did not end in time.*again to resume/);

  const patient = await optionsFor(cluster('60m'));
  const planned = await plan(patient);
  expect(planned.changes.map(({ action }) => action)).toEqual(['update']);
  await apply(planned, patient);
  expect(creates()).toHaveLength(1);
  await apply(await plan({ ...patient, mode: 'destroy' }), patient);
  expect(emulator.objects()).toEqual([]);
});

test('tokens that last seconds serve a long apply, a plan applied later, and a later destroy', async () => {
  const { clock, emulator, optionsFor } = await setUp(20_000);
  const key = JSON.stringify(JSON.stringify(externalAccount(emulator)));
  const options = await optionsFor(`${cluster('60m')}\ndata "google_client_config" "a" {}`, `credentials = ${key}`);
  const planned = await plan(options);
  await clock.sleep(120 * MINUTE);
  await apply(planned, options);
  await clock.sleep(120 * MINUTE);
  await apply(await plan({ ...options, mode: 'destroy' }), options);
  expect(emulator.objects()).toEqual([]);
  expect(emulator.requests.filter(({ status }) => status === 401)).toEqual([]);
});

const account = 'resource "google_service_account" "a" { account_id = "account" }';
const grant =
  'resource "google_project_iam_member" "a" {\n project = "demo"\n role = "roles/viewer"\n member = "user:a@example.com"\n}';
const service = 'resource "google_project_service" "a" { service = "container.googleapis.com" }';
const network = 'resource "google_compute_network" "a" { name = "a" }';
const unseen = "Permission 'iam.serviceAccounts.get' denied on resource (or it may not exist).";
const activating =
  'Another activation or deactivation is in progress for the following service(s): compute.googleapis.com';
const refusal = (on, status, message) => ({ on, kind: 'error', status, reason: 'failedPrecondition', message });

test.each([
  ['a rate limit', network, { on: '*.networks.insert', kind: 'rate-limit' }],
  ['a peering operation', network, refusal('*.networks.insert', 400, 'There is a peering operation in progress.')],
  ['IAM denying a new account', account, refusal('*.serviceAccounts.get', 403, unseen)],
  ['a policy refusing a new account', grant, refusal('*.setIamPolicy', 400, 'Service account a does not exist.')],
  ['a refusal to enable two services', service, refusal('*.services.enable', 400, activating)],
  [
    'a failure to enable two services',
    service,
    { on: '*.services.enable', kind: 'failed-operation', message: activating },
  ],
])('a create outlasts a minute of %s', async (_, source, fault) => {
  const { clock, emulator, optionsFor } = await setUp();
  const options = await optionsFor(source);
  const planned = await plan(options);
  const lift = emulator.inject(fault);
  const { sleep } = clock;
  let slept = 0;
  clock.sleep = (ms) => {
    if ((slept += ms) >= MINUTE) lift();
    return sleep(ms);
  };
  expect((await apply(planned, options)).added).toBe(1);
  expect(slept).toBeGreaterThanOrEqual(MINUTE);
});
