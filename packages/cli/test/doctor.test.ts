// The emulator stands in for Google. doctor.lab.test.ts has real hosts, and emulate.lab.test.ts a real API server.
import { chmodSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { startEmulator } from '@clusterkit/providers-gcp/emulator';
import { expect, onTestFinished, test } from 'vitest';
import { project, runInProcess } from '../../../test/cli.ts';
import { example, useDecoy } from './emulation.ts';

const decoy = useDecoy();

async function doctor(files: Record<string, string>, env: Record<string, string | undefined> = {}, ...args: string[]) {
  const cwd = project(files);
  const { code, stdout, stderr } = await runInProcess(['doctor', ...args], {
    cwd,
    env: { ...decoy.env(cwd), METADATA_SERVER_DETECTION: 'none', ...env },
  });
  expect(readdirSync(cwd).sort()).toEqual(Object.keys(files).sort());
  return { code, text: (stdout + stderr).replace(/\s+/g, ' ') };
}

async function google() {
  const emulator = await startEmulator();
  onTestFinished(() => emulator.close());
  return { emulator, env: { ...emulator.env, GOOGLE_PROJECT: 'demo-project' } };
}

test('one read shows that Google takes the credential, for all of the resources', async () => {
  const { emulator, env } = await google();
  const { code, text } = await doctor(example('gke'), env);
  expect([code, text]).toEqual([
    0,
    expect.stringMatching(/ok Google credential .* ok Google project demo-project .*3 ok, 0 failed/),
  ]);
  expect(emulator.requests.map(({ method }) => method)).toEqual(['GET']);
  expect(text).not.toContain(emulator.token);
});

test.each([
  [{ GOOGLE_OAUTH_ACCESS_TOKEN: undefined }, /failed Google credential .*gcloud auth application-default login/],
  [{ GOOGLE_OAUTH_ACCESS_TOKEN: 'secret-stale' }, /failed Google project .*Renew the access token/],
  [
    { GOOGLE_OAUTH_ACCESS_TOKEN: undefined, GOOGLE_CREDENTIALS: '{"secret-key' },
    /failed Google credential .*Give the text/,
  ],
  [{ GOOGLE_PROJECT: undefined }, /failed Google project No project is set.*export GOOGLE_PROJECT/],
])('%j fails with a remedy', async (changed, expected) => {
  const { code, text } = await doctor(example('gke'), { ...(await google()).env, ...changed });
  expect([code, text]).toEqual([1, expect.stringMatching(expected)]);
  expect(text).toContain('1 failed');
  expect(text).not.toContain('secret-');
});

test('a sensitive value in the provider block is not shown', async () => {
  const text =
    'provider "google" { project = sensitive("hidden-project") }\nresource "google_compute_network" "a" { name = "a" }';
  expect((await doctor({ 'main.tf': text }, (await google()).env)).text).toContain(
    'ok Google project (sensitive value)',
  );
});

test('machines that do not exist yet are skipped, and said to be', async () => {
  const files = { ...example('k3s-on-gce'), 'terraform.tfvars': 'admin_ranges = ["192.0.2.7/32"]' };
  const { code, text } = await doctor(files, (await google()).env);
  expect([code, text]).toEqual([
    0,
    expect.stringMatching(/skipped The hosts of k3s_cluster.main .*0 failed, 1 skipped/),
  ]);
});

test('no data source or provisioner runs, and what needs one is skipped', async () => {
  const { code, text } = await doctor({
    'main.tf': `
      data "local_command" "hosts" {
        command   = "touch"
        arguments = ["ran"]
      }
      resource "null_resource" "each" { count = length(data.local_command.hosts.stdout) }
      resource "null_resource" "one" {
        connection { host = data.local_command.hosts.stdout }
        provisioner "remote-exec" { inline = ["true"] }
        provisioner "local-exec" { command = "touch ran" }
      }`,
  });
  expect([code, text]).toEqual([
    0,
    expect.stringMatching(/skipped The connection of null_resource.one .* skipped null_resource.each/),
  ]);
});

test('a missing variable is a failure, with its place', async () => {
  const { code, text } = await doctor(example('k3s'));
  expect([code, text]).toEqual([
    1,
    expect.stringMatching(/failed Configuration .*main.tf line \d+.*"servers" has no default/),
  ]);
});

test('a mistake in an output is a failure too', async () => {
  const { code, text } = await doctor({ 'main.tf': 'output "a" { value = 1 + "b" }' });
  expect([code, text]).toEqual([1, expect.stringMatching(/failed Configuration .*main.tf line 1/)]);
});

test('a helm of the wrong version, and a provider that names no cluster', async () => {
  const bin = project({ helm: '#!/bin/sh\necho v2.17.0\n' });
  chmodSync(join(bin, 'helm'), 0o755);
  const files = { 'main.tf': 'resource "helm_release" "a" {\nname = "a"\nchart = "./a"\n}' };
  const { code, text } = await doctor(files, { PATH: bin });
  expect([code, text]).toEqual([
    1,
    expect.stringMatching(/failed Cluster of the helm provider .*config_path.* failed Program helm .*Replace it/),
  ]);
  expect((await doctor(files, { PATH: project() })).text).toContain('ok Program helm None is on PATH');
});

test('a deployment has its credential and project checked, and a Converge file is refused', async () => {
  const { env } = await google();
  const files = { 'a.yaml': 'resources: [{name: net, type: compute.v1.network, properties: {}}]', 'a.hcl': '' };
  const named = ['a.yaml', '-deployment=demo', '-project=its-own'];
  expect(await doctor(files, env, ...named)).toEqual({
    code: 0,
    text: expect.stringMatching(/ok Google credential .* ok Google project its-own .*3 ok, 0 failed, 0 skipped/),
  });
  expect((await doctor(files, { ...env, GOOGLE_OAUTH_ACCESS_TOKEN: 'stale' }, ...named)).code).toBe(1);
  expect(await doctor(files, env, 'a.hcl')).toEqual({ code: 1, text: expect.stringContaining('A Converge file has') });
});
