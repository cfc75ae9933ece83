import { readFileSync } from 'node:fs';
import { createServer, type RequestListener, type Server } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { project, runInProcess, writeFiles } from '../../../../test/cli.ts';
import { createCertificate, generateKey, privateKeyPem } from '../../src/x509/index.ts';

export const applyArgs = ['apply', '-auto-approve', '-input=false', '-no-color'];
export const planArgs = ['plan', '-detailed-exitcode', '-input=false', '-no-color'];

/** Applies a configuration. `text` is all that was printed, on one line. */
export async function attempt(source: string, cwd = project(), env?: Record<string, string>) {
  writeFiles(cwd, { 'main.tf': source });
  const { code, stdout, stderr } = await runInProcess(applyArgs, { cwd, env });
  return { cwd, code, text: (stdout + stderr).replace(/[\s│]+/g, ' ') };
}

export async function applied(source: string, cwd?: string, env?: Record<string, string>) {
  const result = await attempt(source, cwd, env);
  expect(result.code, result.text).toBe(0);
  return { ...result, state: attributesIn(result.cwd) };
}

export function stateIn(cwd: string) {
  return JSON.parse(readFileSync(join(cwd, 'terraform.tfstate'), 'utf8'));
}

/** The attributes of each instance, by address. */
export function attributesIn(cwd: string) {
  const found: Record<string, any> = {};
  for (const { mode, type, name, instances } of stateIn(cwd).resources) {
    for (const { index_key: key, attributes } of instances) {
      found[`${mode === 'data' ? 'data.' : ''}${type}.${name}${key === undefined ? '' : `[${key}]`}`] = attributes;
    }
  }
  return found;
}

/** A state with one object, named `a`, of each of these types. */
export function stateWith(objects: readonly [type: string, version: number, attributes: object][], outputs = {}) {
  const resources = objects.map(([type, schema_version, attributes]) => ({
    mode: 'managed',
    type,
    name: 'a',
    provider: `provider["registry.opentofu.org/hashicorp/${type.split('_')[0]}"]`,
    instances: [{ schema_version, attributes }],
  }));
  return JSON.stringify({ version: 4, terraform_version: '1.6.0', serial: 1, lineage: 'test', outputs, resources });
}

export function pinned(name: string, version: string) {
  return `terraform {\n required_providers {\n ${name} = { source = "hashicorp/${name}", version = "${version}" }\n }\n}\n`;
}

/** Listens on loopback until the test ends. */
export async function listening(server: Server) {
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => server.close().closeAllConnections());
  return (server.address() as AddressInfo).port;
}

export async function serve(listener: RequestListener) {
  return `http://127.0.0.1:${await listening(createServer(listener))}`;
}

/** Presents its own certificate and its CA's. The certificate is also good for `site.test` and as a client's. */
export async function serveSecurely(listener: RequestListener, { requestCert = false } = {}) {
  const [caKey, key] = await Promise.all([1, 2].map(() => generateKey({ algorithm: 'ECDSA', curve: 'P256' })));
  const validity = { notBefore: new Date(Date.now() - 60_000), notAfter: new Date(Date.now() + 3_600_000) };
  const ca = await createCertificate({
    ...validity,
    subject: { commonName: 'root' },
    key: caKey!,
    usages: ['cert_signing'],
    isCa: true,
  });
  const names = { dnsNames: ['site.test'], ipAddresses: ['127.0.0.1'] };
  const leaf = await createCertificate(
    { ...validity, ...names, subject: { commonName: 'leaf' }, key: key!, usages: ['server_auth', 'client_auth'] },
    { certificate: ca, key: caKey! },
  );
  const pems = { key: privateKeyPem(key!), cert: leaf.pem + ca.pem, ca: ca.pem };
  const port = await listening(createSecureServer({ ...pems, requestCert }, listener));
  return { ...pems, port, url: `https://127.0.0.1:${port}` };
}
