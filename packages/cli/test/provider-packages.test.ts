import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { project, runCli, runInProcess, writeFiles } from '../../../test/cli.ts';
import { bundleExample } from '../../../test/example.ts';

const page = join(import.meta.dirname, '../../../docs/providers.md');
const manifest = /```json\n(.*"clusterkit".*\n)```/.exec(readFileSync(page, 'utf8'))![1]!;
const configuration = (extra = '') =>
  `terraform {\n required_providers {\n notes = { source = "example/notes"${extra} }\n }\n}\n` +
  'resource "notes_note" "a" { name = "one" }\n';

// It holds its own copy of the libraries, as an installed package does.
let provider: string;
beforeAll(async () => void (provider = readFileSync(await bundleExample(page), 'utf8')));

function scene(files: Record<string, string | Uint8Array | null> = {}) {
  const root = project({
    'node_modules/notes-provider/package.json': '{ "type": "module", "exports": { "import": "./index.js" } }',
    'node_modules/notes-provider/index.js': provider,
    'infra/package.json': manifest,
    'infra/main.tf': configuration(),
  });
  writeFiles(root, files);
  return join(root, 'infra');
}

test('the bundle applies and destroys through the package that package.json names', async () => {
  const cwd = scene();
  expect((await runCli(['apply', '-auto-approve'], { cwd })).stderr).toBe('');
  expect(readFileSync(join(cwd, 'one.txt'), 'utf8')).toBe('hello');
  expect((await runInProcess(['init'], { cwd })).stdout).toContain(
    'example/notes comes from the package notes-provider',
  );
  expect((await runInProcess(['providers'], { cwd })).stdout).toContain('example/notes] (package notes-provider)');
  expect((await runInProcess(['show'], { cwd })).stdout).toContain('"hello"');
  writeFiles(cwd, { 'main.tf': '' });
  expect((await runInProcess(['destroy', '-auto-approve'], { cwd })).code).toBe(0);
  expect(existsSync(join(cwd, 'one.txt'))).toBe(false);
});

const index = 'node_modules/notes-provider/index.js';
const setting = (value: unknown) => ({ 'infra/package.json': JSON.stringify({ clusterkit: value }, null, 2) });
const named = (name: unknown) => setting({ providers: { 'example/notes': name } });

test.each([
  ['installed but not named', { 'infra/package.json': null }, /Run "clusterkit\sinit"/],
  ['named but not installed', named('@acme/absent'), /@acme\/absent, which is not\sinstalled/],
  ['lacking a dependency', { [index]: 'import "absent";' }, /failed to load: Cannot find package\s'absent'/],
  ['without a default export', { [index]: 'export const notes = 1;' }, /holds no provider/],
  ['with a version', { 'infra/main.tf': configuration(', version = "1.0"') }, /main.tf line 3[^]*npm decides/],
  ['a path', named('./notes.js'), /package.json line 4[^]*no package name/],
  ['a URL', named('data:text/javascript,0'), /no package name/],
  ['a number', named(1), /package.json line 4[^]*Write it as/],
  ['under a misspelt key', setting({ provider: {} }), /package.json line 3/],
  ['under a built-in source', setting({ providers: { tls: 'notes-provider' } }), /hashicorp\/tls is built in/],
  ['under no source', setting({ providers: { 'a b': 'notes-provider' } }), /no provider source/],
  ['named twice', setting({ providers: { 'a/b': 'x', 'A/b': 'y' } }), /named twice/],
  ['in broken JSON', { 'infra/package.json': '{ "clusterkit": ' }, /package.json line 1/],
  ['in Latin-1', { 'infra/package.json': Buffer.from('{"clusterkit":"é"}', 'latin1') }, /not UTF-8/],
])('a package that is %s gets one error', async (_, files, message) => {
  const { code, stderr } = await runInProcess(['validate'], { cwd: scene(files) });
  expect([code, stderr.match(/^Error:/gm)?.length]).toEqual([1, 1]);
  expect(stderr).toMatch(message);
});

test.each([
  ['a byte order mark and CRLF', { 'infra/package.json': `\ufeff${manifest.replace('\n', '\r\n')}` }],
  ['an unused package, which is not loaded', { [index]: 'throw 1;', 'infra/main.tf': 'locals {}' }],
  ['a broken package.json of no concern', { 'infra/package.json': '{', 'infra/main.tf': 'locals {}' }],
])('%s does no harm', async (_, files) => {
  expect(await runInProcess(['validate'], { cwd: scene(files) })).toMatchObject({ code: 0, stderr: '' });
});

test('a package cannot be forced to be a plugin', async () => {
  const env = { CLUSTERKIT_PLUGINS: 'example/notes' };
  expect((await runInProcess(['validate'], { cwd: scene(), env })).stderr).toContain('Take it out of the list');
});
