import { expect, test } from 'vitest';
import { project, writeFiles } from '../../../../test/cli.ts';
import { peerOutput } from '../../../../test/lab/programs.ts';
import { readState, succeed } from './scenario.ts';

const child = `
  terraform {
    required_providers {
      random = { source = "hashicorp/random" }
    }
  }
  variable "n" {
    type = number
    validation {
      condition     = var.n < 10
      error_message = "Too many."
    }
  }
  resource "random_pet" "p" { length = var.n }
  output "name" {
    value = random_pet.p.id
    precondition {
      condition     = var.n > 0
      error_message = "Too few."
    }
  }`;

const common = `
  terraform {
    required_providers {
      random = { source = "hashicorp/random", version = "< 9, >= 3.0, ~> 3" }
    }
  }
  provider "random" { alias = "other" }
  variable "secret" {
    default     = "hunter2"
    sensitive   = true
    description = "A secret."
  }
  variable "shape" {
    type    = object({ a = optional(list(number), [1.5]), b = set(string) })
    default = { b = ["y", "x"] }
  }
  resource "local_file" "f" {
    filename = "out.txt"
    content  = "text"
  }
  data "local_file" "read" {
    filename   = local_file.f.filename
    depends_on = [local_file.f]
  }
  resource "tls_private_key" "k" { algorithm = "ED25519" }
  resource "tls_cert_request" "r" {
    private_key_pem = tls_private_key.k.private_key_pem
    subject { common_name = var.secret }
  }
  check "c" {
    assert {
      condition     = length(var.shape.b) == 1
      error_message = "Not one."
    }
  }
  output "secret" {
    value     = var.secret
    sensitive = true
  }`;

const first = `${common}
  resource "terraform_data" "a" {
    count = 11
    input = { n = count.index, s = var.secret, ids = [local_file.f.id, "x"], shape = var.shape }
    lifecycle {
      postcondition {
        condition     = self.id != ""
        error_message = "No id."
      }
    }
  }
  resource "null_resource" "n" {
    for_each = { a = 1, b = 2 }
    triggers = { v = each.value }
    provisioner "local-exec" { command = "true" }
  }
  resource "random_password" "old" { length = 8 }
  resource "terraform_data" "forgotten" {}
  module "m" {
    source    = "./m"
    count     = 2
    n         = 2
    providers = { random = random.other }
  }
  output "mixed" { value = { known = 1, name = module.m[0].name } }
  output "gone" { value = terraform_data.a[0].id }`;

const second = `${common}
  resource "terraform_data" "a" {
    count = 2
    input = "changed"
  }
  resource "null_resource" "n" {
    for_each = { a = 5 }
    triggers = { v = each.value }
    lifecycle { create_before_destroy = true }
  }
  resource "random_password" "new" { length = 8 }
  moved {
    from = random_password.old
    to   = random_password.new
  }
  removed {
    from = terraform_data.forgotten
    lifecycle { destroy = false }
  }
  resource "random_id" "imported" { byte_length = 3 }
  import {
    to = random_id.imported
    id = "AAAA"
  }
  module "m" {
    source = "./m"
    count  = 1
    n      = 3
  }
  output "mixed" { value = module.m[*].name }`;

/** Leaves out the differences that docs/compatibility.md lists. */
function comparable(text: string, label: string) {
  const json = JSON.parse(text);
  delete json.relevant_attributes;
  if (label === 'destroy') delete json.checks;
  return { ...json, timestamp: json.timestamp?.replace(/\d/g, '0') };
}

test('show -json is the same as in OpenTofu, for states and for plans of every kind', async () => {
  const cwd = project({ 'main.tf': first, 'm/main.tf': child });
  const tofu = (...args: string[]) => peerOutput('tofu', args, { cwd });
  async function comparePlans(label: string, ...flags: string[]) {
    await tofu('plan', '-out=theirs', ...flags);
    await succeed(['plan', '-out=ours', ...flags], { cwd });
    const ours = await succeed(['show', '-json', 'ours'], { cwd });
    expect.soft(comparable(ours, label), label).toEqual(comparable(await tofu('show', '-json', 'theirs'), label));
  }
  async function compareStates(label: string) {
    const ours = await succeed(['show', '-json'], { cwd });
    expect.soft(comparable(ours, label), label).toEqual(comparable(await tofu('show', '-json'), label));
  }

  await tofu('init');
  await compareStates('no state');
  await comparePlans('create');
  await tofu('apply', 'theirs');
  await tofu('taint', 'terraform_data.a[1]');
  const state = readState(cwd);
  const { instances } = state.resources.find(({ type }: { type: string }) => type === 'null_resource');
  instances.push({ ...instances[0], deposed: '0a1b2c3d' });
  writeFiles(cwd, { 'terraform.tfstate': JSON.stringify(state) });
  await compareStates('applied');
  await comparePlans('destroy', '-destroy');
  writeFiles(cwd, { 'out.txt': null });
  await comparePlans('drift', '-refresh-only');
  writeFiles(cwd, { 'main.tf': second + '\nprovider "null" {}' });
  await comparePlans('edit', '-replace=terraform_data.a[0]');
});
