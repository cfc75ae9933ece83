// A provider registry and a network mirror on loopback. Their packages hold a script, not a real provider.
import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { createMessage, generateKey, sign } from 'openpgp';
import { project } from '../../../../test/cli.ts';
import { loopbackIdentity, serve, zip } from '../../../artifacts/test/fixtures.ts';

export const PLATFORM = `${process.platform}_${process.arch === 'x64' ? 'amd64' : process.arch}`;
export const TOKEN = 'registry-secret';
const identity = loopbackIdentity();
const YEAR_MS = 365 * 86_400_000;

export const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex');
export const packageOf = (version, salt = '') =>
  zip([
    { name: `terraform-provider-demo_v${version}`, text: `#!/bin/sh\n# ${version}${salt}\nexit 3\n`, mode: 0o100755 },
    { name: 'docs/LICENSE', text: 'Free.\n' },
  ]);

/** Made two years ago, and used to sign a day later. */
export async function newKey(keyExpirationTime = 0) {
  const date = new Date(Date.now() - 2 * YEAR_MS);
  const options = { type: 'rsa', rsaBits: 2048, subkeys: [], userIDs: [{ name: 'Test' }], format: 'object' } as const;
  const pair = await generateKey({ ...options, subkeys: [], userIDs: [{ name: 'Test' }], date, keyExpirationTime });
  const signed = async (text) => {
    const message = await createMessage({ binary: Buffer.from(text) });
    const when = new Date(date.getTime() + 86_400_000);
    return sign({ message, signingKeys: pair.privateKey, detached: true, format: 'binary', date: when });
  };
  return { armored: pair.publicKey.armor(), signed };
}

const author = await newKey();

/** `site` may be changed while it runs. */
export async function startRegistry(changes = {}) {
  const site = {
    versions: ['1.0.0', '1.2.0', '2.0.0-beta1'],
    signer: author,
    keys: [author.armored],
    protocols: ['5.0'],
    /** What the author published, and what is handed out. */
    published: packageOf,
    served: packageOf,
    claimed: packageOf,
    ...changes,
  };
  const fileName = (version, platform = PLATFORM) => `terraform-provider-demo_${version}_${platform}.zip`;
  const sums = (version) =>
    `${sha256(site.published(version))}  ${fileName(version)}\n${sha256(version)}  ${fileName(version, 'plan9_arm')}\n`;
  const routes: [RegExp, (version: string) => unknown][] = [
    [/^\/.well-known\/terraform.json$/, () => ({ 'providers.v1': '/p/', 'modules.v1': '/m/' })],
    [/^\/m\/acme\/net\/demo\/versions$/, () => ({ modules: [{ versions: [{ version: '1.0.0' }] }] })],
    [/^\/m\/acme\/net\/demo\/1.0.0\/download$/, () => ({ location: '/files/module.zip' })],
    [/^\/files\/module.zip$/, () => zip([{ name: 'main.tf', text: 'output "a" { value = 1 }' }])],
    [
      /^\/p\/acme\/demo\/versions$/,
      () => {
        const [os, arch] = PLATFORM.split('_');
        return {
          versions: site.versions.map((version) => ({ version, protocols: site.protocols, platforms: [{ os, arch }] })),
        };
      },
    ],
    [
      /^\/p\/acme\/demo\/([^/]+)\/download\/(\w+)\/(\w+)$/,
      (version) => ({
        protocols: site.protocols,
        os: PLATFORM.split('_')[0],
        arch: PLATFORM.split('_')[1],
        filename: fileName(version),
        download_url: `/files/${version}/zip`,
        shasums_url: `/files/${version}/sums`,
        shasums_signature_url: `/files/${version}/sig`,
        shasum: sha256(site.claimed(version)),
        signing_keys: { gpg_public_keys: site.keys.map((ascii_armor) => ({ ascii_armor })) },
      }),
    ],
    [/^\/files\/([^/]+)\/zip$/, (version) => site.served(version)],
    [/^\/files\/([^/]+)\/sums$/, (version) => Buffer.from(sums(version))],
    [/^\/files\/([^/]+)\/sig$/, (version) => site.signer.signed(sums(version))],
    [
      /^\/mirror\/registry.opentofu.org\/acme\/demo\/index.json$/,
      () => ({ versions: Object.fromEntries(site.versions.map((version) => [version, {}])) }),
    ],
    [
      /^\/mirror\/registry.opentofu.org\/acme\/demo\/(.+).json$/,
      (version) => ({
        archives: { [PLATFORM]: { url: `/files/${version}/zip`, hashes: [`zh:${sha256(site.claimed(version))}`] } },
      }),
    ],
  ];
  const server = await serve(async ({ url, headers }, response) => {
    if (/^\/(p|m|mirror)\//.test(url) && headers.authorization !== `Bearer ${TOKEN}`)
      return response.writeHead(401).end();
    const [pattern, answer] = routes.find(([each]) => each.test(url)) ?? [];
    if (!pattern) return response.writeHead(404).end();
    const body = await answer!(pattern.exec(url)![1]!);
    if (body instanceof Uint8Array) return response.end(body);
    response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  }, identity);

  /** An environment with a cache of its own, whose CLI configuration has the token and `settings`. */
  const environment = (settings = '') => {
    const home = project({
      'ca.pem': identity.cert,
      rc: `credentials "${server.host}" {\n  token = "${TOKEN}"\n}\n${settings}`,
    });
    return {
      HOME: home,
      SSL_CERT_FILE: join(home, 'ca.pem'),
      TF_CLI_CONFIG_FILE: join(home, 'rc'),
      XDG_CACHE_HOME: home,
    };
  };
  const downloads = () => server.requests.filter(({ url }) => url.endsWith('/zip')).length;
  return { ...server, site, environment, downloads, source: `${server.host}/acme/demo` };
}

export const requiring = (source, version = '>= 1', name = 'demo') =>
  `terraform {\n  required_providers {\n    ${name} = { source = "${source}", version = "${version}" }\n  }\n}\n`;
