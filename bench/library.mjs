// The three phases through the library, inside one process. Prints what run.mjs needs, as JSON.
import { join } from 'node:path';
import { apply, hasChanges, loadInputs, loadTerraform, localStore, plan } from '@clusterkit/graph';
import { toNative } from '@clusterkit/hcl';
import { coreProviders } from '@clusterkit/providers-core';

const directory = process.cwd();
const phases = {};

async function timed(phase, work) {
  const start = performance.now();
  const configuration = await loadTerraform({ directory, inputs: (variables) => loadInputs({ directory, variables }) });
  const store = localStore(join(directory, 'terraform.tfstate'));
  const result = await work({ configuration, store, providers: coreProviders, variables: configuration.inputs });
  phases[phase] = { ms: performance.now() - start, kib: process.resourceUsage().maxRSS };
  return result;
}

async function main() {
  await timed('plan', plan);
  const { state, added } = await timed('apply', async (options) => apply(await plan(options), options));
  if (hasChanges(await timed('re-plan', plan))) throw new Error('The plan after the apply is not empty.');
  console.log(JSON.stringify({ phases, added, digest: toNative(state.outputs.get('digest').value) }));
}

void main();
