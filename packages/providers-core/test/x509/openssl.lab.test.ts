import { execFileSync } from 'node:child_process';
import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { project } from '../../../../test/cli.ts';
import { program } from '../../../../test/lab/programs.ts';
import * as x509 from '../../src/x509/index.ts';

const specs: x509.KeySpec[] = [
  { algorithm: 'RSA', bits: 2048 },
  { algorithm: 'ECDSA', curve: 'P256' },
  { algorithm: 'ECDSA', curve: 'P384' },
  { algorithm: 'ECDSA', curve: 'P521' },
  { algorithm: 'ED25519' },
];
const validity = { notBefore: new Date(Date.now() - 60_000), notAfter: new Date('2126-01-01T00:00:00Z') };

function run(name: string, cwd: string, args: string, ...more: string[]) {
  return execFileSync(program(name), [...args.split(' '), ...more], { cwd, encoding: 'utf8', stdio: 'pipe' });
}

test.each(specs)('openssl verifies a strict chain and a request: %o', async (spec) => {
  const [rootKey, middleKey, key] = await Promise.all([1, 2, 3].map(() => x509.generateKey(spec)));
  const authority = { ...validity, usages: ['cert_signing'], isCa: true } as const;
  const root = await x509.createCertificate({ ...authority, subject: { commonName: 'root' }, key: rootKey! });
  const middle = await x509.createCertificate(
    { ...authority, subject: { commonName: 'middle' }, key: middleKey!, maxPathLength: 0 },
    { certificate: root, key: rootKey! },
  );
  const identity = { subject: { commonName: 'é' }, key: key!, dnsNames: ['a.test'], ipAddresses: ['2001:db8::1'] };
  const leaf = await x509.createCertificate(
    { ...validity, ...identity, usages: ['digital_signature', 'server_auth'] },
    { certificate: middle, key: middleKey! },
  );
  const request = await x509.createCertificateRequest(identity);
  const cwd = project({ root: root.pem, middle: middle.pem, leaf: leaf.pem, request: request.pem });

  const verify = 'verify -x509_strict -CAfile root -untrusted middle -verify_hostname a.test -verify_ip 2001:db8::1';
  expect(run('openssl', cwd, `${verify} -purpose sslserver leaf`)).toBe('leaf: OK\n');
  expect(() => run('openssl', cwd, `${verify} -purpose sslclient leaf`)).toThrow(/purpose/);
  expect(run('openssl', cwd, 'x509 -in middle -noout -text')).toContain('CA:TRUE, pathlen:0');
  expect(run('openssl', cwd, 'req -in request -verify -noout -text')).toContain('DNS:a.test');
});

test('signs under a CA that openssl made, for a request that openssl made', async () => {
  const cwd = project();
  const subject = ['-subj', '/DC=test/CN=outside/O=é', '-utf8'];
  run('openssl', cwd, 'req -x509 -newkey rsa:2048 -sigopt rsa_padding_mode:pss -nodes -keyout key -out ca', ...subject);
  run('openssl', cwd, 'req -newkey ed25519 -nodes -keyout k -out csr -subj /CN=x -addext subjectAltName=IP:10.0.0.1');
  const read = (name: string) => readFileSync(join(cwd, name), 'utf8');
  const issuer = { certificate: x509.parseCertificate(read('ca')), key: x509.parsePrivateKey(read('key')) };
  const request = x509.parseCertificateRequest(read('csr'));
  const leaf = await x509.createCertificate({ ...validity, ...request, usages: [] }, issuer);

  expect(issuer.certificate.signatureAlgorithm).toBe('SHA256-RSAPSS');
  const folder = project({ ca: read('ca'), leaf: leaf.pem });
  expect(run('openssl', folder, 'verify -CAfile ca -verify_ip 10.0.0.1 leaf')).toBe('leaf: OK\n');
});

test.each(specs)('ssh-keygen reads our keys and we read its keys: %o', async (spec) => {
  const key = await x509.generateKey(spec);
  const cwd = project({ key: x509.opensshPrivateKey(key)! });
  chmodSync(join(cwd, 'key'), 0o600);
  const { line, sha256, md5 } = x509.opensshPublicKey(key)!;
  expect(run('ssh-keygen', cwd, '-y -f key')).toBe(line);
  expect(run('ssh-keygen', cwd, '-l -f key')).toContain(sha256);
  expect(run('ssh-keygen', cwd, '-l -E md5 -f key')).toContain(md5);

  // Changing the comment makes ssh-keygen write the key anew.
  run('ssh-keygen', cwd, '-c -C comment -f key');
  expect(x509.parseOpensshPrivateKey(readFileSync(join(cwd, 'key'), 'utf8')).equals(key)).toBe(true);
});
