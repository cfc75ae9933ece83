import type { KeyObject } from 'node:crypto';
import {
  ArgumentError,
  computed,
  defineDataSource,
  defineEphemeral,
  defineResource,
  optional,
  required,
  shape,
  type Attributes,
  type Inputs,
  type Results,
} from '@clusterkit/graph/provider';
import {
  algorithmOf,
  curves,
  generateKey,
  keyAlgorithms,
  parsePrivateKey,
  privateKeyPem,
  publicKeyDer,
} from '../x509/keys.ts';
import { opensshPrivateKey, opensshPublicKey, parseOpensshPrivateKey } from '../x509/openssh.ts';
import { encodePem } from '../x509/pem.ts';
import { parseArgument, stateHash } from './material.ts';

const text = computed(shape.string);
const secret = computed(shape.string, { sensitive: true });

const publicFields = {
  public_key_pem: text,
  public_key_openssh: text,
  public_key_fingerprint_md5: text,
  public_key_fingerprint_sha256: text,
};

const keyFields = {
  ...publicFields,
  algorithm: required(shape.oneOf(keyAlgorithms), { replace: true }),
  rsa_bits: optional(shape.integer, { default: 2048, replace: true }),
  ecdsa_curve: optional(shape.oneOf(curves), { default: 'P224', replace: true }),
  private_key_pem: secret,
  private_key_pem_pkcs8: secret,
  private_key_openssh: secret,
};
type KeyForms = Results<typeof keyFields> & { readonly id: string };

function publicForms(key: KeyObject): Attributes<typeof publicFields> & { readonly id: string } {
  const der = publicKeyDer(key);
  const ssh = opensshPublicKey(key);
  return {
    id: stateHash(der),
    public_key_pem: encodePem('PUBLIC KEY', der),
    public_key_openssh: ssh?.line ?? '',
    public_key_fingerprint_md5: ssh?.md5 ?? '',
    public_key_fingerprint_sha256: ssh?.sha256 ?? '',
  };
}

function allForms(key: KeyObject): KeyForms {
  return {
    ...publicForms(key),
    private_key_pem: privateKeyPem(key),
    private_key_pem_pkcs8: privateKeyPem(key, 'pkcs8'),
    private_key_openssh: opensshPrivateKey(key) ?? '',
  };
}

async function generate({ algorithm, rsa_bits, ecdsa_curve }: Inputs<typeof keyFields>): Promise<KeyForms> {
  // Not a check of the configuration, which may describe a weaker key that is in state already.
  if (algorithm === 'RSA' && (rsa_bits < 1024 || rsa_bits > 16384)) {
    throw new ArgumentError('rsa_bits', 'Invalid key size', 'An RSA key must have from 1024 to 16384 bits.');
  }
  return allForms(await generateKey({ algorithm, bits: rsa_bits, curve: ecdsa_curve }));
}

export const privateKey = defineResource({
  residence: 'state',
  version: 1,
  schema: { ...keyFields, id: text },
  create: generate,
  upgrade(attributes, version) {
    const { private_key_pem: pem, private_key_openssh: openssh } = attributes;
    if (version === 1 || typeof pem !== 'string') return attributes;
    const forms = allForms(parsePrivateKey(pem));
    return { ...attributes, ...forms, private_key_pem: pem, private_key_openssh: openssh || forms.private_key_openssh };
  },
});

export const ephemeralPrivateKey = defineEphemeral({ schema: keyFields, open: generate });

const derivedFields = {
  ...publicFields,
  id: text,
  algorithm: text,
  private_key_pem: optional(shape.string, { sensitive: true }),
  private_key_openssh: optional(shape.string, { sensitive: true }),
};
const derived = { schema: derivedFields, exactlyOneOf: ['private_key_pem', 'private_key_openssh'] } as const;

function derive(inputs: Inputs<typeof derivedFields>): Results<typeof derivedFields> {
  const key =
    inputs.private_key_pem === null
      ? parseArgument('private_key_openssh', inputs.private_key_openssh ?? '', parseOpensshPrivateKey)
      : parseArgument('private_key_pem', inputs.private_key_pem, parsePrivateKey);
  return { ...publicForms(key), algorithm: algorithmOf(key) };
}

export const publicKey = defineDataSource({ ...derived, read: derive });
export const ephemeralPublicKey = defineEphemeral({ ...derived, open: derive });
