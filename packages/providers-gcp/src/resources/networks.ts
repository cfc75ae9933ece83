import { ipNetworkContains, parseIpNetwork } from '@clusterkit/hcl/internal';
import { objectsIn, textAt, type ApiObject } from '../client/request.ts';
import { isZero, missingFrom, UNKNOWN, without } from '../model/data.ts';
import { fill, lastSegment, pathOfLink, relativeLink } from '../model/place.ts';
import { named, stateOnly, type Field, type Fields, type Table, type Tables } from '../model/table.ts';
import { deleteAt } from '../model/updating.ts';
import type { Work } from '../model/work.ts';
import { always, anyCase, atMostOneOf, exactlyOneOf, fingerprint, GLOBAL, implied, labelled } from './fields.ts';
import { link, network, place, REGIONAL, setLabels, subnetwork, switched } from './fields.ts';

async function unwantedRoutes(work: Work): Promise<ApiObject[]> {
  if (!work.attributes['delete_default_routes_on_create']) return [];
  const own = fill(work.type.table.path, work);
  const routes = await work.list({ path: work.path(`${GLOBAL}/routes`) });
  return routes.filter((route) => relativeLink(textAt(route, 'network')) === own && route['destRange'] === '0.0.0.0/0');
}

const routing = ['routing_mode', 'bgp_best_path_selection_mode', 'network_firewall_policy_enforcement_order'];

const computeNetwork: Table = {
  service: 'compute',
  path: `${GLOBAL}/networks/{name}`,
  fields: {
    ...named('name description mtu enable_ula_internal_ipv6 internal_ipv6_range'),
    auto_create_subnetworks: { default: true, always: true },
    routing_mode: { at: 'routingConfig.routingMode', choices: ['REGIONAL', 'GLOBAL'] },
    bgp_best_path_selection_mode: { at: 'routingConfig.bgpBestPathSelectionMode' },
    network_firewall_policy_enforcement_order: { default: 'AFTER_CLASSIC_FIREWALL' },
    delete_default_routes_on_create: { only: 'state', default: false },
    gateway_ipv4: { at: 'gatewayIPv4', only: 'read' },
    ...named('network_id numeric_id', { at: 'id', only: 'read' }),
  },
  updates: [{ fields: routing }, { fields: ['enable_ula_internal_ipv6'] }, { fields: ['mtu'] }],
  async created(work) {
    for (const route of await unwantedRoutes(work)) await deleteAt(work, pathOfLink(textAt(route, 'selfLink')));
    return false;
  },
  isUnfinished: async (work) => (await unwantedRoutes(work)).length > 0,
};

function widens(stored: string, planned: string): boolean {
  const [before, after] = [parseIpNetwork(stored), parseIpNetwork(planned)];
  return !!before && !!after && ipNetworkContains(after, before);
}

const rangeKey = (range: ApiObject): string => `${textAt(range, 'range_name')} ${textAt(range, 'ip_cidr_range')}`;

const computeSubnetwork: Table = {
  service: 'compute',
  path: `${REGIONAL}/subnetworks/{name}`,
  fields: {
    ...named('name description purpose role stack_type ipv6_access_type external_ipv6_prefix internal_ipv6_prefix'),
    ...named('private_ip_google_access private_ipv6_google_access'),
    region: place,
    network,
    ip_cidr_range: {
      cidr: true,
      replace: (stored: string | null, planned: string | null | typeof UNKNOWN) =>
        planned !== UNKNOWN && !widens(stored ?? '', planned ?? ''),
    },
    secondary_ip_range: {
      at: 'secondaryIpRanges',
      computed: true,
      fields: { range_name: {}, ip_cidr_range: { cidr: true } },
      same: (stored: ApiObject[], configured: ApiObject[]) =>
        stored.length === configured.length && missingFrom(stored, configured, rangeKey).length === 0,
    },
    send_secondary_ip_range_if_empty: stateOnly,
    log_config: switched(
      'enable',
      {
        aggregation_interval: { default: 'INTERVAL_5_SEC' },
        filter_expr: { default: 'true' },
        flow_sampling: { default: 0.5, always: true },
        metadata: { default: 'INCLUDE_ALL_METADATA' },
        metadata_fields: {},
      },
      { absent: { enable: false } },
    ),
    subnetwork_id: { at: 'id', only: 'read' },
    fingerprint: stateOnly,
  },
  plan: (_, prior, config) =>
    prior && config['send_secondary_ip_range_if_empty'] === true && isZero(config['secondary_ip_range'])
      ? { secondary_ip_range: [] }
      : {},
  creation(body) {
    // The API refuses any word about flow logs for a subnetwork that is set aside for proxies.
    return /PROXY|LOAD_BALANCER/.test(textAt(body, 'purpose')) ? { body: without(body, ['logConfig']) } : {};
  },
  updates: [
    { fields: ['ip_cidr_range'], verb: '/expandIpCidrRange' },
    { fields: ['private_ip_google_access'], verb: '/setPrivateIpGoogleAccess' },
    { fields: ['private_ipv6_google_access', 'stack_type', 'ipv6_access_type'], fingerprint },
    ...['log_config', 'purpose', 'role', 'secondary_ip_range'].map((name) => ({ fields: [name], fingerprint })),
  ],
};

const rules = (at: string): Field => ({ at, fields: { protocol: { at: 'IPProtocol', ...anyCase }, ports: {} } });
const firewallLists = 'destination_ranges source_tags source_service_accounts target_tags target_service_accounts';
const sources = ['source_ranges', 'source_tags', 'source_service_accounts'];

