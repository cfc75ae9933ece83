// The download site and the helm in its archive are stand-ins.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { chmodSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { project } from '../../../../test/cli.ts';
import { findHelm, PINNED_VERSION } from '../../src/helm/program.ts';

const { signal } = new AbortController();
const platform = `${process.platform}-${process.arch === 'x64' ? 'amd64' : process.arch}`;

function folderWithHelm(version: string) {
  const folder = project({ [`${platform}/helm`]: `#!/bin/sh\nprintf ${version}\n` });
  chmodSync(join(folder, platform, 'helm'), 0o755);
  return folder;
}

async function site(checksum?: string) {
  const archive = execFileSync('tar', ['czf', '-', '-C', folderWithHelm(PINNED_VERSION), platform]);
  const asked: string[] = [];
  const server = createServer(({ url = '' }, response) => {
    asked.push(url);
    response.end(
      url.endsWith('.sha256') ? (checksum ?? `${createHash('sha256').update(archive).digest('hex')}\n`) : archive,
    );
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  const directory = project();
  const mirror = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const find = (PATH = '') =>
    findHelm({ directory, env: { PATH, HOME: directory, CLUSTERKIT_HELM_MIRROR: mirror } }, signal);
  return { asked, find };
}

test('the helm on PATH is used if it is recent enough', async () => {
  const { asked, find } = await site();
  const folder = join(folderWithHelm('v3.19.0'), platform);
  expect(await find(`/absent:${folder}`)).toEqual({ path: join(folder, 'helm'), major: 3 });
  await expect(find(join(folderWithHelm('v2.17.0'), platform))).rejects.toThrow('neither Helm 3 nor Helm 4');
  expect(asked).toEqual([]);
});

test('otherwise the pinned version is downloaded once', async () => {
  const { asked, find } = await site();
  const first = await find();
  expect([first.major, await find()]).toEqual([4, first]);
  const name = `/helm-${PINNED_VERSION}-${platform}.tar.gz`;
  expect(asked).toEqual([`${name}.sha256`, name]);
});

test.each([
  ['0'.repeat(64), /0{64}/],
  ['<html>', /holds no SHA-256 digest/],
])('a checksum file of %s keeps the download from ever running', async (checksum, message) => {
  const { find } = await site(checksum);
  await expect(find()).rejects.toThrow(message);
  await expect(find()).rejects.toThrow('could not be fetched');
});
