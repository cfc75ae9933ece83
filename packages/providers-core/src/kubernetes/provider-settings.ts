// How the helm and kubernetes providers are told where a cluster is.
import { delimiter, dirname, resolve } from 'node:path';
import {
  optional,
  required,
  shape,
  userPath,
  type Inputs,
  type ProviderContext,
} from '@clusterkit/graph/internal/provider';
import { mergeKubeconfig, parseKubeconfig, readSettingsFile, targetOf, type Kubeconfig } from './kubeconfig.ts';
import { serverUrl, type KubernetesTarget } from './target.ts';

export const execFields = {
  api_version: required(shape.string),
  command: required(shape.string),
  args: optional(shape.list(shape.string)),
  env: optional(shape.map(shape.string)),
};

export const connectionFields = {
  host: optional(shape.string),
  cluster_ca_certificate: optional(shape.string),
  tls_server_name: optional(shape.string),
  insecure: optional(shape.bool),
  client_certificate: optional(shape.string),
  client_key: optional(shape.string, { sensitive: true }),
  token: optional(shape.string, { sensitive: true }),
  username: optional(shape.string),
  password: optional(shape.string, { sensitive: true }),
  config_path: optional(shape.string),
  config_paths: optional(shape.list(shape.string)),
  config_context: optional(shape.string),
  config_context_auth_info: optional(shape.string),
  config_context_cluster: optional(shape.string),
  proxy_url: optional(shape.unimplemented(shape.string, 'Set HTTPS_PROXY instead')),
};

export type Connection = Partial<Inputs<typeof connectionFields>> & {
  readonly exec?: Inputs<typeof execFields> | null;
};

export type ClusterSurroundings = Pick<ProviderContext, 'directory' | 'env' | 'tokenRenewals'>;

function kubeconfigPaths({ host, config_path, config_paths }: Connection, surroundings: ClusterSurroundings): string[] {
  const { env } = surroundings;
  // An address that came out empty must not turn into whatever cluster the environment names.
  const named = (host ?? config_path ?? config_paths ?? null) !== null;
  const paths = named
    ? [config_path, ...(config_paths ?? [])]
    : [env['KUBE_CONFIG_PATH'], ...(env['KUBE_CONFIG_PATHS']?.split(delimiter) ?? [])];
  return paths.flatMap((path) => (path ? userPath(path, surroundings) : []));
}

async function readKubeconfig(path: string): Promise<Kubeconfig> {
  const text = readSettingsFile(path, `the kubeconfig ${path}`);
  return withAbsolutePaths(await parseKubeconfig(text, path), dirname(path));
}

/** Each file's paths start from its own folder, which merging forgets. */
function withAbsolutePaths(config: Kubeconfig, folder: string): Kubeconfig {
  const isPath = (key: string, value: string): boolean =>
    /^(certificate-authority|client-certificate|client-key|tokenFile)$/.test(key) ||
    (key === 'command' && value.includes('/'));
  return JSON.parse(JSON.stringify(config), (key, value: unknown) =>
    typeof value === 'string' && value !== '' && isPath(key, value) ? resolve(folder, value) : value,
  ) as Kubeconfig;
}

async function storedTarget(
  given: Connection,
  surroundings: ClusterSurroundings,
): Promise<KubernetesTarget | undefined> {
  const { directory, env } = surroundings;
  const files = await Promise.all(kubeconfigPaths(given, surroundings).map(readKubeconfig));
  if (files.length === 0) return undefined;
  // As with kubectl, the first file that sets something wins.
  const merged = files.reduce((first, next) => mergeKubeconfig(first, mergeKubeconfig(next, first)));
  return targetOf(merged, {
    directory,
    context: given.config_context ?? env['KUBE_CTX'],
    user: given.config_context_auth_info ?? env['KUBE_CTX_AUTH_INFO'],
    cluster: given.config_context_cluster ?? env['KUBE_CTX_CLUSTER'],
  });
}

export async function resolveTarget(given: Connection, surroundings: ClusterSurroundings): Promise<KubernetesTarget> {
  const stored = await storedTarget(given, surroundings);
  const { exec } = given;
  // The KUBE_* variables fill in for arguments, but do not redirect a kubeconfig that the configuration names.
  const env = (given.config_path ?? given.config_paths ?? null) === null ? surroundings.env : {};
  if (env['KUBE_PROXY_URL']) throw new Error('KUBE_PROXY_URL is not supported. Set HTTPS_PROXY instead.');
  const server = (given.host ?? env['KUBE_HOST']) || stored?.server;
  if (!server) {
    throw new Error(
      'The provider names no cluster. Set host or config_path in its configuration: neither localhost nor the ' +
        'kubeconfig of this machine is ever assumed.',
    );
  }
  const insecure = given.insecure ?? (/^(1|true)$/i.test(env['KUBE_INSECURE'] ?? '') || stored?.insecure);
  const authority = (given.cluster_ca_certificate ?? env['KUBE_CLUSTER_CA_CERT_DATA']) || undefined;
  const target: KubernetesTarget = {
    server,
    insecure,
    certificateAuthority: authority ?? (insecure ? undefined : stored?.certificateAuthority),
    serverName: (given.tls_server_name ?? env['KUBE_TLS_SERVER_NAME']) || stored?.serverName,
    clientCertificate: (given.client_certificate ?? env['KUBE_CLIENT_CERT_DATA']) || stored?.clientCertificate,
    clientKey: (given.client_key ?? env['KUBE_CLIENT_KEY_DATA']) || stored?.clientKey,
    token: (given.token ?? env['KUBE_TOKEN']) || stored?.token,
    renewToken: surroundings.tokenRenewals?.get(given.token ?? ''),
    username: (given.username ?? env['KUBE_USER']) || stored?.username,
    password: (given.password ?? env['KUBE_PASSWORD']) || stored?.password,
    exec: exec
      ? { apiVersion: exec.api_version, command: exec.command, args: exec.args ?? [], env: exec.env ?? undefined }
      : stored?.exec,
  };
  return { ...target, server: serverUrl(target).href.replace(/\/$/, '') };
}
