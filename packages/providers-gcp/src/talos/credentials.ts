// The provider's arguments hold each certificate and key as base64 of its PEM text.
import type { KeyObject } from 'node:crypto';
import { objectOf, required, shape, type Inputs } from '@clusterkit/graph/internal/provider';
import { parseCertificate, parsePrivateKey, privateKeyPem } from '@clusterkit/providers-core/x509';

export const publicText = required(shape.string);
export const secretText = required(shape.string, { sensitive: true });

export const clientFields = { ca_certificate: publicText, client_certificate: publicText, client_key: secretText };
export const clientShape = objectOf(clientFields);
export type ClientConfiguration = Inputs<typeof clientFields>;

export const toBase64 = (text: string): string => Buffer.from(text).toString('base64');
export const fromBase64 = (encoded: string): string => Buffer.from(encoded, 'base64').toString();

/** Talos labels an Ed25519 key in a way of its own, which OpenSSL refuses. */
export function encodeKey(key: KeyObject): string {
  return toBase64(privateKeyPem(key).replace(/(BEGIN|END) PRIVATE KEY/g, '$1 ED25519 PRIVATE KEY'));
}

export function decodeKey(encoded: string): KeyObject {
  return parsePrivateKey(fromBase64(encoded).replaceAll('ED25519 PRIVATE KEY', 'PRIVATE KEY'));
}

export function expiresWithin(encodedCertificate: string, milliseconds: number): boolean {
  return parseCertificate(fromBase64(encodedCertificate)).notAfter.getTime() < Date.now() + milliseconds;
}
