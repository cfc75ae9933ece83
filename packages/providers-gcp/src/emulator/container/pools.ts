import type { SetNodePoolAutoscalingRequest, UpdateNodePoolRequest } from '../../discovery/generated/container.v1.ts';
import { checkTarget } from '../compute/links.ts';
import { createObject, deleteObject, saveObject } from '../compute/objects.ts';
import { linkTo, siteOf } from '../compute/site.ts';
import { checkedName } from '../decoding.ts';
import { alreadyExists, invalid } from '../errors.ts';
import { fillDefaults, fingerprintOf, hexOf, pruned } from '../fields.ts';
import { checkLocation, regionOf } from '../locations.ts';
import { NAME, poolKey, selfLinkOf } from './place.ts';
import type { Cluster, NodePool, Place } from './place.ts';
import { resolveVersion } from './versions.ts';

const DEFAULT_SCOPES = [
  'devstorage.read_only',
  'logging.write',
  'monitoring',
  'service.management.readonly',
  'servicecontrol',
  'trace.append',
];

export function checkZones({ location }: Place, zones: readonly string[]): void {
  for (const zone of zones) {
    checkLocation(zone, 'zone');
    if (regionOf(zone) !== regionOf(location)) throw invalid(`The zone ${zone} is not in the region of ${location}.`);
  }
}

export function poolsOf({ cloud: { store }, key }: Place): NodePool[] {
  const pools = store.keysIn(`${key}/nodePools`).map((each) => store.get<NodePool>(each));
  const order = store.find<{ names?: string[] }>(`#pools:${key}`)?.names ?? [];
  return pools.sort((left, right) => order.lastIndexOf(left.name!) - order.lastIndexOf(right.name!));
}

export function groupSizes({ cloud }: Place, { instanceGroupUrls = [] }: NodePool): number[] {
  return instanceGroupUrls.map((link) => cloud.store.find<{ targetSize: number }>(link)?.targetSize ?? 0);
}

/** A pool's size is kept in one group manager for each of its zones, where Google's provider reads it. */
export function savePool(place: Place, pool: NodePool, size?: number): void {
  const { cloud, project, name } = place;
  const key = poolKey(place, pool.name);
  const cluster = cloud.store.get<Cluster>(place.key);
  checkZones(place, pool.locations!);
  checkTarget(cloud, linkTo(project, `zones/${pool.locations![0]}/machineTypes/${pool.config!.machineType}`));
  if (pool.autoscaling?.enabled) {
    const { minNodeCount = 0, maxNodeCount = 0 } = pool.autoscaling;
    if (minNodeCount > maxNodeCount) throw invalid('minNodeCount cannot be more than maxNodeCount.');
    pool.autoscaling.locationPolicy ??= 'BALANCED';
  }
  const prefix = `${cluster.autopilot?.enabled ? 'gk3' : 'gke'}-${name.slice(0, 20)}-${pool.name!.slice(0, 20)}`;
  const links = pool.locations!.map((zone) =>
    linkTo(project, `zones/${zone}/instanceGroupManagers/${prefix}-${hexOf([key, zone], 8)}-grp`),
  );
  const targetSize = size ?? groupSizes(place, pool)[0] ?? pool.initialNodeCount ?? 0;
  for (const old of pool.instanceGroupUrls ?? []) {
    if (!links.includes(old) && cloud.store.has(old)) deleteObject(siteOf(cloud, old));
  }
  for (const link of links) {
    if (!cloud.store.has(link)) createObject(siteOf(cloud, link), { targetSize }, key);
    else if (size !== undefined) saveObject(siteOf(cloud, link), { ...cloud.store.get(link), targetSize });
  }
  cloud.store.put(key, { ...pool, instanceGroupUrls: links, etag: fingerprintOf(pool) }, { owner: place.key });
}

