// Stacks in each language that can be applied at stage 1, replaced at stage 2, and destroyed, with a way to see what exists.
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { startEmulator, type Emulator, type EmulatorOptions } from '@clusterkit/providers-gcp/emulator';
import { expect, onTestFinished } from 'vitest';
import { project, runInProcess, startCli, writeFiles, type RunResult, type Started } from '../cli.ts';

/** 0 is destroyed. */
export type Stage = 0 | 1 | 2;

export interface Scene {
  readonly cwd: string;
  /** Starts the bundled command line on the way to a stage. */
  start(stage: Stage): Started;
  /** The same to its end, by the quickest means. */
  run(stage: Stage): Promise<RunResult>;
  /** Exactly the stage's objects exist, and nothing more is planned. */
  expectAt(stage: Stage): Promise<void>;
}

interface Script {
  readonly cwd: string;
  readonly env?: Record<string, string | undefined>;
  /** The arguments of a plan, apply or destroy. It may write files. */
  readonly prepare: (stage: Stage) => string[];
  readonly found: () => string[];
  readonly wanted: (stage: Stage) => string[];
}

const range = (count: number) => Array.from({ length: count }, (_, index) => index);

function sceneOf({ cwd, env, prepare, found, wanted }: Script): Scene {
  const line = (stage: Stage) => [stage === 0 ? 'destroy' : 'apply', '-auto-approve', ...prepare(stage)];
  return {
    cwd,
    start: (stage) => startCli(line(stage), { cwd, env }),
    run: (stage) => runInProcess(line(stage), { cwd, env }),
    async expectAt(stage) {
      expect(found().sort()).toEqual(stage === 0 ? [] : wanted(stage).sort());
      if (stage === 0) return;
      const { code, stdout, stderr } = await runInProcess(['plan', '-detailed-exitcode', ...prepare(stage)], {
        cwd,
        env,
      });
      expect(code, stdout + stderr).toBe(0);
    },
  };
}

export async function reach(scene: Scene, stage: Stage): Promise<void> {
  const { code, stdout, stderr } = await scene.run(stage);
  expect(code, stdout + stderr).toBe(0);
  expect(stderr).not.toMatch(/not replayed|outside the state/);
  await scene.expectAt(stage);
}

/** Runs a command again for as long as it fails, as a user would. Gives the number of reruns. */
export async function untilDone(run: () => Promise<RunResult>): Promise<number> {
  for (let reruns = 0; ; reruns++) {
    const { code, stdout, stderr } = await run();
    expect(stderr).not.toMatch(/Internal error|not replayed|outside the state/);
    if (code === 0) return reruns;
    expect(reruns, stdout + stderr).toBeLessThan(10);
  }
}

/** Each file under a folder, with its size. */
function filesIn(folder: string): string[] {
  const names = existsSync(folder) ? readdirSync(folder, { recursive: true, encoding: 'utf8' }) : [];
  const entries = names.map((name) => [name, statSync(join(folder, name))] as const);
  return entries.flatMap(([name, status]) => (status.isFile() ? [`${name} ${status.size}`] : []));
}

const LARGE = 3_000_000;

export function localFiles(): Scene {
  const cwd = project({
    large: Buffer.alloc(LARGE, 'x'),
    'main.tf': `
      variable "stage" {}
      resource "local_file" "small" {
        count    = 30
        filename = "out/small\${var.stage}-\${count.index}"
        content  = "small"
      }
      resource "local_sensitive_file" "large" {
        count    = 2
        filename = "out/large\${var.stage}-\${count.index}"
        source   = "large"
        lifecycle { create_before_destroy = true }
      }
      resource "local_file" "provisioned" {
        count    = 3
        filename = "out/provisioned\${var.stage}-\${count.index}"
        content  = "x"
        provisioner "local-exec" { command = "sleep 0.02; chmod 400 \${self.filename}" }
      }`,
  });
  const isBare = (entry: string) =>
    entry.startsWith('provisioned') && (statSync(join(cwd, 'out', entry.split(' ')[0])).mode & 0o777) !== 0o400;
  return sceneOf({
    cwd,
    prepare: (stage) => [`-var=stage=${stage}`, '-parallelism=4'],
    found: () => filesIn(join(cwd, 'out')).map((entry) => (isBare(entry) ? `${entry}, not provisioned` : entry)),
    wanted: (stage) => [
      ...range(30).map((index) => `small${stage}-${index} 5`),
      ...range(2).map((index) => `large${stage}-${index} ${LARGE}`),
      ...range(3).map((index) => `provisioned${stage}-${index} 1`),
    ],
  });
}

