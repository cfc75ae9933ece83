// helm_release and kubernetes_manifest against a real kube-apiserver, the real helm, and the real providers under tofu.
import { once } from 'node:events';
import { chmodSync, readdirSync, readFileSync } from 'node:fs';
import { createHash } from 'node:crypto';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { project, runInProcess, writeFiles } from '../../../../test/cli.ts';
import { runKubeTool, startApiServer, type ApiServer } from '../../../../test/lab/api-server.ts';
import { issueLeaf, newAuthority } from '../../../../test/lab/certificates.ts';
import { peerOutput, program, runPeer } from '../../../../test/lab/programs.ts';

let server: ApiServer;
beforeAll(async () => void (server = await startApiServer()));
afterAll(() => server.stop());

const chart = (version = '0.1.0', folder = 'chart') => ({
  [`${folder}/Chart.yaml`]: `apiVersion: v2\nname: demo\nversion: ${version}\n`,
  [`${folder}/templates/map.yaml`]: `{{ if .Values.refuse }}{{ fail .Values.refuse }}{{ end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  values: {{ toJson .Values | quote }}
  stage: raw
`,
});

/** A folder whose helm notes its arguments, and the modes of its files, before it runs the real one. */
function workspace(main: string, files: Record<string, string> = {}) {
  const spy = `#!/bin/sh\necho "$*" >> arguments.log\n[ -z "$KUBECONFIG" ] || stat -c %a "$KUBECONFIG" "$(dirname "$KUBECONFIG")" >> modes.log\nexec ${program('helm')} "$@"\n`;
  const cwd = project({ 'main.tf': main, 'bin/helm': spy, ...chart(), ...files });
  chmodSync(join(cwd, 'bin/helm'), 0o755);
  const env = {
    PATH: `${cwd}/bin:/usr/bin:/bin`,
    HOME: cwd,
    // Or a folder that tofu has initialized could run the real providers, and test nothing of ours.
    CLUSTERKIT_BUILT_IN: 'helm,kubernetes',
    KUBECONFIG: '/absent',
    HELM_KUBEAPISERVER: 'https://127.0.0.1:1',
  };
  const run = async (...args: string[]) => {
    const { code, stdout, stderr } = await runInProcess(args, { cwd, env });
    return { code, text: (stdout + stderr).replace(/\s+/g, ' ') };
  };
  const expecting = async (code: number, ...args: string[]) => {
    const result = await run(...args);
    expect(result.code, result.text).toBe(code);
    return result.text;
  };
  return {
    cwd,
    expecting,
    read: (name: string) => readFileSync(join(cwd, name), 'utf8'),
    apply: (...args: string[]) => expecting(0, 'apply', '-auto-approve', ...args),
    fails: (...args: string[]) => expecting(1, 'apply', '-auto-approve', ...args),
    clean: (...args: string[]) => expecting(0, 'plan', '-detailed-exitcode', ...args),
    changes: (...args: string[]) => expecting(2, 'plan', '-detailed-exitcode', ...args),
    destroy: () => expecting(0, 'destroy', '-auto-approve'),
  };
}

const helmProvider = () => `provider "helm" { kubernetes = { config_path = "${server.kubeconfigPath}" } }\n`;
const kubernetesProvider = () => `provider "kubernetes" { config_path = "${server.kubeconfigPath}" }\n`;
const release = (name: string, body = '') =>
  `resource "helm_release" "a" {\nname = "${name}"\nchart = "./chart"\n${body}\n}\n`;
const mapPath = (name: string, namespace = 'default') => `/api/v1/namespaces/${namespace}/configmaps/${name}`;
const dataOf = async (name: string, namespace?: string) =>
  (await server.client.get<{ data: Record<string, string> }>(mapPath(name, namespace)))?.data;
const valuesOf = async (name: string, namespace?: string) => JSON.parse((await dataOf(name, namespace))!.values!);

async function helm(...args: string[]) {
  const { status, stdout, stderr } = await runKubeTool('helm', server.kubeconfigPath, args);
  expect(status, stderr).toBe(0);
  return stdout;
}

