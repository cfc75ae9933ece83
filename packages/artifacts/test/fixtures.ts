import { mkdtempSync, rmSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { crc32, deflateRawSync, gzipSync } from 'node:zlib';
import forge from 'node-forge';
import { generateKeyPairSync } from 'node:crypto';
import tar from 'tar-stream';
import { onTestFinished } from 'vitest';

export function scratch() {
  const directory = mkdtempSync(join(tmpdir(), 'clusterkit-'));
  onTestFinished(() => rmSync(directory, { recursive: true, force: true }));
  return directory;
}

/** A key and a self-signed certificate for 127.0.0.1. */
export function loopbackIdentity() {
  const pem = {
    publicKeyEncoding: { type: 'spki', format: 'pem' },
    privateKeyEncoding: { type: 'pkcs1', format: 'pem' },
  };
  const { publicKey, privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048, ...pem });
  const certificate = forge.pki.createCertificate();
  const name = [{ name: 'commonName', value: 'loopback' }];
  certificate.publicKey = forge.pki.publicKeyFromPem(publicKey);
  certificate.serialNumber = '01';
  certificate.validity.notAfter = new Date(Date.now() + 3_600_000);
  certificate.setSubject(name);
  certificate.setIssuer(name);
  certificate.setExtensions([{ name: 'subjectAltName', altNames: [{ type: 7, ip: '127.0.0.1' }] }]);
  certificate.sign(forge.pki.privateKeyFromPem(privateKey), forge.md.sha256.create());
  return { key: privateKey, cert: forge.pki.certificateToPem(certificate) };
}

/** A loopback server for one test, with TLS if it is given an identity. */
export async function serve(handler, identity) {
  const requests = [];
  const server = identity ? https.createServer(identity) : http.createServer();
  server.on('request', (request, response) => handler(request, response, requests.push(request)));
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => server.close().closeAllConnections());
  const host = `127.0.0.1:${server.address().port}`;
  return { server, host, url: `${identity ? 'https' : 'http'}://${host}`, requests };
}

/** Entries are tar headers, with `text` as the content. */
export async function tarGz(entries) {
  const pack = tar.pack();
  for (const { text, ...header } of entries) pack.entry(header, text ?? '');
  pack.finalize();
  return gzipSync(await buffer(pack));
}

export function zip(entries) {
  const fields = (...pairs) =>
    Buffer.concat(
      pairs.map(([size, value]) => {
        const bytes = Buffer.alloc(size);
        bytes.writeUIntLE(value, 0, size);
        return bytes;
      }),
    );
  let body = Buffer.alloc(0);
  let directory = Buffer.alloc(0);
  for (const { name, text = '', mode = 0o100644, checksum = crc32(text) } of entries) {
    const data = deflateRawSync(text);
    const common = fields(
      [2, 20],
      [2, 0],
      [2, 8],
      [4, 0],
      [4, checksum],
      [4, data.length],
      [4, text.length],
      [2, name.length],
      [2, 0],
    );
    const tail = fields([6, 0], [4, mode * 0x10000], [4, body.length]);
    directory = Buffer.concat([directory, fields([4, 0x02014b50], [2, 0x0314]), common, tail, Buffer.from(name)]);
    body = Buffer.concat([body, fields([4, 0x04034b50]), common, Buffer.from(name), data]);
  }
  const end = fields(
    [4, 0x06054b50],
    [4, 0],
    [2, entries.length],
    [2, entries.length],
    [4, directory.length],
    [4, body.length],
    [2, 0],
  );
  return Buffer.concat([body, directory, end]);
}
