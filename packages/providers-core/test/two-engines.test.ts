import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { apply, loadTerraform, localStore, plan, type EngineEvent } from '@clusterkit/graph';
import { computed, defineProvider, defineResource, shape } from '@clusterkit/graph/provider';
import { fromNative, toNative } from '@clusterkit/hcl';
import { expect, test } from 'vitest';
import { project } from '../../../test/cli.ts';
import { coreProviders } from '../src/index.ts';
import { coreProvisioners } from '../src/provisioners/index.ts';

const main = `
variable "name" {}
resource "demo_gate" "a" {}
resource "local_file" "a" {
  filename = "out"
  content  = "\${var.name} \${demo_gate.a.client} \${file("in")} \${terraform.workspace}"
  provisioner "local-exec" { command = "printf %s $WHO > env" }
}
output "content" { value = local_file.a.content }
`;

const traces = () => ({
  env: { ...process.env },
  cwd: process.cwd(),
  listeners: process.eventNames().map((name) => [name, process.listenerCount(name)]),
  globals: Object.keys(globalThis),
});

test('two engines with the same addresses and provider share nothing, and one ends without the other', async () => {
  const before = traces();
  const stop = new AbortController();
  const arrivals: (() => void)[] = [];
  // Holds both engines in the middle of their applies, and then interrupts the first.
  const gate = defineResource({
    schema: { client: computed(shape.string) },
    async create(_, { client }: { client: string }) {
      await new Promise<void>((resolve) => {
        if (arrivals.push(resolve) < 2) return;
        stop.abort();
        for (const release of arrivals) release();
      });
      return { client };
    },
  });
  const demo = defineProvider({ configure: (_, { env }) => env.WHO!, resources: { demo_gate: gate } });
  const providers = new Map([...coreProviders, ['hashicorp/demo', demo]]);

  async function engine(name: string, signal?: AbortSignal) {
    const directory = project({ 'main.tf': main, in: name });
    const events: EngineEvent[] = [];
    const options = {
      configuration: await loadTerraform({ directory }),
      variables: new Map([['name', { value: fromNative(name) }]]),
      env: { WHO: name },
      workspace: name,
      providers,
      provisioners: coreProvisioners({ knownHostsFile: join(directory, 'hosts') }),
      store: localStore(join(directory, 'terraform.tfstate')),
      onEvent: (event: EngineEvent) => void events.push(event),
    };
    return {
      run: async (extra = { signal }) => apply(await plan(options), { ...options, ...extra }),
      created: () =>
        events.flatMap((each) =>
          each.type === 'operation' && each.operation === 'create' && each.status === 'complete'
            ? [each.address.text]
            : [],
        ),
      files: () => readdirSync(directory),
      read: (file: string) => readFileSync(join(directory, file), 'utf8'),
    };
  }

  const [one, two] = await Promise.all([engine('one', stop.signal), engine('two')]);
  const [, { state }] = await Promise.all([expect(one.run()).rejects.toThrow('Operation interrupted'), two.run()]);
  expect([toNative(state.outputs.get('content')!.value), two.read('env')]).toEqual(['two two two two', 'two']);
  expect([one.created(), two.created()]).toEqual([['demo_gate.a'], ['demo_gate.a', 'local_file.a']]);
  expect(one.files()).not.toContain('out');

  expect((await one.run({ signal: undefined })).added).toBe(1);
  expect([one.read('out'), one.read('env'), two.read('out')]).toEqual(['one one one one', 'one', 'two two two two']);
  expect(traces()).toEqual(before);
});
