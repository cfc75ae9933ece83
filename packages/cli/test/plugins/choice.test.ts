import { expect, test } from 'vitest';
import { folder } from './folder.ts';
import { requiring } from './registry.ts';

const lockOf = (name, version) => ({
  '.terraform.lock.hcl': `provider "registry.opentofu.org/hashicorp/${name}" {\n  version = "${version}"\n}\n`,
});
const stateOf = (type, instance) => ({
  'terraform.tfstate': JSON.stringify({
    version: 4,
    serial: 1,
    lineage: 'a',
    resources: [
      {
        mode: 'managed',
        type,
        name: 'a',
        provider: 'provider["registry.opentofu.org/hashicorp/null"]',
        instances: [instance],
      },
    ],
  }),
});
const NULL = 'resource "null_resource" "a" {}';
const release = (body) => `resource "helm_release" "a" {\nname = "a"\nchart = "b"\n${body}\n}\n`;
const child = (inputs) => ({
  'main.tf': `module "m" {\nsource = "./m"\n${inputs}\n}`,
  'm/main.tf': `variable "on" { default = false }\n${release('recreate_pods = var.on')}`,
});

test.each([
  ['all that it has', { 'main.tf': NULL, ...lockOf('null', '3.2.4') }, '(built in)'],
  [
    'a mistake that the locked version would refuse too',
    { 'main.tf': 'resource "null_new" "a" {}', ...lockOf('null', '3.2.4') },
    '(built in)',
  ],
  [
    'a type that the locked version has',
    { 'main.tf': 'data "helm_template" "a" {}', ...lockOf('helm', '3.1.2') },
    '(plugin 3.1.2, because',
  ],
  ['an argument that is off', { 'main.tf': release('recreate_pods = false') }, '(built in)'],
  ['a variable that stays off', child(''), '(built in)'],
  ['a variable that may be on', child('on = upper("a") == "A"'), 'lacks recreate_pods in helm_release (m/main.tf:5)'],
  ['a type', { 'main.tf': 'data "helm_template" "a" {}' }, 'lacks the data source helm_template'],
  [
    'an argument',
    { 'main.tf': 'resource "null_resource" "a" { extra = 1 }' },
    'lacks extra in null_resource (main.tf:1)',
  ],
  ['a setting', { 'main.tf': 'provider "helm" { debug = true }' }, 'lacks debug in the provider block'],
  [
    "an argument of Google's",
    { 'main.tf': 'resource "google_compute_address" "a" {\nname = "a"\nip_collection = path.module\n}' },
    'lacks ip_collection in',
  ],
  [
    'a function',
    { 'main.tf': `${requiring('hashicorp/time', '> 0', 'time')}locals { a = provider::time::new() }` },
    'lacks the function new',
  ],
  ['a pin', { 'main.tf': requiring('hashicorp/null', '>= 9', 'null') }, 'lacks a version that meets ">= 9"'],
  [
    'a locked version',
    { 'main.tf': NULL, ...lockOf('null', '9.0.0') },
    'plugin 9.0.0, because the built-in one lacks version 9.0.0',
  ],
  [
    'a stored type',
    { 'main.tf': 'locals {}', ...stateOf('null_new', { attributes: {} }) },
    'null_new, which is in the state',
  ],
  [
    'a stored version',
    { 'main.tf': NULL, ...stateOf('null_resource', { schema_version: 3, attributes: {} }) },
    'version 3 of',
  ],
  [
    'a stored attribute',
    { 'main.tf': NULL, ...stateOf('null_resource', { attributes: { id: '1', more: 'x' } }) },
    'lacks more in',
  ],
  ['a typo in a provider of our own', { 'main.tf': 'resource "k3s_clustre" "a" {}' }, '(built in)'],
])('the choice for %s', async (_, files, line) => {
  expect(await folder(files).ok('providers')).toContain(line);
});

test('a setting forces either', async () => {
  const { ok, fails } = folder({ 'main.tf': NULL, ...lockOf('null', '9.0.0') });
  expect(await fails('plan')).toMatch(/runs as a plugin, because .* lacks version 9.0.0.* not installed/);
  await ok('plan', { CLUSTERKIT_BUILT_IN: 'null' });
  expect(await ok('providers', { CLUSTERKIT_PLUGINS: 'tls, hashicorp/null' })).toContain('CLUSTERKIT_PLUGINS says so');
  expect(await fails('plan', { CLUSTERKIT_PLUGINS: 'null', CLUSTERKIT_BUILT_IN: 'null' })).toContain('too');
  expect(await fails('plan', { CLUSTERKIT_PLUGINS: 'a/b/c/d' })).toContain('is not a source');
});

test('a registry that the configuration spells out is the one in the state', async () => {
  const source = 'registry.terraform.io/hashicorp/null';
  const { ok, read } = folder(`terraform {\nrequired_providers {\nnull = { source = "${source}" }\n}\n}\n${NULL}`);
  await ok('apply -auto-approve');
  expect(JSON.parse(read('terraform.tfstate')).resources[0].provider).toBe(`provider["${source}"]`);
  expect(await ok('providers')).not.toContain('opentofu');
});

test('before init, what the built-in provider lacks points to init', async () => {
  expect(await folder('resource "kubernetes_namespace_v1" "a" {}').fails('plan')).toContain(
    'to install the real provider',
  );
});

test("Google's own provider never runs under -emulate", async () => {
  const { fails } = folder('resource "google_compute_network" "a" { name = "a" }');
  expect(await fails('plan -emulate', { CLUSTERKIT_PLUGINS: 'google' })).toContain('can only be built in');
});
