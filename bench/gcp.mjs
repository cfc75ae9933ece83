// Times plan, apply and re-plan of a Google Cloud stack beside OpenTofu with Google's provider, on one emulator.
import { execFileSync, spawn } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { cpus, loadavg, tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { parseArgs } from 'node:util';
import { measure, median, peakOfTree } from './measure.mjs';

const PHASES = { plan: ['plan'], apply: ['apply', '-auto-approve'], 're-plan': ['plan', '-detailed-exitcode'] };

const { values } = parseArgs({
  options: { sizes: { type: 'string', default: '7,200' }, runs: { type: 'string', default: '3' } },
});
const [sizes, runs] = [values.sizes.split(',').map(Number), Number(values.runs)];
if (!sizes.every((size) => Number.isInteger(size) && size >= 7 && size <= 1500) || !(runs >= 1)) {
  throw new Error('--sizes takes numbers from 7 to 1500, and --runs one of 1 or more.');
}

const root = join(import.meta.dirname, '..');
const scratch = mkdtempSync(join(tmpdir(), 'clusterkit-bench-'));
const commands = {
  clusterkit: [process.execPath, join(scratch, 'clusterkit.cjs')],
  tofu: [join(root, '.lab/bin/tofu')],
};

/** One network, and as many of six other types as make up the size. */
function stack(size) {
  const count = (position) => Math.floor((size - 2 - position) / 6) + 1;
  return `
provider "google" {
  zone = "us-central1-a"
}
resource "google_compute_network" "main" {
  name                    = "main"
  auto_create_subnetworks = false
}
resource "google_compute_subnetwork" "all" {
  count         = ${count(0)}
  name          = "subnet-\${count.index}"
  network       = google_compute_network.main.id
  ip_cidr_range = cidrsubnet("10.0.0.0/16", 8, count.index)
}
resource "google_compute_firewall" "all" {
  count         = ${count(1)}
  name          = "rule-\${count.index}"
  network       = google_compute_network.main.id
  source_ranges = [google_compute_subnetwork.all[count.index].ip_cidr_range]
  allow {
    protocol = "tcp"
    ports    = ["6443"]
  }
}
resource "google_compute_address" "all" {
  count = ${count(2)}
  name  = "address-\${count.index}"
}
resource "google_compute_instance_template" "all" {
  count        = ${count(3)}
  name         = "template-\${count.index}"
  machine_type = "e2-medium"
  disk {
    source_image = "debian-cloud/debian-12"
  }
  network_interface {
    subnetwork = google_compute_subnetwork.all[count.index].id
  }
}
resource "google_compute_instance_group_manager" "all" {
  count              = ${count(4)}
  name               = "group-\${count.index}"
  base_instance_name = "node-\${count.index}"
  target_size        = 1
  version {
    instance_template = google_compute_instance_template.all[count.index].id
  }
}
resource "google_container_cluster" "all" {
  count               = ${count(5)}
  name                = "cluster-\${count.index}"
  network             = google_compute_network.main.id
  subnetwork          = google_compute_subnetwork.all[count.index].id
  initial_node_count  = 1
  deletion_protection = false
}
`;
}

async function environmentOf(emulator) {
  const env = { PATH: process.env.PATH, HOME: scratch, XDG_CACHE_HOME: scratch, CHECKPOINT_DISABLE: '1' };
  for await (const line of createInterface(emulator.stdout)) {
    const [, name, value] = /^export (\w+)=(.*)$/.exec(line);
    env[name] = value;
    if (name === 'GOOGLE_OAUTH_ACCESS_TOKEN') break;
  }
  const { origin, host } = new URL(env.GOOGLE_COMPUTE_CUSTOM_ENDPOINT);
  const mirror = join(scratch, 'mirror.tfrc');
  writeFileSync(
    mirror,
    `provider_installation {\n filesystem_mirror { path = ${JSON.stringify(join(root, '.lab/plugins'))} }\n}\n`,
  );
  // Google's provider asks Google who it is, whatever its endpoints. As its proxy, the emulator refuses that.
  return { ...env, TF_CLI_CONFIG_FILE: mirror, HTTPS_PROXY: origin, NO_PROXY: '127.0.0.1', GCE_METADATA_HOST: host };
}

let projects = 0;

/** Each pass has a folder and a project of its own. */
async function pass(tool, size, baseEnv, run) {
  const cwd = mkdtempSync(join(scratch, 'stack-'));
  writeFileSync(join(cwd, 'main.tf'), stack(size));
  const options = { cwd, env: { ...baseEnv, GOOGLE_PROJECT: `bench-${++projects}` }, timeoutSeconds: 300 };
  if (tool === 'tofu') measure([...commands.tofu, 'init'], options);
  const results = {};
  for (const [phase, args] of Object.entries(PHASES))
    results[phase] = await run([...commands[tool], ...args, '-no-color'], options);
  if (run === measure && !results.apply.stdout.includes(`${size} added`))
    throw new Error(`${tool} did not add ${size}.`);
  return results;
}

async function report(size, env) {
  // The first pass warms the caches of both tools. It is not timed, since sampling costs time.
  const sampled = {};
  for (const tool of Object.keys(commands)) sampled[tool] = await pass(tool, size, env, peakOfTree);
  const passes = { clusterkit: [], tofu: [] };
  for (let index = 0; index < runs; index++) {
    for (const tool of Object.keys(commands)) passes[tool].push(await pass(tool, size, env, measure));
  }
  for (const phase of Object.keys(PHASES)) {
    const [ours, theirs] = Object.keys(commands).map((tool) => {
      const figure = (name) => median(passes[tool].map((results) => results[phase][name]));
      return { ms: figure('ms'), mib: Math.max(figure('kib'), sampled[tool][phase].kib) / 1024 };
    });
    const times = `${ours.ms.toFixed(0)} ms | ${theirs.ms.toFixed(0)} ms | ${(theirs.ms / ours.ms).toFixed(1)}x`;
    const memory = `${ours.mib.toFixed(0)} MiB | ${theirs.mib.toFixed(0)} MiB | ${((100 * ours.mib) / theirs.mib).toFixed(0)}%`;
    console.log(`| ${size} | ${phase} | ${times} | ${memory} |`);
  }
}

execFileSync(process.execPath, [join(root, 'packages/cli/bundle.mjs'), scratch]);
const emulator = spawn(process.execPath, [commands.clusterkit[1], 'emulate'], {
  env: { XDG_CACHE_HOME: scratch },
  stdio: ['ignore', 'pipe', 'ignore'],
});
try {
  const env = await environmentOf(emulator);
  console.log(
    `${cpus().length} cores (${cpus()[0].model}), load ${loadavg()[0].toFixed(1)}, Node ${process.version}\n`,
  );
  console.log('| Resources | Phase | clusterkit | tofu | Speed-up | clusterkit | tofu and provider | Share |');
  console.log('|---|---|---|---|---|---|---|---|');
  for (const size of sizes) await report(size, env);
} finally {
  emulator.kill('SIGKILL');
  rmSync(scratch, { recursive: true, force: true });
}
