// State is a gzipped Secret, and its lock is a Lease.
import { hash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { isIPv6 } from 'node:net';
import { gunzipSync, gzipSync } from 'node:zlib';
import {
  blocks,
  defineConfigurable,
  needed,
  optional,
  parseLockHolder,
  shape,
} from '@clusterkit/graph/internal/provider';
import type {
  BackendClient,
  BackendLocks,
  Configurable,
  Inputs,
  LockHolder,
  StoredDocument,
  Surroundings,
} from '@clusterkit/graph/internal/provider';
import { apiPath, type KubernetesClient, type KubernetesObject } from '../kubernetes/client.ts';
import { Cluster } from '../kubernetes/cluster.ts';
import { isKubernetesError } from '../kubernetes/error.ts';
import { connectionFields, execFields, type Connection } from '../kubernetes/provider-settings.ts';

const LOCK_INFO = 'app.terraform.io/lock-info';
const ACCOUNT_FOLDER = '/var/run/secrets/kubernetes.io/serviceaccount';
const MAX_SECRET_BYTES = 2 ** 20;
const MAX_STATE_BYTES = 500 * 2 ** 20;

const { tls_server_name: _serverName, proxy_url: _proxy, ...connection } = connectionFields;
const schema = {
  ...connection,
  secret_suffix: optional(shape.string),
  namespace: optional(shape.string),
  labels: optional(shape.map(shape.string)),
  in_cluster_config: optional(shape.bool),
  // OpenTofu does not read it either.
  load_config_file: optional(shape.bool),
  exec: blocks(execFields, { maxItems: 1 }),
};

type Settings = Inputs<typeof schema>;

interface Secret extends KubernetesObject {
  readonly data?: Readonly<Record<string, string>>;
}

interface Lease extends KubernetesObject {
  readonly spec?: { readonly holderIdentity?: string };
}

/** The objects of one kind, of which each workspace has one. */
class Collection<Item extends KubernetesObject> {
  readonly #api: KubernetesClient;
  readonly #path: string;
  readonly blank: (workspace: string) => KubernetesObject;

  constructor(api: KubernetesClient, path: string, blank: (workspace: string) => KubernetesObject) {
    this.#api = api;
    this.#path = path;
    this.blank = blank;
  }

  get(workspace: string): Promise<Item | undefined> {
    return this.#api.get<Item>(this.#pathOf(this.blank(workspace)));
  }

  list(labelSelector: string): Promise<Item[]> {
    return this.#api.list<Item>(this.#path, { query: { labelSelector } });
  }

  /** False when someone else has created or changed the object since it was read. */
  async save(body: Item): Promise<boolean> {
    try {
      if (body.metadata.resourceVersion) await this.#api.request('PUT', this.#pathOf(body), { body });
      else await this.#api.create(this.#path, body);
      return true;
    } catch (error) {
      if (isKubernetesError(error, 409)) return false;
      throw error;
    }
  }

  async delete(workspace: string): Promise<void> {
    const found = await this.get(workspace);
    if (!found) return;
    if (found.metadata.labels?.['tfstate'] !== 'true')
      throw new Error(`The ${found.kind} ${found.metadata.name} lacks the label tfstate=true, so it is left alone.`);
    await this.#api.delete(this.#pathOf(found));
  }

  #pathOf({ metadata }: KubernetesObject): string {
    return this.#path + apiPath`/${metadata.name}`;
  }
}

async function connectionOf(settings: Settings, { env }: Surroundings): Promise<Connection> {
  const given = { ...settings, exec: settings.exec[0] };
  if (!(settings.in_cluster_config ?? /^(1|true)$/i.test(env['KUBE_IN_CLUSTER_CONFIG'] ?? ''))) return given;
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = env;
  if (!host || !port)
    throw new Error('"in_cluster_config" works only in a pod, where KUBERNETES_SERVICE_HOST and _PORT are set.');
  return {
    ...given,
    host: given.host ?? `https://${isIPv6(host) ? `[${host}]` : host}:${port}`,
    token: given.token ?? (await readFile(`${ACCOUNT_FOLDER}/token`, 'utf8')).trim(),
    cluster_ca_certificate: given.cluster_ca_certificate ?? (await readFile(`${ACCOUNT_FOLDER}/ca.crt`, 'utf8')),
  };
}

