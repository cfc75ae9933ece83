// Real providers under clusterkit and under tofu, in one folder. Google's talks to the emulator, not to Google.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { startEmulator } from '@clusterkit/providers-gcp/emulator';
import { expect, onTestFinished, test } from 'vitest';
import { runInProcess } from '../../../../test/cli.ts';
import { startApiServer } from '../../../../test/lab/api-server.ts';
import { peerEnvironment, peerOutput } from '../../../../test/lab/programs.ts';
import { folder } from './folder.ts';
import { requiring, startRegistry } from './registry.ts';

const { TF_CLI_CONFIG_FILE } = peerEnvironment();
const essence = ({ resource_changes, output_changes }) => ({
  outputs: output_changes,
  resources: resource_changes
    .filter(({ mode }) => mode !== 'ephemeral')
    .map(({ address, action_reason, change: { actions, before, after, after_unknown, replace_paths } }) => ({
      address,
      action_reason,
      actions,
      before,
      after,
      after_unknown,
      replace_paths: new Set(replace_paths),
    })),
});

/** Both tools plan the create and then a change, and tofu finds nothing to do after our apply. */
async function compare(files, env) {
  const work = folder(files, { TF_CLI_CONFIG_FILE, TF_VAR_round: '1', ...env });
  const options = { cwd: work.cwd, env: work.env };
  const tofu = (line) => peerOutput('tofu', line.split(' '), options);
  const json = async (line) => JSON.parse((await runInProcess(line.split(' '), options)).stdout);
  const samePlan = async () => {
    const theirs = tofu('plan -lock=false -out=theirs').then(() => tofu('show -json theirs'));
    await work.ok('plan -out=ours');
    const ours = essence(await json('show -json ours'));
    expect(ours).toEqual(essence(JSON.parse(await theirs)));
    return [ours.resources.map(({ actions }) => actions.join('+')), JSON.parse(await theirs)];
  };
  // tofu is never given an init of its own.
  await work.ok('init');
  await samePlan();
  await work.ok('apply ours');
  const [kept, { planned_values }] = await samePlan();
  expect(new Set(kept)).toEqual(new Set(['no-op']));
  expect(await json('output -json')).toEqual(planned_values.outputs);
  work.env.TF_VAR_round = '2';
  const [changes] = await samePlan();
  await work.ok('apply ours');
  const state = JSON.parse(work.read('terraform.tfstate'));
  await work.ok('destroy -auto-approve');
  return { changes, state };
}

test('archive, tls and the functions of time', async () => {
  const main = `${requiring('hashicorp/time', '>= 0.11', 'time')}
    variable "round" {}
    data "archive_file" "a" {
      type        = "zip"
      output_path = "a.zip"
      source {
        content  = "round \${var.round}"
        filename = "a.txt"
      }
    }
    resource "tls_private_key" "a" { algorithm = "ED25519" }
    resource "tls_self_signed_cert" "a" {
      private_key_pem       = tls_private_key.a.private_key_pem
      validity_period_hours = 24 * var.round
      allowed_uses          = ["cert_signing"]
      subject { common_name = data.archive_file.a.output_md5 }
    }
    ephemeral "tls_private_key" "b" { algorithm = "ED25519" }
    output "zip" { value = data.archive_file.a.output_sha256 }
    output "key" { value = tls_private_key.a.public_key_openssh }
    output "parsed" { value = provider::time::rfc3339_parse("2024-02-29T01:02:03Z") }
    output "refused" { value = can(provider::time::rfc3339_parse("never")) }`;
  const { changes } = await compare(main, { CLUSTERKIT_PLUGINS: 'tls,time' });
  expect(changes).toEqual(['no-op', 'delete+create']);
});

test('google, which keeps identities', async () => {
  const emulator = await startEmulator();
  onTestFinished(() => emulator.close());
  const main = `${requiring('hashicorp/google', '>= 7', 'google')}
    variable "round" {}
    provider "google" {
      project       = "demo-project"
      region        = "europe-west4"
      poll_interval = "20ms"
    }
    resource "google_compute_network" "a" {
      name                    = "a"
      auto_create_subnetworks = false
    }
    resource "google_compute_firewall" "a" {
      name          = "a"
      network       = google_compute_network.a.id
      source_ranges = ["10.\${var.round}.0.0/16"]
      allow { protocol = "icmp" }
    }
    output "name" { value = provider::google::name_from_id(google_compute_network.a.id) }`;
  // The provider asks Google who it is, whatever its endpoints. As its proxy, the emulator refuses that.
  const guard = { HTTPS_PROXY: emulator.url, https_proxy: emulator.url, NO_PROXY: '', no_proxy: '' };
  const env = { ...emulator.env, ...guard, HOME: folder({}).cwd, GCE_METADATA_HOST: new URL(emulator.url).host };
  const { changes, state } = await compare(main, { ...env, CLUSTERKIT_PLUGINS: 'google' });
  expect(changes).toEqual(['update', 'no-op']);
  expect(state.resources[0].instances[0].identity).toEqual({ name: 'a', project: 'demo-project' });
  expect(emulator.objects()).toEqual([]);
});

test('kubernetes and helm, which speak protocol 6', async () => {
  const server = await startApiServer();
  onTestFinished(() => server.stop());
  const main = `${requiring('hashicorp/kubernetes', '>= 3', 'kubernetes')}
    variable "round" {}
    provider "kubernetes" { config_path = "${server.kubeconfigPath}" }
    provider "helm" { kubernetes = { config_path = "${server.kubeconfigPath}" } }
    resource "kubernetes_config_map_v1" "a" {
      metadata { name = "a" }
      data = { round = var.round }
    }
    resource "kubernetes_manifest" "a" {
      manifest = provider::kubernetes::manifest_decode("{apiVersion: v1, kind: ConfigMap, metadata: {name: b, namespace: default}, data: {round: '\${var.round}'}}")
    }
    resource "helm_release" "a" {
      name  = "c"
      chart = "./chart"
      set   = [{ name = "round", value = var.round }]
    }
    output "object" { value = kubernetes_manifest.a.object.data }
    output "values" { value = helm_release.a.metadata.values }`;
  const chart = {
    'chart/Chart.yaml': 'apiVersion: v2\nname: demo\nversion: 0.1.0\n',
    'chart/templates/map.yaml':
      'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\ndata: {round: "{{ .Values.round }}"}\n',
  };
  const { changes } = await compare(
    { 'main.tf': main, ...chart },
    { HOME: folder({}).cwd, CLUSTERKIT_PLUGINS: 'helm' },
  );
  expect(changes).toEqual(['update', 'update', 'update']);
});

test('from one registry both tools write the same lock file, and each uses what the other installed', async () => {
  const registry = await startRegistry();
  const env = registry.environment();
  const { cwd, ok, lock } = folder(requiring(registry.source, '< 2, ~> 1, >= 1, != 1.1, >=1.0.0, ~> 1.2.0, 1.2'), env);
  const entries = () => lock().replace(/^#.*\n/gm, '');
  await ok('init');
  const ours = lock();
  expect(await peerOutput('tofu', ['init'], { cwd, env })).toContain('Using previously-installed');
  for (const name of ['.terraform', '.terraform.lock.hcl']) rmSync(join(cwd, name), { recursive: true });
  await peerOutput('tofu', ['init'], { cwd, env });
  const theirs = lock();
  expect(entries()).toBe(ours.replace(/^#.*\n/gm, ''));
  expect(await ok('init')).toContain('Using previously-installed');
  expect([lock(), registry.downloads()]).toEqual([theirs, 2]);
});
