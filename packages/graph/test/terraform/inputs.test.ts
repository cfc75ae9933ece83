import { renderDiagnostic, toNative } from '@clusterkit/hcl';
import { expect, test } from 'vitest';
import { loadInputs, loadTerraform } from '../../src/terraform/index.ts';
import { errorsOf, folderWith } from './folders.ts';

const main = `variable "plain" {}
variable "number" { type = number }
variable "list" { type = list(string) }
variable "any" { type = any }
variable "secret" {
  type = map(string)
  sensitive = true
}`;
const option = (text) => ({ kind: 'var', text });

async function read(files, options = {}) {
  const directory = folderWith({ 'main.tf': main, ...files });
  const { inputs } = await loadTerraform({
    directory,
    inputs: (variables) => loadInputs({ directory, variables, ...options }),
  });
  return Object.fromEntries([...inputs].map(([name, { value }]) => [name, toNative(value)]));
}

test('lets each source win over those before it', async () => {
  const names = ['terraform.tfvars', 'terraform.tfvars.json', 'a.auto.tfvars.json', 'b.auto.tfvars'];
  const file = (name) => [name, name.endsWith('.json') ? `{"plain": "${name}"}` : `plain = "${name}"`];
  const env = { TF_VAR_plain: 'env', TF_VAR_other: 'unused' };
  for (const [count, plain] of ['env', ...names].entries()) {
    expect(await read(Object.fromEntries(names.slice(0, count).map(file)), { env })).toEqual({ plain });
  }
  const files = Object.fromEntries([...names, 'named'].map(file));
  const both = [option('plain=a=b'), { kind: 'var-file', path: 'named' }];
  expect(await read(files, { arguments: both })).toEqual({ plain: 'named' });
  expect(await read(files, { arguments: both.toReversed() })).toEqual({ plain: 'a=b' });
});

test('parses text as HCL only for types that need it, and only if it wins', async () => {
  const given = ['plain=["a"]', 'number=5', 'list=["a"]', 'any={a=1}'].map(option);
  expect(await read({}, { env: { TF_VAR_list: '[' }, arguments: given })).toEqual({
    plain: '["a"]',
    number: '5',
    list: ['a'],
    any: { a: 1 },
  });
});

test('warns of an undeclared name in a file', async () => {
  const warnings = [];
  await read({ 'terraform.tfvars': 'plian = 1' }, { onWarning: ({ detail }) => warnings.push(detail) });
  expect(warnings).toEqual([expect.stringMatching(/terraform.tfvars:1 .* Did you mean "plain"/)]);
});

test.each([
  [option('other=1'), 'Value for undeclared variable'],
  [option('plain'), 'Invalid -var option'],
  [option('list=[a]'), 'Variables not allowed'],
  [{ kind: 'var-file', path: 'absent' }, 'Failed to read file'],
])('refuses %j', async (argument, summary) => {
  expect(await errorsOf(read({}, { arguments: [argument] }))).toMatchObject([{ summary }]);
});

test.each([
  [{ 'terraform.tfvars': 'secret = { a = "hunter2 }' }, []],
  [{ 'terraform.tfvars': 'secret = {\n a = hunter2\n}' }, []],
  [{ 'terraform.tfvars': 'secret = {}\nhunter2' }, []],
  [{ 'terraform.tfvars.json': '{"secret": hunter2}' }, []],
  [{}, [option('secret={a="hunter2"')]],
  [{}, [option('hunter2')]],
])('keeps a secret out of the errors for %j %j', async (files, given) => {
  const errors = await errorsOf(read(files, { arguments: given }));
  expect(errors).not.toEqual([]);
  expect(errors.map((error) => renderDiagnostic(error, { color: false, width: 80 })).join()).not.toContain('hunter2');
});
