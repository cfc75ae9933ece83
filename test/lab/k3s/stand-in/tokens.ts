// k3s's token format, written apart from the product's so that each checks the other.
import { createHash, X509Certificate } from 'node:crypto';
import { certificatesIn } from '../../certificates.ts';

export interface Token {
  readonly hash: string | undefined;
  readonly user: string | undefined;
  readonly password: string;
}

export const sha256 = (data: string | Uint8Array): string => createHash('sha256').update(data).digest('hex');

/** The self-signed certificate, among those of both bundles, to which the first one chains. */
export function rootOf(bundle: string, others = '') {
  const all = certificatesIn(bundle + others).map((pem) => new X509Certificate(pem));
  const now = Date.now();
  const isCurrent = ({ validFrom, validTo }) => Date.parse(validFrom) <= now && now <= Date.parse(validTo);
  let [current] = all;
  for (let depth = 0; depth < all.length && current && isCurrent(current); depth++) {
    const child = current;
    current = all.find((parent) => child.issuer === parent.subject && child.verify(parent.publicKey));
    if (current?.raw.equals(child.raw)) return current;
  }
  return undefined;
}

export function authorityHash(bundle: string): string {
  return sha256((certificatesIn(bundle).length > 1 && rootOf(bundle)?.raw) || bundle);
}

export function parseToken(text: string): Token {
  if (!text.startsWith('K10')) {
    if (/^[a-z0-9]{6}\.[a-z0-9]{16}$/.test(text)) throw new Error('the stand-in has no bootstrap tokens');
    return { hash: undefined, user: undefined, password: text };
  }
  const [, hash, user, password] = /^K10(.*?)::([^:]*):(.+)$/s.exec(text) ?? [];
  if (password === undefined) throw new Error('invalid token format');
  if (hash !== '' && hash.length !== 64) throw new Error('invalid token CA hash length');
  return { hash: hash || undefined, user, password };
}

export function checkAuthority({ hash }: Token, bundle: string): void {
  if (hash === undefined || hash === authorityHash(bundle)) return;
  throw new Error(`token CA hash does not match the Cluster CA certificate hash: ${hash} != ${authorityHash(bundle)}`);
}

export function formatToken(bundle: string, user: string, password: string): string {
  return `K10${authorityHash(bundle)}::${user}:${password}\n`;
}
