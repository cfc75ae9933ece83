import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { serve, tarGz, zip } from '../../../artifacts/test/fixtures.ts';
import { installModules } from '../../src/sources/index.ts';
import { loadTerraform } from '../../src/terraform/index.ts';
import { parseModuleSource, sourceText } from '../../src/terraform/module-source.ts';
import { errorsOf, folderWith } from '../terraform/folders.ts';
import { calling, moduleNamed, nameOf, startRegistry } from './registry.ts';

test.each([
  ['a/b/c//d/', 'registry.opentofu.org/a/b/c//d'],
  ['Example.com/a/b/c', 'example.com/a/b/c'],
  ['github.com/a/b', 'git::https://github.com/a/b.git'],
  ['github.com/a/b/c?ref=v1', 'git::https://github.com/a/b.git//c?ref=v1'],
  ['git@github.com:a/b.git//c?ref=x//y', 'git::ssh://git@github.com/a/b.git//c?ref=x//y'],
  ['git::https://example.com/a.git//b/../c', 'git::https://example.com/a.git//c'],
  ['https://example.com/a.zip', 'https://example.com/a.zip'],
  ['.\\a\\b\\', './a/b'],
])('normalises %s', (text, normal) => expect(sourceText(parseModuleSource(text))).toBe(normal));

test('installs from a registry, keeps what fits, and upgrades on request', async () => {
  const versions = ['1.0.0', '2.0.0'];
  const { source, env, archives } = await startRegistry(versions);
  const directory = folderWith(calling('a', source, '~> 1.0') + calling('b', `${source}//parts/inner`, '1.0.0'));
  const options = { directory, env, dataDirectory: 'data' };
  const installed = await installModules(options);
  expect([nameOf(installed, 'a'), nameOf(installed, 'b')]).toEqual(['1.0.0', 'inner']);
  expect(readdirSync(join(directory, 'data/modules'))).toEqual(['a', 'b', 'modules.json']);

  versions.push('1.1.0', '1.2.0-rc1');
  const { files } = await loadTerraform(options);
  expect(new Map(installed.files)).toEqual(files);
  expect(nameOf(await loadTerraform({ directory: '/absent', files }), 'a')).toBe('1.0.0');
  expect(nameOf(await installModules(options), 'a')).toBe('1.0.0');
  expect(archives.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);
  expect(nameOf(await installModules({ ...options, upgrade: true }), 'a')).toBe('1.1.0');

  writeFileSync(join(directory, 'main.tf'), calling('a', source, '>= 2') + calling('b', source));
  expect(await errorsOf(loadTerraform(options))).toMatchObject([
    { summary: 'Module version requirements have changed' },
    { summary: 'Module source has changed' },
  ]);
  expect(nameOf(await installModules(options), 'a')).toBe('2.0.0');
});

test('says why a registry cannot help', async () => {
  const { source, env } = await startRegistry(['1.0.0']);
  const install = (text, given = env) => installModules({ directory: folderWith(text), env: given });
  await expect(install(calling('a', source, '> 1'))).rejects.toThrow('the newest release is 1.0.0');
  await expect(install(calling('a', `${source}x`))).rejects.toThrow('no such module');
  await expect(install(calling('a', `${source}//absent`))).rejects.toThrow('no folder top/absent');
  await expect(install(calling('a', source), { SSL_CERT_FILE: env.SSL_CERT_FILE })).rejects.toThrow(
    'TF_TOKEN_127_0_0_1',
  );
});

async function startArchives() {
  const escaping = await tarGz([{ name: 'main.tf', text: calling('out', '../') }]);
  return serve(({ url }, response) => {
    const [path] = url.split('?');
    const referrals = { '/header': '/blob?archive=zip', '/loop': '/loop', '/local': 'file:///absent' };
    if (path in referrals) response.writeHead(204, { 'x-terraform-get': referrals[path] }).end();
    else if (path === '/page') response.end('<html><head><meta content="./header" name="terraform-get"></head>');
    else
      response.end(
        path === '/escape.tgz'
          ? escaping
          : zip([{ name: path === '/wrapped.zip' ? 'top/main.tf' : 'main.tf', text: moduleNamed('zip') }]),
      );
  });
}

test.each(['/m.zip', '/blob?archive=zip', '/header', '/page', '/wrapped.zip//*'])(
  'installs an archive from %s',
  async (path) => {
    const { url } = await startArchives();
    expect(nameOf(await installModules({ directory: folderWith(calling('m', url + path)) }), 'm')).toBe('zip');
  },
);

test.each([
  [`/m.zip?checksum=sha256:${'0'.repeat(64)}`, 'was expected'],
  ['/m.zip?checksum=md5:00', 'sha256:HEX'],
  ['/m.tar.xz', '"tar.xz" is not supported'],
  ['/blob?token=hunter2', 'no X-Terraform-Get'],
  ['/loop', 'more than 10 times'],
  ['/local', 'not that of a remote package'],
  ['/m.zip//../x', 'leads out of the package'],
  ['/escape.tgz', 'escapes module package'],
])('refuses %s without showing the password', async (path, message) => {
  const { host } = await startArchives();
  const error = await installModules({ directory: folderWith(calling('m', `http://u:hunter2@${host}${path}`)) }).catch(
    (caught) => caught,
  );
  expect(error.message).toContain(message);
  expect(error.message).not.toContain('hunter2');
});

test.each([
  ['s3::https://storage.invalid/m.zip', '"s3" sources are not supported'],
  ['oci://registry.invalid/m', '"oci" sources are not supported'],
  ['git::file:///absent?ref=--help', '"ref" must be'],
  ['git::file:///absent?depth=1%20--bare', '"depth" must be'],
  ['git::file:///absent?sshkey=a', '"sshkey" is not supported'],
  ['git::ssh://-v/absent', 'cannot start with "-"'],
  ['git::ext://absent', 'cannot be used over "ext:"'],
])('refuses %s before it runs anything', async (source, message) => {
  await expect(
    installModules({ directory: folderWith(calling('m', source)), env: { PATH: '/absent' } }),
  ).rejects.toThrow(message);
});

test('links an absolute folder, and leaves it whole on upgrade', async () => {
  const shared = folderWith(moduleNamed('shared'));
  const directory = folderWith(calling('m', shared));
  await installModules({ directory });
  expect(nameOf(await installModules({ directory, upgrade: true }), 'm')).toBe('shared');
  expect(readdirSync(shared)).toEqual(['main.tf']);
});

test('writes nothing when there is no module call', async () => {
  const directory = folderWith('');
  await installModules({ directory });
  expect(readdirSync(directory)).toEqual(['main.tf']);
});
