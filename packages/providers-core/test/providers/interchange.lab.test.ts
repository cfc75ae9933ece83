import { createHash, X509Certificate, type KeyObject } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import type { RequestListener } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { project, runCli } from '../../../../test/cli.ts';
import { peerOutput } from '../../../../test/lab/programs.ts';
import { decode, encode, itemsOf, oidOf } from '../../src/x509/der.ts';
import { generateKey, keyId, parseCertificate, privateKeyPem, publicKeyBits } from '../../src/x509/index.ts';
import { applyArgs, attributesIn, planArgs, serve, serveSecurely, stateIn, stateWith } from './scene.ts';

type Tool = (cwd: string, args: readonly string[]) => Promise<string>;
const tofu: Tool = (cwd, args) => peerOutput('tofu', args, { cwd });
// The real providers are installed in these folders, and must not be compared with themselves.
const BUILT_IN = { CLUSTERKIT_BUILT_IN: 'cloudinit,http,local,null,random,time,tls', CLUSTERKIT_PLUGINS: undefined };
const ours: Tool = async (cwd, args) => {
  const { code, stdout, stderr } = await runCli(args, { cwd, env: BUILT_IN });
  expect(code, stdout + stderr).toBe(0);
  return stdout;
};
const fixture = (name: string) => readFileSync(join(import.meta.dirname, 'fixtures', name), 'utf8');

const answer: RequestListener = async (request, response) => {
  const body = JSON.stringify([request.method, request.headers['x-given'], await text(request), 'é']);
  response.sendDate = false;
  response.setHeader('connection', 'close').setHeader('x-TWICE', ['a', 'b']);
  if (request.url === '/redirect') response.writeHead(302, { location: '/plain' }).end();
  else if (request.url === '/gzip') response.setHeader('content-encoding', 'gzip').end(gzipSync(body));
  else response.writeHead(request.url === '/missing' ? 404 : 200).end(body);
};

/** The actions of each change, and the attributes that are known in the plan. */
async function plannedChanges(tool: Tool, cwd: string) {
  await tool(cwd, ['plan', '-input=false', '-var=step=2', '-out=saved']);
  const { resource_changes } = JSON.parse(await tool(cwd, ['show', '-json', 'saved']));
  return resource_changes
    .filter(({ mode }: any) => mode === 'managed')
    .map(({ address, change }: any) => [address, change.actions, Object.keys(change.after).sort()]);
}

/** The encoded names and extensions of a certificate, and how its key id was derived. */
function layout(pem: string) {
  const [, , algorithm, issuer, , subject, , extensions] = itemsOf(itemsOf(decode(new X509Certificate(pem).raw))[0]);
  const keyIds = ['2.5.29.14', '2.5.29.35'];
  const { subjectKeyId, x509 } = parseCertificate(pem);
  return {
    fields: [algorithm, issuer, subject].map((node) => encode(node!).toString('hex')),
    extensions: itemsOf(itemsOf(extensions)[0]).map((node) => {
      const type = oidOf(itemsOf(node)[0]);
      return keyIds.includes(type) ? type : encode(node).toString('hex');
    }),
    keyIdMethod: [keyId(x509.publicKey), wrappedKeyId(x509.publicKey)].findIndex((id) => subjectKeyId?.equals(id)),
  };
}

function wrappedKeyId(key: KeyObject) {
  return createHash('sha1').update(Buffer.of(4, 32)).update(publicKeyBits(key)).digest();
}

/** All that an apply left behind and that does not depend on chance or the clock. */
function comparable(cwd: string) {
  const { outputs, resources } = stateIn(cwd);
  return {
    outputs: outputs.repeatable,
    schemas: resources
      .filter(({ mode }: any) => mode !== 'ephemeral')
      .map(({ type, instances: [{ schema_version, attributes }] }: any) => [
        type,
        schema_version,
        Object.keys(attributes).filter((name) => attributes[name] !== null),
      ]),
    modes: readdirSync(join(cwd, 'out'), { recursive: true, encoding: 'utf8' })
      .sort()
      .map((name) => [name, statSync(join(cwd, 'out', name)).mode]),
    certificates: Object.entries(attributesIn(cwd)).flatMap(([address, { cert_pem }]) =>
      cert_pem ? [[address, layout(cert_pem)]] : [],
    ),
  };
}

