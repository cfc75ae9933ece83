// Which of an API's methods changes which field. A discovery document names the methods, but not what a patch refuses.
import { dig, isApiObject, textAt, type ApiObject } from '../client/request.ts';
import { fieldOf, type Method } from '../discovery/index.ts';
import { listOf, missingFrom } from '../model/data.ts';
import { fieldNames, type Collection, type Parts } from './collection.ts';
import { changedNames, changedPaths, mergePatch, objectOr, patched } from './comparison.ts';
import type { Step, UpdatePlan } from './driver.ts';

const NEVER_CHANGED = new Set(['name', 'network', 'region', 'zone', 'location', 'loadBalancingScheme', 'direction']);
const FORWARDING_RULE = 'allowGlobalAccess allowPscGlobalAccess networkTier sourceIpRanges';
/** Compute collections whose patch or update takes only these fields. */
const ONLY_PATCHED: Readonly<Record<string, string>> = {
  disks: 'accessMode provisionedIops provisionedThroughput',
  regionDisks: 'accessMode provisionedIops provisionedThroughput',
  forwardingRules: FORWARDING_RULE,
  globalForwardingRules: FORWARDING_RULE,
  images: 'description family',
  instances: 'advancedMachineFeatures canIpForward description displayDevice shieldedInstanceConfig',
  networks: 'enableUlaInternalIpv6 internalIpv6Range mtu networkFirewallPolicyEnforcementOrder routingConfig',
  subnetworks: 'enableFlowLogs ipv6AccessType logConfig privateIpv6GoogleAccess role secondaryIpRanges stackType',
};

type Setter = readonly [verb: string, parts: (value: unknown) => Parts];

/** Setters that are not named after their field. */
const SETTERS: Readonly<Record<string, Setter>> = {
  backupPool: ['setBackup', (target) => ({ body: { target } })],
  ipCidrRange: ['expandIpCidrRange', (ipCidrRange) => ({ body: { ipCidrRange } })],
  serviceAccounts: ['setServiceAccount', (accounts) => ({ body: objectOr(listOf(accounts)[0]) })],
  sizeGb: ['resize', (sizeGb) => ({ body: { sizeGb } })],
  targetSize: ['resize', (size) => ({ query: { size: Number(size) } })],
};

type ListEditor = readonly [verb: string, body: (item: unknown) => ApiObject];

const poolMember = (list: string, name: string) => (item: unknown) => ({ [list]: [{ [name]: item }] });
/** Lists whose items are taken out and put in one by one. */
const LIST_EDITORS: Readonly<Record<string, readonly [remove: ListEditor, add: ListEditor]>> = {
  'targetPools.instances': [
    ['removeInstance', poolMember('instances', 'instance')],
    ['addInstance', poolMember('instances', 'instance')],
  ],
  'targetPools.healthChecks': [
    ['removeHealthCheck', poolMember('healthChecks', 'healthCheck')],
    ['addHealthCheck', poolMember('healthChecks', 'healthCheck')],
  ],
  'networks.peerings': [
    ['removePeering', (item) => ({ name: textAt(item, 'name') })],
    ['addPeering', (networkPeering) => ({ networkPeering })],
  ],
};

export const capitalized = (name: string): string => name.charAt(0).toUpperCase() + name.slice(1);

/** A size is taken out of a configuration to leave it to an autoscaler, and not to have no machines. */
export function isLeftToGoogle(field: string, value: unknown): boolean {
  return (field === 'initialNodeCount' || field === 'targetSize') && (value === undefined || value === null);
}

function listSteps(collection: Collection, field: string, from: unknown, to: unknown): Step[] | undefined {
  const [remove, add] = LIST_EDITORS[`${collection.name}.${field}`] ?? [];
  if (!remove || !add) return undefined;
  const steps = ([verb, body]: ListEditor, others: unknown, items: unknown): Step[] =>
    missingFrom(listOf(others), listOf(items), (item) => JSON.stringify(item)).map(
      (item) =>
        ({ id }) =>
          collection.change(collection.required(verb), id, { body: body(item) }),
    );
  return [...steps(remove, to, from), ...steps(add, from, to)];
}

/** A network is created without its peerings. */
export function stepsAfterCreate(collection: Collection, resource: ApiObject): Step[] {
  return listSteps(collection, 'peerings', [], resource['peerings']) ?? [];
}

function fingerprints(collection: Collection, method: Method, holder: unknown): ApiObject {
  const names = fieldNames(collection.api, method.request).filter((name) => /^(etag|(labelF|f)ingerprint)$/.test(name));
  return Object.fromEntries(names.map((name) => [name, dig(holder, name)]));
}

function setterStep(collection: Collection, field: string, value: unknown): Step | undefined {
  const { api } = collection;
  const [verb, parts] = SETTERS[field] ?? [`set${capitalized(field)}`];
  const method = collection.method(verb);
  if (!method) return undefined;
  const partsFor = (live: ApiObject): Parts => {
    if (parts) return parts(value);
    if (method.query?.[field]) return { query: { [field]: value === true } };
    if (fieldOf(api, method.request ?? '', field))
      return { body: { [field]: value, ...fingerprints(collection, method, live) } };
    const own = isApiObject(value) || value === undefined ? value : { [fieldNames(api, method.request)[0]!]: value };
    return { body: { ...own, ...fingerprints(collection, method, live[field]) } };
  };
  return ({ id, live }) => collection.change(method, id, partsFor(live));
}

function patchStep(collection: Collection, method: Method, patch: ApiObject): Step {
  const { api } = collection;
  const schema = collection.required('get').response;
  const fields = method.request === schema ? [] : fieldNames(api, method.request);
  const wrapper = fields.find((name) => textAt(fieldOf(api, method.request!, name), 'schema') === schema);
  const updateMask = Object.keys(patch).join(',');
  const query = method.query?.['updateMask'] ? { updateMask } : undefined;
  return ({ id, live }) => {
    const guards = wrapper ? {} : fingerprints(collection, method, live);
    // A mask replaces each field that it names, so it needs their whole values.
    const whole = method.http === 'PUT' || query !== undefined || wrapper !== undefined;
    const object = whole ? patched(live, patch) : { ...patch, ...guards };
    return collection.change(method, id, { query, body: wrapper ? { [wrapper]: object, updateMask } : object });
  };
}

export function planApiUpdate(collection: Collection, from: ApiObject, to: ApiObject): UpdatePlan {
  const { api } = collection;
  const method = collection.method('patch', 'update');
  const schema = collection.required('get').response ?? '';
  const only = api.name === 'compute' ? ONLY_PATCHED[collection.name]?.split(' ') : undefined;
  const steps: Step[] = [];
  const fixed = new Set<string>();
  const patch: Record<string, unknown> = {};
  const wholePatch = mergePatch(from, to);
  for (const field of changedNames(from, to)) {
    if (isLeftToGoogle(field, to[field])) continue;
    const setter = NEVER_CHANGED.has(field) ? undefined : setterStep(collection, field, to[field]);
    const own = listSteps(collection, field, from[field], to[field]) ?? (setter && [setter]);
    const patchable =
      !NEVER_CHANGED.has(field) && !fieldOf(api, schema, field)?.outputOnly && (only?.includes(field) ?? true);
    if (own) steps.push(...own);
    else if (method && patchable) patch[field] = wholePatch[field];
    else fixed.add(field);
  }
  if (method && Object.keys(patch).length > 0) steps.push(patchStep(collection, method, patch));
  const stuck = changedPaths(from, to).filter(([field]) => fixed.has(field!));
  return { steps, stuck: stuck.map((path) => path.join('.')) };
}
