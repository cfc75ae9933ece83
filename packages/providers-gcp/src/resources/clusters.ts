import { dig, objectsIn, textAt, type ApiObject } from '../client/request.ts';
import { uniqueName } from '../model/creating.ts';
import { UNKNOWN, type Attributes } from '../model/data.ts';
import { put } from '../model/mapping.ts';
import { lastSegment, placeOf, relativeLink } from '../model/place.ts';
import { named, type Field, type Fields, type Table } from '../model/table.ts';
import type { Work } from '../model/work.ts';
import { clusterUpdates, DEFAULT_POOL, endpointsOf, IP, locationsOf } from './cluster-updates.ts';
import {
  always,
  atMostOneOf,
  implied,
  int64,
  ipRange,
  labelled,
  network,
  phaseOf,
  place,
  subnetwork,
  switched,
  toggle,
} from './fields.ts';
import {
  CLUSTERS,
  defaultNodeConfig,
  nodeConfig,
  nodeScopes,
  poolFields,
  poolToCreate,
  version,
  withSize,
} from './node-pools.ts';

const components: Field = { at: 'componentConfig.enableComponents' };

const privateCluster: Field = {
  at: '',
  computed: true,
  fields: {
    enable_private_nodes: { at: 'networkConfig.defaultEnablePrivateNodes' },
    enable_private_endpoint: {
      at: IP,
      always: true,
      send: (on: boolean) => ({ enablePublicEndpoint: !on }),
      take: (json: ApiObject) => !json['enablePublicEndpoint'],
    },
    master_ipv4_cidr_block: { at: 'privateClusterConfig.masterIpv4CidrBlock', cidr: true },
    peering_name: { at: 'privateClusterConfig.peeringName', only: 'read' },
    private_endpoint: { at: `${IP}.privateEndpoint`, only: 'read' },
    public_endpoint: { at: `${IP}.publicEndpoint`, only: 'read' },
    private_endpoint_subnetwork: { at: `${IP}.privateEndpointSubnetwork`, key: lastSegment },
    master_global_access_config: { at: IP, computed: true, fields: { enabled: { at: 'globalAccess', always: true } } },
  },
};

const fields: Fields = {
  ...named('name description enable_kubernetes_alpha cluster_ipv4_cidr logging_service monitoring_service'),
  ...labelled('resourceLabels', 'resource_labels'),
  location: place,
  initial_node_count: { sticky: true },
  deletion_protection: { only: 'state', default: (major) => major >= 5 },
  remove_default_node_pool: {
    at: 'nodePools',
    only: 'read',
    sticky: true,
    // While the pool is still there, its removal is still to be done.
    take: (pools: ApiObject[], _, prior) => prior === true && !pools.some(({ name }) => name === DEFAULT_POOL),
  },
  min_master_version: { at: 'initialClusterVersion', only: 'send' },
  master_version: { at: 'currentMasterVersion', only: 'read' },
  node_version: { ...version, at: 'currentNodeVersion', only: 'read' },
  network: { ...network, default: 'default', take: relativeLink },
  subnetwork: { ...subnetwork, take: relativeLink },
  node_locations: {
    at: 'locations',
    take: (zone: string, scope) => (zone === placeOf(scope, 'location') ? undefined : zone),
  },
  networking_mode: {
    at: 'ipAllocationPolicy',
    only: 'read',
    choices: ['VPC_NATIVE', 'ROUTES'],
    take: ({ useIpAliases }: ApiObject) => (useIpAliases ? 'VPC_NATIVE' : 'ROUTES'),
  },
  ip_allocation_policy: {
    computed: true,
    fields: {
      ...named('cluster_ipv4_cidr_block services_ipv4_cidr_block', ipRange),
      ...named('cluster_secondary_range_name services_secondary_range_name'),
      stack_type: { default: 'IPV4' },
    },
  },
  default_max_pods_per_node: { at: 'defaultMaxPodsConstraint.maxPodsPerNode', ...int64 },
  datapath_provider: implied('DATAPATH_PROVIDER_UNSPECIFIED', { at: 'networkConfig.datapathProvider' }),
  enable_intranode_visibility: { at: 'networkConfig.enableIntraNodeVisibility' },
  enable_autopilot: { at: 'autopilot.enabled', absent: false },
  enable_legacy_abac: { at: 'legacyAbac.enabled', default: false, always: true },
  enable_shielded_nodes: { at: 'shieldedNodes.enabled', default: (major) => major >= 4, always: true },
  private_cluster_config: privateCluster,
  master_authorized_networks_config: switched(
    'enabled',
    {
      cidr_blocks: { fields: { cidr_block: { cidr: true }, display_name: {} } },
      ...named('gcp_public_cidrs_access_enabled private_endpoint_enforcement_enabled', always),
    },
    { at: `${IP}.authorizedNetworksConfig`, computed: true },
  ),
  master_auth: {
    computed: true,
    take: (json: ApiObject) => ({
      clientCertificateConfig: { issueClientCertificate: !!json['clientCertificate'] },
      ...json,
    }),
    fields: { client_certificate_config: { fields: { issue_client_certificate: {} } } },
  },
  release_channel: { computed: true, fields: { channel: { default: 'UNSPECIFIED' } } },
  workload_identity_config: { computed: true, fields: named('workload_pool') },
  vertical_pod_autoscaling: toggle('enabled'),
  cost_management_config: toggle('enabled'),
  gateway_api_config: { at: 'networkConfig.gatewayApiConfig', computed: true, fields: named('channel') },
  network_policy: {
    fields: { enabled: {}, provider: implied('PROVIDER_UNSPECIFIED') },
    same: (stored: Attributes[], configured: Attributes[]) => !stored[0]?.['enabled'] && !configured[0]?.['enabled'],
  },
  addons_config: {
    computed: true,
    fields: {
      ...named('http_load_balancing horizontal_pod_autoscaling network_policy_config', toggle('disabled')),
      ...named(
        'dns_cache_config gce_persistent_disk_csi_driver_config gcp_filestore_csi_driver_config',
        toggle('enabled'),
      ),
      ...named('gcs_fuse_csi_driver_config gke_backup_agent_config config_connector_config', toggle('enabled')),
    },
  },
  cluster_autoscaling: {
    at: 'autoscaling',
    computed: true,
    fields: {
      enabled: { at: 'enableNodeAutoprovisioning' },
      autoscaling_profile: { default: 'BALANCED' },
      auto_provisioning_locations: { at: 'autoprovisioningLocations' },
      resource_limits: { computed: true, fields: { resource_type: {}, ...named('minimum maximum', int64) } },
      auto_provisioning_defaults: {
        at: 'autoprovisioningNodePoolDefaults',
        computed: true,
        fields: {
          oauth_scopes: nodeScopes,
          service_account: { default: 'default' },
          disk_size: { at: 'diskSizeGb', default: 100 },
          disk_type: { default: 'pd-standard' },
          image_type: { default: 'COS_CONTAINERD' },
        },
      },
    },
  },
  logging_config: { computed: true, fields: { enable_components: components } },
  monitoring_config: {
    computed: true,
    fields: { enable_components: components, managed_prometheus: toggle('enabled', { at: 'managedPrometheusConfig' }) },
  },
  maintenance_policy: {
    at: 'maintenancePolicy.window',
    take: (window: ApiObject) => (window['dailyMaintenanceWindow'] || window['recurringWindow'] ? window : undefined),
    fields: {
      daily_maintenance_window: { fields: { start_time: { key: (time) => time.padStart(5, '0') } } },
      recurring_window: {
        fields: { recurrence: {}, start_time: { at: 'window.startTime' }, end_time: { at: 'window.endTime' } },
      },
    },
  },
  node_config: { ...nodeConfig, sticky: true },
  node_pool: { at: 'nodePools', computed: true, fields: poolFields },
};

