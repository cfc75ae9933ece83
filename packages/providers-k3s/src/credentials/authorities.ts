import { randomBytes } from 'node:crypto';
import { didYouMean } from '@clusterkit/hcl/internal';
import { signCertificate, decodePem, generateKey, parseCertificate } from '@clusterkit/providers-core/x509';
import { parsePrivateKey, privateKeyPem, type Certificate, type Issuer } from '@clusterkit/providers-core/x509';
import { DAY_MS } from '../spec/duration.ts';

/** PEM texts, by their paths under k3s's `server/tls`. */
export type AuthorityFiles = ReadonlyMap<string, string>;

export interface Root {
  /** The signing CA first, and the root last. */
  readonly certificate: string;
  readonly key: string;
}

const AUTHORITIES = ['server-ca', 'client-ca', 'request-header-ca', 'etcd/server-ca', 'etcd/peer-ca'];
export const SERVICE_KEY = 'service.key';
export const authorityFileNames: readonly string[] = [
  ...AUTHORITIES.flatMap((name) => [`${name}.crt`, `${name}.key`]),
  SERVICE_KEY,
];

export const DEFAULT_VALIDITY_DAYS = 3650;
/** Certificates start this long ago, for hosts whose clocks are behind. */
export const BACKDATING_MS = 3_600_000;

export function bundleOf(text: string): Certificate[] {
  const blocks = decodePem(text).filter(({ label }) => label === 'CERTIFICATE');
  if (blocks.length === 0) throw new Error('It holds no certificate in PEM form.');
  return blocks.map(({ bytes }) => parseCertificate(bytes));
}

export function signedBy({ x509 }: Certificate, issuer: Certificate): boolean {
  return x509.issuer === issuer.x509.subject && x509.verify(issuer.x509.publicKey);
}

/** The self-signed certificate that the bundle's first one leads to. */
export function rootOf(bundle: readonly Certificate[]): Certificate | undefined {
  let current = bundle[0];
  for (let steps = 0; current && steps < bundle.length; steps++) {
    const child: Certificate = current;
    if (signedBy(child, child)) return child;
    current = bundle.find((issuer) => signedBy(child, issuer));
  }
  return undefined;
}

export function issuerOf({ certificate: bundle, key: keyText }: Root): Issuer {
  const [certificate, key] = [bundleOf(bundle)[0]!, parsePrivateKey(keyText)];
  if (!certificate.constraints?.isCa) throw new Error('Its first certificate is not a CA.');
  if (!certificate.x509.checkPrivateKey(key)) throw new Error('Its first certificate does not belong to the key.');
  return { certificate, key };
}

async function createAuthority(name: string, days: number, from: number, issuer?: Issuer): Promise<Root> {
  const key = await generateKey({ algorithm: 'ECDSA', curve: issuer ? 'P256' : 'P384' });
  const certificate = await signCertificate(
    {
      // Old and new CAs are trusted side by side during a rotation, so no two share a name.
      subject: { commonName: `k3s-${name.replace('/', '-')}@${randomBytes(6).toString('hex')}` },
      key,
      isCa: true,
      usages: ['digital_signature', 'key_encipherment', 'cert_signing'],
      notBefore: new Date(from - BACKDATING_MS),
      notAfter: new Date(Math.min(from + days * DAY_MS, issuer?.certificate.notAfter.getTime() ?? Infinity)),
    },
    issuer,
  );
  return { certificate: certificate.pem, key: privateKeyPem(key) };
}

/** It outlives the CAs below it twice over, so that they can be renewed under it. */
export function generateRoot(validityDays: number = DEFAULT_VALIDITY_DAYS): Promise<Root> {
  return createAuthority('root-ca', 2 * Math.max(validityDays, DEFAULT_VALIDITY_DAYS), Date.now());
}

/** Throws unless k3s could use CAs issued by this root. */
export function checkRoot(root: Root): Issuer {
  const issuer = issuerOf(root);
  const bundle = bundleOf(root.certificate);
  if (rootOf(bundle) !== bundle.at(-1)) throw new Error('It must be a chain that ends in a self-signed root.');
  if (!issuer.certificate.subjectKeyId) throw new Error('It has no subject key identifier, which k3s needs.');
  for (const [below, { constraints, notAfter }] of bundle.entries()) {
    if (notAfter.getTime() <= Date.now()) throw new Error('It has expired.');
    if ((constraints?.maxPathLength ?? Infinity) <= below) throw new Error('Its path length allows no further CA.');
  }
  return issuer;
}

