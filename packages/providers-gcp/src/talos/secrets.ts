import { randomBytes, randomInt } from 'node:crypto';
import { resolve } from 'node:path';
import {
  computed,
  defineResource,
  objectOf,
  optional,
  optionalComputed,
  required,
  shape,
  type Defined,
  type Inputs,
} from '@clusterkit/graph/internal/provider';
import { decodeText } from '@clusterkit/hcl/internal';
import { signCertificate, generateKey, parseCertificate, type KeySpec } from '@clusterkit/providers-core/x509';
import { readBounded } from '@clusterkit/hcl/internal/node';
import {
  clientShape,
  decodeKey,
  fromBase64,
  encodeKey,
  toBase64,
  expiresWithin,
  publicText,
  secretText,
  type ClientConfiguration,
} from './credentials.ts';
import { parseDocuments, textOf, treeAt } from './tree.ts';
import { minorOf, talosVersionShape } from './versions.ts';

const DAY = 86_400_000;
const RENEWAL = 30 * DAY;
const ID = 'machine_secrets';

const pairFields = { cert: publicText, key: secretText };
const pair = required(objectOf(pairFields));
export type KeyPair = Inputs<typeof pairFields>;

const secretsFields = {
  cluster: required(objectOf({ id: publicText, secret: secretText })),
  secrets: required(
    objectOf({
      bootstrap_token: secretText,
      secretbox_encryption_secret: secretText,
      aescbc_encryption_secret: optional(shape.string, { sensitive: true }),
    }),
  ),
  trustdinfo: required(objectOf({ token: secretText })),
  certs: required(
    objectOf({
      etcd: pair,
      k8s: pair,
      k8s_aggregator: pair,
      k8s_serviceaccount: required(objectOf({ key: secretText })),
      os: pair,
    }),
  ),
};
export const secretsShape = objectOf(secretsFields);
export type MachineSecrets = Inputs<typeof secretsFields>;

function validFor(days: number): { notBefore: Date; notAfter: Date } {
  return { notBefore: new Date(), notAfter: new Date(Date.now() + days * DAY) };
}

async function authority(spec: KeySpec, organization?: string): Promise<KeyPair> {
  const key = await generateKey(spec);
  const usages = ['digital_signature', 'cert_signing', 'server_auth', 'client_auth'] as const;
  const { pem } = await signCertificate({ ...validFor(3650), subject: { organization }, key, usages, isCa: true });
  return { cert: toBase64(pem), key: encodeKey(key) };
}

/** In the form of a Kubernetes bootstrap token. */
function token(): string {
  const word = (length: number): string => Array.from({ length }, () => randomInt(36).toString(36)).join('');
  return `${word(6)}.${word(16)}`;
}

export async function generateSecrets(talosVersion: string): Promise<MachineSecrets> {
  const ecdsa: KeySpec = { algorithm: 'ECDSA', curve: 'P256' };
  const [etcd, k8s, aggregator, os, accountKey] = await Promise.all([
    authority(ecdsa, 'etcd'),
    authority(ecdsa, 'kubernetes'),
    authority(ecdsa),
    authority({ algorithm: 'ED25519' }, 'talos'),
    generateKey(minorOf(talosVersion) > 6 ? { algorithm: 'RSA', bits: 4096 } : ecdsa),
  ]);
  const secret = (): string => randomBytes(32).toString('base64');
  return {
    cluster: { id: `${randomBytes(32).toString('base64url')}=`, secret: secret() },
    secrets: { bootstrap_token: token(), secretbox_encryption_secret: secret(), aescbc_encryption_secret: null },
    trustdinfo: { token: token() },
    certs: { etcd, k8s, k8s_aggregator: aggregator, k8s_serviceaccount: { key: encodeKey(accountKey) }, os },
  };
}

/** An administrator's certificate for the Talos API, good for a year. */
async function issueClient({ certs: { os } }: MachineSecrets): Promise<ClientConfiguration> {
  const key = await generateKey({ algorithm: 'ED25519' });
  const { pem } = await signCertificate(
    { ...validFor(365), subject: { organization: 'os:admin' }, key, usages: ['digital_signature', 'client_auth'] },
    { certificate: parseCertificate(fromBase64(os.cert)), key: decodeKey(os.key) },
  );
  return { ca_certificate: os.cert, client_certificate: toBase64(pem), client_key: encodeKey(key) };
}

/** Reads what `talosctl gen secrets` writes. */
export function parseSecrets(text: string): MachineSecrets {
  const [document] = parseDocuments(text);
  const find = (path: string): string | undefined => textOf(treeAt(document, ...path.split('.')));
  const field = (path: string): string => {
    const value = find(path);
    if (!value) throw new Error(`The file has no ${path}. Give the file that "talosctl gen secrets" wrote.`);
    return value;
  };
  const pairAt = (name: string): KeyPair => ({ cert: field(`certs.${name}.crt`), key: field(`certs.${name}.key`) });
  return {
    cluster: { id: field('cluster.id'), secret: field('cluster.secret') },
    secrets: {
      bootstrap_token: field('secrets.bootstraptoken'),
      secretbox_encryption_secret: field('secrets.secretboxencryptionsecret'),
      aescbc_encryption_secret: find('secrets.aescbcencryptionsecret') ?? null,
    },
    trustdinfo: { token: field('trustdinfo.token') },
    certs: {
      etcd: pairAt('etcd'),
      k8s: pairAt('k8s'),
      k8s_aggregator: pairAt('k8saggregator'),
      k8s_serviceaccount: { key: field('certs.k8sserviceaccount.key') },
      os: pairAt('os'),
    },
  };
}

export function machineSecrets(defaultVersion: string): Defined<'managed', unknown> {
  return defineResource({
    version: 1,
    residence: 'state',
    schema: {
      id: computed(shape.string),
      talos_version: optionalComputed(talosVersionShape),
      machine_secrets: computed(secretsShape),
      client_configuration: computed(clientShape),
    },
    plan(draft) {
      const { prior, inputs } = draft;
      if (!prior) return draft.fill({ talos_version: defaultVersion });
      if (inputs?.talos_version && minorOf(inputs.talos_version) < minorOf(prior.talos_version)) {
        draft.replace('talos_version');
      }
      if (expiresWithin(prior.client_configuration.client_certificate, RENEWAL)) draft.forget(['client_configuration']);
    },
    async create({ talos_version: version }) {
      const secrets = await generateSecrets(version ?? defaultVersion);
      return { id: ID, machine_secrets: secrets, client_configuration: await issueClient(secrets) };
    },
    async update(_, { machine_secrets: secrets, client_configuration: client }) {
      return expiresWithin(client.client_certificate, RENEWAL)
        ? { client_configuration: await issueClient(secrets) }
        : {};
    },
    async import(path, { directory }) {
      const secrets = parseSecrets(decodeText(path, readBounded(resolve(directory, path))));
      // The oldest version, so that whichever the configuration names is an update and not a replacement.
      return {
        id: ID,
        talos_version: 'v1.3',
        machine_secrets: secrets,
        client_configuration: await issueClient(secrets),
      };
    },
  });
}
