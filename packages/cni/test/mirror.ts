// A release server on loopback. Unless a test gives it real ones, its plugins are shell scripts that stand in for them.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import tar, { type Headers } from 'tar-stream';
import { onTestFinished } from 'vitest';

export type Entries = Record<string, string | Buffer | Omit<Headers, 'name'>>;

export const sha256 = (bytes: Buffer | string) => createHash('sha256').update(bytes).digest('hex');

export const standIn = (name: string, answer = '{"cniVersion":"1.1.0","supportedVersions":["0.4.0","1.0.0"]}') =>
  `#!/bin/sh\n# ${name}\nread -r request\n[ "$CNI_COMMAND" = VERSION ] && echo '${answer}'\n`;

export async function archiveOf(entries: Entries): Promise<Buffer> {
  const pack = tar.pack();
  for (const [name, entry] of Object.entries(entries)) {
    if (typeof entry === 'string' || Buffer.isBuffer(entry)) pack.entry({ name, mode: 0o755 }, entry);
    else pack.entry({ name, ...entry });
  }
  pack.finalize();
  return gzipSync(await buffer(pack), { level: 1 });
}

export const USUAL_ENTRIES: Entries = {
  './': { type: 'directory', mode: 0o700 },
  './LICENSE': 'text',
  './README.md': 'text',
  ...Object.fromEntries(['bridge', 'host-local', 'loopback'].map((name) => [`./${name}`, standIn(name)])),
};

export const releasePath = (version: string, arch = process.arch === 'x64' ? 'amd64' : process.arch) =>
  `/${version}/cni-plugins-linux-${arch}-${version}.tgz`;

/** It begins with the release v1.9.1. */
export async function startMirror(entries: Entries = USUAL_ENTRIES) {
  const files = new Map<string, Buffer>();
  const requests: string[] = [];
  const faults = { cuts: 0 };
  const server = createServer(({ url = '', headers }, response) => {
    requests.push(headers.range ? `${url} ${headers.range}` : url);
    const whole = files.get(url);
    if (!whole) return void response.writeHead(404).end();
    const from = Number(/\d+/.exec(headers.range ?? '')?.[0] ?? 0);
    const body = whole.subarray(from);
    const range = from > 0 && { 'content-range': `bytes ${from}-${whole.length - 1}/${whole.length}` };
    response.writeHead(range ? 206 : 200, { 'content-length': body.length, ...range });
    if (url.endsWith('.sha256') || faults.cuts-- <= 0) response.end(body);
    else response.write(body.subarray(0, body.length >> 1), () => setTimeout(() => response.destroy(), 30));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());

  async function publish(path: string, content: Entries | Buffer, withChecksum = true): Promise<string> {
    const archive = Buffer.isBuffer(content) ? content : await archiveOf(content);
    files.set(path, archive);
    if (withChecksum) files.set(`${path}.sha256`, Buffer.from(`${sha256(archive)}  ${path.split('/').at(-1)}\n`));
    return sha256(archive);
  }
  await publish(releasePath('v1.9.1'), entries);
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, files, requests, faults, publish };
}
