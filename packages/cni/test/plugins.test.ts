import * as fs from 'node:fs';
import { join } from 'node:path';
import { localHost } from '@clusterkit/providers-core/hosts';
import { describe, expect, test } from 'vitest';
import { project } from '../../../test/cli.ts';
import * as cni from '../src/internal.ts';
import { archiveOf, releasePath, sha256, standIn, startMirror, USUAL_ENTRIES, type Entries } from './mirror.ts';

const COMMIT = '07a8a28637e97b22eb8dfe710eeae1344f69d16e';
const RELEASES = 'https://github.com/containernetworking/plugins/releases/download';
const COMMITS = 'https://storage.googleapis.com/kubernetes-release/network-plugins';

test.each([
  [undefined, 'amd64', [`${RELEASES}/v1.9.1/cni-plugins-linux-amd64-v1.9.1.tgz`]],
  ['0.8.0', 'arm64', [`${RELEASES}/v0.8.0/cni-plugins-linux-arm64-v0.8.0.tgz`]],
  ['v0.7.5', 'arm', [`${RELEASES}/v0.7.5/cni-plugins-arm-v0.7.5.tgz`]],
  [
    'v1.9.1-flannel1',
    'amd64',
    [
      'https://github.com/flannel-io/cni-plugin/releases/download/v1.9.1-flannel1/cni-plugin-flannel-linux-amd64-v1.9.1-flannel1.tgz',
    ],
  ],
  [COMMIT, 'amd64', [`${COMMITS}/cni-${COMMIT}.tar.gz`, `${COMMITS}/cni-amd64-${COMMIT}.tar.gz`]],
  [COMMIT, 'arm64', [`${COMMITS}/cni-arm64-${COMMIT}.tar.gz`]],
])('the archive of %s for %s', (version, arch, urls) => {
  expect(cni.locateArchive({ version }, arch).urls).toEqual(urls);
});

test.each([
  { version: 'latest' },
  { version: 'v0.5.2' },
  { version: 'v1.0.0/../x' },
  { sha256: 'abc' },
  { url: 'http://a', version: 'v1.0.0' },
])('%o is refused', (choice) => expect(() => cni.checkChoice(choice)).toThrow(cni.CniError));

test.each([
  ['v1.27.16+k3s1', 'current/bin'],
  ['v1.28.14+k3s1', 'current/bin'],
  ['v1.28.15+k3s1', 'cni'],
  ['v1.29.9+k3s1', 'current/bin'],
  ['v1.29.10+k3s1', 'cni'],
  ['v1.30.5+k3s1', 'current/bin'],
  ['v1.30.6+k3s1', 'cni'],
  ['v1.31.1+k3s1', 'current/bin'],
  ['v1.31.2+k3s1', 'cni'],
  ['v1.32.0+k3s1', 'cni'],
])('k3s %s looks in data/%s', (version, folder) => {
  expect(cni.k3sFolders({ version }).binaries).toBe(`/var/lib/rancher/k3s/data/${folder}`);
  expect(cni.k3sFolders({ version, flannelBackend: 'none' }).binaries).toBe('/opt/cni/bin');
});

test('a conflist has a range and a route for each family, and refuses what does not apply', () => {
  const network = { name: 'pods', type: 'macvlan', subnets: ['10.1.0.0/24', 'fd00::/64'], master: 'eth0' } as const;
  const ipam = {
    type: 'host-local',
    ranges: network.subnets.map((subnet) => [{ subnet }]),
    routes: [{ dst: '0.0.0.0/0' }, { dst: '::/0' }],
  };
  expect(JSON.parse(cni.conflist(network))).toEqual({
    cniVersion: '1.0.0',
    name: 'pods',
    plugins: [{ type: 'macvlan', master: 'eth0', ipam }],
  });
  expect(() => cni.conflist({ ...network, type: 'ptp' })).toThrow('has no master');
  expect(() => cni.conflist({ ...network, subnets: ['10.1.0.0/33'] })).toThrow('is not a subnet');
  expect(() => cni.conflist({ ...network, name: '../x' })).toThrow("network's name");
});