/** The five CAs. Each `.crt` ends with the root's chain. Their days count from the time `from`. */
export async function generateAuthorities(
  root: Root,
  validityDays: number = DEFAULT_VALIDITY_DAYS,
  from: number = Date.now(),
): Promise<AuthorityFiles> {
  if (from + validityDays * DAY_MS <= Date.now())
    throw new Error('The CAs would have expired already, as their days count from the plan. Make a new plan.');
  const issuer = checkRoot(root);
  const chain = bundleOf(root.certificate)
    .map(({ pem }) => pem)
    .join('');
  const files = new Map<string, string>();
  for (const name of AUTHORITIES) {
    const { certificate, key } = await createAuthority(name, validityDays, from, issuer);
    files.set(`${name}.crt`, certificate + chain).set(`${name}.key`, key);
  }
  return files;
}

/** The new key signs, and the earlier ones still verify. */
export async function generateServiceKey(earlier: string = ''): Promise<string> {
  return privateKeyPem(await generateKey({ algorithm: 'RSA', bits: 2048 })) + earlier;
}

/** All eleven files. */
export async function generateCertificates(root: Root, validityDays?: number, from?: number): Promise<AuthorityFiles> {
  const [serviceKey, authorities] = await Promise.all([
    generateServiceKey(),
    generateAuthorities(root, validityDays, from),
  ]);
  return new Map([...authorities, [SERVICE_KEY, serviceKey]]);
}

/** When the first certificate in any bundle expires. */
export function expiryOf(files: AuthorityFiles): Date {
  const certificates = [...files].flatMap(([name, text]) => (name.endsWith('.crt') ? bundleOf(text) : []));
  return new Date(Math.min(...certificates.map(({ notAfter }) => notAfter.getTime())));
}

/** By file name. k3s would silently replace a misnamed or lone file with a CA of its own. */
export function authorityFaults(files: AuthorityFiles): Map<string, string> {
  const faults = new Map<string, string>();
  for (const [name, text] of files) {
    const partner = name.replace(/\.(crt|key)$/, (suffix) => (suffix === '.crt' ? '.key' : '.crt'));
    try {
      if (!authorityFileNames.includes(name)) {
        throw new Error(`k3s reads no such file. ${didYouMean(name, authorityFileNames).trim()}`.trim());
      }
      if (name !== SERVICE_KEY && !files.has(partner)) throw new Error(`It counts only together with ${partner}.`);
      if (!text) continue;
      if (name.endsWith('.key')) parsePrivateKey(text);
      else if (files.get(partner)) issuerOf({ certificate: text, key: files.get(partner)! });
    } catch (error) {
      faults.set(name, (error as Error).message);
    }
  }
  return faults;
}

/** The entries of `wanted` that `live` lacks. Space at either end does not count. */
export function changedFiles(live: AuthorityFiles, wanted: AuthorityFiles): AuthorityFiles {
  return new Map([...wanted].filter(([name, text]) => live.get(name)?.trim() !== text.trim()));
}

/** Why k3s would take these files only by force. */
export function rotationFault(live: AuthorityFiles, wanted: AuthorityFiles): string | undefined {
  for (const [name, text] of changedFiles(live, wanted)) {
    const old = live.get(name);
    if (!old || !text) continue;
    if (name === SERVICE_KEY) {
      const [signing] = decodePem(old);
      const kept = decodePem(text).some(({ bytes }) => signing?.bytes.equals(bytes));
      if (!kept) return `${name} no longer lists the key that signs now.`;
    } else if (name.endsWith('.crt')) {
      const bundle = bundleOf(text);
      const root = rootOf(bundle);
      const trusted = bundle.length > 1 && bundleOf(old).some(({ pem }) => pem === root?.pem);
      if (!trusted) return `${name} does not chain to the root that the cluster has.`;
    }
  }
  return undefined;
}
