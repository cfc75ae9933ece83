import { computed, defineResource, pathTo, shape, type Defined } from '@clusterkit/graph/provider';
import { repeatingLast } from '@clusterkit/hcl/internal';
import type { Certificate } from '../x509/index.ts';
import { parsePrivateKey } from '../x509/keys.ts';
import { algorithmField, checkedAlgorithm, identityFields, identityOf, keyArgument, pemArgument } from './identity.ts';
import { allowedUsesField, flag, issuanceFields, issue, planIssuance, readRenewal } from './issuance.ts';
import { parseArgument, stateHash } from './material.ts';

export function certRequest(admitsVersion3: boolean): Defined<'managed', unknown> {
  return defineResource({
    residence: 'state',
    schema: {
      ...identityFields,
      key_algorithm: algorithmField(admitsVersion3),
      id: computed(shape.string),
      cert_request_pem: computed(shape.string),
    },
    async create(inputs, call) {
      const { createCertificateRequest } = await import('../x509/index.ts');
      const identity = identityOf(inputs);
      const { pem, der } = await createCertificateRequest(identity);
      const key_algorithm = checkedAlgorithm('key_algorithm', inputs.key_algorithm, identity.key, call);
      return { id: stateHash(der), cert_request_pem: pem, key_algorithm };
    },
  });
}

export function selfSignedCert(admitsVersion3: boolean): Defined<'managed', unknown> {
  return defineResource({
    residence: 'state',
    schema: {
      ...identityFields,
      ...issuanceFields,
      allowed_uses: allowedUsesField(admitsVersion3),
      key_algorithm: algorithmField(admitsVersion3),
      set_authority_key_id: flag,
    },
    plan: planIssuance,
    read: readRenewal,
    async create(inputs, call) {
      const identity = identityOf(inputs);
      const key_algorithm = checkedAlgorithm('key_algorithm', inputs.key_algorithm, identity.key, call);
      return { ...(await issue(inputs, identity)), key_algorithm };
    },
  });
}

export function locallySignedCert(admitsVersion3: boolean): Defined<'managed', unknown> {
  const readKey = repeatingLast(parsePrivateKey);
  let readCertificate: ((pem: string) => Certificate) | undefined;
  return defineResource({
    residence: 'state',
    schema: {
      ...issuanceFields,
      allowed_uses: allowedUsesField(admitsVersion3),
      ca_key_algorithm: algorithmField(admitsVersion3),
      cert_request_pem: pemArgument,
      ca_cert_pem: pemArgument,
      ca_private_key_pem: keyArgument,
    },
    plan: planIssuance,
    read: readRenewal,
    async create(inputs, call) {
      const { parseCertificate, parseCertificateRequest } = await import('../x509/index.ts');
      const request = parseArgument('cert_request_pem', inputs.cert_request_pem, parseCertificateRequest);
      readCertificate ??= repeatingLast(parseCertificate);
      const certificate = parseArgument('ca_cert_pem', inputs.ca_cert_pem, readCertificate);
      const key = parseArgument('ca_private_key_pem', inputs.ca_private_key_pem, readKey);
      if (!certificate.constraints?.isCa) {
        const detail = 'Programs will refuse what it signs. Set is_ca_certificate on it.';
        call.report({ severity: 'warning', summary: 'The issuer is not a CA', detail, path: pathTo('ca_cert_pem') });
      }
      // The real provider does not carry an email address over from the request.
      const identity = { ...request, subject: { ...request.subject, emailAddress: undefined } };
      const ca_key_algorithm = checkedAlgorithm('ca_key_algorithm', inputs.ca_key_algorithm, key, call);
      return { ...(await issue(inputs, identity, { certificate, key })), ca_key_algorithm };
    },
  });
}