test.each([
  [['10.22.0.5/24'], 'Write 10.22.0.0/24.'],
  [['fd00::1/64'], 'Write fd00::/64.'],
  [['010.22.0.0/24'], 'is not a subnet'],
  [['10.22.0.0/31'], 'is not a subnet'],
  [['10.22.3.0/24', 'fd00::/64', '10.23.0.0/24', '10.22.0.0/16'], '10.22.0.0/16 and 10.22.3.0/24 overlap'],
  [['fd00::/64', 'fd00::/64'], 'overlap'],
])('the subnets %j, which host-local refuses, make no conflist', (subnets, message) => {
  expect(() => cni.conflist({ name: 'pods', type: 'ptp', subnets })).toThrow(message);
});

test('neighbouring subnets do not overlap', () => {
  expect(cni.conflist({ name: 'pods', type: 'ptp', subnets: ['10.0.0.4/30', '10.0.0.0/30'] })).toContain('10.0.0.4/30');
});

describe.each(['directly', 'through a shell'])('%s', (way) => {
  async function scene(entries?: Entries, maxBytes?: number) {
    const mirror = await startMirror(entries);
    const home = project();
    const [cacheDirectory, directory] = [join(home, 'cache'), join(home, "it's here", 'bin')];
    const cache = new cni.PluginCache({ cacheDirectory, maxBytes, retryDelayMs: 1 });
    const host = way === 'directly' ? undefined : localHost({ directory: home, env: process.env });
    return { mirror, home, cacheDirectory, directory, options: { cache, mirror: mirror.url, directory, host } };
  }

  test('installs once, then mends each kind of drift without the network', async () => {
    const { mirror, home, directory, options } = await scene();
    await Promise.all([
      cni.installPlugins(options),
      cni.installPlugins({ ...options, directory: join(home, 'other') }),
    ]);
    expect(mirror.requests).toEqual([`${releasePath('v1.9.1')}.sha256`, releasePath('v1.9.1')]);
    expect(fs.readdirSync(directory).sort()).toEqual(['bridge', 'host-local', 'loopback']);
    expect(fs.statSync(directory).mode & 0o777).toBe(0o755);

    // As k3s links its own plugins to one program.
    fs.writeFileSync(join(home, 'multicall'), 'all in one');
    fs.rmSync(join(directory, 'bridge'));
    fs.symlinkSync(join(home, 'multicall'), join(directory, 'bridge'));
    fs.chmodSync(join(directory, 'host-local'), 0o4755);
    fs.rmSync(join(directory, 'loopback'));
    const { found, plugins } = await cni.installPlugins(options);
    expect(Object.fromEntries(found)).toEqual({ bridge: 'changed', 'host-local': 'wrong mode', loopback: 'missing' });
    expect(new Set((await cni.checkPlugins(plugins, options)).values())).toEqual(new Set(['installed']));
    expect(fs.readFileSync(join(home, 'multicall'), 'utf8')).toBe('all in one');
    expect(mirror.requests).toHaveLength(2);

    fs.writeFileSync(join(directory, 'bridge'), 'theirs');
    await cni.removePlugins(plugins, options);
    expect([...(await cni.listPlugins(options)).keys()]).toEqual(['bridge']);
  });

  test('verify asks the plugins, but neither cnitool nor a changed file', async () => {
    const old = standIn('old', '{"cniVersion":"0.2.0"}');
    const { directory, home, options } = await scene({
      a: standIn('a'),
      old,
      mute: standIn('mute', ''),
      cnitool: 'x',
      swapped: 'x',
    });
    await cni.installPlugins(options);
    fs.writeFileSync(join(directory, 'swapped'), `#!/bin/sh\n: >${home}/ran\n`);
    expect(Object.fromEntries(await cni.verifyPlugins(options))).toEqual({
      a: { status: 'installed', supportedVersions: ['0.4.0', '1.0.0'] },
      old: { status: 'installed', supportedVersions: ['0.2.0'] },
      mute: { status: 'not answering' },
      cnitool: { status: 'installed' },
      swapped: { status: 'changed' },
    });
    expect(fs.existsSync(join(home, 'ran'))).toBe(false);
  });

  test('a folder in the way changes nothing', async () => {
    const { directory, options } = await scene();
    fs.mkdirSync(join(directory, 'loopback'), { recursive: true });
    await expect(cni.installPlugins(options)).rejects.toThrow('is a folder');
    expect(fs.readdirSync(directory)).toEqual(['loopback']);
  });

  if (way !== 'directly') return;

  test.each([`cni-${COMMIT}`, `cni-amd64-${COMMIT}`])('%s needs the checksum that the refusal prints', async (name) => {
    const { mirror, directory, options } = await scene();
    const sum = await mirror.publish(`/${name}.tar.gz`, { 'bin/': { type: 'directory' }, 'bin/noop': 'x' }, false);
    const choice = { ...options, version: COMMIT, arch: 'x86_64' };
    await expect(cni.installPlugins(choice)).rejects.toThrow(sum);
    expect(fs.existsSync(directory)).toBe(false);
    mirror.requests.length = 0;
    await cni.installPlugins({ ...choice, sha256: sum });
    expect([fs.readdirSync(directory), mirror.requests]).toEqual([['noop'], []]);
  });

  test("flannel's plugin gets its plain name", async () => {
    const { mirror, directory, options } = await scene();
    await mirror.publish('/v1.9.1-flannel1/cni-plugin-flannel-linux-arm64-v1.9.1-flannel1.tgz', {
      'flannel-arm64': 'x',
    });
    await cni.installPlugins({ ...options, version: 'v1.9.1-flannel1', arch: 'arm64' });
    expect(fs.readdirSync(directory)).toEqual(['flannel']);
  });

  test('a checksum file may have a byte order mark and CRLF', async () => {
    const { mirror, options } = await scene();
    const name = `${releasePath('v1.9.1')}.sha256`;
    mirror.files.set(name, Buffer.from(`\ufeff${mirror.files.get(name)!.toString().replace('\n', '\r\n')}`));
    expect((await cni.installPlugins(options)).plugins.size).toBe(3);
  });

  test('a cut download goes on where it stopped', async () => {
    const { mirror, options } = await scene();
    mirror.faults.cuts = 1;
    expect((await cni.installPlugins(options)).plugins.size).toBe(3);
    expect(mirror.requests.at(-1)).toMatch(/ bytes=[1-9]\d*-$/);
  });

  test.each(['sha256', 'cni'])('damage in the cache under %s is repaired', async (part) => {
    const { cacheDirectory, directory, options } = await scene();
    await cni.installPlugins(options);
    for (const name of fs.readdirSync(join(cacheDirectory, part)))
      fs.truncateSync(join(cacheDirectory, part, name), 70);
    fs.rmSync(directory, { recursive: true });
    await cni.installPlugins(options);
    expect(fs.readFileSync(join(directory, 'loopback'), 'utf8')).toBe(standIn('loopback'));
  });

  type Mirror = Awaited<ReturnType<typeof startMirror>>;
  const path = releasePath('v1.9.1');
  const publishing = (entries: Entries) => (mirror: Mirror) => mirror.publish(path, { ...USUAL_ENTRIES, ...entries });
  test.each<[string, (mirror: Mirror) => unknown, string[]?]>([
    ['Cannot fetch', (mirror) => (mirror.faults.cuts = 99)],
    ['was expected', (mirror) => mirror.publish(path, { bridge: 'other' }, false)],
    ['No checksum is known', (mirror) => mirror.files.delete(`${path}.sha256`)],
    ['holds no checksum', (mirror) => mirror.files.set(`${path}.sha256`, Buffer.from(`${sha256('')}  another.tgz\n`))],
    ['Cannot unpack', async (mirror) => mirror.publish(path, (await archiveOf(USUAL_ENTRIES)).subarray(0, -30))],
    ['has no plugin "brigde"', () => {}, ['loopback', 'brigde']],
    ['leads out of the folder', publishing({ '../escaped': 'x' })],
    ['is a link that leads out', publishing({ link: { type: 'symlink', linkname: '../../outside' } })],
    ['unpacks to more than', publishing({ large: Buffer.alloc(200_000) })],
    ['is larger than the limit', (mirror) => mirror.publish(path, Buffer.alloc(200_000))],
    ['holds no plugin', (mirror) => mirror.publish(path, { 'doc/a': 'x' })],
  ])('"%s" changes nothing', async (message, spoil, plugins) => {
    const { mirror, directory, options } = await scene(undefined, 100_000);
    fs.mkdirSync(directory, { recursive: true });
    fs.writeFileSync(join(directory, 'bridge'), 'before');
    await spoil(mirror);
    await expect(cni.installPlugins({ ...options, plugins })).rejects.toThrow(message);
    expect([fs.readdirSync(directory), fs.readFileSync(join(directory, 'bridge'), 'utf8')]).toEqual([
      ['bridge'],
      'before',
    ]);
  });
});

test('an empty data folder of k3s means the usual one', () => {
  expect(cni.k3sFolders({ version: 'v1.31.2+k3s1', dataDirectory: '' }).binaries).toBe('/var/lib/rancher/k3s/data/cni');
});
