import { block, blocks, computed, optional, optionalComputed, required, shape } from '@clusterkit/graph/provider';
import type { Shape } from '@clusterkit/graph/provider';
import { durationFault } from '../spec/duration.ts';
import { defaults, fieldKinds } from '../spec/spec.ts';

export const secret = { sensitive: true } as const;
export const duration: Shape<string> = shape.checked(shape.string, durationFault);

const { string, bool } = shape;
const texts = shape.list(string);
const textMap = shape.map(string);
const port = shape.range(1, 65535);
const line = shape.checked(string, (text) => (/[\r\n]/.test(text) ? 'must be one line' : undefined));

const config: typeof shape.any = {
  ...shape.any,
  inspect(value, path, refuse): void {
    if (value.kind !== 'object' && value.kind !== 'map') refuse(path, 'must be an object, such as { debug = true }');
  },
};

const ssh = block({
  user: optional(string),
  port: optional(port),
  private_key: optional(string, secret),
  private_key_passphrase: optional(string, secret),
  password: optional(string, secret),
  agent: optional(bool),
  sudo_password: optional(line, secret),
  host_key: optional(string),
  bastion_host: optional(string),
  bastion_port: optional(port),
  bastion_user: optional(string),
  bastion_password: optional(string, secret),
  bastion_private_key: optional(string, secret),
  bastion_host_key: optional(string),
  config_file: optional(string),
  timeout: optional(duration),
});

const filled = shape.checked(string, (text) => (text === '' ? 'must not be empty' : undefined));

const node = {
  name: required(filled),
  host: required(filled),
  ips: optional(texts),
  labels: optional(textMap),
  annotations: optional(textMap),
  taints: optional(textMap),
  config: optional(shape.map(shape.nullable(string))),
  flags: optional(texts),
  ssh,
};

const nodeStatus = shape.object({
  role: string,
  status: string,
  version: shape.nullable(string),
  config_digest: shape.nullable(string),
  labels: textMap,
  annotations: textMap,
  taints: textMap,
});

export const clusterSchema = {
  server: blocks(node, { minItems: 1 }),
  agent: blocks(node),
  ssh,
  name: optional(filled, { default: defaults.name }),
  version: optionalComputed(filled, { conflictsWith: ['channel', 'channel_revision'] }),
  channel: optional(filled),
  channel_revision: optional(string),
  channel_url: optional(string),
  release_url: optional(string, { conflictsWith: ['release_directory'] }),
  release_directory: optional(filled),
  download: optional(shape.oneOf(['push', 'host'])),
  airgap: optional(bool),
  cluster_domain: optional(string, { default: defaults.clusterDomain }),
  cluster_cidrs: optional(shape.list(filled), { default: defaults.clusterCidrs }),
  service_cidrs: optional(shape.list(filled), { default: defaults.serviceCidrs }),
  api_host: optional(filled),
  certificates: optionalComputed(shape.map(filled), { ...secret, conflictsWith: ['generate_certificates'] }),
  generate_certificates: optional(bool),
  token: optionalComputed(string, secret),
  agent_token: optionalComputed(string, secret),
  config: optional(config),
  server_config: optional(config),
  agent_config: optional(config),
  flags: optional(texts),
  extra_config_keys: optional(texts),
  env: optional(textMap),
  registries: optional(string, secret),
  datastore: block({
    endpoint: required(filled, secret),
    ca_certificate: optional(string),
    client_certificate: optional(string, { requires: ['client_key'] }),
    client_key: optional(string, { ...secret, requires: ['client_certificate'] }),
  }),
  cni_plugins: block({
    version: optional(string),
    plugins: optional(texts),
    mirror: optional(string),
    url: optional(string),
    sha256: optional(string),
  }),
  managed_fields: optional(shape.set(shape.oneOf(fieldKinds))),
  timeout: optional(duration),
  drain_timeout: optional(duration),
  max_unavailable: optional(shape.range(1)),
  snapshot_directory: optional(filled),
  bin_directory: optional(string),
  adopt: optional(bool),

  id: computed(string),
  cluster_uid: computed(shape.nullable(string)),
  nodes: computed(shape.map(nodeStatus)),
  api_endpoint: computed(string),
  kubeconfig: computed(shape.nullable(string), secret),
  cluster_ca_certificate: computed(shape.nullable(string)),
  client_certificate: computed(shape.nullable(string)),
  client_key: computed(shape.nullable(string), secret),
  certificates_expire_at: computed(shape.nullable(string)),
  record: computed(string, { ...secret, recompute: true }),
};
