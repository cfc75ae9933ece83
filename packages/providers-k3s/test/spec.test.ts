import { parseYaml } from '@clusterkit/providers-core/kubernetes';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { awaitsNetwork, fieldsPatch, observedFields, wantedFields } from '../src/api/node.ts';
import { checkEdit, checkUpgrade, expectedNodes } from '../src/index.ts';
import { checkAdoption, flagsOf } from '../src/lifecycle/adoption.ts';
import { checkCaRotation } from '../src/spec/edits.ts';
import { nodeSettings, settingsText } from '../src/spec/settings.ts';
import { fieldKinds, nodesOf, withDefaults } from '../src/spec/spec.ts';

const SEEDED = { seed: 7, numRuns: 200 };
const servers = [{ name: 's1', host: 'h1' }];

test.each([
  ['v1.31.2+k3s1', 'v1.32.0+k3s1', undefined],
  ['v1.31.2+k3s2', 'v1.31.2+k3s10', undefined],
  ['v1.32.4-rc2+k3s1', 'v1.32.4+k3s1', undefined],
  ['v1.31.2+k3s2', 'v1.31.2+k3s1', 'Downgrade refused'],
  ['v1.31.10+k3s1', 'v1.31.9+k3s1', 'Downgrade refused'],
  ['v1.30.9+k3s1', 'v1.32.0+k3s1', 'Skipped minor version'],
  ['v1.33.7+k3s1', 'v1.34.3+k3s1', 'Unsafe etcd upgrade'],
  ['v1.33.7+k3s3', 'v1.34.3+k3s1', undefined],
])('from %s to %s: %s', (from, to, summary) => {
  expect(checkUpgrade(new Map([['s1', from]]), to, [])[0]?.summary).toBe(summary);
});

test.each([
  [{ clusterCidrs: ['10.50.0.0/16'] }, ['clusterCidrs']],
  [{ clusterDomain: 'other' }, ['clusterDomain']],
  [{ datastore: { endpoint: 'postgres://db' } }, ['datastore']],
  [{ serverConfig: { 'secrets-encryption': true } }, ['serverConfig', { key: 'secrets-encryption' }]],
  [{ config: { 'data-dir': '/data/k3s' } }, ['servers', 0]],
  [{ servers: [{ name: 'renamed', host: 'h1' }] }, ['servers', 0, 'name']],
  [{ servers: [{ name: 's2', host: 'h2' }], config: { 'secrets-encryption': false, debug: true } }, undefined],
])('the edit %j is blamed on %j', (edit, path) => {
  expect(checkEdit({ servers }, { servers, ...edit })[0]?.path).toEqual(path);
});

test("a server's keys stay off agents, a node's config replaces, and its flags add", () => {
  const cluster = withDefaults({
    servers,
    agents: [{ name: 'a', host: 'h2', config: { debug: null }, flags: ['--kubelet-arg b=c d'] }],
    config: { disable: ['traefik'], debug: true },
    flags: ['--kubelet-arg=a=1'],
  });
  const [server, agent] = nodesOf(cluster).map((node) => Object.fromEntries(nodeSettings(cluster, node)));
  expect(server).toMatchObject({ disable: ['traefik'], debug: true, 'kubelet-arg': ['a=1'] });
  expect(agent).toEqual({ 'node-name': 'a', 'kubelet-arg': ['a=1', 'b=c d'] });
});

test("other nodes and labels do not change a node's digest, but its settings do", () => {
  const digest = (spec) =>
    expectedNodes({ ssh: { configFile: '' }, servers, ...spec }, '', { directory: '/', env: {} }).get('s1')
      .configDigest;
  expect(
    digest({
      servers: [
        { name: 'a', host: 'h0' },
        { ...servers[0], labels: new Map([['a', 'b']]) },
      ],
    }),
  ).toBe(digest({}));
  const edits = [{}, { registries: 'a: b' }, { env: new Map([['A', 'b']]) }, { apiHost: 'lb' }];
  expect(new Set(edits.map(digest)).size).toBe(edits.length);
});

test('any text comes back from config.yaml as it went in', async () => {
  // The YAML reader here composes accents, as HCL does.
  const composed = fc.string({ unit: 'binary' }).map((value) => value.normalize());
  const text = fc.oneof(composed, fc.constantFrom('no', '0644', 'a\u0085b', '#', '- a'));
  await fc.assert(
    fc.asyncProperty(text, async (value) => {
      expect(
        await parseYaml(
          settingsText(
            new Map([
              ['a', value],
              ['b', [value]],
            ]),
          ),
        ),
      ).toEqual({ a: value, b: [value] });
    }),
    SEEDED,
  );
});