const computeFirewall: Table = {
  service: 'compute',
  path: `${GLOBAL}/firewalls/{name}`,
  fields: {
    ...named(`name ${firewallLists}`),
    ...named('description disabled', always),
    network,
    direction: { choices: ['INGRESS', 'EGRESS'] },
    priority: { default: 1000, always: true },
    source_ranges: {
      // The API fills this in for a rule that names no source.
      same: (stored: string[] | null, configured: unknown, { attributes }) =>
        isZero(configured) && stored?.join() === '0.0.0.0/0' && sources.every((name) => isZero(attributes[name])),
    },
    allow: rules('allowed'),
    deny: rules('denied'),
    log_config: switched('enable', named('metadata'), { absent: { enable: false } }),
  },
  *check(config, { major }) {
    yield* exactlyOneOf(config, 'allow', 'deny');
    yield* atMostOneOf(config, 'target_tags', 'target_service_accounts');
    const inbound = config['direction'] !== 'EGRESS' && config['direction'] !== UNKNOWN;
    if (major >= 4 && inbound && sources.every((name) => isZero(config[name]))) {
      yield ['source_ranges', `An ingress rule needs one of ${sources.join(', ')}. Without any, it admits everyone.`];
    }
  },
  updates: [
    { fields: `${firewallLists} source_ranges allow deny description disabled log_config network priority`.split(' ') },
  ],
};

const addressFields: Fields = {
  ...named('name address description purpose prefix_length'),
  ...labelled(),
  address_type: { default: 'EXTERNAL', choices: ['INTERNAL', 'EXTERNAL'] },
  ip_version: implied('IPV4'),
  network,
};

const computeAddress: Table = {
  service: 'compute',
  path: `${REGIONAL}/addresses/{name}`,
  labels: 'labels',
  fields: {
    ...addressFields,
    ...named('network_tier ipv6_endpoint_type'),
    region: place,
    subnetwork,
    address_id: { at: 'id', only: 'read' },
  },
  updates: [setLabels],
};

const computeGlobalAddress: Table = {
  service: 'compute',
  path: `${GLOBAL}/addresses/{name}`,
  labels: 'labels',
  fields: addressFields,
  updates: [setLabels],
};

const computeRouter: Table = {
  service: 'compute',
  path: `${REGIONAL}/routers/{name}`,
  queue: `${REGIONAL}/routers/{name}`,
  fields: {
    ...named('name encrypted_interconnect_router'),
    description: always,
    region: place,
    network,
    bgp: {
      fields: {
        ...named('asn advertised_groups identifier_range'),
        advertise_mode: { default: 'DEFAULT' },
        keepalive_interval: { default: 20 },
        advertised_ip_ranges: { fields: named('range description') },
      },
    },
  },
  updates: [{ fields: ['description', 'bgp'] }],
};

const natFields: Fields = {
  ...named(
    'nat_ip_allocate_option source_subnetwork_ip_ranges_to_nat min_ports_per_vm max_ports_per_vm auto_network_tier',
  ),
  ...named('nat_ips drain_nat_ips', link(`${REGIONAL}/addresses`, { key: lastSegment })),
  enable_dynamic_port_allocation: always,
  enable_endpoint_independent_mapping: { always: true, default: (major) => (major < 5 ? true : null) },
  ...named('udp_idle_timeout_sec icmp_idle_timeout_sec tcp_transitory_idle_timeout_sec', { default: 30 }),
  tcp_established_idle_timeout_sec: { default: 1200 },
  tcp_time_wait_timeout_sec: { default: 120 },
  subnetwork: {
    at: 'subnetworks',
    fields: { name: subnetwork, ...named('source_ip_ranges_to_nat secondary_ip_range_names') },
  },
  log_config: { fields: { enable: always, filter: {} } },
};

/** A NAT is an item of a list in its router. `edit` gets the present item, and may give none. */
async function editNat(work: Work, edit: (present: ApiObject | undefined) => ApiObject | undefined): Promise<void> {
  const nats = objectsIn((await work.get())['nats']);
  const present = nats.find(({ name }) => name === work.text('name'));
  const edited = edit(present);
  if (!present && !edited) return;
  const all = present ? nats.map((nat) => (nat === present ? edited : nat)) : [...nats, edited];
  await work.change({ method: 'PATCH', body: { nats: objectsIn(all) } });
}

const computeRouterNat: Table = {
  service: 'compute',
  path: `${REGIONAL}/routers/{router}`,
  queue: `${REGIONAL}/routers/{router}`,
  id: '{project}/{region}/{router}/{name}',
  importPath: `${REGIONAL}/routers/{router}/{name}`,
  fields: { ...natFields, ...named('name endpoint_types'), type: { default: 'PUBLIC' }, region: place, router: place },
  fetch: async (work) => objectsIn((await work.find())?.['nats']).find(({ name }) => name === work.text('name')),
  insert: (body, work) => editNat(work, () => body),
  updates: [
    { fields: Object.keys(natFields), run: (work, whole) => editNat(work, (present) => ({ ...present, ...whole })) },
  ],
  remove: (work) => editNat(work, () => undefined),
};

export const networkTables: Tables = {
  google_compute_network: computeNetwork,
  google_compute_subnetwork: computeSubnetwork,
  google_compute_firewall: computeFirewall,
  google_compute_address: computeAddress,
  google_compute_global_address: computeGlobalAddress,
  google_compute_router: computeRouter,
  google_compute_router_nat: computeRouterNat,
};
