import { createPublicKey, type KeyObject } from 'node:crypto';
import { decode, encode, integer, itemsOf, oid, oidOf, sequence, setOf, tagged } from './der.ts';
import { alternativeNamesExtension, alternativeNamesOf, type AlternativeNames } from './extensions.ts';
import { publicKeyDer } from './keys.ts';
import { decodeName, encodeName, type Name } from './name.ts';
import { encodePem, firstBlock } from './pem.ts';
import { signed } from './signature.ts';

export interface CertificateRequest extends AlternativeNames {
  readonly subject: Name;
  /** Private to create a request, and public in a parsed one. */
  readonly key: KeyObject;
}

const label = 'CERTIFICATE REQUEST';
const extensionRequestOid = '1.2.840.113549.1.9.14';

/** PKCS #10. */
export async function createCertificateRequest(request: CertificateRequest): Promise<{ pem: string; der: Buffer }> {
  const names = alternativeNamesExtension(request, false);
  const body = sequence([
    integer(0),
    encodeName(request.subject),
    decode(publicKeyDer(request.key)),
    tagged(0, names ? [sequence([oid(extensionRequestOid), setOf([sequence([names])])])] : []),
  ]);
  const der = await signed(body, request.key);
  return { pem: encodePem(label, der), der };
}

/** Does not check the signature, so it proves nothing about who made the request. */
export function parseCertificateRequest(pem: string): CertificateRequest {
  const [, subject, key, attributes] = itemsOf(itemsOf(decode(firstBlock(pem, label)))[0]);
  const requested = itemsOf(attributes)
    .map(itemsOf)
    .find(([type]) => oidOf(type) === extensionRequestOid);
  return {
    subject: decodeName(subject!),
    key: createPublicKey({ key: encode(key!), format: 'der', type: 'spki' }),
    ...alternativeNamesOf(requested ? itemsOf(itemsOf(requested[1])[0]) : []),
  };
}