/** Converge has no destroy, so stage 0 is reached by hand. Its temporary files count as objects too. */
export function convergeFiles(flags: string[] = [], env = {}, target?: { folder: string; seenAt: string }): Scene {
  const cwd = project();
  const { folder, seenAt } = target ?? { folder: cwd, seenAt: cwd };
  writeFiles(seenAt, { 'in/large': Buffer.alloc(LARGE, 'x') });
  execFileSync('tar', ['-cf', 'large.tar', '-C', 'in', 'large'], { cwd: seenAt });
  const after = 'depends = ["file.directory.out"]';
  writeFiles(cwd, {
    'tmp/.keep': '',
    'main.hcl': `
      param "text" {}
      file.directory "out" { destination = "${folder}/out" }
      file.content "a" { destination = "${folder}/out/a", content = "{{param \`text\`}}", ${after} }
      file.fetch "b" { source = "${folder}/in/large", destination = "${folder}/out/b", ${after} }
      unarchive "c" { source = "${folder}/large.tar", destination = "${folder}/out", ${after} }
      task "d" { check = "test -s ${folder}/out/d", apply = "sleep 0.02; echo >${folder}/out/d", ${after} }`,
  });
  const scene = sceneOf({
    cwd,
    env: { ...env, TMPDIR: join(cwd, 'tmp') },
    prepare: (stage) => ['main.hcl', '-p', `text=${'x'.repeat(stage)}`, ...flags],
    found: () => [...filesIn(join(seenAt, 'out')), ...readdirSync(join(cwd, 'tmp')).filter((name) => name !== '.keep')],
    wanted: (stage) => [`a ${stage}`, `b ${LARGE}`, `large ${LARGE}`, 'd 1'],
  });
  const wipe = async () => (
    rmSync(join(seenAt, 'out'), { recursive: true, force: true }),
    { code: 0, stdout: '', stderr: '' }
  );
  return { ...scene, run: (stage) => (stage === 0 ? wipe() : scene.run(stage)) };
}

export interface CloudOptions extends EmulatorOptions {
  readonly cwd?: string;
  readonly parallelism?: number;
  /** Only a network and a bucket. */
  readonly small?: boolean;
}

export type CloudScene = Scene & { readonly emulator: Emulator };

/** On the emulator, which stands in for Google Cloud and for its metadata server. */
async function cloudScene(
  { cwd = project(), parallelism = 10, small, ...options }: CloudOptions,
  prepare: (cwd: string, stage: Stage) => string[],
  others: string[],
): Promise<CloudScene> {
  const emulator = await startEmulator(options);
  onTestFinished(() => emulator.close());
  const scene = sceneOf({
    cwd,
    env: { ...emulator.env, GCE_METADATA_HOST: new URL(emulator.url).host, NO_PROXY: '*', no_proxy: '*' },
    prepare: (stage) => [...prepare(cwd, stage), `-parallelism=${parallelism}`],
    found: () => emulator.objects().map((path) => /.*\/([a-z]+\d)/.exec(path.replace('disks/vm', 'disk'))?.[1] ?? path),
    wanted: (stage) => ['net', 'bucket', ...(small ? [] : others)].map((name) => name + stage),
  });
  return { ...scene, emulator };
}

export function terraformCloud(options: CloudOptions = {}): Promise<CloudScene> {
  const core = `
    variable "stage" {}
    provider "google" {
      project       = "demo-project"
      region        = "us-central1"
      zone          = "us-central1-a"
      poll_interval = "10ms"
    }
    resource "google_compute_network" "a" {
      name                    = "net\${var.stage}"
      auto_create_subnetworks = false
    }
    resource "google_storage_bucket" "a" {
      name     = "bucket\${var.stage}"
      location = "US"
      lifecycle { create_before_destroy = true }
    }`;
  const rest = `
    resource "google_compute_subnetwork" "a" {
      name          = "subnet\${var.stage}"
      network       = google_compute_network.a.id
      ip_cidr_range = "10.0.0.0/24"
    }
    resource "google_service_account" "a" { account_id = "account\${var.stage}" }
    resource "google_compute_instance_template" "a" {
      name_prefix  = "template\${var.stage}-"
      machine_type = "e2-small"
      disk { source_image = "debian-cloud/debian-12" }
      network_interface { subnetwork = google_compute_subnetwork.a.id }
    }
    resource "google_compute_instance" "a" {
      name         = "vm\${var.stage}"
      machine_type = "e2-small"
      boot_disk {
        initialize_params { image = "debian-cloud/debian-12" }
      }
      network_interface { subnetwork = google_compute_subnetwork.a.id }
    }
    resource "google_container_cluster" "a" {
      name                = "cluster\${var.stage}"
      initial_node_count  = 1
      deletion_protection = false
    }`;
  const prepare = (cwd: string, stage: Stage) => {
    writeFiles(cwd, { 'main.tf': core + (options.small ? '' : rest) });
    return [`-var=stage=${stage}`];
  };
  return cloudScene(options, prepare, ['subnet', 'account', 'template', 'vm', 'disk', 'cluster']);
}

/** Adoption is off, as it would hide an object that the state had lost. */
export function deploymentCloud(options: CloudOptions = {}): Promise<CloudScene> {
  const prepare = (cwd: string, stage: Stage) => {
    const zone = 'us-central1-a';
    const subnet = { region: 'us-central1', network: `$(ref.net${stage}.selfLink)`, ipCidrRange: '10.0.0.0/24' };
    const resources = [
      ['net', 'compute.v1.network', { autoCreateSubnetworks: false }],
      ['bucket', 'storage.v1.bucket', {}],
      ['subnet', 'compute.v1.subnetwork', subnet],
      ['account', 'iam.v1.serviceAccount', { accountId: `account${stage}` }],
      ['cluster', 'container.v1.cluster', { zone, cluster: { initialNodeCount: 1 } }],
    ].map(([name, type, properties]) => ({ name: `${name as string}${stage}`, type, properties }));
    // JSON is YAML.
    writeFiles(cwd, { 'a.yaml': JSON.stringify({ resources: options.small ? resources.slice(0, 2) : resources }) });
    return ['a.yaml', '-deployment=demo', '-project=demo-project', ...(stage > 0 ? ['-create-policy=CREATE'] : [])];
  };
  return cloudScene(options, prepare, ['subnet', 'account', 'cluster']);
}
