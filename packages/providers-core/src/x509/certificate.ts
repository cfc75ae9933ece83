import { createHash, randomBytes, X509Certificate, type KeyObject } from 'node:crypto';
import {
  bytesOf,
  decode,
  encode,
  integer,
  integerOf,
  isTagged,
  itemsOf,
  octetString,
  sequence,
  tagged,
  tags,
  time,
  trueValue,
  type Der,
} from './der.ts';
import {
  alternativeNamesExtension,
  alternativeNamesOf,
  extendedUsageExtension,
  extension,
  findExtension,
  keyUsageExtension,
  type AlternativeNames,
} from './extensions.ts';
import { publicKeyDer } from './keys.ts';
import { decodeName, encodeName, nameText, type Name } from './name.ts';
import { encodePem, firstBlock } from './pem.ts';
import { signatureAlgorithmFor, signatureAlgorithmName, signed } from './signature.ts';
import type { Usage } from './usages.ts';

export interface CertificateSpec extends AlternativeNames {
  readonly subject: Name;
  /** The subject's key. Of a private key, only the public half is used. */
  readonly key: KeyObject;
  readonly notBefore: Date;
  readonly notAfter: Date;
  readonly usages: readonly Usage[];
  readonly isCa?: boolean;
  /** How many CAs may stand below this one. Any number by default. */
  readonly maxPathLength?: number;
  /** `keyId(key)` by default for a CA. */
  readonly subjectKeyId?: Buffer;
  /** By default the issuer's subject key id, unless subject and issuer have the same name. */
  readonly authorityKeyId?: Buffer;
}

export interface Certificate extends Required<AlternativeNames> {
  readonly pem: string;
  /** For verifying, and for the public key and fingerprints. */
  readonly x509: X509Certificate;
  readonly version: number;
  readonly serialNumber: bigint;
  /** Such as `ECDSA-SHA384`. Undefined for one that is not known here. */
  readonly signatureAlgorithm: string | undefined;
  readonly subject: Name;
  /** Exactly as encoded, which is how the certificates that this one issues must repeat it. */
  readonly subjectDer: Buffer;
  readonly subjectText: string;
  readonly issuerText: string;
  readonly notBefore: Date;
  readonly notAfter: Date;
  /** Undefined without the extension. */
  readonly constraints: { readonly isCa: boolean; readonly maxPathLength: number | undefined } | undefined;
  readonly subjectKeyId: Buffer | undefined;
}

export interface Issuer {
  readonly certificate: Certificate;
  /** Private. */
  readonly key: KeyObject;
}

export function publicKeyBits(key: KeyObject): Buffer {
  return bytesOf(itemsOf(decode(publicKeyDer(key)))[1]).subarray(1);
}

/** The first method of RFC 5280, section 4.2.1.2. */
export function keyId(key: KeyObject): Buffer {
  return createHash('sha1').update(publicKeyBits(key)).digest();
}

function extensionsFor(spec: CertificateSpec, anonymous: boolean): Der {
  const { isCa, maxPathLength, authorityKeyId, subjectKeyId = isCa ? keyId(spec.key) : undefined } = spec;
  if (!isCa && maxPathLength !== undefined) throw new Error('Only a CA can have a maximum path length.');
  const constraints = sequence([
    isCa ? trueValue() : undefined,
    maxPathLength === undefined ? undefined : integer(maxPathLength),
  ]);
  return sequence([
    keyUsageExtension(spec.usages),
    extendedUsageExtension(spec.usages),
    extension('basicConstraints', constraints, true),
    subjectKeyId && extension('subjectKeyId', octetString(subjectKeyId)),
    authorityKeyId && extension('authorityKeyId', sequence([tagged(0, authorityKeyId)])),
    alternativeNamesExtension(spec, anonymous),
  ]);
}

/** Without an issuer the certificate is self-signed, and `spec.key` must be private. */
export async function signCertificate(
  spec: CertificateSpec,
  issuer?: Issuer,
): Promise<Pick<Certificate, 'pem' | 'serialNumber'>> {
  if (issuer && !issuer.certificate.x509.checkPrivateKey(issuer.key)) {
    throw new Error("The CA's private key does not belong to its certificate.");
  }
  const subject = encodeName(spec.subject);
  const issuerName = issuer ? decode(issuer.certificate.subjectDer) : subject;
  const inheritedKeyId = encode(issuerName).equals(encode(subject)) ? undefined : issuer?.certificate.subjectKeyId;
  const authorityKeyId = spec.authorityKeyId ?? inheritedKeyId;
  const signingKey = issuer?.key ?? spec.key;
  const serialNumber = BigInt(`0x${randomBytes(16).toString('hex')}`);
  const body = sequence([
    tagged(0, [integer(2)]),
    integer(serialNumber),
    signatureAlgorithmFor(signingKey),
    issuerName,
    sequence([time(spec.notBefore), time(spec.notAfter)]),
    subject,
    decode(publicKeyDer(spec.key)),
    tagged(3, [extensionsFor({ ...spec, authorityKeyId }, itemsOf(subject).length === 0)]),
  ]);
  return { pem: encodePem('CERTIFICATE', await signed(body, signingKey)), serialNumber };
}

/** `signCertificate`, for a certificate that is to be examined or to issue others. */
export async function createCertificate(spec: CertificateSpec, issuer?: Issuer): Promise<Certificate> {
  return parseCertificate((await signCertificate(spec, issuer)).pem);
}

function dateOf(node: Der | undefined): Date {
  const text = bytesOf(node).toString();
  const full = node?.type === tags.utcTime ? (text < '50' ? '20' : '19') + text : text;
  return new Date(full.replace(/^(\d{4})(..)(..)(..)(..)(..)/, '$1-$2-$3T$4:$5:$6'));
}

function constraintsOf(extensions: readonly Der[]): Certificate['constraints'] {
  const found = findExtension(extensions, 'basicConstraints');
  if (!found) return undefined;
  const items = itemsOf(found);
  const length = items.find((item) => item.type === tags.integer);
  return {
    isCa: items.some((item) => item.type === tags.boolean && bytesOf(item)[0] !== 0),
    maxPathLength: length && Number(integerOf(length)),
  };
}

/** Reads DER, or the first certificate of a PEM text. */
export function parseCertificate(source: string | Buffer): Certificate {
  const x509 = new X509Certificate(typeof source === 'string' ? firstBlock(source, 'CERTIFICATE') : source);
  const fields = itemsOf(itemsOf(decode(x509.raw))[0]);
  const versioned = isTagged(fields[0], 0);
  const [serial, algorithm, issuer, validity, subject, ...rest] = fields.slice(versioned ? 1 : 0);
  const wrapper = rest.find((field) => isTagged(field, 3));
  const extensions = wrapper ? itemsOf(itemsOf(wrapper)[0]) : [];
  const subjectKeyId = findExtension(extensions, 'subjectKeyId');
  return {
    pem: encodePem('CERTIFICATE', x509.raw),
    x509,
    version: versioned ? Number(integerOf(itemsOf(fields[0])[0])) + 1 : 1,
    serialNumber: integerOf(serial),
    signatureAlgorithm: signatureAlgorithmName(algorithm),
    subject: decodeName(subject!),
    subjectDer: encode(subject!),
    subjectText: nameText(subject!),
    issuerText: nameText(issuer!),
    notBefore: dateOf(itemsOf(validity)[0]),
    notAfter: dateOf(itemsOf(validity)[1]),
    constraints: constraintsOf(extensions),
    subjectKeyId: subjectKeyId && bytesOf(subjectKeyId),
    ...alternativeNamesOf(extensions),
  };
}
