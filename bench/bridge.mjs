// Real providers under clusterkit and under tofu. See README.md.
import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs, promisify } from 'node:util';
import { median } from './measure.mjs';
import { loadSources } from './sources.mjs';

const { values } = parseArgs({
  options: { runs: { type: 'string', default: '5' }, size: { type: 'string', default: '200' } },
});
const [runs, size] = [Number(values.runs), Number(values.size)];
const root = join(import.meta.dirname, '..');
const scratch = mkdtempSync(join(tmpdir(), 'bench-'));
const run = promisify(execFile);
const tools = {
  clusterkit: [process.execPath, join(scratch, 'cli/clusterkit.cjs')],
  tofu: [join(root, '.lab/bin/tofu')],
};

const google = (count) => `
  provider "google" {
    project       = "demo-project"
    poll_interval = "20ms"
  }
  resource "google_storage_bucket" "a" {
    count    = ${count}
    name     = "bucket-\${count.index}"
    location = "EU"
  }`;
const workloads = [
  { name: 'google', resources: 5, text: google(5), planGoal: 2 },
  { name: 'null', resources: 1, text: 'resource "null_resource" "a" {}' },
  {
    name: 'null, random and local',
    resources: size * 3,
    text: `
      resource "random_id" "a" {
        count       = ${size}
        byte_length = 8
      }
      resource "null_resource" "a" {
        count    = ${size}
        triggers = { id = random_id.a[count.index].hex }
      }
      resource "local_file" "a" {
        count    = ${size}
        filename = "out/\${count.index}"
        content  = "text"
      }`,
  },
  { name: 'tls', resources: size, text: `resource "tls_private_key" "a" {\ncount = ${size}\nalgorithm = "ED25519"\n}` },
];

/** Every endpoint, the proxy and the metadata host are the emulator. */
function environment({ env, url }) {
  const guard = { HTTPS_PROXY: url, GCE_METADATA_HOST: new URL(url).host, CHECKPOINT_DISABLE: '1' };
  const plugins = { TF_CLI_CONFIG_FILE: join(scratch, 'rc'), CLUSTERKIT_PLUGINS: 'google,null,random,local,tls' };
  return { PATH: process.env.PATH, HOME: scratch, ...env, ...guard, ...plugins };
}

/** Each tool gets a folder and an emulator. They take turns, so that a busy machine weighs on both. */
async function compare({ text, resources }, startEmulator) {
  const sides = [];
  try {
    for (const [name, [program, ...first]] of Object.entries(tools)) {
      const cwd = mkdtempSync(join(scratch, name));
      const emulator = await startEmulator();
      writeFileSync(join(cwd, 'main.tf'), text);
      const time = async (expected, ...args) => {
        const start = performance.now();
        const options = { cwd, env: environment(emulator), maxBuffer: 2 ** 28 };
        const { stdout } = await run(program, [...first, ...args, '-no-color'], options);
        if (!stdout.includes(expected)) throw new Error(`${name} ${args[0]} did not print "${expected}".`);
        return performance.now() - start;
      };
      sides.push({ time, emulator, plans: [] });
      await time('initialized', 'init');
    }
    for (const side of sides) side.apply = await side.time(`${resources} added`, 'apply', '-auto-approve');
    for (let round = 0; round <= runs; round++)
      for (const { time, plans } of sides) plans.push(await time('No changes', 'plan'));
    return sides.map(({ apply, plans }) => ({ apply, plan: median(plans.slice(1)) }));
  } finally {
    await Promise.all(sides.map(({ emulator }) => emulator.close()));
  }
}

try {
  mkdirSync(join(scratch, 'cli'));
  await run(process.execPath, [join(root, 'packages/cli/bundle.mjs'), join(scratch, 'cli')]);
  const mirror = `filesystem_mirror {\npath = ${JSON.stringify(join(root, '.lab/plugins'))}\n}`;
  writeFileSync(join(scratch, 'rc'), `provider_installation {\n${mirror}\n}\n`);
  const { startEmulator } = await loadSources("export * from '@clusterkit/providers-gcp/emulator';", scratch);
  console.log('| Providers | Resources | First apply, ms | tofu | Warm plan, ms | tofu |\n|---|---|---|---|---|---|');
  for (const workload of workloads) {
    const [ours, theirs] = await compare(workload, startEmulator);
    const cells = ['apply', 'plan'].map((phase) => {
      const ratio = theirs[phase] / ours[phase];
      const missed = ratio < ((phase === 'plan' && workload.planGoal) || 1);
      if (missed) process.exitCode = 1;
      return `${Math.round(ours[phase])} (${ratio.toFixed(1)}x${missed ? ', missed' : ''}) | ${Math.round(theirs[phase])}`;
    });
    console.log(`| ${workload.name} | ${workload.resources} | ${cells.join(' | ')} |`);
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
