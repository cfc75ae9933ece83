import { dig, objectsIn, type ApiObject } from '../client/request.ts';
import { entriesOf, stringsOf, UNKNOWN, type Attributes } from '../model/data.ts';
import { matchTemplate, pathOfLink } from '../model/place.ts';
import { named, type Field, type Fields, type Table, type Update } from '../model/table.ts';
import type { Work } from '../model/work.ts';
import { anyCase, atMostOneOf, fixed, int64, ipRange, phaseOf, place, switched, toggle } from './fields.ts';
import { oauthScopes, scopeUrl } from './machine.ts';

export const CLUSTERS = 'projects/{project}/locations/{location}/clusters';

const defaultScopes = 'storage-ro logging-write monitoring service-management service-control trace-append';
export const defaultNodeConfig: ApiObject = { oauthScopes: defaultScopes.split(' ').map(scopeUrl) };

/** GKE adds keys of its own to these maps. */
const besideGke = (ownKey: RegExp): Field => ({
  same(stored: unknown, configured: unknown): boolean {
    const wanted = new Map(entriesOf(configured));
    const kept = entriesOf(stored).filter(([key]) => wanted.has(key) || !ownKey.test(key));
    return kept.length === wanted.size && kept.every(([key, value]) => wanted.get(key) === value);
  },
});

/** `1.33` stands for whichever patch release GKE has chosen. */
export const version: Field = {
  same: (stored: string | null, configured: string | null) =>
    !!stored &&
    !!configured &&
    (configured === 'latest' || stored.startsWith(`${configured}.`) || stored.startsWith(`${configured}-`)),
};

/** GKE adds the scope for writing metrics. */
export const nodeScopes: Field = {
  ...oauthScopes,
  same(stored: unknown, configured: unknown): boolean {
    const listed = (scopes: unknown): string =>
      [...new Set([...stringsOf(scopes), 'monitoring-write'].map(scopeUrl))].sort().join();
    return stringsOf(stored).includes(scopeUrl('monitoring-write')) && listed(stored) === listed(configured);
  },
};

