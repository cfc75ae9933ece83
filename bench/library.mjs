// The three phases through the library, inside one process. Prints what run.mjs needs, as JSON.
import { join } from 'node:path';
import { apply, hasChanges, loadInputs, loadTerraform, localStore, plan } from '@clusterkit/graph';
import { toNative } from '@clusterkit/hcl';
import { coreProviders } from '@clusterkit/providers-core';
import { median } from './measure.mjs';

const WARM_RUNS = 9;

const directory = process.cwd();
const phases = {};

async function timed(phase, work) {
  const start = performance.now();
  const configuration = await loadTerraform({ directory });
  const variables = await loadInputs({ directory, variables: configuration.root.variables });
  const store = localStore(join(directory, 'terraform.tfstate'));
  const result = await work({ configuration, store, providers: coreProviders, variables });
  phases[phase] = { ms: performance.now() - start, kib: process.resourceUsage().maxRSS };
  return result;
}

/** The median re-plan once V8 has compiled the engine. Each reads the files and the state afresh. */
async function warmReplan() {
  const times = [];
  for (let round = 0; round < 2 * WARM_RUNS; round++) {
    await timed('warm', plan);
    times.push(phases.warm.ms);
  }
  return median(times.slice(WARM_RUNS));
}

async function main() {
  await timed('plan', plan);
  const { state, added } = await timed('apply', async (options) => apply(await plan(options), options));
  if (hasChanges(await timed('re-plan', plan))) throw new Error('The plan after the apply is not empty.');
  const warmMs = process.argv.includes('--warm') ? await warmReplan() : undefined;
  console.log(JSON.stringify({ phases, added, warmMs, digest: toNative(state.outputs.get('digest').value) }));
}

void main();
