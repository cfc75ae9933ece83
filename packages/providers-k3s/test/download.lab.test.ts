// The real curl and GNU wget, behind wrappers that note their arguments. BusyBox's wget is a stand-in.
import { once } from 'node:events';
import { chmodSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { localHost } from '@clusterkit/providers-core/hosts';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { project } from '../../../test/cli.ts';
import { program } from '../../../test/lab/programs.ts';
import { fetchFile } from '../src/host/download.ts';

const PASSWORD = "hush{1,2}'$(id)";
const server = createServer(({ url, headers: { authorization } }, response) => {
  const admitted = url === '/hush/k3s' || authorization === `Basic ${btoa(`me:${PASSWORD}`)}`;
  response.writeHead(admitted ? 200 : 401, { 'www-authenticate': 'Basic realm="r"' }).end('binary');
});
beforeAll(() => once(server.listen(0, '127.0.0.1'), 'listening'));
afterAll(() => server.close().closeAllConnections());

async function download(name: 'curl' | 'wget', url: string, before = '') {
  const directory = project({ [name]: `#!/bin/sh\necho "$@" >>arguments\n${before}\nexec ${program(name)} "$@"\n` });
  chmodSync(join(directory, name), 0o755);
  const host = localHost({ directory, env: { PATH: `${directory}:/usr/bin:/bin`, HOME: directory } });
  const address = url.replace('HOST', `127.0.0.1:${(server.address() as AddressInfo).port}`);
  const { status, stdout, stderr } = await host.run('sh -eu', {
    input: `${fetchFile(address, 'a b', name)}\ncat 'a b'`,
  });
  const [said, words] = [
    Buffer.concat([stdout, stderr]).toString(),
    readFileSync(join(directory, 'arguments'), 'utf8'),
  ];
  return { status, said, showsSecret: (said + words).includes('hush') };
}

test.each(['curl', 'wget'] as const)("a secret in release_url is in none of %s's arguments or errors", async (name) => {
  for (const url of [`http://me:${PASSWORD}@HOST/k3s`, 'http://HOST/hush/k3s'])
    expect(await download(name, url)).toEqual({ status: 0, said: 'binary', showsSecret: false });
  const refused = await download(name, 'http://me:hush-wrong@HOST/k3s');
  expect([refused.status > 0, refused.showsSecret]).toEqual([true, false]);
});

test('a wget that takes only arguments gets no password', async () => {
  const busyBox = 'case "$*" in --version | *" -i "*) echo BusyBox >&2; exit 1 ;; esac';
  expect(await download('wget', 'http://HOST/hush/k3s', busyBox)).toMatchObject({ status: 0, said: 'binary' });
  expect(await download('wget', `http://me:${PASSWORD}@HOST/k3s`, busyBox)).toEqual({
    status: 1,
    said: expect.stringContaining('Install curl or GNU wget'),
    showsSecret: false,
  });
});
