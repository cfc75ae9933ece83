import {
  isKubernetesError,
  KubernetesClient,
  type ClientOptions,
  type Method,
} from '@clusterkit/providers-core/kubernetes';
import type { Credentials } from '../credentials/credentials.ts';
import { administrator, issueClientCertificate, requireFile } from '../credentials/kubeconfig.ts';
import { DAY_MS } from '../spec/duration.ts';

export interface Member {
  readonly ID?: number;
  readonly name?: string;
  readonly isLearner?: boolean;
}

/** For calls that are repeated until they succeed. */
export const PROBE = { timeoutMs: 5000, retries: 0 } as const;

/** k3s names a member after its node, with a random suffix. */
export function isMemberOf(member: Member, node: string): boolean {
  return member.name?.replace(/-[\da-f]{8}$/, '') === node;
}

/** One server's Kubernetes API, and k3s's own endpoints beside it. */
export class ServerApi {
  private readonly url: string;
  private readonly credentials: Credentials;
  private readonly options: ClientOptions;
  private readonly supervisors = new Map<string, KubernetesClient>();
  private admin: Promise<KubernetesClient> | undefined;

  constructor(url: string, credentials: Credentials, options: ClientOptions) {
    this.url = url;
    this.credentials = credentials;
    this.options = options;
  }

  kubernetes(): Promise<KubernetesClient> {
    return (this.admin ??= issueClientCertificate(this.credentials.files, administrator, DAY_MS).then((login) =>
      this.client(login),
    ));
  }

  /** Throws unless the server is ready. */
  async ready(): Promise<void> {
    await (await this.kubernetes()).text('GET', '/readyz', PROBE);
  }

  /** Of `kube-system`, which no other cluster shares. */
  async clusterUid(): Promise<string | undefined> {
    return (await (await this.kubernetes()).request('GET', '/api/v1/namespaces/kube-system')).metadata.uid;
  }

  /** `nextPassword` is tried too, since a rotation may have reached the server. */
  async members(nextPassword: string): Promise<Member[]> {
    const text = await this.supervisor('GET', '/db/info').catch((error: unknown) => {
      if (!isKubernetesError(error, 401) && !isKubernetesError(error, 403)) throw error;
      return this.supervisor('GET', '/db/info', undefined, nextPassword);
    });
    const { members = [] } = JSON.parse(text) as { members?: Member[] };
    // When etcd is slow to answer, older releases list the server alone, without an ID.
    if (members.some(({ ID }) => ID === undefined)) throw new Error('etcd did not list its members in time.');
    return members;
  }

  /** What `k3s token rotate` sends. The command would show both tokens in its arguments. */
  async rotateToken(newToken: string): Promise<void> {
    await this.supervisor('PUT', '/v1-k3s/token', { newToken });
  }

  close(): void {
    void this.admin?.then(
      (client) => client.close(),
      () => undefined,
    );
    for (const client of this.supervisors.values()) client.close();
  }

  private supervisor(
    method: Method,
    path: string,
    body?: object,
    password: string = this.credentials.serverPassword,
  ): Promise<string> {
    if (!this.supervisors.has(password)) this.supervisors.set(password, this.client({ username: 'server', password }));
    return this.supervisors.get(password)!.text(method, path, body ? { body } : PROBE);
  }

  private client(login: object): KubernetesClient {
    const certificateAuthority = requireFile(this.credentials.files, 'server-ca.crt');
    return new KubernetesClient(
      { server: this.url, serverName: 'localhost', certificateAuthority, ...login },
      this.options,
    );
  }
}
