import { kubeconfigFor, stringifyKubeconfig } from '@clusterkit/providers-core/kubernetes';
import { signCertificate, generateKey, privateKeyPem } from '@clusterkit/providers-core/x509';
import { BACKDATING_MS, bundleOf, issuerOf, signedBy, type AuthorityFiles } from './authorities.ts';

export interface Identity {
  readonly user: string;
  readonly groups?: readonly string[];
}

export interface ClientCredential {
  readonly clientCertificate: string;
  readonly clientKey: string;
}

export interface KubeconfigOptions extends ClientCredential {
  readonly files: AuthorityFiles;
  readonly endpoint: string;
  readonly name: string;
  /** Names the user's entry and the context. `name` by default. */
  readonly context?: string;
}

export const administrator: Identity = { user: 'system:admin', groups: ['system:masters'] };

export function requireFile(files: AuthorityFiles, name: string): string {
  const text = files.get(name);
  if (!text) throw new Error(`The CA files lack ${name}.`);
  return text;
}

/** The certificate comes with its CA, so a server that has another CA under the same root accepts it too. */
export async function issueClientCertificate(
  files: AuthorityFiles,
  { user, groups = [] }: Identity,
  validityMs: number,
): Promise<ClientCredential> {
  const issuer = issuerOf({
    certificate: requireFile(files, 'client-ca.crt'),
    key: requireFile(files, 'client-ca.key'),
  });
  const key = await generateKey({ algorithm: 'ECDSA', curve: 'P256' });
  const now = Date.now();
  const { pem } = await signCertificate(
    {
      subject: { commonName: user, organization: groups },
      key,
      usages: ['digital_signature', 'client_auth'],
      notBefore: new Date(now - BACKDATING_MS),
      notAfter: new Date(now + validityMs),
    },
    issuer,
  );
  return { clientCertificate: pem + issuer.certificate.pem, clientKey: privateKeyPem(key) };
}

/** Whether the present client CA issued the certificate, and it has more than `marginMs` left. */
export function isFresh(clientCertificate: string, files: AuthorityFiles, marginMs: number): boolean {
  const certificate = bundleOf(clientCertificate)[0]!;
  const issuer = bundleOf(requireFile(files, 'client-ca.crt'))[0]!;
  return certificate.notAfter.getTime() - Date.now() > marginMs && signedBy(certificate, issuer);
}

export function renderKubeconfig(options: KubeconfigOptions): Promise<string> {
  const { files, endpoint: server, name, context = name, clientCertificate, clientKey } = options;
  const certificateAuthority = requireFile(files, 'server-ca.crt');
  const config = kubeconfigFor({ server, certificateAuthority, clientCertificate, clientKey }, context);
  return stringifyKubeconfig({
    ...config,
    clusters: config.clusters.map((entry) => ({ ...entry, name })),
    contexts: [{ name: context, context: { cluster: name, user: context } }],
  });
}
