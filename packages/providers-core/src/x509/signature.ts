import { sign, type KeyObject } from 'node:crypto';
import { promisify } from 'node:util';
import { bitString, encode, isTagged, itemsOf, oid, oidOf, primitive, sequence, tags, type Der } from './der.ts';
import { algorithmOf, curveOf } from './keys.ts';

/** By the names that Go gives them. */
const algorithmOids = {
  'MD5-RSA': '1.2.840.113549.1.1.4',
  'SHA1-RSA': '1.2.840.113549.1.1.5',
  'SHA256-RSA': '1.2.840.113549.1.1.11',
  'SHA384-RSA': '1.2.840.113549.1.1.12',
  'SHA512-RSA': '1.2.840.113549.1.1.13',
  'DSA-SHA1': '1.2.840.10040.4.3',
  'DSA-SHA256': '2.16.840.1.101.3.4.3.2',
  'ECDSA-SHA1': '1.2.840.10045.4.1',
  'ECDSA-SHA256': '1.2.840.10045.4.3.2',
  'ECDSA-SHA384': '1.2.840.10045.4.3.3',
  'ECDSA-SHA512': '1.2.840.10045.4.3.4',
  Ed25519: '1.3.101.112',
} as const;

const pssOid = '1.2.840.113549.1.1.10';
const pssNamesByHash: Readonly<Record<string, string>> = {
  '2.16.840.1.101.3.4.2.1': 'SHA256-RSAPSS',
  '2.16.840.1.101.3.4.2.2': 'SHA384-RSAPSS',
  '2.16.840.1.101.3.4.2.3': 'SHA512-RSAPSS',
};

function schemeFor(key: KeyObject): { identifier: Der; hash: string | null } {
  switch (algorithmOf(key)) {
    case 'RSA': {
      const identifier = sequence([oid(algorithmOids['SHA256-RSA']), primitive(tags.null, Buffer.of())]);
      return { identifier, hash: 'SHA256' };
    }
    case 'ECDSA': {
      const hash = ({ P224: 'SHA256', P256: 'SHA256', P384: 'SHA384', P521: 'SHA512' } as const)[curveOf(key)!];
      return { identifier: sequence([oid(algorithmOids[`ECDSA-${hash}`])]), hash };
    }
    case 'ED25519':
      return { identifier: sequence([oid(algorithmOids.Ed25519)]), hash: null };
  }
}

export function signatureAlgorithmFor(key: KeyObject): Der {
  return schemeFor(key).identifier;
}

/** A certificate or a request, whole. Signs on the thread pool. */
export async function signed(body: Der, key: KeyObject): Promise<Buffer> {
  const { identifier, hash } = schemeFor(key);
  const signature = await promisify(sign)(hash, encode(body), key);
  return encode(sequence([body, identifier, bitString(signature)]));
}

export function signatureAlgorithmName(identifier: Der | undefined): string | undefined {
  const [type, parameters] = itemsOf(identifier);
  const dotted = oidOf(type);
  if (dotted !== pssOid) return Object.entries(algorithmOids).find(([, known]) => known === dotted)?.[0];
  const [hash] = itemsOf(parameters);
  return isTagged(hash, 0) ? pssNamesByHash[oidOf(itemsOf(itemsOf(hash)[0])[0])] : undefined;
}