describe('helm_release', () => {
  test('installs a chart that the same apply writes, in a cluster whose address it learns then', async () => {
    const { cwd, apply, clean, changes, destroy } = workspace(`
      resource "terraform_data" "cluster" { input = "${server.target.server}" }
      provider "helm" {
        kubernetes {
          host = terraform_data.cluster.output
          token = "${server.token}"
          cluster_ca_certificate = ${JSON.stringify(server.target.certificateAuthority)}
        }
      }
      variable "timeout" { default = null }
      variable "edition" { default = "0.0.1" }
      resource "local_file" "chart" {
        filename = "\${path.root}/.tmp/chart/Chart.yaml"
        content = "apiVersion: v2\\nname: late\\nversion: \${var.edition}\\n"
      }
      resource "local_file" "template" {
        filename = "\${path.root}/.tmp/chart/templates/map.yaml"
        content = file("chart/templates/map.yaml")
      }
      resource "helm_release" "a" {
        name = "late"
        chart = "\${path.root}/.tmp/chart"
        timeout = var.timeout
        depends_on = [local_file.chart, local_file.template]
      }`);
    await changes();
    expect(readdirSync(cwd)).not.toContain('arguments.log');
    await apply();
    expect(JSON.parse(await helm('status', 'late', '-o', 'json')).info.status).toBe('deployed');
    await clean();
    await apply('-var=edition=0.0.2', '-var=timeout=20');
    await clean('-var=edition=0.0.2', '-var=timeout=20');
    await destroy();
    expect(await dataOf('late')).toBeUndefined();
  });

  test('reads settings as helm --set does, in blocks or attributes, and keeps secrets private', async () => {
    const settings = [
      ['a.b', '1'],
      ['list[1].x', 'TRUE'],
      ['k\\.8s', 'x\\,y $(id) é'],
      ['n', '007'],
      ['two', 'a,three={1,b}'],
      ['deep[0][1]', '-5'],
    ];
    const values = 'a: {c: 2020-01-01}\nlist: [{x: 1}, {z: 2}]';
    const blocks = settings.map(
      ([name, value]) => `set {\nname = ${JSON.stringify(name)}\nvalue = ${JSON.stringify(value)}\n}`,
    );
    const rest = `namespace = "made"\ncreate_namespace = true\nlint = true\natomic = true\nvalues = [${JSON.stringify(values)}]\n`;
    const { cwd, apply, clean, read, fails } = workspace(
      helmProvider() +
        release(
          'set',
          `${rest}${blocks.join('\n')}
          set_list {\nname = "l"\nvalue = ["a", 2]\n}
          set_sensitive {\nname = "auth.password"\nvalue = "12345678"\ntype = "string"\n}`,
        ),
      { 'values.yaml': values },
    );
    const printed = await apply();
    const flags = [
      ...settings.map(([name, value]) => `--set=${name}=${value}`),
      '--set=l={a,2}',
      '--set-string=auth.password=12345678',
    ];
    await helm('install', 'oracle', join(cwd, 'chart'), '-f', join(cwd, 'values.yaml'), ...flags);
    expect(await valuesOf('set', 'made')).toEqual(await valuesOf('oracle'));
    const asAttributes = (
      secret: string,
    ) => `${rest}set = ${JSON.stringify(settings.map(([name, value]) => ({ name, value })))}
      set_list = [{ name = "l", value = ["a", 2] }]
      set_sensitive = [{ name = "${secret}", value = "12345678", type = "string" }]`;
    writeFiles(cwd, { 'main.tf': helmProvider() + release('set', asAttributes('auth.password')) });
    await clean();
    writeFiles(cwd, { 'main.tf': helmProvider() + release('set', asAttributes('refuse')) });
    const refused = await fails();
    expect(refused).toContain('helm upgrade failed');
    expect(printed + refused + read('arguments.log')).not.toContain('12345678');
    expect(new Set(read('modes.log').trim().split('\n'))).toEqual(new Set(['600', '700']));
  });

  test('shows and undoes drift, follows a chart on disk, and imports', async () => {
    const main = helmProvider() + release('drift', 'set = [{ name = "a", value = 1 }]');
    const { cwd, apply, clean, changes, fails, expecting } = workspace(main);
    await apply();
    await helm('upgrade', 'drift', join(cwd, 'chart'), '--set=a=2,b=3');
    expect(await changes()).toContain('Revision 2 was made elsewhere. {"a":2,"b":3}');
    await apply('-refresh-only');
    await apply();
    expect(await valuesOf('drift')).toEqual({ a: 1 });
    writeFiles(cwd, chart('0.2.0'));
    await apply();
    await clean();
    await expecting(0, 'state', 'rm', 'helm_release.a');
    expect(await fails()).toContain('already has the release default/drift');
    await expecting(0, 'import', 'helm_release.a', 'default/drift');
    expect(await apply()).toContain('0 added, 1 changed, 0 destroyed');
    await helm('uninstall', 'drift');
    expect(await changes()).toContain('1 to add');
  });

  test('logs in to a repository, post-renders, withholds marked values, and keeps the list form of provider 2', async () => {
    const repository = project(chart('1.2.3'));
    await helm('package', join(repository, 'chart'), '-d', repository);
    await helm('repo', 'index', repository);
    const site = createServer((request, response) => {
      if (request.headers.authorization === `Basic ${btoa('me:open-sesame')}`)
        response.end(readFileSync(join(repository, request.url!)));
      else response.writeHead(401).end();
    }).listen(0, '127.0.0.1');
    await once(site, 'listening');
    const { apply, clean, read, destroy } = workspace(`
      terraform {\nrequired_providers { helm = { version = "~> 2.13" } }\n}
      provider "helm" {\nhelm_driver = "configmap"\nkubernetes { config_path = "${server.kubeconfigPath}" }\n}
      resource "helm_release" "a" {
        name = "remote"
        chart = "demo"
        version = "~1.2"
        lint = true
        repository = "http://127.0.0.1:${(site.address() as AddressInfo).port}"
        repository_username = "me"
        repository_password = "open-sesame"
        set {\nname = "key"\nvalue = sensitive("marked-value")\n}
        postrender {\nbinary_path = "sed"\nargs = ["s/stage: raw/stage: cooked/"]\n}
      }
      output "version" { value = helm_release.a.metadata[0].version }`);
    const applied = await apply().finally(() => site.close());
    expect(applied).toContain('version = "1.2.3"');
    expect(await dataOf('remote')).toEqual({ stage: 'cooked', values: '{"key":"marked-value"}' });
    await clean();
    expect(applied + (await destroy()) + read('arguments.log')).not.toMatch(/open-sesame|marked-value/);
  });

  test('logs in to a stand-in OCI registry with its own CA', async () => {
    const folder = project(chart('2.0.0'));
    await helm('package', join(folder, 'chart'), '-d', folder);
    const blobs = new Map<string, Buffer>();
    const stored = (mediaType: string, content: Buffer) => {
      const digest = `sha256:${createHash('sha256').update(content).digest('hex')}`;
      blobs.set(digest, content);
      return { mediaType, digest, size: content.length };
    };
    const config = stored('application/vnd.cncf.helm.config.v1+json', Buffer.from('{"name":"demo","version":"2.0.0"}'));
    const layers = [
      stored('application/vnd.cncf.helm.chart.content.v1.tar+gzip', readFileSync(join(folder, 'demo-2.0.0.tgz'))),
    ];
    const top = stored(
      'application/vnd.oci.image.manifest.v1+json',
      Buffer.from(JSON.stringify({ schemaVersion: 2, config, layers })),
    );
    const authority = await newAuthority('registry');
    const { certificate, key } = await issueLeaf(authority, { commonName: 'registry' }, ['127.0.0.1']);
    const registry = createTlsServer({ cert: certificate, key }, ({ url = '', headers }, response) => {
      if (headers.authorization !== `Basic ${btoa('me:open-sesame')}`)
        return void response.writeHead(401, { 'www-authenticate': 'Basic realm="a"' }).end();
      const digest = /sha256:.*/.exec(url)?.[0] ?? top.digest;
      const content = blobs.get(digest)!;
      response
        .writeHead(200, {
          'content-type': top.mediaType,
          'docker-content-digest': digest,
          'content-length': content.length,
        })
        .end(content);
    }).listen(0, '127.0.0.1');
    await once(registry, 'listening');
    const source = `repository = "oci://127.0.0.1:${(registry.address() as AddressInfo).port}/charts"
      version = "2.0.0"
      repository_ca_file = "ca.crt"
      repository_username = "me"
      repository_password = "open-sesame"`;
    const { apply, read } = workspace(helmProvider() + release('oci', source).replace('./chart', 'demo'), {
      'ca.crt': authority.certificate,
    });
    await apply().finally(() => registry.close());
    expect(await valuesOf('oci')).toEqual({});
    expect(read('arguments.log')).not.toContain('open-sesame');
  });

  test('a release that does not become ready is kept in the state, to be replaced', async () => {
    const pod = 'apiVersion: v1\nkind: Pod\nmetadata: {name: slow}\nspec: {containers: [{name: a, image: a}]}';
    const { fails, changes, destroy } = workspace(helmProvider() + release('slow', 'timeout = 1'), {
      'chart/templates/pod.yaml': pod,
    });
    expect(await fails()).toContain('The release was made, but is not ready');
    expect(await changes()).toContain('tainted');
    await destroy();
    expect(await dataOf('slow')).toBeUndefined();
  });
});

