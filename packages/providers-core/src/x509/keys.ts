import { createPrivateKey, createPublicKey, generateKeyPair, type KeyObject } from 'node:crypto';
import { promisify } from 'node:util';

export const keyAlgorithms = ['RSA', 'ECDSA', 'ED25519'] as const;
export type KeyAlgorithm = (typeof keyAlgorithms)[number];

export const curves = ['P224', 'P256', 'P384', 'P521'] as const;
export type Curve = (typeof curves)[number];

export type KeySpec =
  | { readonly algorithm: 'RSA'; readonly bits: number }
  | { readonly algorithm: 'ECDSA'; readonly curve: Curve }
  | { readonly algorithm: 'ED25519' };

const opensslCurves: Readonly<Record<Curve, string>> = {
  P224: 'secp224r1',
  P256: 'prime256v1',
  P384: 'secp384r1',
  P521: 'secp521r1',
};

/** A private key, made on the thread pool. */
export async function generateKey(spec: KeySpec): Promise<KeyObject> {
  const generate = promisify(generateKeyPair);
  switch (spec.algorithm) {
    case 'RSA':
      return (await generate('rsa', { modulusLength: spec.bits })).privateKey;
    case 'ECDSA':
      return (await generate('ec', { namedCurve: opensslCurves[spec.curve] })).privateKey;
    case 'ED25519':
      return (await generate('ed25519')).privateKey;
  }
}

export function curveOf(key: KeyObject): Curve | undefined {
  return curves.find((curve) => opensslCurves[curve] === key.asymmetricKeyDetails?.namedCurve);
}

export function algorithmOf(key: KeyObject): KeyAlgorithm {
  if (key.asymmetricKeyType === 'rsa') return 'RSA';
  if (key.asymmetricKeyType === 'ed25519') return 'ED25519';
  if (curveOf(key)) return 'ECDSA';
  throw new Error('The key is not RSA, Ed25519, or ECDSA on a NIST curve.');
}

/** Reads PKCS #1, SEC 1 or PKCS #8. */
export function parsePrivateKey(pem: string): KeyObject {
  let key: KeyObject;
  try {
    // Without a passphrase, OpenSSL could ask for one on the terminal.
    key = createPrivateKey({ key: pem.replace(/^\uFEFF/, ''), passphrase: '' });
  } catch {
    throw new Error('The text is not an unencrypted private key in PEM form (PKCS #1, SEC 1 or PKCS #8).');
  }
  algorithmOf(key);
  return key;
}

/** The traditional form is PKCS #1 for RSA and SEC 1 for ECDSA. Ed25519 has only PKCS #8. */
export function privateKeyPem(key: KeyObject, form: 'traditional' | 'pkcs8' = 'traditional'): string {
  const traditional = ({ RSA: 'pkcs1', ECDSA: 'sec1', ED25519: 'pkcs8' } as const)[algorithmOf(key)];
  return key.export({ format: 'pem', type: form === 'pkcs8' ? form : traditional }).toString();
}

/** The SubjectPublicKeyInfo of a private or public key. */
export function publicKeyDer(key: KeyObject): Buffer {
  return (key.type === 'private' ? createPublicKey(key) : key).export({ format: 'der', type: 'spki' });
}