export function createPool(place: Place, pool: NodePool): void {
  const { store } = place.cloud;
  const cluster = store.get<Cluster>(place.key);
  const name = checkedName(pool.name, NAME, 'nodePool.name');
  const key = poolKey(place, name);
  if (store.has(key)) throw alreadyExists(key);
  const ranges = cluster.ipAllocationPolicy;
  const config = (pool.config ??= {});
  // Google's provider sends empty text for what is unset.
  config.machineType ||= 'e2-medium';
  config.diskType ||= config.bootDisk?.diskType || 'pd-balanced';
  config.diskSizeGb ||= Number(config.bootDisk?.sizeGb) || 100;
  config.serviceAccount ||= 'default';
  config.imageType = (config.imageType || 'COS_CONTAINERD').toUpperCase();
  fillDefaults(pool, {
    config: {
      oauthScopes: DEFAULT_SCOPES.map((scope) => `https://www.googleapis.com/auth/${scope}`),
      metadata: { 'disable-legacy-endpoints': 'true' },
      shieldedInstanceConfig: config.shieldedInstanceConfig ?? { enableIntegrityMonitoring: true },
      workloadMetadataConfig: cluster.workloadIdentityConfig?.workloadPool ? { mode: 'GKE_METADATA' } : undefined,
    },
    locations: cluster.locations,
    management: pool.management ?? { autoRepair: true, autoUpgrade: true },
    upgradeSettings: pool.upgradeSettings ? { strategy: 'SURGE' } : { maxSurge: 1, strategy: 'SURGE' },
    maxPodsConstraint: cluster.defaultMaxPodsConstraint,
    networkConfig: {
      podRange: ranges?.clusterSecondaryRangeName,
      podIpv4CidrBlock: ranges?.clusterIpv4CidrBlock,
      enablePrivateNodes: cluster.networkConfig?.defaultEnablePrivateNodes,
    },
    podIpv4CidrSize: 24,
    status: 'RUNNING',
    selfLink: selfLinkOf(place, key),
  });
  pool.version = resolveVersion(pool.version, cluster.currentMasterVersion);
  store.put(`#pools:${place.key}`, { names: [...poolsOf(place).map((each) => each.name), name] }, { owner: place.key });
  savePool(place, pool);
}

export function updatePool(place: Place, pool: NodePool, request: UpdateNodePoolRequest): void {
  const {
    name: _name,
    projectId: _project,
    zone: _zone,
    clusterId: _cluster,
    nodePoolId: _pool,
    etag: _etag,
    ...changes
  } = request;
  const {
    nodeVersion,
    locations,
    upgradeSettings,
    nodeNetworkConfig,
    queuedProvisioning,
    nodeDrainConfig,
    ...ofNodes
  } = changes;
  const { labels, resourceLabels, tags, taints, imageType, diskSizeGb, ...sameInConfig } = ofNodes;
  const config = (pool.config ??= {});
  if (nodeVersion)
    pool.version = resolveVersion(nodeVersion, place.cloud.store.get<Cluster>(place.key).currentMasterVersion);
  Object.assign(pool, pruned({ locations, queuedProvisioning, nodeDrainConfig }));
  if (upgradeSettings) pool.upgradeSettings = { strategy: 'SURGE', ...upgradeSettings };
  if (nodeNetworkConfig) pool.networkConfig = { ...pool.networkConfig, ...nodeNetworkConfig };
  Object.assign(config, Object.fromEntries(Object.entries(sameInConfig).filter(([, value]) => value !== '')));
  if (labels) config.labels = labels.labels;
  if (resourceLabels) config.resourceLabels = resourceLabels.labels;
  if (tags) config.tags = tags.tags;
  if (taints) config.taints = taints.taints;
  if (imageType) config.imageType = imageType.toUpperCase();
  config.diskSizeGb = Number(diskSizeGb ?? sameInConfig.bootDisk?.sizeGb) || config.diskSizeGb;
  config.diskType = sameInConfig.diskType || sameInConfig.bootDisk?.diskType || config.diskType;
  savePool(place, pool);
}

export function setAutoscaling(place: Place, pool: NodePool, { autoscaling }: SetNodePoolAutoscalingRequest): void {
  savePool(place, { ...pool, autoscaling: autoscaling?.enabled ? autoscaling : {} });
}
