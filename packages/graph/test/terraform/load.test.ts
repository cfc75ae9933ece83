import { createScope, Diagnostics, stringValue, toNative } from '@clusterkit/hcl';
import { expect, test } from 'vitest';
import { loadSettings, loadTerraform } from '../../src/terraform/index.ts';
import { errorsOf, folderWith } from './folders.ts';
import { mistakes } from './mistakes.ts';

const load = (files, options = {}) => loadTerraform({ directory: folderWith(files), ...options });
const valueOf = (expression) => toNative(expression.evaluate(createScope(), new Diagnostics()));
const argumentsOf = (body) =>
  Object.fromEntries(
    [...body.justAttributes(new Diagnostics())].map(([name, { expression }]) => [name, valueOf(expression)]),
  );

test.each(mistakes)('refuses with one located error: %s', async (summary, files) => {
  expect(await errorsOf(load(files))).toMatchObject([{ summary, range: { start: expect.any(Number) } }]);
});

test.each([
  ['cloud {}', 'The "cloud" block is not supported'],

  ['experiments = [x]', 'Experiments are not supported'],
])('refuses %s by name', async (setting, summary) => {
  expect(await errorsOf(load(`terraform {\n${setting}\n}`))).toMatchObject([{ summary }]);
});

test('warns that provider_meta is not passed on', async () => {
  const warnings = [];
  await load('terraform {\nprovider_meta "a" {}\n}', { onWarning: ({ summary }) => warnings.push(summary) });
  expect(warnings).toEqual(['"provider_meta" is not passed on']);
});

test('reads the files that OpenTofu reads', async () => {
  const { root, files } = await load({
    'a.tf': 'not HCL',
    'a.tofu': '\ufefflocals {\r\n a = 1\r\n}',
    'a.tf.json': '{"locals": {"b": 2}, "variable": {"v": {"type": "list(string)", "default": ["${x}"]}}}',
    'c.tf.json': '{',
    'c.tofu.json': '{"locals": {"c": 3}}',
    '.hidden.tf': 'not HCL',
    'folder.tf/x.tf': 'not HCL',
  });
  expect([...files.keys()]).toEqual(['a.tf.json', 'a.tofu', 'c.tofu.json']);
  expect([...root.locals.keys()].sort()).toEqual(['a', 'b', 'c']);
  expect(toNative(root.variables.get('v').default)).toEqual(['${x}']);
});

test('lowers meta-arguments', async () => {
  const warnings = [];
  const { root } = await load(
    `terraform {
      required_providers { k = { source = "registry.terraform.io/Acme/K", version = "~> 1.0" } }
    }
    provider "k" {
      alias = "zone"
      for_each = { a = 1 }
    }
    resource "tls_key" "a" {
      provider = k.zone[each.key]
      for_each = var.keys
      depends_on = ["null_resource.b"]
      size = 1
      _ { count = 2 }
      lifecycle {
        ignore_changes = [tags["a"]]
        replace_triggered_by = [null_resource.b[each.key].triggers["x"]]
      }
      connection {
        host = "outer"
        user = "root"
      }
      provisioner "remote-exec" {
        when = destroy
        connection { host = "inner" }
      }
    }
    resource "null_resource" "b" {}
    check "c" {
      data "terraform_remote_state" "d" {}
      assert {
        condition = data.terraform_remote_state.d != null
        error_message = "x"
      }
    }
    import {
      for_each = var.keys
      to = module.m[each.key].a_b.c[0]
      id = each.value
    }`,
    { onWarning: ({ summary }) => warnings.push(summary) },
  );
  const resource = root.resources.get('tls_key.a');
  expect(resource).toMatchObject({
    provider: { localName: 'k', alias: 'zone', key: { references: [{ root: 'each' }] } },
    repetition: { kind: 'for_each' },
    dependsOn: [{ root: 'null_resource' }],
    lifecycle: {
      ignoreChanges: [{ root: 'tags' }],
      replaceTriggeredBy: [{ resource: { name: 'b' }, path: [{ name: 'triggers' }, { key: { value: 'x' } }] }],
    },
    provisioners: [{ when: 'destroy', onFailure: 'fail' }],
  });
  expect(argumentsOf(resource.body)).toEqual({ size: 1, count: 2 });
  expect(argumentsOf(resource.provisioners[0].connection)).toEqual({ host: 'inner', user: 'root' });
  expect(root.resources.get('data.terraform_remote_state.d').check).toBe('c');
  expect(root.imports[0].to).toMatchObject({ module: [{ name: 'm' }], resource: { type: 'a_b' } });
  expect([...root.requiredProviders.values()].map(({ source }) => source)).toEqual([
    'acme/k',
    'hashicorp/null',
    'terraform.io/builtin/terraform',
  ]);
  expect(warnings).toEqual(['Quoted references are deprecated']);
});

test('lays override files over the others in name order', async () => {
  const { root, settings } = await load({
    'main.tf': `terraform {
      required_version = "0.1"
      backend "s3" {}
    }
    variable "v" { default = "5" }
    resource "a_b" "c" {
      x = 1
      y = 1
      rule { n = 1 }
      other {}
      lifecycle {
        prevent_destroy = true
        ignore_changes = [x]
      }
    }`,
    'a_override.tf':
      'variable "v" { type = number }\nresource "a_b" "c" {\ny = 2\ndynamic "rule" {}\nlifecycle { create_before_destroy = true }\n}',
    'override.tf.json':
      '{"terraform": {"required_version": ">= 1", "backend": {"local": {"path": "s"}}}, "resource": {"a_b": {"c": {"y": 3}}}}',
  });
  const { body, lifecycle } = root.resources.get('a_b.c');
  const blocks = new Map([
    ['rule', []],
    ['other', []],
    ['dynamic', ['type']],
  ]);
  const content = body.content({ attributes: ['x', 'y'], blocks }, new Diagnostics());
  expect([...content.attributes.values()].map(({ expression }) => valueOf(expression))).toEqual([1, 3]);
  expect(content.blocks.map(({ type }) => type)).toEqual(['other', 'dynamic']);
  expect(lifecycle).toMatchObject({ preventDestroy: true, createBeforeDestroy: true, ignoreChanges: [{ root: 'x' }] });
  expect(toNative(root.variables.get('v').default)).toBe(5);
  expect(settings.backend.path).toBe('s');
});

