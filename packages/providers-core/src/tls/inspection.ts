import { createHash } from 'node:crypto';
import {
  ArgumentError,
  computed,
  defineDataSource,
  optional,
  shape,
  type Environment,
  type Operation,
} from '@clusterkit/graph/provider';
import { urlShape } from '../url.ts';
import type { Certificate } from '../x509/index.ts';
import { timeText } from './issuance.ts';
import { parseArgument, stateHash } from './material.ts';

const summaryShape = shape.object({
  signature_algorithm: shape.string,
  public_key_algorithm: shape.string,
  serial_number: shape.string,
  is_ca: shape.bool,
  max_path_length: shape.integer,
  version: shape.integer,
  issuer: shape.string,
  subject: shape.string,
  not_before: shape.string,
  not_after: shape.string,
  sha1_fingerprint: shape.string,
  cert_pem: shape.string,
});
type Summary = ReturnType<typeof summaryShape.decode>;

const keyNames: Readonly<Record<string, string>> = { rsa: 'RSA', dsa: 'DSA', ec: 'ECDSA', ed25519: 'Ed25519' };

/** The id depends on the order of these attributes. Go prints an algorithm that it does not know as 0. */
function summarize(certificate: Certificate): Summary {
  const { constraints, x509 } = certificate;
  return {
    signature_algorithm: certificate.signatureAlgorithm ?? '0',
    public_key_algorithm: keyNames[x509.publicKey.asymmetricKeyType ?? ''] ?? '0',
    serial_number: String(certificate.serialNumber),
    is_ca: constraints?.isCa ?? false,
    max_path_length: constraints ? (constraints.maxPathLength ?? -1) : 0,
    version: certificate.version,
    issuer: certificate.issuerText,
    subject: certificate.subjectText,
    not_before: timeText(certificate.notBefore),
    not_after: timeText(certificate.notAfter),
    sha1_fingerprint: createHash('sha1').update(x509.raw).digest('hex'),
    cert_pem: certificate.pem,
  };
}

/** The real provider hashes the list as Go prints it. */
function idOf(summaries: readonly Summary[]): string {
  const printed = summaries.map((summary) => Object.values(summary).map((value) => JSON.stringify(value)));
  return stateHash(Buffer.from(`[${printed.map((values) => `{${values.join(' ')}}`).join(' ')}]`));
}

async function download(url: URL, verify: boolean, { client, signal }: Operation<Environment>): Promise<Buffer[]> {
  const [{ peerCertificates }, { redactUrls }] = await Promise.all([
    import('./peer.ts'),
    import('@clusterkit/artifacts'),
  ]);
  try {
    return await peerCertificates(url, { verify, env: client, signal });
  } catch (error) {
    const detail = `Asking ${url.host} failed: ${redactUrls((error as Error).message)}.`;
    throw new ArgumentError('url', 'Cannot fetch the certificates', detail);
  }
}

export const certificateDataSource = defineDataSource({
  schema: {
    url: optional(urlShape(['https', 'tls'])),
    content: optional(shape.string),
    verify_chain: optional(shape.bool, { conflictsWith: ['content'] }),
    id: computed(shape.string),
    certificates: computed(shape.list(summaryShape)),
  },
  exactlyOneOf: ['url', 'content'],
  async read({ url, content, verify_chain }, operation: Operation<Environment>) {
    const { parseCertificate } = await import('../x509/index.ts');
    const verify = verify_chain ?? true;
    const chain =
      url === null
        ? [parseArgument('content', content ?? '', parseCertificate)]
        : (await download(new URL(url), verify, operation)).map(parseCertificate);
    const certificates = chain.map(summarize).reverse();
    return { id: idOf(certificates), certificates, verify_chain: verify };
  },
});
