import { appendFileSync, existsSync, readdirSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { project } from '../../../../test/cli.ts';
import { folder } from './folder.ts';
import { newKey, packageOf, PLATFORM, requiring, sha256, startRegistry, TOKEN } from './registry.ts';

const altered = (version) => packageOf(version, 'altered');
const installed = (cwd, source, version = '1.2.0') => join(cwd, '.terraform/providers', source, version, PLATFORM);
const methods = (text) => `provider_installation {\n${text}\n}\n`;

test('init takes the newest release, keeps to it, and moves on with -upgrade', async () => {
  const registry = await startRegistry();
  const { ok, fails, lock, write } = folder(requiring(registry.source), registry.environment());
  expect(await ok('init')).toMatch(/Installed \S+demo v1.2.0 \(signed, key ID [\dA-F]{16}\)/);
  expect(lock()).toContain(`"zh:${sha256('1.2.0')}"`);
  expect(registry.requests.filter(({ url, headers }) => url.startsWith('/files') && headers.authorization)).toEqual([]);

  registry.site.versions.push('1.3.0');
  const asked = registry.requests.length;
  expect(await ok('init')).toContain('Using previously-installed');
  expect(registry.requests).toHaveLength(asked);
  write({ 'main.tf': requiring(registry.source, '~> 1.3') });
  expect(await fails('init')).toContain('init -upgrade');
  expect(await fails('init -upgrade -lockfile=readonly')).toContain('Cannot combine');
  await ok('init -upgrade');
  expect(lock()).toMatch(/version += "1.3.0"\n +constraints = "~> 1.3"/);
  expect(lock()).not.toContain(sha256('1.2.0'));
  write({ 'main.tf': 'locals {}' });
  await ok('init');
  expect(lock()).not.toContain('demo');
});

test.each([
  ['an altered package', async () => ({ served: altered }), 'has the SHA-256'],
  ['an altered package and checksum', async () => ({ served: altered, claimed: altered }), "author's list"],
  ["a stranger's signature", async () => ({ signer: await newKey() }), 'not signed by a key'],
  ['no key', async () => ({ keys: [] }), 'lists no key'],
  ['an old protocol', async () => ({ protocols: ['4.0'] }), 'protocol 4.0'],
  ['no fitting version', async () => ({ versions: ['0.1.0'] }), 'the newest release is 0.1.0'],
])('%s is one error, and nothing is installed', async (_, changes, message) => {
  const registry = await startRegistry(await changes());
  const { cwd, fails } = folder(requiring(registry.source), registry.environment());
  const text = await fails('init');
  expect(text).toContain(message);
  expect(text.match(/Error: .*?main.tf line 3/g)).toHaveLength(1);
  expect(readdirSync(cwd)).toEqual(['main.tf']);
});

test('a signature of other checksums is refused, and one by a key that has since expired is a warning', async () => {
  const key = await newKey(30 * 86_400);
  const registry = await startRegistry({ keys: [key.armored], signer: { signed: () => key.signed('other') } });
  const { ok, fails } = folder(requiring(registry.source), registry.environment());
  expect(await fails('init')).toContain('not signed by a key');
  registry.site.signer = key;
  expect(await fails('init', { OPENTOFU_ENFORCE_GPG_EXPIRATION: 'true' })).toContain('has expired');
  expect(await ok('init')).toContain('was valid when it signed');
});

test('the lock file binds other machines, and a changed program does not run', async () => {
  const registry = await startRegistry();
  const main = `${requiring(registry.source)}resource "demo_thing" "a" {}`;
  const first = folder(main, registry.environment());
  expect(await first.fails('plan')).toContain('not installed. Run "clusterkit init"');
  expect(await first.fails('init -lockfile=readonly')).toContain('is not in .terraform.lock.hcl');
  await first.ok('init');
  expect(await first.fails('plan')).toContain('exit status 3');
  appendFileSync(join(installed(first.cwd, registry.source), 'terraform-provider-demo_v1.2.0'), '\n');
  expect(await first.fails('plan')).toContain('none of the checksums');
  await first.ok('init -lockfile=readonly');
  expect(await first.fails('plan')).toContain('exit status 3');

  Object.assign(registry.site, { published: altered, claimed: altered, served: altered });
  const second = folder({ 'main.tf': main, '.terraform.lock.hcl': first.lock() }, registry.environment());
  expect(await second.fails('init')).toContain('none of the checksums');
  expect(existsSync(installed(second.cwd, registry.source))).toBe(false);
});

test('projects share downloads, and with plugin_cache_dir the unpacked files too', async () => {
  const registry = await startRegistry();
  const env = registry.environment('plugin_cache_dir = "${HOME}/plugins"\n');
  const projects = [1, 2, 3].map(() => folder(requiring(registry.source), env));
  await projects[0]!.ok('init');
  await Promise.all(projects.slice(1).map(({ ok }) => ok('init')));
  expect(registry.downloads()).toBe(1);
  for (const { cwd } of projects)
    expect(realpathSync(installed(cwd, registry.source))).toBe(
      join(env.HOME, 'plugins', registry.source, '1.2.0', PLATFORM),
    );
});

test('a network mirror serves what it includes, and its checksums count', async () => {
  const registry = await startRegistry({ served: altered });
  const mirror = (pattern) => methods(`network_mirror {\nurl = "${registry.url}/mirror/"\ninclude = ["${pattern}"]\n}`);
  const { ok, fails } = folder(requiring('acme/demo'), registry.environment(mirror('acme/*')));
  expect(await fails('init', registry.environment(mirror('other/*')))).toContain('no method');
  expect(await fails('init')).toContain('has the SHA-256');
  registry.site.served = packageOf;
  expect(await ok('init')).toContain('v1.2.0 (verified checksum)');
});

test('-plugin-dir and filesystem_mirror take zip files and folders', async () => {
  const base = 'registry.opentofu.org/acme/demo';
  const packed = project({ [`${base}/terraform-provider-demo_1.1.0_${PLATFORM}.zip`]: packageOf('1.1.0') });
  const unpacked = project({
    [`${base}/1.4.0/${PLATFORM}/terraform-provider-demo`]: 'x',
    [`${base}/9.0.0/plan9_arm/x`]: 'x',
  });
  const files = { 'main.tf': requiring('acme/demo'), rc: methods(`filesystem_mirror {\npath = "${packed}"\n}`) };
  const { ok, cwd } = folder(files, { TF_CLI_CONFIG_FILE: 'rc' });
  expect(await ok('init')).toContain('v1.1.0 (unauthenticated)');
  expect(await ok(`init -upgrade -plugin-dir=${packed} -plugin-dir=${unpacked}`)).toContain('v1.4.0');
  expect(realpathSync(installed(cwd, base, '1.4.0'))).toContain(unpacked);
});

test('credentials serve module registries too, and are never printed', async () => {
  const registry = await startRegistry();
  const { ok, fails, write } = folder(
    `module "m" { source = "${registry.host}/acme/net/demo" }`,
    registry.environment(),
  );
  write({ empty: '', broken: `credentials "a" { token = "${TOKEN}" oops }` });
  expect(await fails('init', { TF_CLI_CONFIG_FILE: 'empty' })).toContain('refused access (401)');
  const text = await fails('init', { TF_CLI_CONFIG_FILE: 'broken' });
  expect([text.includes('broken:1'), text.includes(TOKEN)]).toEqual([true, false]);
  await ok('init');
});