test('one patch brings a Node to the spec, and keeps what others set', () => {
  const fields = (value) =>
    fc.array(fc.tuple(fc.constantFrom('a', 'b', 'x.io/c'), value)).map((entries) => new Map(entries));
  const words = fields(fc.constantFrom('', 'v', 'w'));
  const spec = fc.record({
    labels: words,
    annotations: words,
    taints: fields(fc.constantFrom(':NoSchedule', 'v:NoExecute')),
  });
  const merged = (old, changes) =>
    Object.fromEntries(Object.entries({ ...old, ...changes }).filter(([, value]) => value !== null));
  const theirs = { key: 'theirs', effect: 'NoSchedule' };
  fc.assert(
    fc.property(fc.array(spec), (specs) => {
      const node = { metadata: { labels: { theirs: '1' }, annotations: {} }, spec: { taints: [theirs] } };
      for (const each of specs) {
        const patch = fieldsPatch(node, each, fieldKinds);
        for (const name of ['labels', 'annotations'])
          node.metadata[name] = merged(node.metadata[name], patch?.metadata[name]);
        node.spec = patch?.spec ?? node.spec;
        expect(node.metadata.labels).toEqual({ theirs: '1', ...Object.fromEntries(each.labels) });
        expect(node.spec.taints).toContainEqual(theirs);
        expect(observedFields(node, each, fieldKinds)).toEqual(wantedFields(each, fieldKinds));
        expect(fieldsPatch(node, each, fieldKinds)).toBeUndefined();
      }
    }),
    SEEDED,
  );
});

test('a kind that is not managed is set on a new Node only', () => {
  const spec = { labels: new Map([['a', 'b']]) };
  const { metadata } = fieldsPatch({ metadata: {} }, spec, []);
  expect(metadata.labels).toEqual({ a: 'b' });
  expect(fieldsPatch({ metadata: { annotations: metadata.annotations } }, spec, [])).toBeUndefined();
});

test.each([
  ['False', 'container runtime network not ready: NetworkReady=false reason:NetworkPluginNotReady', true],
  ['False', 'PLEG is not healthy', false],
  ['Unknown', 'Kubelet stopped posting node status.', false],
])('Ready=%s with "%s" only lacks a network: %s', (status, message, expected) => {
  expect(awaitsNetwork({ status: { conditions: [{ type: 'Ready', status, message }] } })).toBe(expected);
});

test.each([
  "ExecStartPre=-/sbin/modprobe overlay\nExecStart=/usr/local/bin/k3s \\\n    server \\\n\t'--node-name' \\\n\t'a' \\\n\t'--disable=traefik' \\\n\n",
  "command=\"/usr/local/bin/k3s\"\ncommand_args=\"server \\\n\t'--node-name' \\\n\t'a' \\\n\t'--disable=traefik' \\\n\n    >>/var/log/k3s.log 2>&1\"\n",
])("the flags of an installer's service are found", (unit) => {
  expect(flagsOf(unit)).toEqual(['--node-name a', '--disable=traefik']);
});

test('no CA is rotated while a server runs a release whose rotation is broken', () => {
  expect(checkCaRotation(['v1.31.2+k3s1', undefined])).toEqual([]);
  expect(checkCaRotation(['v1.31.2+k3s1', 'v1.31.1+k3s1'])[0].detail).toContain('v1.31.1+k3s1');
});

test('cluster-dns is given once for each family', () => {
  const cluster = withDefaults({ servers, flags: ['--cluster-dns=10.43.0.10', '--cluster-dns=fd00:43::a'] });
  expect(nodeSettings(cluster, nodesOf(cluster)[0]).get('cluster-dns')).toEqual(['10.43.0.10', 'fd00:43::a']);
});

test.each([{ port: 2202 }, { bastionHost: 'gate' }])('one address with %o is another host', (ssh) => {
  const spec = { servers, agents: [{ name: 'a1', host: 'h1', ssh }] };
  expect(checkEdit(spec, spec)).toEqual([]);
  expect(checkEdit(spec, { ...spec, servers: [{ name: 's2', host: 'h1' }] })).toMatchObject([
    { path: ['servers', 0, 'name'] },
  ]);
});

test.each([
  ['cluster-cidr: 10.9.0.0/16', 'It runs with another cluster-cidr'],
  ['cluster-cidr: 10.9.0.0/16\ntoken: [marker', 'cannot be read as YAML'],
])('a node whose config.yaml is %j is not adopted', async (config, reason) => {
  const cluster = withDefaults({ servers });
  const session = { cluster, isServing: true, objects: new Map([['s1', {}]]) };
  const machine = { facts: { services: ['server'], foreign: { configs: ['---\n# None.\n', config], env: '' } } };
  const fault = await checkAdoption(session, { machine, spec: nodesOf(cluster)[0] });
  expect(fault).toContain(reason);
  expect(fault).not.toContain('marker');
});
