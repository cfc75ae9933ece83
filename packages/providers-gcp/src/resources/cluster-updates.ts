// The requests that change a GKE cluster in place, in the order in which Google's provider sends them.
import { dig, objectsIn, type ApiObject } from '../client/request.ts';
import { stringsOf, type Attributes } from '../model/data.ts';
import { isZone, placeOf } from '../model/place.ts';
import { type Update } from '../model/table.ts';
import { applyUpdates, deleteAt } from '../model/updating.ts';
import type { Work } from '../model/work.ts';
import { poolUpdates } from './node-pools.ts';

export const IP = 'controlPlaneEndpointsConfig.ipEndpointsConfig';
export const DEFAULT_POOL = 'default-pool';

export function endpointsOf(body: ApiObject): ApiObject {
  const ip = { enabled: true, enablePublicEndpoint: true, globalAccess: false, ...(dig(body, IP) as ApiObject) };
  const dnsEndpointConfig = { allowExternalTraffic: false, enableK8sTokensViaDns: false, enableK8sCertsViaDns: false };
  return { dnsEndpointConfig, ipEndpointsConfig: ip };
}

/** GKE lists a zonal cluster's own zone among its locations. */
export function locationsOf(work: Work): string[] {
  const own = placeOf(work, 'location');
  return [...stringsOf(work.attributes['node_locations']), ...(isZone(own) ? [own] : [])];
}

/** GKE takes one change at a time. */
function desired(names: string, member: string, value: string | ((whole: ApiObject, work: Work) => unknown)): Update {
  return {
    fields: names.split(' '),
    method: 'PUT',
    body: (whole, work) => ({
      update: { [member]: typeof value === 'string' ? (dig(whole, value) ?? {}) : value(whole, work) },
    }),
  };
}

/** Does to one of the cluster's own pools what a `google_container_node_pool` would. */
function updateOwnPool(work: Work, before: Attributes, after: Attributes): Promise<unknown> {
  const where = { project: work.text('project'), location: work.text('location'), cluster: work.text('name') };
  return applyUpdates(work.with({ prior: before, attributes: { ...after, ...where } }, 'google_container_node_pool'));
}

const poolFieldNames = poolUpdates.flatMap((update) => update.fields);

/** Whether `wanted` names a later release than `running`, as far as it goes. */
function isLater(wanted: string, running: string): boolean {
  const numbers = (text: string): number[] => (text.match(/\d+/g) ?? []).map(Number);
  const present = numbers(running);
  const difference = numbers(wanted)
    .map((part, index) => part - (present[index] ?? 0))
    .find(Boolean);
  return wanted === 'latest' || (difference ?? 0) > 0;
}

export const clusterUpdates: readonly Update[] = [
  desired(
    'master_authorized_networks_config private_cluster_config.enable_private_endpoint private_cluster_config.master_global_access_config',
    'desiredControlPlaneEndpointsConfig',
    endpointsOf,
  ),
  desired(
    'private_cluster_config.enable_private_nodes',
    'desiredDefaultEnablePrivateNodes',
    (whole) => !!dig(whole, 'networkConfig.defaultEnablePrivateNodes'),
  ),
  desired('ip_allocation_policy.stack_type', 'desiredStackType', 'ipAllocationPolicy.stackType'),
  desired('addons_config', 'desiredAddonsConfig', 'addonsConfig'),
  desired('cluster_autoscaling', 'desiredClusterAutoscaling', 'autoscaling'),
  desired('enable_shielded_nodes', 'desiredShieldedNodes', 'shieldedNodes'),
  desired('release_channel', 'desiredReleaseChannel', 'releaseChannel'),
  desired('enable_intranode_visibility', 'desiredIntraNodeVisibilityConfig', (_, { attributes }) => ({
    enabled: attributes['enable_intranode_visibility'],
  })),
  desired('cost_management_config', 'desiredCostManagementConfig', 'costManagementConfig'),
  desired('node_locations', 'desiredLocations', (_, work) => locationsOf(work)),
  { fields: ['enable_legacy_abac'], verb: ':setLegacyAbac', body: (whole) => whole['legacyAbac'] as ApiObject },
  {
    fields: ['logging_service', 'monitoring_service'],
    method: 'PUT',
    body: (whole) => ({
      update: { desiredLoggingService: whole['loggingService'], desiredMonitoringService: whole['monitoringService'] },
    }),
  },
  {
    fields: ['network_policy'],
    verb: ':setNetworkPolicy',
    body: ({ networkPolicy }) => ({ networkPolicy: networkPolicy ?? {} }),
  },
  {
    fields: poolFieldNames.map((name) => `node_pool.${name}`),
    async run(work) {
      for (const [index, pool] of objectsIn(work.attributes['node_pool']).entries()) {
        await updateOwnPool(work, objectsIn(work.prior['node_pool'])[index]!, pool);
      }
    },
  },
  {
    fields: ['min_master_version'],
    async run(work) {
      const wanted = work.text('min_master_version');
      if (isLater(wanted, work.text('master_version')))
        await work.change({ method: 'PUT', body: { update: { desiredMasterVersion: wanted } } });
    },
  },
  {
    fields: ['node_version'],
    method: 'PUT',
    body: (_, work) => ({ update: { desiredNodeVersion: work.text('node_version'), desiredNodePoolId: DEFAULT_POOL } }),
  },
  {
    fields: ['maintenance_policy'],
    run: (work, whole) =>
      work.client.untilCurrent(work, async () => {
        const present = (await work.get())['maintenancePolicy'];
        const window = {
          maintenanceExclusions: dig(present, 'window.maintenanceExclusions'),
          ...(dig(whole, 'maintenancePolicy.window') as ApiObject),
        };
        return work.call(':setMaintenancePolicy', {
          body: { maintenancePolicy: { window, resourceVersion: dig(present, 'resourceVersion') } },
          repeatable: true,
        });
      }),
  },
  {
    fields: poolFieldNames.filter((name) => name.startsWith('node_config.')),
    run(work) {
      const pool = ({ node_config }: Attributes): Attributes => ({ name: DEFAULT_POOL, node_config });
      return updateOwnPool(work, pool(work.prior), pool(work.attributes));
    },
  },
  desired('vertical_pod_autoscaling', 'desiredVerticalPodAutoscaling', 'verticalPodAutoscaling'),
  desired('workload_identity_config', 'desiredWorkloadIdentityConfig', 'workloadIdentityConfig'),
  desired('logging_config', 'desiredLoggingConfig', 'loggingConfig'),
  desired('monitoring_config', 'desiredMonitoringConfig', 'monitoringConfig'),
  { fields: ['effective_labels'], verb: ':setResourceLabels', fingerprint: ['labelFingerprint', 'labelFingerprint'] },
  {
    fields: ['remove_default_node_pool'],
    afterCreate: true,
    run: async (work) =>
      work.attributes['remove_default_node_pool'] && deleteAt(work, `${work.path()}/nodePools/${DEFAULT_POOL}`),
  },
  desired('gateway_api_config', 'desiredGatewayApiConfig', 'networkConfig.gatewayApiConfig'),
];
