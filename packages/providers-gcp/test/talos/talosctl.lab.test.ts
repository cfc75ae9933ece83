import { cpSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { project, runInProcess, start, writeFiles } from '../../../../test/cli.ts';
import { program } from '../../../../test/lab/programs.ts';
import { generateSecrets, parseSecrets, type MachineSecrets } from '../../src/talos/secrets.ts';
import { parseDocuments } from '../../src/talos/tree.ts';
import { fakeNode } from './fake-node.ts';
import { configText, output, run, stack } from './scene.ts';

const cwd = project();
const read = (name: string) => readFileSync(join(cwd, name), 'utf8');
const attempt = (command: string) => start(program('talosctl'), command.split(' '), { cwd, env: { HOME: cwd } }).done;

async function talosctl(command: string) {
  const { code, stdout, stderr } = await attempt(command);
  expect(code, stderr).toBe(0);
  return stdout;
}

function validate(text: string, flags = ' --strict') {
  writeFiles(cwd, { 'checked.yaml': text });
  return talosctl(`validate --mode cloud --config checked.yaml${flags}`);
}

let theirs: MachineSecrets;
let ours: MachineSecrets;
beforeAll(async () => {
  [ours] = await Promise.all([generateSecrets('v1.12'), talosctl('gen secrets')]);
  theirs = parseSecrets(read('secrets.yaml'));
}, 60_000);

test.each(['v1.11.3', 'v1.12.6'])(
  '%s: files equal those of talosctl, and validate with our secrets',
  async (talosVersion) => {
    await talosctl(
      `gen config demo https://10.0.0.1:6443 --force --with-secrets secrets.yaml --talos-version ${talosVersion} ` +
        `--install-image ghcr.io/siderolabs/installer:${talosVersion} --kubernetes-version 1.34.1 --with-docs=false --with-examples=false`,
    );
    for (const type of ['controlplane', 'worker'] as const) {
      expect(configText(theirs, { type, talosVersion })).toBe(read(`${type}.yaml`));
      await validate(configText(ours, { type, talosVersion }));
    }
  },
);

test.each([
  ['v1.11', 'machine: {network: {hostname: master-1}}'],
  ['v1.12', 'machine: {network: {hostname: master-1}}'],
  ['v1.12', '[{op: add, path: /machine/network/hostname, value: master-1}]'],
  ['v1.12', '{apiVersion: v1alpha1, kind: HostnameConfig, hostname: master-1}'],
])('%s keeps the hostname of %s', async (talosVersion, patch) => {
  const text = configText(ours, { talosVersion }, [patch]);
  expect(text).toContain('hostname: master-1\n');
  await validate(text);
});

const strategic = [
  `machine:
  certSANs: [a.example]
  install: {disk: "", wipe: true}
  sysctls: {net.core.somaxconn: "65535", net.ipv4.ip_forward: "1", vm.swappiness: 10}
  kubelet: {extraArgs: {v: 2}}
  files: [{path: /var/a, op: create, permissions: 0o644, content: "one\\n  two\\n"}]
  network:
    interfaces:
      - {interface: eth0, dhcp: true, vlans: [{vlanId: 5, addresses: [10.1.0.1/24], routes: []}]}
      - {deviceSelector: {driver: a}, mtu: 1400}
      - {interface: dummy0, addresses: [169.254.2.53/32]}
cluster:
  network: {podSubnets: [10.32.0.0/12]}
  apiServer:
    auditPolicy: {apiVersion: audit.k8s.io/v1, kind: Policy, rules: [{level: None}]}
    admissionControl: [{name: PodSecurity, configuration: {exemptions: {namespaces: [extra]}}}]
---
{apiVersion: v1alpha1, kind: NetworkRuleConfig, name: a, portSelector: {ports: [1], protocol: tcp}, ingress: [{subnet: 10.0.0.0/8}]}
---
{apiVersion: v1alpha1, kind: ExtensionServiceConfig, name: a, configFiles: [{mountPath: /a, content: a}]}`,
  `machine:
  certSANs: [b.example]
  sysctls: {net.core.somaxconn: "", net.ipv4.ip_forward: "0", vm.swappiness: 0}
  kubelet: {extraArgs: {v: 0}}
  features: {kubePrism: {port: 0}}
  nodeLabels: {$patch: delete}
  network:
    interfaces:
      - {interface: eth0, mtu: 1460, vlans: [{vlanId: 5, addresses: [10.1.0.2/24]}]}
      - {deviceSelector: {driver: a}, dhcp: true}
      - {interface: dummy0, $patch: delete}
---
{apiVersion: v1alpha1, kind: NetworkRuleConfig, name: a, portSelector: {ports: [2]}, ingress: [{subnet: 10.9.0.0/16}]}
---
{apiVersion: v1alpha1, kind: ExtensionServiceConfig, name: a, configFiles: [{mountPath: /a, content: b}]}
---
{apiVersion: v1alpha1, kind: HostnameConfig, $patch: delete}`,
];
const operations = [
  `- {op: add, path: /machine/certSANs/-, value: b}
- {op: add, path: /machine/certSANs/0, value: a}
- {op: test, path: /machine/type, value: controlplane}
- {op: replace, path: /machine/install/disk, value: /dev/vda}
- {op: copy, from: /machine/certSANs, path: /cluster/extraManifests}
- {op: move, from: /machine/nodeLabels, path: /machine/nodeAnnotations}
- {op: remove, path: /machine/nodeAnnotations/node.kubernetes.io~1exclude-from-external-load-balancers}`,
];

test.each([
  ['v1.12', strategic],
  ['v1.11', operations],
])('%s: patches mean what they mean to talosctl', async (talosVersion, patches) => {
  const patched = configText(ours, { talosVersion }, patches);
  writeFiles(cwd, {
    'base.yaml': configText(ours, { talosVersion }),
    'ours.yaml': patched,
    'same.yaml': 'debug: false\n',
  });
  writeFiles(cwd, Object.fromEntries(patches.map((patch, index) => [`patch${index}.yaml`, patch])));
  // A last patch that changes nothing makes talosctl write both in its own order.
  const flags = patches.map((_, index) => `-p @patch${index}.yaml `).join('');
  const expected = await talosctl(`machineconfig patch base.yaml ${flags}-p @same.yaml`);
  expect(parseDocuments(await talosctl('machineconfig patch ours.yaml -p @same.yaml'))).toEqual(
    parseDocuments(expected),
  );
  await validate(patched, '');
});

test('secrets of talosctl are imported, and talosctl drives the fake node with our talosconfig', async () => {
  const node = await fakeNode();
  const source = stack(`
    import {
      to = talos_machine_secrets.a
      id = "secrets.yaml"
    }
    data "talos_client_configuration" "a" {
      cluster_name         = "demo"
      client_configuration = talos_machine_secrets.a.client_configuration
      endpoints            = ["${node.endpoint}"]
      nodes                = ["10.0.0.2"]
    }
    output "files" {
      sensitive = true
      value = {
        talosconfig = data.talos_client_configuration.a.talos_config
        "node.yaml" = data.talos_machine_configuration.a["controlplane"].machine_configuration
      }
    }`);
  expect(await run(cwd, 'apply', source)).toMatchObject({ code: 0 });
  writeFiles(cwd, await output(cwd, 'files'));
  expect(read('node.yaml')).toContain(theirs.certs.os.key);

  await talosctl(`apply-config --insecure --nodes ${node.endpoint} --file node.yaml`);
  expect(node.config).toBe(read('node.yaml'));
  await talosctl('--talosconfig talosconfig apply-config --mode staged --dry-run --file node.yaml');
  await talosctl('--talosconfig talosconfig bootstrap');
  expect((await attempt('--talosconfig talosconfig bootstrap')).stderr).toContain('AlreadyExists');
  expect(await talosctl('--talosconfig talosconfig kubeconfig -')).toContain('https://10.0.0.1:6443');
  await talosctl('--talosconfig talosconfig reset --wait=false --system-labels-to-wipe STATE');
  expect(node.calls.filter(({ name }) => name !== 'Version')).toMatchObject([
    { name: 'ApplyConfiguration', verified: false, request: { mode: 1, dryRun: false } },
    { name: 'ApplyConfiguration', verified: true, node: '10.0.0.2', request: { mode: 3, dryRun: true } },
    { name: 'Bootstrap' },
    { name: 'Bootstrap' },
    { name: 'Kubeconfig' },
    { name: 'Reset', request: { graceful: true, reboot: false, partitions: [{ label: 'STATE', wipe: true }] } },
  ]);
});

test('one apply takes the example from nothing to a bootstrapped cluster, on the emulator and fake nodes', async () => {
  // The emulator leases public addresses from this range, from its third address on.
  const cluster = {};
  const nodes = await Promise.all([2, 3, 4, 5, 6, 7].map((last) => fakeNode(`127.77.0.${last}`, 50_000, cluster)));
  const folder = project({
    'image.tar.gz': 'a stand-in',
    'terraform.tfvars': 'image_file = "image.tar.gz"\nadmin_ranges = ["192.0.2.0/24"]',
  });
  cpSync(join(import.meta.dirname, '../../../../examples/talos-gce'), folder, {
    recursive: true,
    filter: (path) => !/terraform/.test(basename(path)),
  });
  async function clusterkit(command: string) {
    const words = [...command.split(' '), '-emulate', '-emulator-range=127.77.0.0/24'];
    const { code, stdout, stderr } = await runInProcess(words, { cwd: folder });
    expect([code, stderr], stdout).toEqual([0, '']);
  }

  await clusterkit('apply -auto-approve');
  const configs = nodes.flatMap(({ config }) => config ?? []);
  const names = configs.map((config) => `${/type: (\w+)/.exec(config)![1]} ${/hostname: (.*)/.exec(config)![1]}`);
  expect(names.sort()).toEqual([
    ...[0, 1, 2].map((index) => `controlplane talos-control-${index}`),
    ...[0, 1].map((index) => `worker talos-worker-${index}`),
  ]);
  for (const config of configs) await validate(config);
  const bootstrapped = nodes.filter((node) => node.isBootstrapped);
  expect(bootstrapped.map(({ config }) => config)).toEqual([expect.stringContaining('talos-control-0')]);
  expect(bootstrapped[0]!.calls.at(-1)).toMatchObject({ name: 'Kubeconfig', verified: true });
  await clusterkit('plan -detailed-exitcode');
  await clusterkit('destroy -auto-approve');
});
