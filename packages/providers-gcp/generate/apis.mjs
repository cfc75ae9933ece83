// The APIs that get a table, and the methods of each that are kept. `types` also writes TypeScript types.
const COMPUTE_COLLECTIONS = new Set(
  `addresses autoscalers backendBuckets backendServices diskTypes disks externalVpnGateways firewalls forwardingRules
  globalAddresses globalForwardingRules globalOperations healthChecks httpHealthChecks httpsHealthChecks images
  instanceGroupManagers instanceGroups instanceTemplates instances machineTypes networkEndpointGroups networks projects
  regionAutoscalers regionBackendServices regionDisks regionHealthChecks regionInstanceGroupManagers regionInstanceGroups
  regionInstanceTemplates regionOperations regionSslCertificates regionTargetHttpProxies regionTargetHttpsProxies
  regionUrlMaps regions resourcePolicies routers routes securityPolicies snapshots sslCertificates sslPolicies subnetworks
  targetHttpProxies targetHttpsProxies targetInstances targetPools targetSslProxies targetTcpProxies targetVpnGateways
  urlMaps vpnGateways vpnTunnels zoneOperations zones`.split(/\s+/),
);
// Reports and bulk calls bring large schemas that nothing here reads.
const COMPUTE_LEFT_OUT =
  /\.(aggregatedList|bulk\w+|testIamPermissions|getEffectiveFirewalls|get(Nat|Route|Status|Screenshot|Shielded|Guest|Xpn)\w*|list(Errors|PeeringRoutes|Referrers|Usable|Bgp\w+|RoutePolicies|Xpn\w+|Preconfigured\w+)|preview|validate)$/;

const matching = (pattern) => (id) => pattern.test(id);
const container = (id) => !/aggregated|well-known|getJwks|checkAutopilot|fetch/.test(id);

export const APIS = {
  'cloudbilling.v1': { keep: matching(/^projects\./) },
  'cloudresourcemanager.v1': { types: true, keep: matching(/^(operations\.|projects\.(?!.*(OrgPolic|Ancestry)))/) },
  'compute.v1': { types: true, keep: (id) => COMPUTE_COLLECTIONS.has(id.split('.')[0]) && !COMPUTE_LEFT_OUT.test(id) },
  'container.v1': { types: true, keep: container },
  'container.v1beta1': { keep: container },
  'gkemulticloud.v1': { types: true, fromProtos: true },
  'iam.v1': { types: true, keep: matching(/^(projects\.(roles|serviceAccounts)|organizations\.roles)\./) },
  'iamcredentials.v1': { types: true, keep: matching(/generateAccessToken$/) },
  'oslogin.v1': { types: true, keep: matching(/^users\./) },
  'servicenetworking.v1': { types: true, keep: matching(/^(operations\.get|services\.connections\.)/) },
  'serviceusage.v1': {
    types: true,
    keep: matching(/^(operations\.get|services\.)/),
    opaque: ['GoogleApiServiceusageV1ServiceConfig'],
  },
  'storage.v1': {
    types: true,
    keep: matching(
      /^(buckets|objects|bucketAccessControls|objectAccessControls|defaultObjectAccessControls|projects\.serviceAccount|anywhereCaches(?=\.list))\./,
    ),
  },
};

const attached = (rpc) => ['AttachedClusters', rpc];

export const MULTICLOUD = {
  name: 'gkemulticloud',
  version: 'v1',
  rootUrl: 'https://gkemulticloud.googleapis.com/',
  packageName: 'google.cloud.gkemulticloud.v1',
  rpcs: [
    attached('CreateAttachedCluster'),
    attached('GetAttachedCluster'),
    attached('ListAttachedClusters'),
    attached('UpdateAttachedCluster'),
    attached('DeleteAttachedCluster'),
    attached('GetAttachedServerConfig'),
    attached('GenerateAttachedClusterInstallManifest'),
    ['google.longrunning.Operations', 'GetOperation', { get: '/v1/{name=projects/*/locations/*/operations/*}' }],
  ],
};
