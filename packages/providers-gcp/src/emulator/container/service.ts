import type * as container from '../../discovery/generated/container.v1.ts';
import { lastSegment } from '../../model/place.ts';
import { operationName } from '../cloud.ts';
import type { Call, Handler, Service } from '../cloud.ts';
import { checkedName } from '../decoding.ts';
import { failedPrecondition, invalid, missingField, notFound } from '../errors.ts';
import { isFields, pruned } from '../fields.ts';
import type { Fields } from '../fields.ts';
import { checkLocation, REGIONS, zonesOf } from '../locations.ts';
import { createCluster, saveCluster, viewCluster } from './clusters.ts';
import { NAME, placeOf, poolKey, selfLinkOf } from './place.ts';
import type { Cluster, NodePool, Place } from './place.ts';
import { createPool, poolsOf, savePool, setAutoscaling, updatePool } from './pools.ts';
import { updateCluster } from './updates.ts';
import { serverConfig } from './versions.ts';

type OperationType = container.Operation['operationType'];

/** The names that methods have under `zones/`. */
const ALIASES: Readonly<Record<string, string>> = {
  addons: 'setAddons',
  autoscaling: 'setAutoscaling',
  getServerconfig: 'getServerConfig',
  legacyAbac: 'setLegacyAbac',
  locations: 'setLocations',
  logging: 'setLogging',
  master: 'updateMaster',
  monitoring: 'setMonitoring',
  resourceLabels: 'setResourceLabels',
};

/** A cluster runs one operation at a time, its pools' included. */
function operate(
  call: Call,
  place: Place,
  operationType: OperationType,
  work: () => void,
  subject: string = place.key,
): Fields {
  const { operations, store } = call.cloud;
  const running = operations.runningOn(place.key);
  if (running && operationType !== 'CREATE_CLUSTER') {
    throw failedPrecondition(`Cluster is running incompatible operation ${String(running.fields.name)}.`);
  }
  const name = operationName(call.cloud);
  const key = `#container/${place.parent}/operations/${name}`;
  const links = { selfLink: selfLinkOf(place, key), targetLink: selfLinkOf(place, subject) };
  const fields = { name, operationType, zone: place.location, location: place.location, ...links };
  const answer = operations.start(call, { style: 'container', key, target: place.key, fields }, work);
  const { error } = store.get(key);
  if (error && operationType?.startsWith('CREATE') && store.has(subject)) {
    store.put(subject, { ...store.get(subject), status: 'ERROR', statusMessage: error });
  }
  return answer;
}

function wrapped(call: Call, name: string): Fields {
  const object = pruned(call.body[name]);
  if (!isFields(object)) throw missingField(name);
  return object;
}

function onCluster<Body>(
  type: OperationType,
  work: (cluster: Cluster, body: Body, place: Place, call: Call) => void,
): Handler {
  return (call) => {
    const place = placeOf(call);
    return operate(call, place, type, () =>
      work(call.cloud.store.get(place.key), pruned(call.body) as Body, place, call),
    );
  };
}

function onPool<Body>(type: OperationType, work: (place: Place, pool: NodePool, body: Body) => void): Handler {
  return (call) => {
    const place = placeOf(call);
    const key = poolKey(place, call.ids[3]);
    return operate(call, place, type, () => work(place, call.cloud.store.get(key), pruned(call.body) as Body), key);
  };
}

/** An older method that does what one field of an update does. */
function asUpdate(from: string, field: keyof container.ClusterUpdate): Handler {
  return onCluster<Fields>('UPDATE_CLUSTER', (cluster, body, place, { api }) =>
    updateCluster(api, place, cluster, { [field]: body[from] }),
  );
}

/** The location `-` stands for all. */
function placesIn(call: Call): Place[] {
  const [project = '', location = ''] = call.ids;
  const locations = location === '-' ? REGIONS.flatMap((region) => [region, ...zonesOf(region)]) : [location];
  return locations.map((each) => placeOf({ ...call, ids: [project, each] }));
}