function clusterToCreate(body: ApiObject, work: Work): ApiObject {
  const { attributes } = work;
  const policy = body['ipAllocationPolicy'] as ApiObject | undefined;
  const legacy = work.settings.major < 5 || !!body['clusterIpv4Cidr'];
  const routed =
    work.text('networking_mode') === 'ROUTES' ||
    (!work.text('networking_mode') && !policy && legacy && !attributes['enable_autopilot']);
  const pools = objectsIn(body['nodePools']).map((pool, index) => {
    const given = objectsIn(attributes['node_pool'])[index]!;
    return poolToCreate({ name: uniqueName(textAt(given, 'name_prefix') || 'terraform-', 14), ...pool }, given);
  });
  const nodes = pools.length > 0 ? { nodePools: pools } : {};
  const cluster = {
    binaryAuthorization: { enabled: false },
    autoscaling: attributes['enable_autopilot'] ? undefined : { enableNodeAutoprovisioning: false },
    ...body,
    ...nodes,
    nodeConfig: body['nodeConfig'] ?? (pools.length > 0 ? undefined : defaultNodeConfig),
    locations: body['locations'] && locationsOf(work),
    controlPlaneEndpointsConfig: endpointsOf(body),
    ipAllocationPolicy: routed
      ? { stackType: 'IPV4', ...policy, useIpAliases: false, useRoutes: true }
      : policy && { ...policy, useIpAliases: true },
  };
  const consequences = {
    ...(attributes['enable_autopilot'] === true && { networkConfig: { enableIntraNodeVisibility: true } }),
    ...(!!body['privateClusterConfig'] && {
      privateClusterConfig: { enablePrivateNodes: dig(body, 'networkConfig.defaultEnablePrivateNodes') },
    }),
  };
  return { cluster: put(cluster, '', consequences) };
}

export const cluster: Table = {
  service: 'container',
  path: `${CLUSTERS}/{name}`,
  queue: `${CLUSTERS}/{name}`,
  labels: 'resource_labels',
  minutes: 90,
  fields,
  *check(config) {
    yield* atMostOneOf(config, 'cluster_ipv4_cidr', 'ip_allocation_policy');
    for (const name of ['remove_default_node_pool', 'node_pool', 'network_policy'])
      yield* atMostOneOf(config, 'enable_autopilot', name);
  },
  plan({ attributes }, prior) {
    // The API has the version that new nodes get, so the wish for one can only be met through the control plane's.
    const release = (name: string): string => textAt(attributes, name).split('-')[0]!;
    const isComparable = !prior && release('node_version') !== '' && attributes['min_master_version'] !== UNKNOWN;
    if (isComparable && release('node_version') !== release('min_master_version')) {
      throw new Error('For a new cluster, node_version and min_master_version must name the same release.');
    }
    return {};
  },
  creation: (body, work) => ({ body: clusterToCreate(body, work) }),
  async fetch(work) {
    const json = await work.find();
    if (!json) return undefined;
    const nodePools = await Promise.all(objectsIn(json['nodePools']).map((pool) => withSize(work, pool)));
    // The members at the top hold bare names, and these hold links.
    const links = {
      network: dig(json, 'networkConfig.network') ?? json['network'],
      subnetwork: dig(json, 'networkConfig.subnetwork') ?? json['subnetwork'],
    };
    return { releaseChannel: {}, ...json, ...links, nodePools };
  },
  phase: phaseOf,
  updates: clusterUpdates,
};