test('lowers a folder once however often it is called, and loads the same from memory', async () => {
  const configuration = await load({
    'main.tf': 'module "a" { source = "./m" }\nmodule "b" { source = "./m/../m/" }',
    'm/main.tf': 'module "n" { source = "../n" }',
    'n/README.md': 'A module with nothing in it.',
  });
  const { calls } = configuration.root;
  expect(calls.get('a').module).toBe(calls.get('b').module);
  const again = await loadTerraform({ directory: '/absent', files: configuration.files });
  expect(again.root.calls.get('b').module.calls.get('n').module.directory).toBe('n');
});

test('works out sources from variables and locals, for each call', async () => {
  const { root } = await load(
    {
      'main.tf':
        'variable "v" {}\nvariable "unset" {}\nmodule "a" {\nsource = "./m"\nkind = var.v\n}\nmodule "b" { source = "./m" }',
      'm/main.tf':
        'variable "kind" { default = "Y" }\nlocals { all = { p = lower(var.kind) } }\nmodule "n" { source = "../${local.all.p}" }',
      'x/main.tf': '',
      'y/main.tf': '',
    },
    { inputs: new Map([['v', { value: stringValue('X') }]]) },
  );
  expect([...root.calls.values()].map(({ module }) => module.calls.get('n').module.directory)).toEqual(['x', 'y']);
});

test('puts a passed provider in the place of an empty block, and warns once', async () => {
  const warnings = [];
  const { root } = await load(
    {
      'main.tf': 'module "a" {\nsource = "./m"\nproviders = { tls = tls }\n}\nmodule "b" { source = "./m" }',
      'm/main.tf': 'provider "tls" {}',
    },
    { onWarning: ({ summary }) => warnings.push(summary) },
  );
  expect([...root.calls.values()].map(({ module }) => module.providers.size)).toEqual([0, 1]);
  expect(warnings).toEqual(['Redundant empty provider block']);
});

const doubling = Array.from({ length: 40 }, (_, level) => [
  `${level}/main.tf`,
  `module "a" { source = "../${level + 1}" }\nmodule "b" { source = "../${level + 1}" }`,
]);

test.each([
  [
    'Module contains itself',
    { 'main.tf': 'module "m" { source = "./m" }', 'm/main.tf': 'module "back" { source = "../" }' },
  ],
  [
    'Modules are nested too deeply',
    'locals { s = "./" }\nmodule "a" { source = local.s }\nmodule "b" { source = local.s }',
  ],
  [
    'Too many module calls',
    { 'main.tf': 'module "m" { source = "./0" }', ...Object.fromEntries(doubling), '40/main.tf': '' },
  ],
  ['No value for required variable', 'variable "v" {}\nmodule "a" { source = var.v }\nmodule "b" { source = var.v }'],
  ['Module not installed', 'module "m" { source = "a/b/c" }'],
])('stops with: %s', async (summary, files) => {
  expect(await errorsOf(load(files))).toMatchObject([{ summary }]);
});

test('finds the state settings of a broken configuration, but never passes over encryption', async () => {
  const main =
    'variable "v" { default = "x" }\nterraform {\nbackend "local" { path = "${var.v}.tfstate" }\n}\nmodule "m" { source = "a/b/c" }\noutput "o" {}';
  expect(await loadSettings({ directory: folderWith(main) })).toMatchObject({ backend: { path: 'x.tfstate' } });
  const directory = folderWith({ 'main.tf': main, 'z.tofu.json': '{"terraform": {"encryption": {}}}' });
  expect((await loadSettings({ directory })).declared.encryption).toHaveLength(1);
});

test('takes null and dotted names as provider names on both sides of "providers"', async () => {
  const { root } = await load({
    'main.tf':
      'provider "null" {\nalias = "a"\nfor_each = { k = 1 }\n}\nmodule "m" {\nsource = "./m"\nproviders = { null = null, null.b = null.a[var.key], tls.c = tls }\n}',
    'm/main.tf':
      'terraform {\nrequired_providers {\nnull = { configuration_aliases = [null.b] }\n}\n}\nresource "null_resource" "r" { provider = null.b }',
  });
  const names = ({ localName, alias }) => [localName, alias].join('.');
  expect(root.calls.get('m').providers.map(({ inChild, inParent }) => `${names(inChild)}=${names(inParent)}`)).toEqual([
    'null.=null.',
    'null.b=null.a',
    'tls.c=tls.',
  ]);
});

test.each(['registry.opentofu.org/a/b/c', 'registry.terraform.io/a/b/c', 'a/b/c'])(
  'uses a module recorded as %s',
  async (Source) => {
    const { root } = await load({
      'main.tf': 'module "m" { source = "a/b/c" }',
      '.terraform/modules/modules.json': JSON.stringify({
        Modules: [{ Key: 'm', Source, Version: '1.0.0', Dir: '.terraform/modules/m' }],
      }),
      '.terraform/modules/m/main.tf': '',
    });
    expect(root.calls.get('m').module.directory).toBe('.terraform/modules/m');
  },
);
