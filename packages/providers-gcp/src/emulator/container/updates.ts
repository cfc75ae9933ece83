import { fieldOf } from '../../discovery/index.ts';
import type { Api } from '../../discovery/index.ts';
import type { ClusterUpdate } from '../../discovery/generated/container.v1.ts';
import { checkEtag, invalid, unimplemented } from '../errors.ts';
import { isFields, replaced, valueAt } from '../fields.ts';
import type { Fields } from '../fields.ts';
import { saveCluster } from './clusters.ts';
import { poolKey } from './place.ts';
import type { Cluster, NodePool, Place } from './place.ts';
import { poolsOf, savePool, setAutoscaling, updatePool } from './pools.ts';
import { resolveVersion } from './versions.ts';

const IP_ENDPOINTS = 'controlPlaneEndpointsConfig.ipEndpointsConfig';
const NODE_DEFAULTS = 'nodePoolDefaults.nodeConfigDefaults';

/** Where a change goes, when the name after `desired` is not a field of the cluster or of its networkConfig. */
const DESTINATIONS: Readonly<Record<string, string>> = {
  desiredAutopilotWorkloadPolicyConfig: 'autopilot.workloadPolicyConfig',
  desiredClusterAutoscaling: 'autoscaling',
  desiredContainerdConfig: `${NODE_DEFAULTS}.containerdConfig`,
  desiredGcfsConfig: `${NODE_DEFAULTS}.gcfsConfig`,
  desiredK8sBetaApis: 'enableK8sBetaApis',
  desiredMasterAuthorizedNetworksConfig: `${IP_ENDPOINTS}.authorizedNetworksConfig`,
  desiredNodeKubeletConfig: `${NODE_DEFAULTS}.nodeKubeletConfig`,
  desiredNodePoolAutoConfigKubeletConfig: 'nodePoolAutoConfig.nodeKubeletConfig',
  desiredNodePoolAutoConfigLinuxNodeConfig: 'nodePoolAutoConfig.linuxNodeConfig',
  desiredNodePoolAutoConfigNetworkTags: 'nodePoolAutoConfig.networkTags',
  desiredNodePoolAutoConfigResourceManagerTags: 'nodePoolAutoConfig.resourceManagerTags',
  desiredNodePoolLoggingConfig: `${NODE_DEFAULTS}.loggingConfig`,
  desiredStackType: 'ipAllocationPolicy.stackType',
};
/** In these, a part that the request leaves out stays as it was. */
const PARTIAL = new Set([
  'addonsConfig',
  'monitoringConfig',
  IP_ENDPOINTS,
  'controlPlaneEndpointsConfig.dnsEndpointConfig',
]);
/** They go with another field, and do not count as a change of their own. */
const COMPANIONS = new Set(['etag', 'desiredNodePoolId']);

function destinationOf(api: Api, field: string): string {
  const name = field.replace(/^desired(.)/, (_, letter: string) => letter.toLowerCase());
  if (DESTINATIONS[field]) return DESTINATIONS[field];
  if (fieldOf(api, 'Cluster', name)) return name;
  if (fieldOf(api, 'NetworkConfig', name)) return `networkConfig.${name}`;
  throw unimplemented(`the cluster update ${field}`);
}

/** The paths in the cluster that one field of an update sets, with their values. */
function assignments(api: Api, field: string, update: ClusterUpdate): [string, unknown][] {
  switch (field) {
    case 'desiredMasterVersion':
      return [['currentMasterVersion', resolveVersion(update[field])]];
    case 'desiredEnablePrivateEndpoint':
      return [[`${IP_ENDPOINTS}.enablePublicEndpoint`, !update[field]]];
    case 'desiredPrivateClusterConfig':
      return [[`${IP_ENDPOINTS}.globalAccess`, update[field]?.masterGlobalAccessConfig?.enabled]];
    case 'desiredIntraNodeVisibilityConfig':
      return [['networkConfig.enableIntraNodeVisibility', update[field]?.enabled]];
    case 'desiredL4ilbSubsettingConfig':
      return [['networkConfig.enableL4ilbSubsetting', update[field]?.enabled]];
    case 'desiredControlPlaneEndpointsConfig':
      return Object.entries(update[field]!).map(([part, value]) => [`controlPlaneEndpointsConfig.${part}`, value]);
    default:
      return [[destinationOf(api, field), (update as Fields)[field]]];
  }
}

function chosenPool(place: Place, { desiredNodePoolId }: ClusterUpdate): NodePool {
  if (desiredNodePoolId) return place.cloud.store.get(poolKey(place, desiredNodePoolId));
  const [only, ...others] = poolsOf(place);
  if (!only || others.length > 0) throw invalid('desiredNodePoolId must be specified.');
  return only;
}

export function updateCluster(api: Api, place: Place, old: Cluster, update: ClusterUpdate): void {
  checkEtag(update.etag, old.etag);
  const fields = Object.entries(update).flatMap(([name, value]) => (COMPANIONS.has(name) || value === '' ? [] : name));
  const isTelemetry = fields.every((name) => /^desired(Logging|Monitoring)/.test(name));
  if (fields.length === 0) throw invalid('Must specify a field to update.');
  if (fields.length > 1 && !isTelemetry)
    throw invalid(`Only one field can be updated at a time, not ${fields.join(' and ')}.`);
  const {
    desiredNodeVersion: nodeVersion,
    desiredImageType: imageType,
    desiredNodePoolAutoscaling: autoscaling,
  } = update;
  if (nodeVersion || imageType) return updatePool(place, chosenPool(place, update), { nodeVersion, imageType });
  if (autoscaling) return setAutoscaling(place, chosenPool(place, update), { autoscaling });
  let cluster = old;
  for (const [path, value] of fields.flatMap((field) => assignments(api, field, update))) {
    const before = valueAt(cluster, path.split('.'));
    cluster = replaced(
      cluster,
      path.split('.'),
      PARTIAL.has(path) && isFields(before) && isFields(value) ? { ...before, ...value } : value,
    );
  }
  saveCluster(place, cluster);
  if (update.desiredLocations)
    for (const pool of poolsOf(place)) savePool(place, { ...pool, locations: update.desiredLocations });
}
