// Every node here is the stand-in of fake-node.ts.
import { createServer, type AddressInfo } from 'node:net';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { project, runInProcess } from '../../../../test/cli.ts';
import { generateSecrets } from '../../src/talos/secrets.ts';
import { parseDocuments, sameTree, treeOf, writeDocuments, type Data } from '../../src/talos/tree.ts';
import { fakeNode } from './fake-node.ts';
import { applyTo, configText, onNode, output, run, stack } from './scene.ts';

const clean = { code: 0 };
const secretOutput = (name: string, value: string) => `output "${name}" {\n value = ${value}\n sensitive = true\n}\n`;
const label = (value: string) => `config_patches = [yamlencode({ machine = { nodeLabels = { a = "${value}" } } })]`;

function cluster(endpoint: string, rest = '') {
  return (
    applyTo('controlplane', endpoint, rest) +
    onNode('machine_bootstrap', 'a', endpoint, 'depends_on = [talos_machine_configuration_apply.controlplane]') +
    onNode('cluster_kubeconfig', 'a', endpoint, 'depends_on = [talos_machine_bootstrap.a]') +
    secretOutput('kube', 'talos_cluster_kubeconfig.a.kubernetes_client_configuration') +
    secretOutput('secrets', 'talos_machine_secrets.a')
  );
}

test('one apply configures, bootstraps and downloads; a change is verified; destroy resets', async () => {
  const [node, cwd] = [await fakeNode(), project()];
  node.unreadyCalls = 2;
  const reset = 'on_destroy = { reset = true }\n';
  const first = await run(cwd, 'apply', stack(cluster(node.endpoint, reset)));
  expect(first).toMatchObject(clean);
  expect(node.calls.map(({ name, verified }) => `${name} ${verified}`)).toEqual([
    'Version false',
    'ApplyConfiguration false',
    ...Array(3).fill('Bootstrap true'),
    'Kubeconfig true',
  ]);
  expect(node.calls.every((call) => call.node === '10.0.0.2')).toBe(true);
  expect(await output(cwd, 'kube')).toMatchObject({ host: 'https://10.0.0.1:6443' });
  expect(await run(cwd, 'plan')).toMatchObject(clean);

  node.calls = [];
  expect(await run(cwd, 'apply', stack(cluster(node.endpoint, reset + label('on'))))).toMatchObject(clean);
  expect(node.calls).toMatchObject([{ name: 'ApplyConfiguration', verified: true }]);
  expect(node.config).toContain('a: "on"');

  const { machine_secrets: secrets, client_configuration: client } = await output(cwd, 'secrets');
  const { code, text } = await run(cwd, 'destroy');
  expect(code).toBe(0);
  for (const secret of [secrets.cluster.secret, secrets.certs.os.key, secrets.trustdinfo.token, client.client_key]) {
    expect(first.text + text).not.toContain(secret);
  }
  expect(text).toContain(secrets.cluster.id);
  const partitions = [{ label: 'STATE' }, { label: 'EPHEMERAL' }];
  expect(node.calls[1]).toMatchObject({ name: 'Reset', request: { graceful: true, reboot: false, partitions } });
});

test('certificates near their end are renewed, and the CAs stay', async () => {
  const [node, cwd] = [await fakeNode(), project()];
  await run(cwd, 'apply', stack(cluster(node.endpoint)));
  const secrets = await output(cwd, 'secrets');
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 340 * 86_400_000 });
  onTestFinished(() => void vi.useRealTimers());
  const planned = await run(cwd, 'plan');
  expect(planned.text).toContain('talos_machine_secrets.a will be updated in-place');
  expect(planned.text).toContain('talos_cluster_kubeconfig.a will be updated in-place');
  expect(await run(cwd, 'apply', stack(secretOutput('secrets', 'talos_machine_secrets.a')))).toMatchObject(clean);
  const renewed = await output(cwd, 'secrets');
  expect(renewed.machine_secrets).toEqual(secrets.machine_secrets);
  expect(renewed.client_configuration.client_key).not.toBe(secrets.client_configuration.client_key);
});

test('a kubeconfig inside its renewal period is downloaded again', async () => {
  const [node, cwd] = [await fakeNode(), project()];
  node.kubeconfigDays = 10;
  await run(cwd, 'apply', stack(cluster(node.endpoint)));
  const before = await output(cwd, 'kube');
  node.kubeconfigDays = 365;
  expect(await run(cwd, 'apply')).toMatchObject(clean);
  expect(await output(cwd, 'kube')).not.toEqual(before);
  expect(await run(cwd, 'plan')).toMatchObject(clean);
});

test('staged_if_needing_reboot stages only a change that needs one', async () => {
  const [node, cwd] = [await fakeNode(), project()];
  const source = (value: string) =>
    stack(applyTo('controlplane', node.endpoint, `apply_mode = "staged_if_needing_reboot"\n${label(value)}`));
  await run(cwd, 'apply', source('one'));
  await run(cwd, 'apply', source('two'));
  node.needsReboot = true;
  expect((await run(cwd, 'apply', source('three'))).text).toContain('talosctl reboot --nodes 10.0.0.2');
  expect(node.config).toContain('a: two');
  expect(await run(cwd, 'plan')).toMatchObject(clean);
});

