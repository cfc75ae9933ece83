import { position } from '@clusterkit/hcl';
import { expect, test } from 'vitest';
import { validate } from '../../src/index.ts';
import { errorsOf, server, Workbench } from './workbench.ts';

const child = { 'm/main.tf': 'variable "v" { default = 1 }\noutput "o" { value = var.v }\n' };

test.each([
  ['cycle', 1, server('a', 'size = cloud_server.b.id') + server('b', 'size = cloud_server.a.id')],
  ['cycle', 1, server('a', 'size = cloud_server.a.id')],
  ['cycle', 2, 'locals {\n a = local.a\n}'],
  ['undeclared-reference', 1, 'output "o" { value = try(var.nope, 1) }'],
  ['undeclared-reference', 1, 'output "o" { value = output.p }\noutput "p" { value = 1 }'],
  ['invalid-reference', 1, 'output "o" { value = word }'],
  ['invalid-reference', 1, 'output "o" { value = path.home }'],
  ['misplaced-reference', 3, server('a', 'size = count.index')],
  ['misplaced-reference', 3, server('a', 'size = self.id')],
  ['misplaced-reference', 3, server('a', 'for_each = each.value')],
  ['unsupported-attribute', 1, `output "o" { value = try(cloud_server.a.nope, 1) }\n${server('a')}`],
  ['missing-instance-key', 1, `output "o" { value = cloud_server.a.id }\n${server('a', 'count = 1')}`],
  ['unexpected-instance-key', 1, `output "o" { value = cloud_server.a[0].id }\n${server('a')}`],
  ['invalid-depends-on', 3, server('b', 'depends_on = [cloud_server.a.id]') + server('a')],
  ['unknown-resource-type', 1, 'resource "cloud_servr" "a" {}'],
  ['unavailable-provider', 1, 'resource "other_thing" "a" {}'],
  ['missing-provider-config', 3, server('a', 'provider = cloud.west')],
  ['invalid-repetition', 3, server('a', 'count = 1e9')],
  ['invalid-repetition', 3, server('a', 'count = 1.5')],
  ['invalid-repetition', 3, server('a', 'for_each = ["x"]')],
  ['invalid-repetition', 3, server('a', 'for_each = sensitive({ a = 1 })')],
  ['invalid-repetition', 3, server('b', 'count = length(cloud_server.a.id)') + server('a')],
  ['invalid-argument', 3, server('a', 'count = null')],
  ['missing-variable', 1, 'variable "v" {}'],
  ['sensitive-output', 1, 'output "o" { value = [sensitive(1)] }'],
  ['ephemeral-not-allowed', 3, server('a', 'size = terraform.applying')],
  ['ephemeral-not-allowed', 3, 'module "m" {\nsource = "./m"\nv = terraform.applying\n}'],
  ['missing-import-target', 1, 'import {\nto = cloud_server.a\nid = "a-1"\n}'],
  ['missing-import-target', 1, `import {\nto = cloud_server.a[2]\nid = "a-1"\n}\n${server('a', 'count = 1')}`],
  ['import-not-found', 1, `import {\nto = cloud_server.a\nid = "a-1"\n}\n${server('a')}`],
  ['removed-still-exists', 1, `removed {\nfrom = cloud_server.a\nlifecycle { destroy = false }\n}\n${server('a')}`],
  [
    'moved-cycle',
    5,
    'moved {\nfrom = cloud_server.a\nto = cloud_server.b\n}\nmoved {\nfrom = cloud_server.b\nto = cloud_server.a\n}',
  ],
  [
    'invalid-moved',
    5,
    'moved {\nfrom = cloud_server.a\nto = cloud_server.b\n}\nmoved {\nfrom = cloud_server.a\nto = cloud_server.c\n}',
  ],
  ['unknown-provisioner', 3, server('a', 'provisioner "shell" {}')],
])('%s is one error, on line %i, for %j', async (code, line, main) => {
  const errors = await errorsOf(new Workbench(main, child).plan());
  expect(errors.map((error) => [error.code, position(error.range!.source, error.range!.start).line])).toEqual([
    [code, line],
  ]);
});

test('a mistake that a thousand instances meet is told once', async () => {
  const errors = await errorsOf(
    new Workbench(server('a', 'count = 1000', 'size = tonumber("x${count.index * 0}")')).plan(),
  );
  expect(errors).toHaveLength(1);
  expect(errors[0].detail).toContain('cloud_server.a[3] and 996 more');
});

test('the limit on instances counts all modules together', async () => {
  const main = 'module "m" {\nsource = "./m"\ncount = 3\n}';
  const errors = await errorsOf(new Workbench(main, { 'm/main.tf': server('a', 'count = 100000') }).plan());
  expect(errors.map(({ code }) => code)).toEqual(['too-many-instances']);
});

test('no error or event quotes a secret', async () => {
  const secret = 'variable "s" {\nsensitive = true\n}\n';
  const variables = { s: 'MARKER' };
  const configurations = [
    server('a', 'name = var.s'),
    server('a', 'provisioner "log" { text = "create ${var.s}" }'),
    server('a', 'lifecycle {\nprecondition {\ncondition = var.s == ""\nerror_message = "Not ${var.s}."\n}\n}'),
  ];
  for (const main of configurations) {
    const bench = new Workbench(secret + main);
    bench.cloud.failing.add('create MARKER');
    const errors = await errorsOf(bench.apply({ variables }));
    expect(JSON.stringify([errors, bench.events])).not.toContain('MARKER');
  }
});

test('a value too deep for a state file to be read back is refused where it gets so deep', async () => {
  const chain = Array.from({ length: 5000 }, (_, level) => `l${level + 1} = [local.l${level}]`);
  const bench = new Workbench(`locals {\nl0 = 1\n${chain.join('\n')}\n}\noutput "o" { value = local.l5000 }`);
  expect(await errorsOf(bench.plan())).toMatchObject([{ code: 'value-too-deep', address: 'local.l401' }]);
});

test.each([
  ['cloud_server.typo', true],
  ['module.typo', true],
  ['cloud_server.a', false],
  ['module.m', false],
])('excluding %s warns that it matches nothing: %s', async (address, warns) => {
  const bench = new Workbench(`${server('a')}module "m" { source = "./m" }`, child);
  await bench.plan({ mode: 'destroy', excludes: [address] });
  expect(bench.warnings().includes('selector-unmatched')).toBe(warns);
});

const aliased = `terraform {
  required_providers {
    cloud = { source = "hashicorp/cloud", configuration_aliases = [cloud.west] }
  }
}
`;

test('a module that expects an aliased provider validates by itself, but cannot be planned', async () => {
  const bench = new Workbench(aliased + server('a', 'provider = cloud.west'));
  await validate(await bench.options());
  expect(await errorsOf(bench.plan())).toMatchObject([{ code: 'missing-provider-config' }]);
});

test('passing a provider that is not declared is refused, though nothing uses it', async () => {
  const main = 'module "m" {\nsource = "./m"\nproviders = { cloud.west = cloud.nope }\n}';
  const bench = new Workbench(main, { 'm/main.tf': aliased });
  expect(await errorsOf(bench.plan())).toMatchObject([{ code: 'missing-provider-config' }]);
});
