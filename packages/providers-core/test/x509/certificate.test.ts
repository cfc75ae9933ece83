import { createPublicKey } from 'node:crypto';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import * as x509 from '../../src/x509/index.ts';

const validity = { notBefore: new Date('2020-01-02T03:04:05Z'), notAfter: new Date('2050-01-01T00:00:00Z') };
const specs: x509.KeySpec[] = [
  { algorithm: 'RSA', bits: 1024 },
  { algorithm: 'ECDSA', curve: 'P224' },
  { algorithm: 'ECDSA', curve: 'P521' },
  { algorithm: 'ED25519' },
];
const key = await x509.generateKey({ algorithm: 'ED25519' });
const plain = { ...validity, subject: { commonName: 'a' }, key, usages: [] };

describe.each(specs)('%o', (spec) => {
  test('a CA signs what node:crypto verifies', async () => {
    const caKey = await x509.generateKey(spec);
    const ca = await x509.createCertificate({ ...plain, key: caKey, usages: ['cert_signing'], isCa: true });
    const leaf = await x509.createCertificate(
      { ...plain, subject: { commonName: 'b' }, key: createPublicKey(key), usages: ['client_auth'] },
      { certificate: ca, key: caKey },
    );
    expect([ca.x509.ca, leaf.x509.ca]).toEqual([true, false]);
    expect(leaf.x509.checkIssued(ca.x509) && leaf.x509.verify(ca.x509.publicKey)).toBe(true);
    expect(leaf.x509.keyUsage).toEqual(['1.3.6.1.5.5.7.3.2']);
    expect([leaf.x509.validFrom, leaf.x509.validTo]).toEqual(['Jan  2 03:04:05 2020 GMT', 'Jan  1 00:00:00 2050 GMT']);
    expect(leaf).toMatchObject(validity);
    expect(ca.subjectKeyId).toEqual(x509.keyId(caKey));
    expect(leaf.x509.raw.includes(x509.keyId(caKey))).toBe(true);
  });

  test('a key survives each of its forms', async () => {
    const made = await x509.generateKey(spec);
    const forms = [x509.privateKeyPem(made), x509.privateKeyPem(made, 'pkcs8'), x509.opensshPrivateKey(made)];
    for (const form of forms.filter((text) => text !== undefined)) {
      const saved = `\uFEFF${form.trimEnd().replaceAll('\n', '\r\n')}`;
      expect(x509.privateKeyPem(x509.parseOpensshPrivateKey(saved))).toBe(forms[0]);
    }
  });
});

test('names and addresses survive a request and a certificate', async () => {
  const part = fc.string({ unit: 'grapheme', minLength: 1, maxLength: 150 });
  const addresses = fc.array(fc.oneof(fc.ipV4(), fc.ipV6()));
  await fc.assert(
    fc.asyncProperty(part, fc.array(fc.domain()), addresses, async (commonName, dnsNames, ipAddresses) => {
      const { pem } = await x509.createCertificateRequest({ key, subject: { commonName }, dnsNames, ipAddresses });
      const certificate = await x509.createCertificate({ ...plain, ...x509.parseCertificateRequest(pem), key });
      expect(certificate).toMatchObject({ subject: { commonName: [commonName] }, dnsNames });
      for (const address of ipAddresses) expect(certificate.x509.checkIP(address)).toBe(address);
    }),
    { seed: 1, numRuns: 40 },
  );
});

test.each<[Partial<x509.CertificateSpec>, string]>([
  [{ ipAddresses: ['10.0.0'] }, 'IP address'],
  [{ dnsNames: ['é.test'] }, 'ASCII'],
  [{ maxPathLength: 1 }, 'Only a CA'],
  [{ notAfter: new Date('+010000-01-01') }, '9999'],
])('refuses %o', async (change, message) => {
  await expect(x509.createCertificate({ ...plain, ...change })).rejects.toThrow(message);
});

test('refuses a key that is not the issuer’s', async () => {
  const issuer = { certificate: await x509.createCertificate(plain), key: await x509.generateKey(specs[3]!) };
  await expect(x509.createCertificate(plain, issuer)).rejects.toThrow('does not belong');
});

test('refuses an encrypted key without asking for its passphrase', () => {
  const pem = key.export({ format: 'pem', type: 'pkcs8', cipher: 'aes-128-cbc', passphrase: 'secret' }).toString();
  expect(() => x509.parsePrivateKey(pem)).toThrow('unencrypted');
});
