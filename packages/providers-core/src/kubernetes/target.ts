import { KubernetesError } from './error.ts';

/** A program that prints an ExecCredential, as in a kubeconfig. */
export interface ExecPlugin {
  /** Such as `client.authentication.k8s.io/v1`. */
  readonly apiVersion: string;
  readonly command: string;
  readonly args?: readonly string[];
  readonly env?: ReadonlyMap<string, string>;
  readonly provideClusterInfo?: boolean;
}

/** Certificates and keys are PEM text. */
export interface Credential {
  readonly clientCertificate?: string;
  readonly clientKey?: string;
  readonly token?: string;
}

/** One API server and one way to log in. Nothing has a default, so no request can reach a cluster by accident. */
export interface KubernetesTarget extends Credential {
  /** Such as `https://10.0.0.1:6443`. It may have a path. */
  readonly server: string;
  /** The only roots that are trusted. Without it, the system's are. */
  readonly certificateAuthority?: string;
  /** The name to verify, when it is not the host of `server`. */
  readonly serverName?: string;
  /** Turns off verification of the server. Only for a user who asks for it by name. */
  readonly insecure?: boolean;
  readonly username?: string;
  readonly password?: string;
  readonly exec?: ExecPlugin;
  /** Gives a token that is valid now, in place of `token`. */
  readonly renewToken?: () => Promise<string>;
  /** For objects that name none. */
  readonly namespace?: string;
}

/** The URL of a target's server. As with kubectl, a bare `host:port` means https. Throws if the target is unsound. */
export function serverUrl(target: KubernetesTarget): URL {
  const { server } = target;
  if (server.trim() === '') throw new KubernetesError('The address of the Kubernetes API server is empty.');
  const address = server.includes('://') ? server : `https://${server}`;
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (url?.protocol !== 'https:' || url.username || url.password || url.search || url.hash) {
    throw new KubernetesError('The address of the Kubernetes API server must be like https://HOST:PORT.');
  }
  if (!target.clientCertificate !== !target.clientKey) {
    throw new KubernetesError('A client certificate and its key must be given together.');
  }
  if (target.insecure && target.certificateAuthority) {
    throw new KubernetesError('A CA certificate cannot be given when verification is turned off. Remove one of them.');
  }
  return url;
}