const HANDLERS: Readonly<Record<string, Handler>> = {
  'locations.getServerConfig'({ ids: [, location = ''] }) {
    if (location !== '-') checkLocation(location, 'location');
    return serverConfig();
  },
  'operations.get': (call) => call.cloud.operations.get(`#container/${placeOf(call).parent}/operations/${call.ids[2]}`),
  'operations.list': (call) => ({
    operations: placesIn(call)
      .flatMap(({ parent }) => call.cloud.store.keysIn(`#container/${parent}/operations`))
      .map((key) => call.cloud.operations.get(key)),
  }),
  'clusters.get': (call) => viewCluster(placeOf(call)),
  'clusters.list': (call) => ({
    clusters: placesIn(call).flatMap((place) =>
      call.cloud.store
        .keysIn(`container/${place.parent}/clusters`)
        .map((key) => viewCluster({ ...place, key, name: lastSegment(key) })),
    ),
  }),
  'clusters.create'(call) {
    const cluster = wrapped(call, 'cluster');
    const place = placeOf(call, checkedName(cluster.name, NAME, 'cluster.name'));
    return operate(call, place, 'CREATE_CLUSTER', () => createCluster(place, cluster));
  },
  'clusters.delete': onCluster('DELETE_CLUSTER', (_, __, { cloud, key }) => cloud.store.delete(key)),
  'clusters.update': onCluster('UPDATE_CLUSTER', (cluster, _, place, call) =>
    updateCluster(call.api, place, cluster, wrapped(call, 'update')),
  ),
  'clusters.setAddons': asUpdate('addonsConfig', 'desiredAddonsConfig'),
  'clusters.setLocations': asUpdate('locations', 'desiredLocations'),
  'clusters.setLogging': asUpdate('loggingService', 'desiredLoggingService'),
  'clusters.setMonitoring': asUpdate('monitoringService', 'desiredMonitoringService'),
  'clusters.updateMaster': asUpdate('masterVersion', 'desiredMasterVersion'),
  'clusters.setLegacyAbac': onCluster<container.SetLegacyAbacRequest>('UPDATE_CLUSTER', (cluster, { enabled }, place) =>
    saveCluster(place, { ...cluster, legacyAbac: { enabled } }),
  ),
  'clusters.setNetworkPolicy': onCluster<container.SetNetworkPolicyRequest>(
    'SET_NETWORK_POLICY',
    (cluster, { networkPolicy }, place) => saveCluster(place, { ...cluster, networkPolicy }),
  ),
  'clusters.setMaintenancePolicy': onCluster<container.SetMaintenancePolicyRequest>(
    'SET_MAINTENANCE_POLICY',
    (cluster, { maintenancePolicy }, place) => saveCluster(place, { ...cluster, maintenancePolicy }),
  ),
  'clusters.setResourceLabels': onCluster<container.SetLabelsRequest>('SET_LABELS', (cluster, body, place) => {
    if (body.labelFingerprint && body.labelFingerprint !== cluster.labelFingerprint) {
      throw failedPrecondition('Labels could not be set due to fingerprint mismatch.');
    }
    saveCluster(place, { ...cluster, resourceLabels: body.resourceLabels });
  }),
  'nodePools.get': (call) => call.cloud.store.get(poolKey(placeOf(call), call.ids[3])),
  'nodePools.list'(call) {
    const place = placeOf(call);
    if (!call.cloud.store.has(place.key)) throw notFound(place.key);
    return { nodePools: poolsOf(place) };
  },
  'nodePools.create'(call) {
    const place = placeOf(call);
    const pool: NodePool = wrapped(call, 'nodePool');
    if (call.cloud.store.get<Cluster>(place.key).autopilot?.enabled)
      throw invalid('Autopilot node pools cannot be accessed or modified.');
    return operate(call, place, 'CREATE_NODE_POOL', () => createPool(place, pool), poolKey(place, pool.name));
  },
  'nodePools.delete': onPool('DELETE_NODE_POOL', (place, { name }) => place.cloud.store.delete(poolKey(place, name))),
  'nodePools.update': onPool('UPGRADE_NODES', updatePool),
  'nodePools.setAutoscaling': onPool('UPDATE_CLUSTER', setAutoscaling),
  'nodePools.setSize': onPool<container.SetNodePoolSizeRequest>(
    'SET_NODE_POOL_SIZE',
    (place, pool, { nodeCount = 0 }) => savePool(place, pool, nodeCount),
  ),
  'nodePools.setManagement': onPool<container.SetNodePoolManagementRequest>(
    'SET_NODE_POOL_MANAGEMENT',
    (place, pool, { management = {} }) => savePool(place, { ...pool, management }),
  ),
};

export const service: Service = ({ name, verb }) => {
  const collection = name.split('.').at(-2)!.replace('zones', 'locations');
  return HANDLERS[`${collection}.${ALIASES[verb] ?? verb}`];
};