test('either tool applies every type, and the other plans clean, changes it and destroys it', async () => {
  const variables = { http_url: await serve(answer), https_url: (await serveSecurely(answer)).url };

  async function create(tool: Tool) {
    const cwd = project({
      'main.tf': fixture('every-type.tf'),
      'terraform.tfvars.json': JSON.stringify(variables),
      'source.txt': 'source é\n',
      'other.json': stateWith([], { name: { value: ['x'], type: ['list', 'string'] } }),
    });
    await tofu(cwd, ['init']);
    await tool(cwd, [...applyArgs, '-var=step=1']);
    return cwd;
  }

  async function takeOver(cwd: string, first: Tool, second: Tool) {
    await second(cwd, [...planArgs, '-var=step=1']);
    const changes = await plannedChanges(second, cwd);
    await second(cwd, ['apply', '-input=false', 'saved']);
    await first(cwd, [...planArgs, '-var=step=2']);
    const changed = comparable(cwd);
    await second(cwd, [...applyArgs, '-destroy', '-var=step=2']);
    expect(stateIn(cwd).resources).toEqual([]);
    expect(existsSync(join(cwd, 'out/deep/text'))).toBe(false);
    return { changes, changed };
  }

  const [mine, real] = await Promise.all([create(ours), create(tofu)]);
  expect(comparable(mine).certificates).toHaveLength(12);
  expect(comparable(mine)).toEqual(comparable(real));
  const [byTofu, byOurs] = await Promise.all([takeOver(mine, ours, tofu), takeOver(real, tofu, ours)]);
  expect(byOurs).toEqual(byTofu);
});

/** Applies the same files with each tool, and gives the attributes that each stored. */
function appliedByBoth(files: Record<string, string>) {
  return Promise.all(
    [ours, tofu].map(async (tool) => {
      const cwd = project(files);
      await tofu(cwd, ['init']);
      await tool(cwd, applyArgs);
      return attributesIn(cwd);
    }),
  );
}

test('imports give the objects that the real providers give', async () => {
  const [mine, real] = await appliedByBoth({ 'main.tf': fixture('imports.tf') });
  for (const found of [mine!, real!]) {
    expect(found['random_password.a'].bcrypt_hash).toMatch(/^\$2a\$10\$/);
    delete found['random_password.a'].bcrypt_hash;
    delete found['time_sleep.a'].id;
  }
  expect(Object.keys(mine!)).toHaveLength(14);
  expect(mine).toEqual(real);
});

test('older schema versions upgrade as in the real providers', async () => {
  const key = privateKeyPem(await generateKey({ algorithm: 'ECDSA', curve: 'P384' }));
  const flags = { keepers: null, length: 4, lower: true, upper: true, special: true, number: false, result: 'a!Bc' };
  const minimums = { min_lower: 0, min_numeric: 0, min_special: 0, min_upper: 0, override_special: null };
  const [mine, real] = await appliedByBoth({
    'main.tf': `
      resource "random_string" "a" {
        length  = 4
        numeric = false
      }
      resource "random_password" "a" {
        length  = 4
        numeric = false
      }
      resource "tls_private_key" "a" {
        algorithm   = "ECDSA"
        ecdsa_curve = "P384"
      }
      moved {
        from = null_resource.a
        to   = terraform_data.a
      }
      resource "terraform_data" "a" { triggers_replace = { k = "v" } }`,
    'terraform.tfstate': stateWith([
      ['random_string', 1, { ...flags, ...minimums, id: 'a!Bc' }],
      ['random_password', 0, { ...flags, ...minimums, id: 'none' }],
      ['tls_private_key', 0, { algorithm: 'ECDSA', ecdsa_curve: 'P384', rsa_bits: 2048, private_key_pem: key }],
      ['null_resource', 0, { id: '42', triggers: { k: 'v' } }],
    ]),
  });
  for (const found of [mine!, real!]) {
    // Both hold fresh random bytes.
    found['random_password.a'].bcrypt_hash = found['random_password.a'].bcrypt_hash.slice(0, 7);
    found['tls_private_key.a'].private_key_openssh = found['tls_private_key.a'].private_key_openssh.slice(0, 240);
  }
  expect(mine!['random_password.a'].result).toBe('a!Bc');
  expect(mine!['terraform_data.a'].id).toBe('42');
  expect(mine).toEqual(real);
});
