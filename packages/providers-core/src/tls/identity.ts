import { isIP } from 'node:net';
import type { KeyObject } from 'node:crypto';
import {
  blocks,
  computed,
  optional,
  optionalComputed,
  pathTo,
  required,
  shape,
  type Call,
  type Field,
  type Inputs,
} from '@clusterkit/graph/provider';
import type { Value } from '@clusterkit/hcl';
import type { CertificateRequest } from '../x509/index.ts';
import { algorithmOf, parsePrivateKey } from '../x509/keys.ts';
import { parseArgument, stateHash } from './material.ts';

/** Version 3 stored a hash in place of each PEM text. Putting the same text there changes nothing. */
function isOtherPem(prior: Value, planned: Value): boolean {
  if (prior.kind !== 'string' || planned.kind !== 'string') return true;
  return prior.value !== stateHash(Buffer.from(planned.value.trim()));
}

export const pemArgument = required(shape.string, { replace: isOtherPem });
export const keyArgument = required(shape.string, { replace: isOtherPem, sensitive: true });

/** Up to version 3 the configuration stated the key's algorithm. Since then it is read from the key. */
export function algorithmField(admitsVersion3: boolean): Field<string | null, string, 'either'> {
  const field = admitsVersion3 ? optionalComputed(shape.string) : computed(shape.string);
  return field as Field<string | null, string, 'either'>;
}

export function checkedAlgorithm(argument: string, stated: string | null, key: KeyObject, call: Call): string {
  const actual = algorithmOf(key);
  if (stated !== null && stated !== actual) {
    const detail = `The key is ${actual}, and is used as such. Remove ${argument}.`;
    call.report({ severity: 'warning', summary: `Skipped ${argument}`, detail, path: pathTo(argument) });
  }
  return stated ?? actual;
}

const part = optional(shape.string);
const isAscii = (text: string): boolean => Buffer.byteLength(text) === text.length;
const dnsName = shape.checked(shape.string, (name) => (isAscii(name) ? undefined : 'must be ASCII, so use Punycode'));
const address = shape.checked(shape.string, (text) =>
  isIP(text) === 0 || text.includes('%') ? 'must be an IP address' : undefined,
);
const uri = shape.checked(shape.string, (text) => (/^[!-~]+$/.test(text) ? undefined : 'must be a URI in ASCII'));

export const identityFields = {
  private_key_pem: keyArgument,
  dns_names: optional(shape.list(dnsName), { replace: true }),
  ip_addresses: optional(shape.list(address), { replace: true }),
  uris: optional(shape.list(uri), { replace: true }),
  subject: blocks(
    {
      common_name: part,
      country: part,
      email_address: part,
      locality: part,
      organization: part,
      organizational_unit: part,
      postal_code: part,
      province: part,
      serial_number: part,
      street_address: optional(shape.list(shape.string)),
    },
    { maxItems: 1, replace: (prior, planned) => subjectsDiffer(prior, planned) },
  ),
};

/** Version 3 stored a part that was left out as empty, where later versions store null. */
function subjectsDiffer(prior: Value, planned: Value): boolean {
  if (!planned.whollyKnown) return true;
  const { shape: subjects } = identityFields.subject;
  const text = (value: Value): string =>
    JSON.stringify(value.kind === 'null' ? [] : subjects.decode(value), (key, part: string | string[] | null) =>
      key !== '' && part?.length === 0 ? null : part,
    );
  return text(prior) !== text(planned);
}

export function identityOf(inputs: Inputs<typeof identityFields>): CertificateRequest {
  const [subject] = inputs.subject;
  return {
    key: parseArgument('private_key_pem', inputs.private_key_pem, parsePrivateKey),
    dnsNames: inputs.dns_names ?? [],
    ipAddresses: inputs.ip_addresses ?? [],
    uris: inputs.uris ?? [],
    subject: {
      commonName: subject?.common_name || undefined,
      serialNumber: subject?.serial_number || undefined,
      country: subject?.country ?? undefined,
      emailAddress: subject?.email_address ?? undefined,
      locality: subject?.locality ?? undefined,
      organization: subject?.organization ?? undefined,
      organizationalUnit: subject?.organizational_unit ?? undefined,
      postalCode: subject?.postal_code ?? undefined,
      province: subject?.province ?? undefined,
      streetAddress: subject?.street_address ?? undefined,
    },
  };
}
