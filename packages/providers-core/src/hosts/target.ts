export interface Endpoint {
  readonly host: string;
  readonly port: number;
}

export interface Login extends Endpoint {
  readonly user: string;
  readonly password?: string;
  /** In OpenSSH's format or in PEM. */
  readonly privateKey?: string;
  readonly passphrase?: string;
  /** The public keys that the host may show, one a line. Without any, the first key that it shows is remembered. */
  readonly hostKey?: string;
  /** The machine resources that the address came from. Deleting one of them forgets the remembered key. */
  readonly suppliers?: readonly string[];
}

export interface Agent {
  readonly socket: string;
  /** The key to try first: its comment, or a public key. */
  readonly preferred?: readonly string[];
  /** Lets commands on the host use the agent too. */
  readonly forward?: boolean;
}

export interface HttpProxy extends Endpoint {
  readonly user?: string;
  readonly password?: string;
}

export interface SshTarget extends Login {
  readonly agent?: Agent;
  readonly bastion?: Login;
  /** Carries the first hop, by CONNECT. */
  readonly proxy?: HttpProxy;
  /** How long to wait for a host that does not answer, or does not accept the login yet. */
  readonly timeoutMs: number;
}

export function endpointText({ host, port }: Endpoint): string {
  return host.includes(':') ? `[${host}]:${port}` : `${host}:${port}`;
}

/** A failure to connect that waiting cannot mend. */
export class LastingError extends Error {}
