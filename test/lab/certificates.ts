// Certificates for servers that tests start. Everything is PEM text.
import { isIP } from 'node:net';
import {
  createCertificate,
  generateKey,
  parseCertificate,
  parsePrivateKey,
  privateKeyPem,
} from '@clusterkit/providers-core/x509';
import type { Name } from '@clusterkit/providers-core/x509';

export interface Pair {
  readonly certificate: string;
  readonly key: string;
}

const DAY = 86_400_000;
const newKey = () => generateKey({ algorithm: 'ECDSA', curve: 'P256' });
const validFor = (days: number) => ({
  notBefore: new Date(Date.now() - DAY),
  notAfter: new Date(Date.now() + days * DAY),
});

export const certificatesIn = (bundle: string): string[] =>
  bundle.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----\n?/g) ?? [];

export async function newKeyPem(): Promise<string> {
  return privateKeyPem(await newKey());
}

export async function newAuthority(commonName: string): Promise<Pair> {
  const key = await newKey();
  const usages = ['digital_signature', 'cert_signing'] as const;
  const { pem } = await createCertificate({ subject: { commonName }, key, isCa: true, usages, ...validFor(3650) });
  return { certificate: pem, key: privateKeyPem(key) };
}

/** For a server and a client alike. The authority may be a bundle, whose first certificate signs. */
export async function issueLeaf(authority: Pair, subject: Name, hosts: string[] = []): Promise<Pair> {
  const key = await newKey();
  const { pem } = await createCertificate(
    {
      subject,
      key,
      usages: ['digital_signature', 'server_auth', 'client_auth'],
      ipAddresses: hosts.filter((host) => isIP(host)),
      dnsNames: hosts.filter((host) => !isIP(host)),
      ...validFor(365),
    },
    { certificate: parseCertificate(certificatesIn(authority.certificate)[0]), key: parsePrivateKey(authority.key) },
  );
  return { certificate: pem, key: privateKeyPem(key) };
}

/** The contents of k3s's eleven files, by their names. */
export type AuthorityFiles = Readonly<Record<string, string>>;

export const AUTHORITIES = ['server-ca', 'client-ca', 'request-header-ca', 'etcd/server-ca', 'etcd/peer-ca'];
export const AUTHORITY_FILES = [...AUTHORITIES.flatMap((name) => [`${name}.crt`, `${name}.key`]), 'service.key'];

export function authorityIn(files: AuthorityFiles, name: string): Pair {
  return { certificate: files[`${name}.crt`], key: files[`${name}.key`] };
}

/** As k3s does: a CA that lacks either of its files is silently replaced by a self-signed one. */
export async function completeAuthorities(given: AuthorityFiles): Promise<AuthorityFiles> {
  const files = { ...given, 'service.key': given['service.key'] ?? (await newKeyPem()) };
  for (const name of AUTHORITIES) {
    if (files[`${name}.crt`] && files[`${name}.key`]) continue;
    const { certificate, key } = await newAuthority(`k3s-${name.replace('/', '-')}@${Date.now()}`);
    Object.assign(files, { [`${name}.crt`]: certificate, [`${name}.key`]: key });
  }
  return files;
}