export const nodeConfig: Field = {
  computed: true,
  fields: {
    ...named(
      'machine_type disk_size_gb disk_type local_ssd_count min_cpu_platform service_account tags boot_disk_kms_key',
    ),
    ...named('spot preemptible', { default: false }),
    image_type: anyCase,
    labels: besideGke(/^(?:sandbox\.gke\.io|cloud\.google\.com)\//),
    resource_labels: besideGke(/^goog-gke/),
    metadata: besideGke(/^disable-legacy-endpoints$/),
    oauth_scopes: nodeScopes,
    logging_variant: { at: 'loggingConfig.variantConfig.variant', sticky: true },
    taint: {
      at: 'taints',
      fields: named('key value effect'),
      // Those that GKE adds are only in effective_taints.
      take: (taint: ApiObject, _, prior) =>
        objectsIn(prior).some(({ key }) => key === taint['key']) ? taint : undefined,
    },
    effective_taints: { at: 'taints', only: 'read' },
    workload_metadata_config: { computed: true, fields: named('mode') },
    shielded_instance_config: {
      computed: true,
      fields: { enable_secure_boot: { default: false }, enable_integrity_monitoring: { default: true } },
    },
    gcfs_config: toggle('enabled'),
  },
};

export const poolFields: Fields = {
  ...named('name initial_node_count'),
  name_prefix: fixed,
  version,
  node_count: { only: 'read' },
  node_locations: { at: 'locations' },
  max_pods_per_node: { at: 'maxPodsConstraint.maxPodsPerNode', ...int64 },
  node_config: { ...nodeConfig, at: 'config' },
  autoscaling: switched('enabled', {
    ...named('min_node_count max_node_count total_min_node_count total_max_node_count', { absent: 0 }),
    location_policy: {},
  }),
  management: { computed: true, fields: named('auto_repair auto_upgrade', { default: true }) },
  upgrade_settings: {
    computed: true,
    fields: { ...named('max_surge max_unavailable'), strategy: { default: 'SURGE' } },
  },
  network_config: {
    computed: true,
    fields: {
      ...named('pod_range enable_private_nodes'),
      create_pod_range: { only: 'send' },
      pod_ipv4_cidr_block: ipRange,
    },
  },
};

/** A pool's size is that of its groups, which only Compute knows. */
export async function withSize(work: Work, pool: ApiObject): Promise<ApiObject> {
  const links = stringsOf(pool['instanceGroupUrls']).filter((link) => !link.includes('/gk3-'));
  const groups = objectsIn(
    await Promise.all(links.map((link) => work.find({ service: 'compute', path: pathOfLink(link) }))),
  );
  const nodes = groups.reduce((sum, { targetSize }) => sum + Number(targetSize ?? 0), 0);
  return {
    ...pool,
    nodeCount: Math.floor(nodes / (groups.length || 1)),
    managedInstanceGroupUrls: groups.map(({ instanceGroup }) => instanceGroup),
  };
}

export function poolToCreate(body: ApiObject, attributes: Attributes): ApiObject {
  const config = body['config'] ?? defaultNodeConfig;
  return { ...body, initialNodeCount: attributes['node_count'] || body['initialNodeCount'], config };
}

function updateCluster(work: Work, update: ApiObject): Promise<unknown> {
  const body = { update: { desiredNodePoolId: work.text('name'), ...update } };
  return work.change({ method: 'PUT', path: work.path(`${CLUSTERS}/{cluster}`), body });
}

const updatePool = (fields: string[], body: (whole: ApiObject, work: Work) => ApiObject): Update => ({
  fields,
  method: 'PUT',
  body,
});

/** The request names the pool again, and has each of the node settings at its top. */
function updateNodes(name: string, member: string, wrapper?: string): Update {
  return updatePool([`node_config.${name}`], (whole, work) => {
    const value = dig(whole, `config.${member}`);
    return { name: work.text('name'), [member]: wrapper ? { [wrapper]: value } : value };
  });
}

export const poolUpdates: readonly Update[] = [
  {
    fields: ['autoscaling'],
    run: (work, { autoscaling }) =>
      updateCluster(work, { desiredNodePoolAutoscaling: autoscaling ?? { enabled: false } }),
  },
  updateNodes('logging_variant', 'loggingConfig'),
  updatePool(['node_config.disk_size_gb', 'node_config.disk_type', 'node_config.machine_type'], (_, work) => ({
    name: work.text('name'),
    diskSizeGb: work.text('node_config.0.disk_size_gb'),
    diskType: work.text('node_config.0.disk_type'),
    machineType: work.text('node_config.0.machine_type'),
  })),
  updateNodes('taint', 'taints', 'taints'),
  updateNodes('tags', 'tags', 'tags'),
  updateNodes('resource_labels', 'resourceLabels', 'labels'),
  updateNodes('labels', 'labels', 'labels'),
  {
    fields: ['node_config.image_type'],
    run: (work) => updateCluster(work, { desiredImageType: work.text('node_config.0.image_type') }),
  },
  updateNodes('workload_metadata_config', 'workloadMetadataConfig'),
  updateNodes('gcfs_config', 'gcfsConfig'),
  { fields: ['node_count'], verb: ':setSize', body: (_, { attributes }) => ({ nodeCount: attributes['node_count'] }) },
  { fields: ['management'], verb: ':setManagement' },
  updatePool(['version'], (whole, work) => ({ nodePoolId: work.text('name'), nodeVersion: whole['version'] })),
  updatePool(['node_locations'], ({ locations }) => ({ locations })),
  updatePool(['upgrade_settings'], ({ upgradeSettings }) => ({ upgradeSettings })),
  updatePool(['network_config.enable_private_nodes'], (whole, work) => ({
    nodePoolId: work.text('name'),
    nodeNetworkConfig: whole['networkConfig'],
  })),
];

export const nodePool: Table = {
  service: 'container',
  path: `${CLUSTERS}/{cluster}/nodePools/{name}`,
  queue: `${CLUSTERS}/{cluster}`,
  minutes: 30,
  longestPrefix: 14,
  fields: { ...poolFields, cluster: place, location: place },
  *check(config) {
    yield* atMostOneOf(config, 'name', 'name_prefix');
    yield* atMostOneOf(config, 'node_count', 'initial_node_count');
  },
  locate({ cluster }) {
    if (cluster === UNKNOWN) return { project: UNKNOWN, location: UNKNOWN };
    if (typeof cluster !== 'string') return {};
    const { project, location } =
      matchTemplate(`${CLUSTERS}/{cluster}`, cluster.replace('/zones/', '/locations/')) ?? {};
    return project ? { project, location } : {};
  },
  creation: (body, work) => ({ body: { nodePool: poolToCreate(body, work.attributes) } }),
  async fetch(work) {
    const json = await work.find();
    return json && withSize(work, json);
  },
  phase: phaseOf,
  updates: poolUpdates,
};
