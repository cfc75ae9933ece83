import { KubernetesClient } from '@clusterkit/providers-core/kubernetes';
import type { Daemon } from './daemon.ts';
import type { Datastore } from './datastore.ts';
import { checkKubeletFlags, runKubelet } from './kubelet.ts';
import { checkAuthority, parseToken } from './tokens.ts';

export interface Joined {
  readonly datastore: Datastore;
  readonly critical: Record<string, string>;
}

async function ask(target: ConstructorParameters<typeof KubernetesClient>[0], path: string): Promise<string> {
  const client = new KubernetesClient(target);
  return client.text('GET', path, { retries: 0, timeoutMs: 5000 }).finally(() => client.close());
}

/** Over real HTTPS: fetches the CA, holds it to the token's hash, then verifies the server by it and logs in. */
export async function contactServer(daemon: Daemon, usualUser: string, path: string): Promise<Joined> {
  const [server, text] = [daemon.settings.one('server'), daemon.settings.one('token')];
  if (!text) throw new Error('--token is required');
  if (!server?.startsWith('https://') || !URL.canParse(server)) throw new Error(`Invalid server url: ${server}`);
  const token = parseToken(text);
  return daemon.retry('Failed to validate connection to cluster', async () => {
    const certificateAuthority = await ask({ server, insecure: true }, '/cacerts');
    checkAuthority(token, certificateAuthority);
    const login = { username: token.user ?? usualUser, password: token.password };
    const { id, critical } = JSON.parse(await ask({ server, certificateAuthority, ...login }, path));
    if (!token.hash) daemon.log('warning', 'Cluster CA certificate is not trusted, and the token has no CA hash');
    return { datastore: daemon.machine.lab.datastores.get(id), critical };
  });
}

export async function runAgent(daemon: Daemon): Promise<void> {
  checkKubeletFlags(daemon);
  const { datastore } = await contactServer(daemon, 'node', '/v1-k3s/config');
  daemon.machine.write(daemon.data('agent/server-ca.crt'), datastore.bootstrap.files['server-ca.crt']);
  await runKubelet(daemon, datastore);
}