function holderOf(lease: Lease | undefined): LockHolder | undefined {
  const id = lease?.spec?.holderIdentity;
  return id ? { ...parseLockHolder(lease.metadata.annotations?.[LOCK_INFO] ?? ''), ID: id } : undefined;
}

function heldBy(lease: Lease, info: LockHolder | undefined): Lease {
  const annotations = { ...lease.metadata.annotations, [LOCK_INFO]: JSON.stringify(info) };
  return { ...lease, metadata: { ...lease.metadata, annotations }, spec: { ...lease.spec, holderIdentity: info?.ID } };
}

function leaseLocks(leases: Collection<Lease>): BackendLocks {
  const holder = async (workspace: string): Promise<LockHolder | undefined> => holderOf(await leases.get(workspace));
  return {
    holder,
    async acquire(workspace, info) {
      const lease = (await leases.get(workspace)) ?? leases.blank(workspace);
      return (
        holderOf(lease) ?? ((await leases.save(heldBy(lease, info))) ? info.ID : ((await holder(workspace)) ?? {}))
      );
    },
    async release(workspace, id) {
      const lease = await leases.get(workspace);
      if (lease && holderOf(lease)?.ID === id && !(await leases.save(heldBy(lease, undefined))))
        throw new Error(`The Lease ${lease.metadata.name} changed while it was being released.`);
    },
  };
}

/** The version follows the content, as a controller that labels the Secret changes its resourceVersion. */
function documentIn(secret: Secret | undefined): StoredDocument | undefined {
  const data = secret?.data?.['tfstate'];
  if (!data) return undefined;
  const bytes = gunzipSync(Buffer.from(data, 'base64'), { maxOutputLength: MAX_STATE_BYTES });
  return { bytes, version: hash('sha256', bytes) };
}

async function open(settings: Settings, surroundings: Surroundings): Promise<BackendClient> {
  const suffix = needed('secret_suffix', settings.secret_suffix);
  const namespace = settings.namespace || surroundings.env['KUBE_NAMESPACE'] || 'default';
  const { api, target } = await new Cluster(await connectionOf(settings, surroundings), surroundings).open();
  const nameOf = (workspace: string): string => `tfstate-${workspace}-${suffix}`;
  const labelsOf = (workspace: string): Record<string, string> => ({
    tfstate: 'true',
    tfstateSecretSuffix: suffix,
    tfstateWorkspace: workspace,
    'app.kubernetes.io/managed-by': 'terraform',
    ...Object.fromEntries(settings.labels ?? []),
  });
  const secrets = new Collection<Secret>(api, apiPath`/api/v1/namespaces/${namespace}/secrets`, (workspace) => ({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: nameOf(workspace), labels: labelsOf(workspace), annotations: { encoding: 'gzip' } },
  }));
  const leases = new Collection<Lease>(
    api,
    apiPath`/apis/coordination.k8s.io/v1/namespaces/${namespace}/leases`,
    (workspace) => ({
      apiVersion: 'coordination.k8s.io/v1',
      kind: 'Lease',
      metadata: { name: `lock-${nameOf(workspace)}`, labels: labelsOf(workspace) },
    }),
  );
  return {
    place: (workspace) => `the Secret ${namespace}/${nameOf(workspace)} at ${target.server}`,
    get: async (workspace) => documentIn(await secrets.get(workspace)),
    async put(workspace, bytes, { version }) {
      const packed = gzipSync(bytes);
      if (packed.length > MAX_SECRET_BYTES)
        throw new Error('The gzipped state is over the 1 MiB that a Secret holds. Move it to another backend.');
      const secret: Secret = (await secrets.get(workspace)) ?? secrets.blank(workspace);
      if (documentIn(secret)?.version !== version) return 'changed';
      const saved = await secrets.save({ ...secret, data: { ...secret.data, tfstate: packed.toString('base64') } });
      return saved ? { version: hash('sha256', bytes) } : 'changed';
    },
    locks: leaseLocks(leases),
    workspaces: {
      list: async () =>
        (await secrets.list('tfstate=true')).flatMap(({ metadata: { labels = {} } }) =>
          labels['tfstateSecretSuffix'] === suffix ? (labels['tfstateWorkspace'] ?? []) : [],
        ),
      async delete(workspace) {
        await secrets.delete(workspace);
        await leases.delete(workspace);
      },
    },
  };
}

export const backend: Configurable<BackendClient> = defineConfigurable({ schema, open });
