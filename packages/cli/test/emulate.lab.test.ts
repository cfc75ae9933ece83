import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { project, runInProcess } from '../../../test/cli.ts';
import { runKubeTool, startApiServer, type ApiServer } from '../../../test/lab/api-server.ts';
import { program } from '../../../test/lab/programs.ts';
import { example, useDecoy } from './emulation.ts';

const decoy = useDecoy();
let server: ApiServer;
beforeAll(async () => void (server = await startApiServer()));
afterAll(() => server.stop());

function folder(files: Record<string, string>) {
  const cwd = project({ ...files, 'k3s.yaml': server.kubeconfig });
  const env = { ...decoy.env(cwd), PATH: `${join(program('helm'), '..')}:${process.env.PATH}` };
  return async (line: string) => {
    const { code, stdout, stderr } = await runInProcess(line.split(' '), { cwd, env });
    expect(code, stdout + stderr).toBe(0);
    return stdout;
  };
}

const names = async (kind: string) =>
  (await runKubeTool('kubectl', server.kubeconfigPath, ['get', kind, '-A', '-o', 'name'])).stdout;

test('the attached-k3s example installs its agent in a real API server, and joins the emulated fleet', async () => {
  const ok = folder({
    ...example('attached-k3s'),
    'terraform.tfvars': 'kubeconfig = "k3s.yaml"\nadmin = "a@example.com"',
  });
  expect(await ok('apply -emulate -auto-approve')).toMatch(
    /membership = "projects\/\d+\/locations\/global\/memberships\/k3s"/,
  );
  expect(await names('configmaps')).toContain('emulated-attach-agent');
  await ok('plan -emulate -detailed-exitcode');
  await ok('destroy -emulate -auto-approve');
  expect(await names('configmaps')).not.toContain('emulated-attach-agent');
});

test('doctor finds helm, and tells a login that the API server takes from one that it refuses', async () => {
  const release = 'resource "helm_release" "a" {\nname = "a"\nchart = "./a"\n}\n';
  const ok = folder({ 'main.tf': `${release}provider "helm" { kubernetes = { config_path = "k3s.yaml" } }` });
  expect(await ok('doctor')).toMatch(/accepts the login.*is Helm 4/s);
  const host = /server"?: "?([^\s"]+)/.exec(server.kubeconfig)![1];
  const stranger = `{ host = "${host}", insecure = true, token = "secret-token" }`;
  const cwd = project({ 'main.tf': `${release}provider "helm" { kubernetes = ${stranger} }` });
  const { code, stdout } = await runInProcess(['doctor'], { cwd, env: decoy.env(cwd) });
  expect([code, stdout]).toEqual([1, expect.stringMatching(/failed +Cluster of .*Unauthorized.*address and login/s)]);
  expect(stdout).not.toContain('secret-token');
});

test("a GKE cluster's endpoint, CA and the caller's token open the real API server", async () => {
  const ok = folder({
    'main.tf': `
      data "google_client_config" "me" {}
      resource "google_container_cluster" "main" {
        name                = "main"
        location            = "us-central1-a"
        initial_node_count  = 1
        deletion_protection = false
      }
      provider "kubernetes" {
        host                   = "https://\${google_container_cluster.main.endpoint}"
        cluster_ca_certificate = base64decode(google_container_cluster.main.master_auth[0].cluster_ca_certificate)
        token                  = data.google_client_config.me.access_token
      }
      resource "kubernetes_manifest" "note" {
        manifest = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "through-gke", namespace = "default" } }
      }`,
  });
  const flags = '-emulate -emulator-kubeconfig=k3s.yaml';
  await ok(`apply ${flags} -auto-approve`);
  expect(await names('configmaps')).toContain('through-gke');
  await ok(`plan ${flags} -detailed-exitcode`);
  await ok(`destroy ${flags} -auto-approve`);
  expect(await names('configmaps')).not.toContain('through-gke');
});
