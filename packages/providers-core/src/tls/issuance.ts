import { createHash, type KeyObject } from 'node:crypto';
import {
  ArgumentError,
  computed,
  optional,
  optionalComputed,
  pathTo,
  required,
  shape,
  type Attributes,
  type Call,
  type Draft,
  type Field,
  type Inputs,
  type Results,
} from '@clusterkit/graph/provider';
import { boolType, boolValue, toDouble, unknownValue, type Value } from '@clusterkit/hcl/internal';
import type { CertificateRequest, Issuer } from '../x509/index.ts';
import { algorithmOf } from '../x509/keys.ts';
import { extendedUsageOids, isUsage, keyUsages } from '../x509/usages.ts';

const hourMs = 3_600_000;
const text = computed(shape.string);
export const flag = optional(shape.bool, { default: false, replace: true });

export const issuanceFields = {
  allowed_uses: required(shape.list(shape.string), { replace: true }),
  validity_period_hours: required(shape.range(0), { replace: true }),
  early_renewal_hours: optional(shape.range(0), { default: 0 }),
  is_ca_certificate: flag,
  set_subject_key_id: flag,
  max_path_length: optionalComputed(shape.nullable(shape.range(-1)), { replace: true }),
  id: text,
  cert_pem: text,
  validity_start_time: text,
  validity_end_time: text,
  ready_for_renewal: computed(shape.bool),
};
type IssuanceFields = typeof issuanceFields;

/** Version 3 skipped a use that it did not know, where later versions refuse it. */
export function allowedUsesField(admitsVersion3: boolean): Field<readonly string[], readonly string[], 'argument'> {
  if (admitsVersion3) return issuanceFields.allowed_uses;
  return required(shape.list(shape.oneOf([...keyUsages, ...Object.keys(extendedUsageOids)])), { replace: true });
}

/** Part of planning rather than of validation, which waits for every argument, the key included. */
function warnOfSkippedUses(uses: Value, call: Call): void {
  if (uses.kind !== 'list') return;
  const skipped = uses.items.flatMap((use) => (use.kind === 'string' && !isUsage(use.value) ? [use.value] : []));
  if (skipped.length === 0) return;
  call.report({
    severity: 'warning',
    summary: 'Skipped unknown allowed_uses',
    detail:
      `As in version 3 of this provider, the certificate does not get ${skipped.map((use) => `"${use}"`).join(', ')}. ` +
      'Uses are written like "digital_signature", "cert_signing" or "server_auth".',
    path: pathTo('allowed_uses'),
  });
}

function isDue(validityEnd: string, earlyRenewalHours: number): boolean {
  return Date.parse(validityEnd) - earlyRenewalHours * hourMs <= Date.now();
}

export function readRenewal(current: Attributes<IssuanceFields>): { ready_for_renewal?: boolean } {
  return isDue(current.validity_end_time, current.early_renewal_hours) ? { ready_for_renewal: true } : {};
}

export function planIssuance(
  draft: Pick<Draft<IssuanceFields>, 'prior' | 'get' | 'set' | 'replace'>,
  call: Call,
): void {
  warnOfSkippedUses(draft.get('allowed_uses'), call);
  const [validity, early] = [draft.get('validity_period_hours'), draft.get('early_renewal_hours')];
  const { prior } = draft;
  const earlyHours = early.kind === 'number' ? toDouble(early.value) : 0;
  if (prior && isDue(prior.validity_end_time, earlyHours)) {
    draft.set('ready_for_renewal', unknownValue(boolType));
    draft.replace('ready_for_renewal');
  } else if (validity.kind === 'number' && early.kind === 'number') {
    draft.set('ready_for_renewal', boolValue(earlyHours >= toDouble(validity.value)));
  } else {
    draft.set('ready_for_renewal', unknownValue(boolType));
  }
}

/** For Ed25519 the real provider hashes the key inside an OCTET STRING. A renewed CA must keep the id that it had. */
async function keyIdOf(key: KeyObject): Promise<Buffer> {
  const { keyId, publicKeyBits } = await import('../x509/index.ts');
  if (algorithmOf(key) !== 'ED25519') return keyId(key);
  return createHash('sha1').update(Buffer.of(4, 32)).update(publicKeyBits(key)).digest();
}

function maxPathLengthOf({ max_path_length: length, is_ca_certificate }: Inputs<IssuanceFields>): number | undefined {
  if (length === null || length < 0) return undefined;
  if (is_ca_certificate) return length;
  if (length === 0) return undefined;
  throw new ArgumentError('max_path_length', 'Path length without a CA', 'Set is_ca_certificate, or remove this.');
}

/** RFC 3339 without trailing zeros in the fraction. */
export function timeText(date: Date): string {
  return date.toISOString().replace(/\.?0+Z$/, 'Z');
}

export async function issue(
  inputs: Inputs<IssuanceFields> & { readonly set_authority_key_id?: boolean },
  identity: CertificateRequest,
  issuer?: Issuer,
): Promise<Results<IssuanceFields>> {
  if (inputs.is_ca_certificate && Object.values(identity.subject).every((part) => part === undefined)) {
    throw new ArgumentError('is_ca_certificate', 'CA without a subject', 'Give the subject a common_name.');
  }
  const subjectKeyId = inputs.is_ca_certificate || inputs.set_subject_key_id ? await keyIdOf(identity.key) : undefined;
  if (inputs.set_authority_key_id && !subjectKeyId) {
    throw new ArgumentError('set_authority_key_id', 'No key id to repeat', 'Set set_subject_key_id too.');
  }
  const notBefore = new Date();
  const notAfter = new Date(notBefore.getTime() + inputs.validity_period_hours * hourMs);
  if (!(notAfter.getUTCFullYear() <= 9999)) {
    throw new ArgumentError('validity_period_hours', 'Validity too long', 'It must end by the year 9999.');
  }
  const { signCertificate } = await import('../x509/index.ts');
  const certificate = await signCertificate(
    {
      ...identity,
      notBefore,
      notAfter,
      usages: inputs.allowed_uses.filter(isUsage),
      isCa: inputs.is_ca_certificate,
      maxPathLength: maxPathLengthOf(inputs),
      subjectKeyId,
      authorityKeyId: inputs.set_authority_key_id ? subjectKeyId : undefined,
    },
    issuer,
  );
  return {
    id: String(certificate.serialNumber),
    cert_pem: certificate.pem,
    validity_start_time: timeText(notBefore),
    validity_end_time: timeText(notAfter),
    ready_for_renewal: inputs.early_renewal_hours >= inputs.validity_period_hours,
  };
}
