import { createHash, X509Certificate } from 'node:crypto';
import { expect, test } from 'vitest';
import { project } from '../../../../test/cli.ts';
import { generateKey, parseCertificate, privateKeyPem } from '../../src/x509/index.ts';
import { applied, attempt, pinned, stateWith } from './scene.ts';

const key = 'resource "tls_private_key" "a" { algorithm = "ECDSA" }\n';
const certificate = (body: string, pem = 'tls_private_key.a.private_key_pem') => `
  resource "tls_self_signed_cert" "a" {
    private_key_pem       = ${pem}
    validity_period_hours = 10
    subject { common_name = "ca" }
    ${body}
  }`;

const version3 = `${key}
  ${certificate(`
    key_algorithm     = "ECDSA"
    is_ca_certificate = true
    allowed_uses      = ["critical", "keyCertSign"]`)}
  resource "tls_cert_request" "a" {
    key_algorithm   = "RSA"
    private_key_pem = tls_private_key.a.private_key_pem
    subject { common_name = "user" }
  }
  resource "tls_locally_signed_cert" "a" {
    cert_request_pem      = tls_cert_request.a.cert_request_pem
    ca_key_algorithm      = "ECDSA"
    ca_private_key_pem    = tls_private_key.a.private_key_pem
    ca_cert_pem           = tls_self_signed_cert.a.cert_pem
    validity_period_hours = 1
    allowed_uses          = ["client_auth"]
  }`;

test.each(['', pinned('tls', '~> 3.1'), pinned('tls', '>= 2')])(
  'the shape of version 3 works under %j',
  async (pin) => {
    const { cwd, state, text } = await applied(pin + version3);
    expect(text).toContain('does not get "critical", "keyCertSign"');
    expect(text).toContain('Skipped key_algorithm');
    const ca = new X509Certificate(state['tls_self_signed_cert.a'].cert_pem);
    const user = new X509Certificate(state['tls_locally_signed_cert.a'].cert_pem);
    expect(ca.ca && user.checkIssued(ca) && user.verify(ca.publicKey)).toBe(true);
    expect((await applied(pin + version3, cwd)).text).toContain('No changes');
  },
);

test.each([
  ['allowed_uses = []\nkey_algorithm = "ECDSA"', 'key_algorithm'],
  ['allowed_uses = ["keyCertSign"]', 'allowed_uses[0] must be one of'],
])('version 4 refuses %j', async (body, message) => {
  const { code, text } = await attempt(pinned('tls', '~> 4.0') + key + certificate(body));
  expect([code, text]).toEqual([1, expect.stringContaining(message)]);
  expect(text).not.toContain('Creating');
});

test('a certificate that version 3 stored is kept, unless its key has changed', async () => {
  const pems = await Promise.all([1, 2].map(async () => privateKeyPem(await generateKey({ algorithm: 'ED25519' }))));
  const stored = {
    id: '1',
    cert_pem: 'kept',
    private_key_pem: createHash('sha1').update(pems[0]!.trim()).digest('hex'),
    key_algorithm: 'ED25519',
    allowed_uses: [],
    validity_period_hours: 10,
    validity_end_time: '2200-01-01T00:00:00.123456789+02:00',
    ready_for_renewal: false,
    is_ca_certificate: null,
    subject: [{ common_name: 'ca', country: '', organization: '', street_address: [] }],
  };
  const kept = await Promise.all(
    pems.map(async (pem) => {
      const cwd = project({ 'terraform.tfstate': stateWith([['tls_self_signed_cert', 0, stored]]) });
      const { state } = await applied(certificate('allowed_uses = []', JSON.stringify(pem)), cwd);
      return state['tls_self_signed_cert.a'].cert_pem === 'kept';
    }),
  );
  expect(kept).toEqual([true, false]);
});

test('a certificate is renewed once it is within early_renewal_hours of its end', async () => {
  const source = (hours: number) => key + certificate(`allowed_uses = []\nearly_renewal_hours = ${hours}`);
  const { cwd } = await applied(source(0));
  expect((await applied(source(9), cwd)).text).toContain('0 added, 1 changed');
  expect((await applied(source(10), cwd)).text).toContain('1 added, 0 changed, 1 destroyed');
  expect((await applied(source(10), cwd)).text).toContain('1 added, 0 changed, 1 destroyed');
});

test('a max_path_length of 0 is in the certificate', async () => {
  const { state } = await applied(
    key + certificate('allowed_uses = []\nis_ca_certificate = true\nmax_path_length = 0'),
  );
  expect(parseCertificate(state['tls_self_signed_cert.a'].cert_pem).constraints?.maxPathLength).toBe(0);
});
