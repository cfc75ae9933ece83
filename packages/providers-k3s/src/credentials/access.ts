import { placeOf } from '../host/layout.ts';
import { Logins, type Surroundings } from '../host/login.ts';
import { DAY_MS } from '../spec/duration.ts';
import { serverUrl } from '../spec/network.ts';
import { nodesOf, sshOf, withDefaults, type ClusterSpec } from '../spec/spec.ts';
import type { AuthorityFiles } from './authorities.ts';
import { administrator, isFresh, issueClientCertificate, type ClientCredential } from './kubeconfig.ts';

export const ADMIN_RENEWAL_MS = 30 * DAY_MS;

/** Where clients reach the API. `earlier` stays for as long as it is one of the servers. */
export function apiEndpoint(spec: ClusterSpec, surroundings: Surroundings, earlier?: string): string {
  const cluster = withDefaults(spec);
  const logins = new Logins(surroundings);
  const urls = nodesOf({ servers: cluster.servers }).map((node) => {
    const host = cluster.apiHost ?? logins.address(node.host, sshOf(cluster, node));
    return serverUrl(host, placeOf(cluster, node).apiPort);
  });
  return urls.find((url) => url === earlier) ?? urls[0]!;
}

/** An administrator's certificate for a year, unless the earlier one is still good. */
export async function adminCredential(files: AuthorityFiles, earlier?: ClientCredential): Promise<ClientCredential> {
  if (earlier && isFresh(earlier.clientCertificate, files, ADMIN_RENEWAL_MS)) return earlier;
  return issueClientCertificate(files, administrator, 365 * DAY_MS);
}
