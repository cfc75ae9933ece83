export {
  createCertificate,
  keyId,
  parseCertificate,
  publicKeyBits,
  signCertificate,
  type Certificate,
  type CertificateSpec,
  type Issuer,
} from './certificate.ts';
export type { AlternativeNames } from './extensions.ts';
export {
  algorithmOf,
  generateKey,
  parsePrivateKey,
  privateKeyPem,
  publicKeyDer,
  type Curve,
  type KeyAlgorithm,
  type KeySpec,
} from './keys.ts';
export type { Name } from './name.ts';
export { opensshPrivateKey, opensshPublicKey, parseOpensshPrivateKey, type OpensshPublicKey } from './openssh.ts';
export { decodePem, encodePem, type PemBlock } from './pem.ts';
export { createCertificateRequest, parseCertificateRequest, type CertificateRequest } from './request.ts';
export type { Usage } from './usages.ts';
