// GKE takes one change at a time, each in a request of another form than the object's.
import { dig, objectsIn, textAt, type ApiObject } from '../client/request.ts';
import { fieldOf } from '../discovery/index.ts';
import { escapeSegment } from '../model/place.ts';
import { unlessMissing, type Collection } from './collection.ts';
import { changedNames, objectOr } from './comparison.ts';
import type { Step, UpdatePlan } from './driver.ts';
import { capitalized, isLeftToGoogle } from './updates.ts';

/** Fields of `ClusterUpdate` that are not named after the cluster's. */
const DESIRED: Readonly<Record<string, string>> = {
  autoscaling: 'desiredClusterAutoscaling',
  currentMasterVersion: 'desiredMasterVersion',
  currentNodeVersion: 'desiredNodeVersion',
};

const CLUSTER_SETTERS: Readonly<Record<string, (value: unknown, live: ApiObject) => ApiObject>> = {
  legacyAbac: (value) => ({ enabled: dig(value, 'enabled') === true }),
  maintenancePolicy: (value, live) => ({
    maintenancePolicy: { ...objectOr(value), resourceVersion: dig(live, 'maintenancePolicy.resourceVersion') },
  }),
  networkPolicy: (value) => ({ networkPolicy: value ?? {} }),
  resourceLabels: (value, live) => ({ resourceLabels: value ?? {}, labelFingerprint: live['labelFingerprint'] }),
};

/** Fields of a pool's `config` that a request wraps in an object of the same name. */
const WRAPPED = new Set(['labels', 'tags', 'taints']);

/** Zonal clusters answer under `locations` too, where all methods have regular names. */
function send(collection: Collection, id: string, http: string, tail: string, body?: ApiObject): Promise<unknown> {
  const path = id.replace(/^(projects\/[^/]+)\/zones\//, '$1/locations/') + tail;
  return collection.connection.client.mutate(collection.at(path, http, { body, repeatable: tail !== '/nodePools' }));
}

/** `name` is undefined when the pool is the resource itself, and not a part of a cluster. */
function planPool(collection: Collection, from: ApiObject, to: ApiObject, name?: string): UpdatePlan {
  const tail = name === undefined ? '' : `/nodePools/${escapeSegment(name)}`;
  const plan: UpdatePlan = { steps: [], stuck: [] };
  const call = (verb: string, body: ApiObject): void => {
    plan.steps.push(({ id }) => send(collection, id, 'POST', `${tail}:${verb}`, body));
  };
  const update = (label: string, field: string, value: unknown): void => {
    const declared = fieldOf(collection.api, 'UpdateNodePoolRequest', field);
    if (!declared || field === 'name' || (value === undefined && declared.type !== 'ref')) {
      plan.stuck.push(label);
      return;
    }
    const wrapped = WRAPPED.has(field) || (field === 'resourceLabels' && declared.type === 'ref');
    const change = wrapped ? { [field === 'resourceLabels' ? 'labels' : field]: value } : (value ?? {});
    plan.steps.push(({ id, live }) => {
      const pool = name === undefined ? live : objectsIn(live['nodePools']).find((each) => each['name'] === name);
      const required = { nodeVersion: dig(pool, 'version'), imageType: dig(pool, 'config.imageType') };
      return send(collection, id, 'PUT', tail, { ...required, [field]: change });
    });
  };
  for (const field of changedNames(from, to)) {
    const value = to[field];
    if (isLeftToGoogle(field, value)) continue;
    if (field === 'initialNodeCount') call('setSize', { nodeCount: value });
    else if (field === 'autoscaling' || field === 'management')
      call(`set${capitalized(field)}`, { [field]: value ?? {} });
    else if (field !== 'config') update(field, field === 'version' ? 'nodeVersion' : field, value);
    else
      for (const part of changedNames(objectOr(from[field]), objectOr(value)))
        update(`config.${part}`, part, dig(value, part));
  }
  return plan;
}

/** New pools come before old ones go, so that pods have somewhere to move. */
function planPools(collection: Collection, from: unknown, to: unknown): UpdatePlan {
  const byName = (pools: unknown): Map<string, ApiObject> =>
    new Map(objectsIn(pools).map((pool) => [textAt(pool, 'name'), pool]));
  const [old, next] = [byName(from), byName(to)];
  const plan: UpdatePlan = { steps: [], stuck: [] };
  for (const [name, nodePool] of next) {
    // An earlier run may have got this far.
    const add: Step = async ({ id, live }) =>
      byName(live['nodePools']).has(name) || send(collection, id, 'POST', '/nodePools', { nodePool });
    const { steps, stuck } = old.has(name)
      ? planPool(collection, old.get(name)!, nodePool, name)
      : { steps: [add], stuck: [] };
    plan.steps.push(...steps);
    plan.stuck.push(...stuck.map((field) => `nodePools[${name}].${field}`));
  }
  for (const name of old.keys()) {
    if (next.has(name)) continue;
    plan.steps.push(({ id }) => unlessMissing(send(collection, id, 'DELETE', `/nodePools/${escapeSegment(name)}`)));
  }
  return plan;
}

function planClusterField(collection: Collection, field: string, from: unknown, to: unknown): UpdatePlan {
  const one = (step: Step): UpdatePlan => ({ steps: [step], stuck: [] });
  if (field === 'nodePools') return planPools(collection, from, to);
  // A cluster that lists no pool gets one of this name, from these two fields.
  if (field === 'initialNodeCount') return planPool(collection, { [field]: from }, { [field]: to }, 'default-pool');
  if (field === 'nodeConfig') {
    const { steps, stuck } = planPool(collection, { config: from }, { config: to }, 'default-pool');
    return { steps, stuck: stuck.map((name) => name.replace('config', field)) };
  }
  const setter = CLUSTER_SETTERS[field];
  if (setter) return one(({ id, live }) => send(collection, id, 'POST', `:set${capitalized(field)}`, setter(to, live)));
  const desired = DESIRED[field] ?? `desired${capitalized(field)}`;
  const declared = fieldOf(collection.api, 'ClusterUpdate', desired);
  if (!declared || (to === undefined && declared.type !== 'ref')) return { steps: [], stuck: [field] };
  return one(({ id }) => send(collection, id, 'PUT', '', { update: { [desired]: to ?? {} } }));
}

export function planGkeUpdate(collection: Collection, from: ApiObject, to: ApiObject): UpdatePlan {
  if (collection.name.endsWith('.nodePools')) return planPool(collection, from, to);
  const fields = changedNames(from, to);
  // GKE refuses to have only one of these two on its Kubernetes service, so they go together.
  const services = ['loggingService', 'monitoringService'];
  const paired = services.every((field) => fields.includes(field) && to[field] !== undefined);
  const plans = fields
    .filter((field) => !(paired && services.includes(field)))
    .map((field) => planClusterField(collection, field, from[field], to[field]));
  const update = { desiredLoggingService: to['loggingService'], desiredMonitoringService: to['monitoringService'] };
  if (paired) plans.push({ steps: [({ id }) => send(collection, id, 'PUT', '', { update })], stuck: [] });
  return { steps: plans.flatMap(({ steps }) => steps), stuck: plans.flatMap(({ stuck }) => stuck) };
}
