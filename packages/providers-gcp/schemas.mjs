// Writes src/model/schemas.ts: the names, types and flags of the types that we stand in for, from the real provider.
//   tofu providers schema -json | node packages/providers-gcp/schemas.mjs
import { readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const managed = `
  compute_address compute_disk compute_firewall compute_forwarding_rule compute_global_address compute_health_check
  compute_http_health_check compute_image compute_instance compute_instance_from_template compute_instance_group
  compute_instance_group_manager compute_instance_template compute_network compute_region_backend_service
  compute_region_health_check compute_region_instance_group_manager compute_router compute_router_nat
  compute_subnetwork compute_target_pool container_attached_cluster container_cluster container_node_pool
  container_registry os_login_ssh_public_key project_iam_binding project_iam_custom_role project_iam_member
  project_service service_account service_account_iam_binding service_account_iam_member
  service_networking_connection storage_bucket storage_bucket_iam_binding storage_bucket_iam_member
  storage_bucket_object`;
const data = `
  client_config client_openid_userinfo compute_image compute_network compute_subnetwork compute_zones
  container_attached_install_manifest container_attached_versions container_cluster container_engine_versions project`;

function typeText(type) {
  if (typeof type === 'string') return type[0];
  const [kind, inner] = type;
  if (kind !== 'object') return { list: 'L', set: 'S', map: 'M' }[kind] + typeText(inner);
  const members = Object.entries(inner).map(([name, member]) => `${name}:${typeText(member)}`);
  return `(${members.join(' ')})`;
}

function blockText({ attributes = {}, block_types: blocks = {} }) {
  const members = Object.entries(attributes).map(([name, { type, required, optional, computed, sensitive }]) => {
    const origin = required ? '!' : computed ? (optional ? '~' : '=') : '';
    return `${name}:${typeText(type)}${origin}${sensitive ? '*' : ''}`;
  });
  for (const [name, { nesting_mode: nesting, block, min_items: min, max_items: max }] of Object.entries(blocks)) {
    const mode = { list: 'L', set: 'S', single: '' }[nesting];
    members.push(`${name}:${mode}{${blockText(block)}}${max ?? ''}${min ? '!' : ''}`);
  }
  return members.join(' ');
}

/** In the notation that src/model/notation.ts reads. */
export function compactSchemas(document) {
  const [real] = Object.values(document.provider_schemas);
  const pick = (names, schemas) =>
    Object.fromEntries(
      names.match(/\S+/g).map((name) => {
        const { version, block } = schemas[`google_${name}`];
        return [`google_${name}`, `${version} ${blockText(block)}`];
      }),
    );
  return {
    provider: `0 ${blockText(real.provider.block)}`,
    managed: pick(managed, real.resource_schemas),
    data: pick(data, real.data_source_schemas),
    ephemeral: pick('client_config', real.ephemeral_resource_schemas),
  };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const schemas = compactSchemas(JSON.parse(readFileSync(0, 'utf8')));
  const heading = '// Written by schemas.mjs. Do not edit.';
  writeFileSync(
    new URL('src/model/schemas.ts', import.meta.url),
    `${heading}\nexport const schemas = ${JSON.stringify(schemas, null, 2)};\n`,
  );
}
