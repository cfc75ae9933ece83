import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { runInProcess, type RunOptions } from '../../../../test/cli.ts';

export const files = {
  'main.tf': `
    resource "terraform_data" "one" { input = { secret = sensitive("hunter2"), big = 9007199254740993 } }
    resource "terraform_data" "many" { count = 2 }
    resource "terraform_data" "user" { triggers_replace = [terraform_data.many[0].id, module.m["a"].id] }
    module "m" {
      source   = "./m"
      for_each = toset(["a", "b"])
    }
    output "big" { value = terraform_data.one.input.big }`,
  'm/main.tf': `
    resource "terraform_data" "inner" {}
    output "id" { value = terraform_data.inner.id }`,
};

/** The standard output of a command that must succeed. */
export async function succeed(args: string[], options: RunOptions): Promise<string> {
  const { code, stdout, stderr } = await runInProcess(args, options);
  expect(code, stderr).toBe(0);
  return stdout;
}

export function readState(folder: string, name = 'terraform.tfstate') {
  return JSON.parse(readFileSync(join(folder, name), 'utf8'));
}
