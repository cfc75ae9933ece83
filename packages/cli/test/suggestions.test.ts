import { beforeAll, expect, test } from 'vitest';
import { project, runInProcess } from '../../../test/cli.ts';

async function printed(line: string, cwd: string) {
  const { stderr } = await runInProcess(line.split(' '), { cwd });
  return stderr.replace(/\s+/g, ' ');
}

const applied = project({ 'main.tf': 'resource "terraform_data" "server" {}' });
beforeAll(() => printed('apply -auto-approve', applied));

test.each([
  ['plna', 'plan'],
  ['state lst', 'list'],
  ['new gkee', 'gke'],
  ['kubeconfig', 'k3s kubeconfig'],
  ['-hlep', '-help'],
  ['apply -auto-aprove', '-auto-approve'],
  ['state rm terraform_data.server -dryrun', '-dry-run'],
  ['k3s rotate tokn', 'token'],
  ['state list terraform_data.sever', 'terraform_data.server'],
  ['state show terraform_data.sever', 'terraform_data.server'],
  ['state rm terraform_data.sever', 'terraform_data.server'],
  ['state mv terraform_data.sever terraform_data.other', 'terraform_data.server'],
  ['taint terraform_data.sever', 'terraform_data.server'],
  ['import terraform_data.sever id', 'terraform_data.server'],
  ['plan -target=terraform_data.sever', 'terraform_data.server'],
  ['plan -replace=terraform_data.sever', 'terraform_data.server'],
])('%s suggests %s', async (line, meant) => {
  expect(await printed(line, applied)).toContain(`Did you mean "${meant}"?`);
});

test.each([
  ['-emulate plan', {}, 'flags go after its name'],
  ['apply main.tf', { 'main.tf': '' }, 'use -chdir=DIR for a folder of .tf files'],
  ['apply prod', { 'prod/main.tf': '' }, 'use -chdir=DIR for a folder of .tf files'],
  ['apply --local site.hcl', {}, 'runs on this machine'],
  ['apply --config stack.yaml', {}, 'as an argument'],
  ['plan', {}, 'Start a project with "clusterkit new"'],
  ['plan -input=false', { 'main.tf': 'variable "servers" {}' }, 'Set it in terraform.tfvars'],
])('%s says what to do', async (line, files, remedy) => {
  expect(await printed(line, project(files))).toContain(remedy);
});

const output = (value: string) => `\noutput "o" { value = ${value} }`;

test.each([
  ['resorce "null_resource" "a" {}', 'resource'],
  ['resource "k3s_clustr" "a" {}', 'k3s_cluster'],
  ['resource "gogle_compute_network" "a" {}', 'google'],
  ['resource "null_resource" "a" { trigers = {} }', 'triggers'],
  ['resource "null_resource" "a" { cout = 2 }', 'count'],
  ['resource "null_resource" "a" {\nlifecyle {}\n}', 'lifecycle'],
  [`resource "null_resource" "a" {}${output('null_resorce.a')}`, 'null_resource.a'],
  [`resource "null_resource" "a" {}${output('null_resource.a.trigers')}`, 'triggers'],
  [`locals { name = 1 }${output('var.name')}`, 'local.name'],
  [`data "null_data_source" "a" {}${output('null_data_source.a')}`, 'data.null_data_source.a'],
  [output('uper("a")'), 'upper'],
  ['resource "null_resource" "one" {}\nimport {\nto = null_resource.onr\nid = "x"\n}', 'null_resource.one'],
])('%j suggests %s', async (text, meant) => {
  expect(await printed('validate', project({ 'main.tf': text }))).toContain(`Did you mean "${meant}"?`);
});
