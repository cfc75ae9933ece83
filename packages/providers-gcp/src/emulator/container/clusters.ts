import type { Subnetwork } from '../../discovery/generated/compute.v1.ts';
import { lastSegment } from '../../model/place.ts';
import { timestamp } from '../cloud.ts';
import { lease } from '../compute/ip.ts';
import { checkTarget, fullLink } from '../compute/links.ts';
import { attach, ensureProject } from '../compute/networks.ts';
import { linkTo, ROOT, siteOf } from '../compute/site.ts';
import type { Site } from '../compute/site.ts';
import { alreadyExists, invalid } from '../errors.ts';
import { fillDefaults, fingerprintOf, hexOf } from '../fields.ts';
import { isZone, regionOf, zonesOf } from '../locations.ts';
import { selfLinkOf } from './place.ts';
import type { Cluster, NodePool, Place } from './place.ts';
import { checkZones, createPool, groupSizes, poolsOf } from './pools.ts';
import { resolveVersion } from './versions.ts';

const DEFAULTS: Cluster = {
  addonsConfig: {},
  autoscaling: { autoscalingProfile: 'BALANCED' },
  databaseEncryption: { state: 'DECRYPTED' },
  legacyAbac: {},
  maintenancePolicy: {},
  notificationConfig: { pubsub: {} },
  nodePoolDefaults: { nodeConfigDefaults: { loggingConfig: { variantConfig: { variant: 'DEFAULT' } } } },
  networkConfig: { defaultSnatStatus: {}, serviceExternalIpsConfig: {} },
  status: 'RUNNING',
};

/** The cluster as the holder of addresses and the user of a subnetwork. */
function siteFor({ cloud, project, location, name, key }: Place): Site {
  return { ...siteOf(cloud, `projects/${project}/regions/${regionOf(location)}/clusters/${name}`), link: key };
}

function joinNetwork(place: Place, cluster: Cluster): Subnetwork {
  const { cloud, project, location } = place;
  const linkOf = (text: string | undefined, collection: string): string | undefined => {
    if (!text) return undefined;
    const link = fullLink(text, project) ?? linkTo(project, `${collection}/${text}`);
    ensureProject(cloud, siteOf(cloud, link).project);
    checkTarget(cloud, link);
    return link;
  };
  const network = linkOf(cluster.network || 'default', 'global/networks');
  const subnetwork = attach(siteFor(place), {
    network,
    subnetwork: linkOf(cluster.subnetwork, `regions/${regionOf(location)}/subnetworks`),
  });
  cluster.network = lastSegment(network!);
  cluster.subnetwork = subnetwork.name;
  const paths = { network: network!.replace(ROOT, ''), subnetwork: subnetwork.selfLink!.replace(ROOT, '') };
  cluster.networkConfig = { ...cluster.networkConfig, ...paths };
  return subnetwork;
}

function allocateRanges({ key, name }: Place, cluster: Cluster, { secondaryIpRanges = [] }: Subnetwork): void {
  const policy = (cluster.ipAllocationPolicy ??= {});
  const rangeFor = (
    rangeName: string | undefined,
    block: string | undefined,
    start: string,
    length: number,
  ): string => {
    if (!rangeName) return block?.includes('.') ? block : start + (block || `/${length}`);
    const range = secondaryIpRanges.find((each) => each.rangeName === rangeName);
    if (!range)
      throw invalid(`The secondary range "${rangeName}" does not exist in the subnetwork "${cluster.subnetwork}".`);
    return range.ipCidrRange!;
  };
  const pods = policy.clusterIpv4CidrBlock || cluster.clusterIpv4Cidr;
  cluster.clusterIpv4Cidr = rangeFor(policy.clusterSecondaryRangeName, pods, '10.96.0.0', 14);
  cluster.servicesIpv4Cidr = rangeFor(
    policy.servicesSecondaryRangeName,
    policy.servicesIpv4CidrBlock,
    '10.112.0.0',
    20,
  );
  if (policy.useRoutes) return;
  policy.clusterSecondaryRangeName ||= `gke-${name}-pods-${hexOf(key, 8)}`;
  Object.assign(policy, {
    clusterIpv4CidrBlock: cluster.clusterIpv4Cidr,
    servicesIpv4CidrBlock: cluster.servicesIpv4Cidr,
  });
  fillDefaults(policy, { stackType: 'IPV4', podCidrOverprovisionConfig: {} }).useIpAliases = true;
  cluster.defaultMaxPodsConstraint ??= { maxPodsPerNode: '110' };
}

/** The old fields for private clusters are read once. From then on they mirror the new ones. */
function openEndpoints(place: Place, cluster: Cluster, subnetwork: Subnetwork): void {
  const old = cluster.privateClusterConfig ?? {};
  cluster.networkConfig!.defaultEnablePrivateNodes ??= old.enablePrivateNodes;
  cluster.controlPlaneEndpointsConfig = fillDefaults(cluster.controlPlaneEndpointsConfig ?? {}, {
    dnsEndpointConfig: { endpoint: `gke-${hexOf(place.key, 16)}.emulator.invalid`, allowExternalTraffic: false },
    ipEndpointsConfig: {
      enabled: true,
      enablePublicEndpoint: !old.enablePrivateEndpoint,
      globalAccess: old.masterGlobalAccessConfig?.enabled,
      authorizedNetworksConfig: cluster.masterAuthorizedNetworksConfig ?? {},
      publicEndpoint: lease(siteFor(place), undefined, undefined).address,
      privateEndpoint: lease(siteFor(place), subnetwork.selfLink, undefined).address,
    },
  });
}