test('a node that has been bootstrapped counts as done, and a worker is refused at once', async () => {
  const shared = {};
  const [node, worker] = [await fakeNode(undefined, 0, shared), await fakeNode(undefined, 0, shared)];
  const cwd = project();
  node.isBootstrapped = true;
  const base = cluster(node.endpoint) + applyTo('worker', worker.endpoint);
  expect(await run(cwd, 'apply', stack(base))).toMatchObject(clean);
  const { text } = await run(cwd, 'apply', stack(base + onNode('machine_bootstrap', 'b', worker.endpoint)));
  expect(text).toContain('refused: this can only be performed on a control plane node');
});

test("secrets go neither to another cluster's node nor, in an update, to one that cannot be verified", async () => {
  const [node, cwd] = [await fakeNode(), project()];
  const source = (value: string) => stack(applyTo('controlplane', node.endpoint, label(value)));
  // One try makes at most two connections, so the time is up only once a whole try has failed.
  const refusal = async (value: string) => {
    let connections = 0;
    node.onConnection = () => {
      if (++connections === 3) vi.setSystemTime(Date.now() + 3_600_000);
    };
    const { text } = await run(cwd, 'apply', source(value)).finally(() => vi.useRealTimers());
    node.onConnection = () => {};
    return text;
  };
  await node.boot(configText(await generateSecrets('v1.6')));
  expect(await refusal('one')).toContain("not from this cluster's CA");
  expect(node.calls).toEqual([]);
  await node.boot(undefined);
  expect(await run(cwd, 'apply')).toMatchObject(clean);
  await node.boot(undefined);
  expect(await refusal('two')).toContain('apply with -replace');
  expect(node.config).toBeUndefined();
});

test('a node that accepts connections and stays silent is not ready, by address and port', async () => {
  // The clock stands still until a try that has connected is given up.
  vi.setSystemTime(Date.now());
  onTestFinished(() => void vi.useRealTimers());
  const server = createServer((socket) => {
    socket.on('error', () => {}).once('data', () => socket.on('close', () => vi.setSystemTime(Date.now() + 500)));
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => void server.close());
  const endpoint = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const { text } = await run(
    project(),
    'apply',
    stack(onNode('machine_bootstrap', 'a', endpoint, 'timeouts = { create = "500ms" }')),
  );
  expect(text).toContain(`at ${endpoint}, is not ready after 0.5s: it accepts connections, but stays silent`);
});

test('a pin on 0.9 keeps its Talos and Kubernetes', async () => {
  const cwd = project();
  await run(
    cwd,
    'apply',
    stack(secretOutput('a', 'data.talos_machine_configuration.a["worker"]'), { version: '~> 0.9.0' }),
  );
  expect(await output(cwd, 'a')).toMatchObject({ talos_version: 'v1.11', kubernetes_version: '1.34.0' });
});

test.each([
  [stack('', { patches: '["machine: {netwrok: {}}"]' }), 'no setting machine.netwrok. Did you mean "network"?'],
  [stack('', { patches: '["machine: {certSANs: a}"]' }), 'machine.certSANs must be a list'],
  [stack('', { patches: '["", "a: *SECRET"]' }), 'config_patches[1]'],
  [stack('', { patches: '["@none.yaml"]' }), 'names a file'],
  [stack('', { patches: '["[{op: remove, path: /machine/none}]"]' }), 'nothing at /machine/none'],
  [stack('', { talos: '"v1.9"' }), 'Talos 1.11 or 1.12'],
  [stack('', { version: '0.11.0' }), 'Set talos_version'],
  [stack('', { version: '0.5.0' }), 'versions 0.9 to 0.11'],
  [stack('data "talos_cluster_health" "a" {}'), 'talos_cluster_health'],
  [stack('provider "talos" { image_factory_url = "x" }'), 'image_factory_url'],
  [stack(onNode('machine_bootstrap', 'a', 'https://x')), 'is not the address of a node'],
])('refusal %#', async (source, message) => {
  const { code, text } = await run(project(), 'apply', source);
  expect([code, text]).toEqual([1, expect.stringContaining(message)]);
});

test('what is written reads back the same', () => {
  const text = fc.oneof(
    fc.string({ unit: 'binary' }),
    fc.string({ unit: fc.constantFrom(...'a0 \n#:-."~<'.split('')) }),
  );
  const { data } = fc.letrec<{ data: Data }>((tie) => ({
    data: fc.oneof(
      { maxDepth: 4 },
      text,
      fc.integer(),
      fc.array(tie('data')),
      fc.dictionary(
        text.filter((key) => key !== '<<'),
        tie('data'),
      ),
    ),
  }));
  const property = fc.property(data, (value) => {
    const documents = [treeOf({ value })];
    return sameTree(parseDocuments(writeDocuments(documents)), documents);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test.each([
  ['protocol = "tcp"\n ports = ["6443"]', true],
  ['protocol = "udp"', true],
  ['protocol = "tcp"\n ports = ["49000-50001"]', false],
  ['protocol = "all"', false],
])('with a firewall that allows %j, a warning about port 50000 is %s', async (allowed, warns) => {
  const machines = `
    resource "google_compute_instance_group" "a" {
      name = "a"
      zone = "us-central1-a"
    }
    resource "google_compute_firewall" "a" {
      name          = "a"
      network       = "default"
      source_ranges = ["192.0.2.0/24"]
      allow {
        ${allowed}
      }
    }`;
  const cwd = project({ 'main.tf': stack(onNode('machine_bootstrap', 'a', '127.0.0.1') + machines) });
  const { code, stderr } = await runInProcess(['plan', '-emulate'], { cwd });
  expect([code, stderr.includes('No firewall rule admits the Talos API')], stderr).toEqual([0, warns]);
});
