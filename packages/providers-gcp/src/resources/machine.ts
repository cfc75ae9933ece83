// What instances and their templates have in common.
import { dig, isApiObject, objectsIn, textAt, type ApiObject } from '../client/request.ts';
import { entriesOf } from '../model/data.ts';
import { named, type Fault, type Field, type Fields, type Scope } from '../model/table.ts';
import type { Work } from '../model/work.ts';
import { always, ipRange, labelled, linkIn, network, REGIONAL, subnetwork } from './fields.ts';
import { resolveImage } from './images.ts';

const SCOPE_URL = 'https://www.googleapis.com/auth/';
const scopeAliases: ReadonlyMap<string, string> = new Map(
  Object.entries({
    'compute-ro': 'compute.readonly',
    'compute-rw': 'compute',
    'cloud-source-repos': 'source.full_control',
    'cloud-source-repos-ro': 'source.read_only',
    'logging-write': 'logging.write',
    'monitoring-read': 'monitoring.read',
    'monitoring-write': 'monitoring.write',
    'service-control': 'servicecontrol',
    'service-management': 'service.management.readonly',
    sql: 'sqlservice',
    'sql-admin': 'sqlservice.admin',
    'storage-full': 'devstorage.full_control',
    'storage-ro': 'devstorage.read_only',
    'storage-rw': 'devstorage.read_write',
    trace: 'trace.append',
    'trace-append': 'trace.append',
    'trace-ro': 'trace.readonly',
    'useraccounts-ro': 'cloud.useraccounts.readonly',
    'useraccounts-rw': 'cloud.useraccounts',
    'userinfo-email': 'userinfo.email',
  }),
);

export const scopeUrl = (scope: string): string =>
  scope.includes('://') ? scope : SCOPE_URL + (scopeAliases.get(scope) ?? scope);

export const oauthScopes: Field = { send: scopeUrl, key: scopeUrl };

const STARTUP = 'startup-script';

export function startupScriptOf(attributes: ApiObject): unknown {
  return attributes['metadata_startup_script'] || dig(attributes['metadata'], STARTUP);
}

const metadata: Field = {
  always: true,
  send(entries: ApiObject, { attributes }) {
    const script = textAt(attributes, 'metadata_startup_script');
    const items = [...entriesOf(entries), ...(script ? [[STARTUP, script] as const] : [])];
    return { items: items.sort(([a], [b]) => (a < b ? -1 : 1)).map(([key, value]) => ({ key, value })) };
  },
  take({ items }: ApiObject, { attributes }) {
    const own = objectsIn(items).filter(({ key }) => key !== STARTUP || !attributes['metadata_startup_script']);
    return Object.fromEntries(own.map((item) => [textAt(item, 'key'), textAt(item, 'value')]));
  },
};

const startupScript: Field = {
  at: 'metadata',
  only: 'read',
  take: ({ items }: ApiObject, _, prior) =>
    prior ? objectsIn(items).find(({ key }) => key === STARTUP)?.['value'] : '',
};

function subnetworkLink(text: string, scope: Scope, siblings: ApiObject): string {
  const project = textAt(siblings, 'subnetwork_project') || scope.attributes['project'];
  return linkIn(`${REGIONAL}/subnetworks`, text, { ...scope, attributes: { ...scope.attributes, project } });
}

const networkInterface: Field = {
  at: 'networkInterfaces',
  fields: {
    ...named('stack_type nic_type queue_count ipv6_address internal_ipv6_prefix_length'),
    network,
    subnetwork: { ...subnetwork, send: subnetworkLink },
    subnetwork_project: { at: 'subnetwork', only: 'read', take: (link: string) => /projects\/([^/]+)/.exec(link)?.[1] },
    network_ip: { at: 'networkIP' },
    access_config: {
      at: 'accessConfigs',
      send: (json: ApiObject) => ({
        ...json,
        type: 'ONE_TO_ONE_NAT',
        ...(json['publicPtrDomainName'] ? { setPublicPtr: true } : {}),
      }),
      fields: { nat_ip: { at: 'natIP' }, ...named('network_tier public_ptr_domain_name') },
    },
    ipv6_access_config: {
      at: 'ipv6AccessConfigs',
      send: (json: ApiObject) => ({ ...json, type: 'DIRECT_IPV6' }),
      fields: named('network_tier external_ipv6 external_ipv6_prefix_length name public_ptr_domain_name'),
    },
    alias_ip_range: {
      at: 'aliasIpRanges',
      fields: { ip_cidr_range: ipRange, subnetwork_range_name: {} },
    },
  },
};

/** The API answers `default` with the address of the project's own Compute account. */
function isDefaultAccount(stored: string | null, configured: string | null): boolean {
  return configured === 'default' && !!stored?.endsWith('@developer.gserviceaccount.com');
}

export const machineFields: Fields = {
  ...labelled(),
  ...named('min_cpu_platform key_revocation_action_type'),
  can_ip_forward: { default: false, always: true },
  metadata,
  metadata_startup_script: startupScript,
  metadata_fingerprint: { at: 'metadata.fingerprint', only: 'read' },
  tags: { at: 'tags.items' },
  tags_fingerprint: { at: 'tags.fingerprint', only: 'read' },
  network_interface: networkInterface,
  scheduling: {
    computed: true,
    fields: {
      ...named('on_host_maintenance provisioning_model instance_termination_action'),
      automatic_restart: { default: true, always: true },
      preemptible: { default: false, always: true },
    },
  },
  service_account: {
    at: 'serviceAccounts',
    send: (json: ApiObject) => [{ email: 'default', ...json }],
    fields: { email: { same: isDefaultAccount }, scopes: oauthScopes },
  },
  shielded_instance_config: {
    computed: true,
    fields: {
      enable_secure_boot: { default: false, ...always },
      ...named('enable_vtpm enable_integrity_monitoring', { default: true, ...always }),
    },
  },
};

export function* checkStartupScript(config: ApiObject): Iterable<Fault> {
  if (textAt(config, 'metadata_startup_script') && dig(config['metadata'], STARTUP)) {
    yield ['metadata_startup_script', `Set only one of metadata_startup_script and the metadata key ${STARTUP}.`];
  }
}

export async function withResolvedImage(work: Work, disk: ApiObject): Promise<ApiObject> {
  const { initializeParams } = disk;
  const image = textAt(initializeParams, 'sourceImage');
  if (!image || !isApiObject(initializeParams)) return disk;
  return { ...disk, initializeParams: { ...initializeParams, sourceImage: await resolveImage(work, image) } };
}

export function sortDisks(disks: readonly ApiObject[]): Record<'boot' | 'scratch' | 'attached', ApiObject[]> {
  return {
    boot: disks.filter(({ boot }) => boot),
    scratch: disks.filter(({ type }) => type === 'SCRATCH'),
    attached: disks.filter(({ boot, type }) => !boot && type !== 'SCRATCH'),
  };
}