function completeTelemetry(cluster: Cluster): void {
  cluster.loggingService ||= 'logging.googleapis.com/kubernetes';
  cluster.monitoringService ||= 'monitoring.googleapis.com/kubernetes';
  const [logs, monitors] = [cluster.loggingService !== 'none', cluster.monitoringService !== 'none'];
  (cluster.loggingConfig ??= {}).componentConfig ??= {
    enableComponents: logs ? ['SYSTEM_COMPONENTS', 'WORKLOADS'] : [],
  };
  (cluster.monitoringConfig ??= {}).componentConfig ??= { enableComponents: monitors ? ['SYSTEM_COMPONENTS'] : [] };
}

export function saveCluster(place: Place, cluster: Cluster): void {
  const { authorizedNetworksConfig, enablePublicEndpoint, globalAccess, publicEndpoint, privateEndpoint } =
    cluster.controlPlaneEndpointsConfig?.ipEndpointsConfig ?? {};
  checkZones(place, cluster.locations ?? []);
  completeTelemetry(cluster);
  cluster.masterAuthorizedNetworksConfig = authorizedNetworksConfig;
  cluster.privateClusterConfig = {
    ...cluster.privateClusterConfig,
    enablePrivateNodes: cluster.networkConfig?.defaultEnablePrivateNodes,
    enablePrivateEndpoint: !enablePublicEndpoint,
    masterGlobalAccessConfig: { enabled: globalAccess },
    publicEndpoint,
    privateEndpoint,
  };
  cluster.endpoint = enablePublicEndpoint ? publicEndpoint : privateEndpoint;
  const policy = (cluster.maintenancePolicy ??= {});
  if (policy.window?.dailyMaintenanceWindow) policy.window.dailyMaintenanceWindow.duration = 'PT4H0M0S';
  policy.resourceVersion = hexOf(policy.window, 8);
  cluster.labelFingerprint = hexOf(cluster.resourceLabels ?? {}, 8);
  const uses = [cluster.networkConfig!.subnetwork, cluster.networkConfig!.network].map((path) => ROOT + path);
  place.cloud.store.put(place.key, { ...cluster, etag: fingerprintOf(cluster) }, { uses });
}

function initialPools({ nodePools, nodeConfig: config, initialNodeCount, autopilot }: Cluster): NodePool[] {
  if (nodePools && initialNodeCount)
    throw invalid('Cluster.initial_node_count cannot be given together with Cluster.node_pools.');
  if (!nodePools && !initialNodeCount && !autopilot?.enabled)
    throw invalid('Cluster.initial_node_count must be greater than zero.');
  return nodePools ?? [{ name: 'default-pool', config, initialNodeCount }];
}

export function createCluster(place: Place, given: Cluster): void {
  const { cloud, location, key } = place;
  if (cloud.store.has(key)) throw alreadyExists(key);
  const pools = initialPools(given);
  const cluster = fillDefaults({ ...given, nodePools: undefined, nodeConfig: undefined } as Cluster, DEFAULTS);
  const subnetwork = joinNetwork(place, cluster);
  allocateRanges(place, cluster, subnetwork);
  openEndpoints(place, cluster, subnetwork);
  cluster.locations ??= isZone(location) ? [location] : zonesOf(location).slice(0, 3);
  cluster.releaseChannel ??= { channel: 'REGULAR' };
  cluster.shieldedNodes ??= { enabled: true };
  if (cluster.autopilot?.enabled) {
    cluster.workloadIdentityConfig ??= { workloadPool: `${place.project}.svc.id.goog` };
    cluster.verticalPodAutoscaling ??= { enabled: true };
  }
  const version = resolveVersion(cluster.initialClusterVersion);
  saveCluster(place, {
    ...cluster,
    id: hexOf([key, cloud.now()], 64),
    location,
    zone: location,
    selfLink: selfLinkOf(place, key),
    createTime: timestamp(cloud),
    initialClusterVersion: version,
    currentMasterVersion: version,
    masterAuth: { clientCertificateConfig: cluster.masterAuth?.clientCertificateConfig },
  });
  for (const pool of pools) createPool(place, pool);
}

const STATUS_DURING: Readonly<Record<string, Cluster['status']>> = {
  CREATE_CLUSTER: 'PROVISIONING',
  DELETE_CLUSTER: 'STOPPING',
};

export function viewCluster(place: Place): Cluster {
  const { store, operations, controlPlane } = place.cloud;
  const cluster = store.get<Cluster>(place.key);
  const nodePools = poolsOf(place);
  const running = operations.runningOn(place.key);
  return {
    ...cluster,
    status: running ? (STATUS_DURING[String(running.fields.operationType)] ?? 'RECONCILING') : cluster.status,
    endpoint: controlPlane!.endpoint ?? cluster.endpoint,
    masterAuth: {
      ...cluster.masterAuth,
      clusterCaCertificate: Buffer.from(controlPlane!.certificate).toString('base64'),
    },
    nodePools,
    nodeConfig: nodePools[0]?.config,
    currentNodeVersion: nodePools[0]?.version ?? cluster.currentMasterVersion,
    currentNodeCount: nodePools.flatMap((pool) => groupSizes(place, pool)).reduce((sum, size) => sum + size, 0),
    instanceGroupUrls: nodePools.flatMap(({ instanceGroupUrls = [] }) => instanceGroupUrls),
  };
}
