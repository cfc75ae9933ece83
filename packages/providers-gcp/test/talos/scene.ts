import { project, runInProcess, writeFiles } from '../../../../test/cli.ts';
import { generateDocuments, type MachineSpec } from '../../src/talos/generation.ts';
import { withPatches } from '../../src/talos/patches.ts';
import type { MachineSecrets } from '../../src/talos/secrets.ts';
import { writeDocuments } from '../../src/talos/tree.ts';

export function configText(secrets: MachineSecrets, spec: Partial<MachineSpec> = {}, patches: string[] = []) {
  const usual = { clusterName: 'demo', endpoint: 'https://10.0.0.1:6443', kubernetesVersion: '1.34.1' };
  const documents = generateDocuments({ ...usual, type: 'controlplane', talosVersion: 'v1.12.6', secrets, ...spec });
  return writeDocuments(withPatches(documents, patches, project()));
}

/** Secrets for v1.6 have no RSA key, which would take seconds to make. */
export function stack(body: string, { version = '>= 0.9', patches = '[]', talos = 'null' } = {}) {
  return `
    terraform {
      required_providers {
        talos = { source = "siderolabs/talos", version = "${version}" }
      }
    }
    resource "talos_machine_secrets" "a" { talos_version = "v1.6" }
    data "talos_machine_configuration" "a" {
      for_each         = toset(["controlplane", "worker"])
      cluster_name     = "demo"
      cluster_endpoint = "https://10.0.0.1:6443"
      machine_type     = each.key
      machine_secrets  = talos_machine_secrets.a.machine_secrets
      talos_version    = ${talos}
      config_patches   = ${patches}
    }
    ${body}`;
}

export function onNode(type: string, name: string, endpoint: string, rest = '') {
  return `resource "talos_${type}" "${name}" {
    node                 = "10.0.0.2"
    endpoint             = "${endpoint}"
    client_configuration = talos_machine_secrets.a.client_configuration
    ${rest}
  }\n`;
}

export function applyTo(name: string, endpoint: string, rest = '') {
  const input = `machine_configuration_input = data.talos_machine_configuration.a["${name}"].machine_configuration`;
  return onNode('machine_configuration_apply', name, endpoint, `${input}\n${rest}`);
}

/** `text` is all that was printed, on one line. */
export async function run(cwd: string, command: 'plan' | 'apply' | 'destroy', source?: string) {
  if (source !== undefined) writeFiles(cwd, { 'main.tf': source });
  const flag = command === 'plan' ? '-detailed-exitcode' : '-auto-approve';
  const { code, stdout, stderr } = await runInProcess([command, flag, '-input=false'], { cwd });
  return { code, text: (stdout + stderr).replace(/[\s│]+/g, ' ') };
}

export async function output(cwd: string, name: string) {
  return JSON.parse((await runInProcess(['output', '-json', name], { cwd })).stdout);
}