const manifest = (name: string, document: object, body = '') =>
  `resource "kubernetes_manifest" "${name}" {\nmanifest = ${JSON.stringify(document)}\n${body}\n}\n`;
const named = (name: string) => ({ name, namespace: 'default' });
const configMap = (name: string, data: object) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: named(name),
  data,
});

describe('kubernetes_manifest', () => {
  test('plans with neither cluster nor CRD, then waits for conditions and fields', async () => {
    const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
    const definition = {
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: 'widgets.example.com' },
      spec: {
        group: 'example.com',
        scope: 'Namespaced',
        names: { plural: 'widgets', kind: 'Widget' },
        versions: [{ name: 'v1', served: true, storage: true, schema }],
      },
    };
    const widget = {
      apiVersion: 'example.com/v1',
      kind: 'Widget',
      metadata: named('w'),
      spec: { size: 1, none: null },
    };
    const { apply, clean, destroy } = workspace(
      `resource "local_sensitive_file" "kubeconfig" {\nfilename = "written-later"\ncontent = file("${server.kubeconfigPath}")\n}
      provider "kubernetes" { config_path = local_sensitive_file.kubeconfig.filename }
      output "phase" { value = kubernetes_manifest.widget.object.spec }\n` +
        manifest('crd', definition, 'wait {\ncondition {\ntype = "Established"\nstatus = "True"\n}\n}') +
        manifest(
          'widget',
          widget,
          'depends_on = [kubernetes_manifest.crd]\nwait { fields = { "spec.phase" = "(?i)^ready$" } }',
        ),
    );
    const path = '/apis/example.com/v1/namespaces/default/widgets/w';
    const applying = apply();
    await expect.poll(() => server.client.get(path), { timeout: 20_000 }).toBeDefined();
    await server.client.patch(path, { spec: { phase: 'Ready' } });
    expect(await applying).toContain('phase = { "phase" = "Ready" "size" = 1 }');
    await clean();
    await destroy();
    expect(await server.client.get(path)).toBeUndefined();
  });

  test("shows drift in its own fields, but not in others' or in the server's spelling", async () => {
    const labels = { app: 'a' };
    const containers = [
      { name: 'a', image: 'a:1', env: [{ name: 'PORT', value: 80 }], resources: { limits: { cpu: '0.5' } } },
    ];
    const spec = {
      replicas: '2',
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers } },
    };
    const main = (body: string) =>
      kubernetesProvider() +
      manifest('app', { apiVersion: 'apps/v1', kind: 'Deployment', metadata: named('app'), spec }, body) +
      manifest(
        'secret',
        { apiVersion: 'v1', kind: 'Secret', metadata: named('secret'), stringData: { key: 'first' } },
        'field_manager { force_conflicts = true }',
      ).replace('"first"', 'sensitive("first")');
    const { cwd, apply, clean, changes, fails } = workspace(main(''));
    const path = '/apis/apps/v1/namespaces/default/deployments/app';
    await apply();
    await server.client.patch(path, { spec: { minReadySeconds: 3 } });
    await clean();
    await server.client.patch(path, { spec: { replicas: 5 } });
    await server.client.patch('/api/v1/namespaces/default/secrets/secret', { stringData: { key: 'second' } });
    const planned = await changes();
    expect(planned).toMatch(/replicas = 5 -> "2".*2 to change/);
    expect(planned).not.toMatch(new RegExp(`first|second"|${btoa('second')}`));
    expect(await fails()).toContain('force_conflicts = true');
    writeFiles(cwd, {
      'main.tf': main(
        'field_manager { force_conflicts = true }\nwait { rollout = true }\ntimeouts { update = "200ms" }',
      ),
    });
    expect(await fails()).toContain('After 200ms, its controller has not seen the change');
    const { metadata } = (await server.client.get(path))!;
    const status = {
      observedGeneration: metadata.generation,
      replicas: 2,
      updatedReplicas: 2,
      readyReplicas: 2,
      availableReplicas: 2,
    };
    await server.client.patch(`${path}/status`, { status });
    await apply();
    await clean();
    expect((await server.client.get(path))!.spec).toMatchObject({ replicas: 2, minReadySeconds: 3 });
  });

  test('takes over an object only by import, replaces it for a new name, and names what blocks a delete', async () => {
    await server.client.create('/api/v1/namespaces/default/configmaps', configMap('old', { a: '1' }));
    const main = (name: string) =>
      kubernetesProvider() + manifest('a', configMap(name, { a: '1', b: '2' }), 'timeouts { delete = "200ms" }');
    const { cwd, apply, fails, expecting } = workspace(main('old'));
    const id = 'apiVersion=v1,kind=ConfigMap,namespace=default,name=old';
    expect(await fails()).toContain(id);
    await expecting(0, 'import', 'kubernetes_manifest.a', id);
    expect(await apply()).toContain('0 added, 1 changed, 0 destroyed');
    writeFiles(cwd, { 'main.tf': main('new') });
    await apply();
    expect([await dataOf('old'), await dataOf('new')]).toEqual([undefined, { a: '1', b: '2' }]);
    await server.client.patch(mapPath('new'), { metadata: { finalizers: ['example.com/hold'] } });
    expect(await fails('-destroy')).toContain('Its finalizers: ["example.com/hold"]');
  });
});

