import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { project, runInProcess } from '../../../../test/cli.ts';

const release = (body = '') => `resource "helm_release" "a" {\nname = "a"\nchart = "a"\n${body}\n}\n`;
const manifest = (body = '', rest = '') =>
  `resource "kubernetes_manifest" "a" {\nmanifest = { apiVersion = "v1", kind = "Namespace", metadata = { name = "a" }, ${rest} }\n${body}\n}\n`;

test.each([
  [release('recreate_pods = true'), 'recreate_pods is not supported'],
  [release('set = [{ name = "a", value = "b,c" }]'), 'Cannot read set "a"'],
  [release('set = [{ value = "b" }]'), '"name" is required'],
  [release('set = []\nset { name = "a" }'), '"set"'],
  [release('repository = "oci://me:secret@registry.invalid"'), 'list of processes'],
  [release().replace('"a"\nchart', '"--debug"\nchart'), 'name must be'],
  [`provider "helm" { experiments = { manifest = true } }\n${release()}`, 'experiments.manifest is not supported'],
  [`provider "helm" { helm_driver = "sql" }\n${release()}`, 'helm_driver "sql" is not supported'],
  [`provider "kubernetes" { proxy_url = "http://proxy.invalid" }\n${manifest()}`, 'proxy_url is not supported'],
  [manifest('', 'status = {}'), 'decides the status'],
  [manifest('wait { rollout = true }'), 'Only these kinds'],
  [manifest('wait { fields = { "status.phase" = "(" } }'), 'regular expression'],
  [manifest('timeouts { create = "soon" }'), 'must be a duration'],
])('plan refuses %s', async (text, message) => {
  const { code, stderr } = await runInProcess(['plan'], { cwd: project({ 'main.tf': text }) });
  expect(stderr.replace(/\s+/g, ' ')).toContain(message);
  expect([code, stderr]).toEqual([1, expect.stringContaining('main.tf line')]);
});

/** A kubeconfig in every place where tools look for one, whose server counts its connections. */
async function ambientCluster(main: string) {
  const seen = { connections: 0 };
  const server = createServer((socket) => void (seen.connections++, socket.destroy())).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  const cluster = { server: `https://127.0.0.1:${(server.address() as AddressInfo).port}` };
  const config = {
    clusters: [{ name: 'a', cluster }],
    contexts: [{ name: 'a', context: { cluster: 'a' } }],
    'current-context': 'a',
  };
  const cwd = project({ 'main.tf': main, '.kube/config': JSON.stringify(config) });
  const path = join(cwd, '.kube/config');
  const run = (args: string[], named: boolean) =>
    runInProcess(args, { cwd, env: { HOME: cwd, KUBECONFIG: path, KUBE_CONFIG_PATH: named ? path : undefined } });
  return { seen, run };
}

test.each([
  ['no settings', '', false],
  ['an empty host', 'provider "helm" { kubernetes = { host = "" } }\nprovider "kubernetes" { host = "" }\n', true],
])('with %s, no cluster is assumed', async (_name, providers, named) => {
  const { seen, run } = await ambientCluster(providers + release() + manifest());
  const { stderr } = await run(['apply', '-auto-approve'], named);
  expect(stderr).toMatch(/names no cluster[^]*names no cluster/);
  expect(seen.connections).toBe(0);
});

test('KUBE_CONFIG_PATH is followed, but not while the address is unknown', async () => {
  const unknown = await ambientCluster(
    `resource "terraform_data" "a" {}\nprovider "kubernetes" { host = terraform_data.a.id }\n${manifest()}
    import {\nto = kubernetes_manifest.a\nid = "apiVersion=v1,kind=Namespace,name=a"\n}`,
  );
  expect((await unknown.run(['plan'], true)).stderr).toContain('not known yet');
  const plain = await ambientCluster(manifest());
  await plain.run(['apply', '-auto-approve'], true);
  expect([unknown.seen.connections, plain.seen.connections > 0]).toEqual([0, true]);
});

test("the guide's example is valid", async () => {
  const guide = readFileSync(join(import.meta.dirname, '../../../../docs/in-cluster.md'), 'utf8');
  const { stdout, stderr } = await runInProcess(['validate'], {
    cwd: project({ 'main.tf': /```hcl\n([^`]*)/.exec(guide)![1]! }),
  });
  expect(stdout + stderr).toContain('Success!');
});
