import type { AttachedCluster } from '../discovery/generated/gkemulticloud.v1.ts';
import { lastSegment } from '../model/place.ts';
import { getOperation, longRunning, projectId, projectNumber, serviceOf, timestamp } from './cloud.ts';
import type { Call, Service } from './cloud.ts';
import { checkedName, requireFields } from './decoding.ts';
import { checkEtag, invalidField } from './errors.ts';
import { fingerprintOf, hexOf } from './fields.ts';
import type { Fields } from './fields.ts';
import { checkLocation } from './locations.ts';
import { masked } from './masks.ts';
import { listing } from './paging.ts';

const NAME = '[a-z](?:[-a-z0-9]{0,61}[a-z0-9])?';
const VERSION = String.raw`1\.\d+\.\d+-gke\.\d+`;
/** Made up, in Google's form. Any other of that form is accepted too. */
const VERSIONS = ['1.34.0-gke.1', '1.33.0-gke.1', '1.32.0-gke.1'];
const CHANGEABLE = [
  'annotations',
  'authorization.adminGroups',
  'authorization.adminUsers',
  'binaryAuthorization.evaluationMode',
  'description',
  'loggingConfig.componentConfig.enableComponents',
  'monitoringConfig.cloudMonitoringConfig.enabled',
  'monitoringConfig.managedPrometheusConfig.enabled',
  'platformVersion',
  'proxyConfig.kubernetesSecret.name',
  'proxyConfig.kubernetesSecret.namespace',
  'securityPostureConfig.vulnerabilityMode',
];

/** It holds nothing that runs, so it installs on a bare API server. Both values have been checked against patterns. */
function installManifest(cluster: string, version: string): string {
  return `# Made by the clusterkit emulator. It stands in for Google's install manifest, and attaches nothing.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: emulated-attach-agent
  namespace: kube-system
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: emulated-attach-agent
  namespace: kube-system
data:
  cluster: "${cluster}"
  platformVersion: "${version}"
`;
}

function save({ cloud }: Call, cluster: AttachedCluster): AttachedCluster {
  const version = checkedName(cluster.platformVersion, VERSION, 'platformVersion');
  const stored = {
    ...cluster,
    kubernetesVersion: version.split('.', 2).join('.'),
    updateTime: timestamp(cloud),
    etag: fingerprintOf(cluster),
  };
  cloud.store.put(`gkemulticloud/${cluster.name}`, stored);
  return stored;
}

function operate(call: Call, key: string, work: () => Fields): Fields {
  const { store } = call.cloud;
  const checked = (): Fields => {
    const mark = store.mark;
    const result = work();
    if (call.query.get('validateOnly') === 'true') store.rollBack(mark);
    return result;
  };
  // Google's provider would poll these at Google whatever its endpoint, so only an injected fault makes them slow.
  return longRunning(call, `${call.path.split('/', 4).join('/')}/`, key, checked, 0);
}

function create(call: Call): Fields {
  const { cloud, body, path, query, ids } = call;
  const id = checkedName(query.get('attachedClusterId'), NAME, 'attachedClusterId');
  const key = `gkemulticloud/${path}/${id}`;
  requireFields(body, ['oidcConfig', 'platformVersion', 'distribution', 'fleet'], 'attachedCluster');
  const { fleet, distribution, tags: _, ...given } = body as AttachedCluster;
  const fleetProject = lastSegment(checkedName(fleet?.project, String.raw`projects/[^/]+`, 'fleet.project'));
  if (!['eks', 'aks', 'generic'].includes(distribution!))
    throw invalidField('distribution', distribution, 'Must be eks, aks or generic.');
  const pool = `${projectId(cloud, fleetProject)}.svc.id.goog`;
  return operate(call, key, () => {
    cloud.store.add(key, {});
    return save(call, {
      loggingConfig: { componentConfig: { enableComponents: ['SYSTEM_COMPONENTS', 'WORKLOADS'] } },
      monitoringConfig: { managedPrometheusConfig: {} },
      ...given,
      name: `${path}/${id}`,
      distribution,
      fleet: {
        ...fleet,
        membership: `projects/${projectNumber(cloud, fleetProject)}/locations/global/memberships/${id}`,
      },
      workloadIdentityConfig: { workloadPool: pool, issuerUri: given.oidcConfig?.issuerUrl },
      clusterRegion: ids[1],
      state: 'RUNNING',
      uid: hexOf([key, cloud.now()], 32),
      createTime: timestamp(cloud),
    });
  });
}

const handlerFor = serviceOf({
  'operations.get': getOperation,
  'attachedServerConfig.get': ({ path }) => ({
    name: path,
    validVersions: VERSIONS.map((version) => ({ version, enabled: true })),
  }),
  'locations.generateAttachedClusterInstallManifest': ({ query }) => ({
    manifest: installManifest(
      checkedName(query.get('attachedClusterId'), NAME, 'attachedClusterId'),
      checkedName(query.get('platformVersion'), VERSION, 'platformVersion'),
    ),
  }),
  'attachedClusters.create': create,
  'attachedClusters.get': ({ cloud, path }) => cloud.store.get(`gkemulticloud/${path}`),
  'attachedClusters.list': (call) => listing(call, 'attachedClusters', `gkemulticloud/${call.path}`),
  'attachedClusters.patch'(call) {
    const key = `gkemulticloud/${call.path}`;
    const old = call.cloud.store.get<AttachedCluster>(key);
    checkEtag(call.body.etag, old.etag);
    return operate(call, key, () => save(call, masked(old, call.body, call.query.get('updateMask'), CHANGEABLE)));
  },
  'attachedClusters.delete'(call) {
    const { cloud, query, path } = call;
    const key = `gkemulticloud/${path}`;
    return operate(call, key, () => {
      if (query.get('allowMissing') === 'true' && !cloud.store.has(key)) return {};
      checkEtag(query.get('etag'), cloud.store.get(key).etag);
      cloud.store.delete(key);
      return {};
    });
  },
});

export const attachedClusters: Service = (call) => {
  checkLocation(call.ids[1]!, 'region');
  return handlerFor(call);
};