test('state goes both ways with the real providers', async () => {
  const main = (value: string) =>
    helmProvider() +
    kubernetesProvider() +
    release(
      'shared',
      `set = [{ name = "a", value = "${value}" }]\nset_sensitive = [{ name = "s", value = "hidden" }]`,
    ) +
    manifest('a', configMap('shared-map', { a: value }));
  const { cwd, apply, clean } = workspace(main('one'));
  const options = { cwd, env: { HOME: cwd } };
  await apply();
  await peerOutput('tofu', ['init'], options);
  const planned = await runPeer('tofu', ['plan', '-detailed-exitcode', '-no-color'], options);
  expect(planned.status, planned.stdout + planned.stderr).toBe(0);
  writeFiles(cwd, { 'main.tf': main('two') });
  await peerOutput('tofu', ['apply', '-auto-approve'], options);
  await clean();
  writeFiles(cwd, { 'main.tf': main('three') });
  await apply();
  expect([await valuesOf('shared'), await dataOf('shared-map')]).toEqual([{ a: 'three', s: 'hidden' }, { a: 'three' }]);
  await peerOutput('tofu', ['destroy', '-auto-approve'], options);
  expect([await dataOf('shared'), await dataOf('shared-map')]).toEqual([undefined, undefined]);
});

test('the apply that replaces a cluster installs its release and manifest again', async () => {
  const { apply, clean, destroy } = workspace(`
    resource "terraform_data" "cluster" { input = "${server.kubeconfigPath}" }
    provider "helm" { kubernetes = { config_path = terraform_data.cluster.output } }
    provider "kubernetes" { config_path = terraform_data.cluster.output }
    ${release('reborn')}
    resource "kubernetes_manifest" "a" {
      manifest = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "again", namespace = "default" }, data = { a = "b" } }
    }`);
  await apply();
  await helm('uninstall', 'reborn');
  await server.client.delete(mapPath('again'));
  expect(await apply('-replace=terraform_data.cluster')).toContain('1 added, 2 changed, 1 destroyed');
  expect([await valuesOf('reborn'), await dataOf('again')]).toEqual([{}, { a: 'b' }]);
  await clean('-refresh=false');
  await destroy();
});
