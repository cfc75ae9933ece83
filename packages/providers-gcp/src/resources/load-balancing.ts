import { parseIpAddress } from '@clusterkit/hcl/internal';
import { dig, type ApiObject } from '../client/request.ts';
import { camelCase } from '../discovery/model.ts';
import { fill, lastSegment } from '../model/place.ts';
import { named, type Field, type Fields, type Scope, type Table, type Tables } from '../model/table.ts';
import { always, anyCase, asV1, COMPUTE_LINK, exactlyOneOf, fingerprint, GLOBAL, labelled, link } from './fields.ts';
import {
  linkIn,
  membership,
  network,
  place,
  putAllBut,
  REGIONAL,
  setLabels,
  subnetwork,
  url,
  ZONAL,
} from './fields.ts';

const timing: Fields = {
  name: {},
  ...named('check_interval_sec timeout_sec', { default: 5 }),
  ...named('healthy_threshold unhealthy_threshold', { default: 2 }),
};

const legacyFields: Fields = {
  ...timing,
  ...named('description host'),
  port: { default: 80 },
  request_path: { default: '/' },
};

const httpHealthCheck: Table = {
  service: 'compute',
  path: `${GLOBAL}/httpHealthChecks/{name}`,
  fields: legacyFields,
  updates: [putAllBut(legacyFields, 'name')],
};

function probe(usualPort: number, fields: Fields): Field {
  const port: Field = { same: (stored: number, configured: number | null) => !configured && stored === usualPort };
  return { fields: { port, ...named('port_name port_specification'), ...fields } };
}

const stream: Fields = { ...named('request response'), proxy_header: { default: 'NONE' } };
const web: Fields = { ...named('host response'), request_path: { default: '/' }, proxy_header: { default: 'NONE' } };
const probes: Fields = {
  tcp_health_check: probe(80, stream),
  ssl_health_check: probe(443, stream),
  http_health_check: probe(80, web),
  https_health_check: probe(443, web),
  http2_health_check: probe(443, web),
  grpc_health_check: probe(0, named('grpc_service_name')),
};

function withProbeType(body: ApiObject): ApiObject {
  const kind = Object.keys(probes).find((name) => body[camelCase(name)]);
  return { ...body, type: kind?.split('_')[0]?.toUpperCase() };
}

function healthCheck(parent: string, own: Fields): Table {
  const logging: Field = {
    computed: true,
    fields: { enable: { default: false } },
    same: (stored: unknown, configured: unknown) => !dig(stored, '0.enable') && !dig(configured, '0.enable'),
  };
  const fields = { ...timing, ...probes, description: always, log_config: logging };
  return {
    service: 'compute',
    path: `${parent}/healthChecks/{name}`,
    fields: { ...fields, ...own },
    check: (config) => exactlyOneOf(config, ...Object.keys(probes)),
    creation: (body) => ({ body: withProbeType(body) }),
    updates: [{ ...putAllBut(fields, 'name'), body: withProbeType }],
  };
}

const fullLink =
  (collection: string) =>
  (text: string, scope: Scope): string =>
    COMPUTE_LINK + linkIn(collection, text, scope);
const zoneAndName = (text: string): string => text.replace(/^.*zones\/([^/]+)\/instances\//, '$1/');

const targetPool: Table = {
  service: 'compute',
  path: `${REGIONAL}/targetPools/{name}`,
  minutes: 4,
  fields: {
    ...named('name description failover_ratio'),
    region: place,
    backup_pool: url,
    session_affinity: { default: 'NONE' },
    health_checks: { send: fullLink(`${GLOBAL}/httpHealthChecks`), take: asV1, key: lastSegment },
    instances: { send: fullLink(`${ZONAL}/instances`), take: zoneAndName, key: zoneAndName },
  },
  updates: [
    membership('health_checks', ['/removeHealthCheck', '/addHealthCheck'], 'healthChecks', 'healthCheck'),
    membership('instances', ['/removeInstance', '/addInstance'], 'instances', 'instance'),
    { fields: ['backup_pool'], verb: '/setBackup', body: (_, work) => ({ target: work.text('backup_pool') }) },
  ],
};

const serviceFields: Fields = {
  ...named(
    'name description protocol port_name session_affinity timeout_sec affinity_cookie_ttl_sec locality_lb_policy',
  ),
  network,
  health_checks: url,
  load_balancing_scheme: { default: 'INTERNAL' },
  connection_draining_timeout_sec: {
    at: 'connectionDraining.drainingTimeoutSec',
    default: (major) => (major < 6 ? 0 : 300),
    always: true,
  },
  backend: {
    at: 'backends',
    fields: {
      ...named('description failover capacity_scaler max_utilization'),
      ...named('max_connections max_connections_per_endpoint max_connections_per_instance'),
      ...named('max_rate max_rate_per_endpoint max_rate_per_instance'),
      group: url,
      balancing_mode: { default: (major) => (major < 6 ? 'CONNECTION' : 'UTILIZATION') },
    },
  },
  log_config: {
    computed: true,
    fields: { enable: always, sample_rate: { default: 1 }, ...named('optional_mode optional_fields') },
  },
};

const regionBackendService: Table = {
  service: 'compute',
  path: `${REGIONAL}/backendServices/{name}`,
  fields: { ...serviceFields, region: place, generated_id: { at: 'id', only: 'read' } },
  updates: [{ ...putAllBut(serviceFields, 'name', 'network', 'load_balancing_scheme'), fingerprint }],
};

/** The name or the link of a reserved address, as against a number, which for IPv6 may have a prefix length. */
function isReference(address: unknown): boolean {
  return typeof address === 'string' && address !== '' && !parseIpAddress(address.replace(/\/\d+$/, ''));
}

const forwardingRule: Table = {
  service: 'compute',
  path: `${REGIONAL}/forwardingRules/{name}`,
  labels: 'labels',
  unattributed: true,
  fields: {
    ...named(
      'name description all_ports ports network_tier ip_version service_label source_ip_ranges is_mirroring_collector',
    ),
    ...labelled(),
    region: place,
    network,
    subnetwork,
    allow_global_access: always,
    backend_service: link(`${REGIONAL}/backendServices`),
    target: {
      ...url,
      send: (text: string, scope) => (text.includes('/') ? text : `${fill(REGIONAL, scope)}/targetPools/${text}`),
    },
    ip_address: {
      at: 'IPAddress',
      // The API answers with the number, which a reference to a reserved address cannot be compared with.
      take: (number: string, _, prior) => (isReference(prior) ? prior : number),
      same: (stored: unknown, configured: unknown) => !!stored && !isReference(stored) && isReference(configured),
    },
    ip_protocol: { at: 'IPProtocol', ...anyCase },
    load_balancing_scheme: { default: 'EXTERNAL', always: true },
    port_range: { key: (text) => (text.includes('-') ? text : `${text}-${text}`) },
    forwarding_rule_id: { at: 'id', only: 'read' },
  },
  updates: [{ fields: ['target'], verb: '/setTarget' }, setLabels, { fields: ['allow_global_access'] }],
};

export const loadBalancingTables: Tables = {
  google_compute_http_health_check: httpHealthCheck,
  google_compute_health_check: healthCheck(GLOBAL, {}),
  google_compute_region_health_check: healthCheck(REGIONAL, {
    region: place,
    health_check_id: { at: 'id', only: 'read' },
  }),
  google_compute_target_pool: targetPool,
  google_compute_region_backend_service: regionBackendService,
  google_compute_forwarding_rule: forwardingRule,
};
