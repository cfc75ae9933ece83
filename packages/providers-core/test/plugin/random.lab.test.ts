import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { apply, importObject, loadTerraform, localStore, parseInstanceAddress, plan } from '@clusterkit/graph';
import { toNative } from '@clusterkit/hcl';
import { expect, test } from 'vitest';
import { peerOutput, providerProgram, runPeer } from '../../../../test/lab/programs.ts';
import { pluginProvider } from '../../src/plugin/index.ts';
import { temporaryFolder } from '../hosts/server.ts';

const configuration = (max) => `
  resource "random_integer" "size" {
    min  = 20
    max  = ${max}
    seed = "fixed"
  }
  resource "random_password" "secret" {
    length  = random_integer.size.result
    keepers = { size = random_integer.size.id, "__proto__" = "kept" }
  }
  resource "random_shuffle" "order" { input = ["a", "b", random_integer.size.id] }
  ephemeral "random_password" "passing" { length = 8 }
  output "size" { value = random_integer.size.result }
`;

function setUp() {
  const directory = temporaryFolder();
  // Notes each process and its socket folder, and then becomes the real provider.
  const program = join(directory, 'plugin');
  const script = `#!/bin/sh\necho "$$ $PLUGIN_UNIX_SOCKET_DIR" >>started\nexec '${providerProgram('random')}'\n`;
  writeFileSync(program, script, { mode: 0o755 });
  const providers = new Map([['hashicorp/random', pluginProvider({ program, residence: 'state' })]]);
  return {
    directory,
    started: () =>
      readFileSync(join(directory, 'started'), 'utf8')
        .trim()
        .split('\n')
        .map((line) => line.split(' ')),
    options: async (text) => {
      writeFileSync(join(directory, 'main.tf'), text);
      const store = localStore(join(directory, 'terraform.tfstate'));
      return { configuration: await loadTerraform({ directory }), providers, store };
    },
  };
}

const actions = ({ changes }) => changes.map(({ action }) => action);

test('the real random provider plans, applies, replaces and destroys, and tofu agrees', async () => {
  const { directory, options, started } = setUp();
  const first = await options(configuration(30));
  const creation = await plan(first);
  expect(actions(creation)).toEqual(['create', 'create', 'create']);
  const password = creation.changes.find(({ address }) => address.text === 'random_password.secret').after.entries;
  expect([password.get('length').kind, password.get('special').value]).toEqual(['unknown', true]);

  const folderModes = new Set();
  const onEvent = () => folderModes.add(statSync(started().at(-1)[1]).mode & 0o777);
  const { state } = await apply(creation, { ...first, onEvent });
  const size = toNative(state.outputs.get('size').value);
  expect(state.objects.get('random_password.secret').attributes.result).toHaveLength(size);
  expect([...folderModes]).toEqual([0o700]);
  expect(actions(await plan(first))).toEqual(['no-op', 'no-op', 'no-op']);

  await peerOutput('tofu', ['init'], { cwd: directory });
  expect(await runPeer('tofu', ['plan', '-detailed-exitcode'], { cwd: directory })).toMatchObject({ status: 0 });

  const second = await options(configuration(40));
  const replacement = await plan(second);
  expect(actions(replacement)).toEqual(Array(3).fill('delete-then-create'));
  expect(await apply(replacement, second)).toMatchObject({ added: 3, destroyed: 3 });
  expect((await apply(await plan({ ...second, mode: 'destroy' }), second)).state.objects.size).toBe(0);

  for (const [pid, folder] of started()) {
    expect(() => process.kill(Number(pid), 0)).toThrow('ESRCH');
    expect(existsSync(folder)).toBe(false);
  }
});

test('it imports, and its complaints point at the argument', async () => {
  const { options } = setUp();
  const importing = await options('resource "random_integer" "a" {\n  min = 1\n  max = 9\n}');
  const state = await importObject(parseInstanceAddress('random_integer.a'), '7,1,9', importing);
  expect(state.objects.get('random_integer.a').attributes).toMatchObject({ result: 7, max: 9 });

  const text = 'resource "random_string" "a" {\n  length = -1\n}';
  const { diagnostics } = await plan(await options(text)).catch((error) => error);
  expect(diagnostics[0].detail).toContain('must be at least');
  expect(text.slice(diagnostics[0].range.start, diagnostics[0].range.end)).toBe('-1');
});

test('a provider that is killed is one error', async () => {
  const { options, started } = setUp();
  const run = await options('resource "random_pet" "a" {}');
  const onEvent = ({ status }) => status === 'started' && process.kill(Number(started().at(-1)[0]), 'SIGKILL');
  const { diagnostics } = await apply(await plan(run), { ...run, onEvent }).catch((error) => error);
  expect(diagnostics.map(({ detail }) => detail)).toEqual(['The provider plugin ended with SIGKILL.']);
});
