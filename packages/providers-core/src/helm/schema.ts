// The arguments of hashicorp/helm, under its names and with its defaults.
import {
  attributeOrBlock,
  block,
  blocks,
  computed,
  optional,
  optionalComputed,
} from '@clusterkit/graph/internal/provider';
import { required, shape } from '@clusterkit/graph/internal/provider';
import type { Attributes, Field, Fields, Inputs } from '@clusterkit/graph/internal/provider';
import { connectionFields, execFields } from '../kubernetes/provider-settings.ts';
import { timeoutField } from '../timeouts.ts';

const text = optional(shape.string);
const off = optional(shape.bool, { default: false });
const on = optional(shape.bool, { default: true });
const alwaysOff = (remedy: string): typeof off => optional(shape.unimplemented(shape.bool, remedy), { default: false });
const registry = {
  url: required(shape.string),
  username: required(shape.string),
  password: required(shape.string, { sensitive: true }),
};

export const providerFields = {
  kubernetes: attributeOrBlock(block({ ...connectionFields, exec: attributeOrBlock(block(execFields)) })),
  registries: attributeOrBlock(blocks(registry)),
  registry: blocks(registry),
  helm_driver: text,
  plugins_path: text,
  registry_config_path: text,
  repository_cache: text,
  repository_config_path: text,
  burst_limit: optional(shape.range(0)),
  qps: optional(shape.number),
  debug: optional(shape.unimplemented(shape.bool, "Helm's debug output holds secrets")),
  experiments: attributeOrBlock(
    block({ manifest: optional(shape.unimplemented(shape.bool, 'Use "helm template" to see manifests')) }),
  ),
};

export type Settings = Inputs<typeof providerFields>;

const metadataShape = shape.object({
  name: shape.string,
  namespace: shape.string,
  revision: shape.integer,
  chart: shape.string,
  version: shape.string,
  app_version: shape.string,
  values: shape.string,
  notes: shape.string,
  first_deployed: shape.integer,
  last_deployed: shape.integer,
});

export type Metadata = ReturnType<typeof metadataShape.decode>;

const valueType = shape.checked(shape.string, (type) =>
  ['', 'auto', 'string', 'literal'].includes(type) ? undefined : 'must be "auto", "string" or "literal"',
);
const name = required(shape.string);
const secret = required(shape.string, { sensitive: true });
const writeOnly = { writeOnly: true };
const postrender = { binary_path: required(shape.string), args: optional(shape.list(shape.string)) };

const releaseName = shape.checked(shape.string, (given) =>
  /^[a-z\d]([-a-z\d]*[a-z\d])?(\.[a-z\d]([-a-z\d]*[a-z\d])?)*$/.test(given.slice(0, 54)) && given.length <= 53
    ? undefined
    : 'must be at most 53 lower-case letters, digits, dashes and dots, with a letter or digit at each end',
);

const common = {
  id: computed(shape.string),
  name: required(releaseName, { replace: true }),
  chart: required(shape.string),
  version: optionalComputed(shape.string),
  devel: optional(shape.bool),
  repository: text,
  repository_username: optional(shape.string, { requires: ['repository_password'] }),
  repository_password: optional(shape.string, { sensitive: true, requires: ['repository_username'] }),
  repository_ca_file: text,
  repository_cert_file: text,
  repository_key_file: text,
  pass_credentials: off,
  verify: off,
  keyring: text,
  values: optional(shape.list(shape.nullable(shape.string))),
  set_wo: attributeOrBlock(
    blocks({
      name: required(shape.string, writeOnly),
      value: required(shape.string, { ...writeOnly, sensitive: true }),
      type: optional(valueType, writeOnly),
    }),
    writeOnly,
  ),
  set_wo_revision: optional(shape.range(1)),
  description: optionalComputed(shape.nullable(shape.string)),
  timeout: optional(shape.range(0), { default: 300 }),
  timeouts: attributeOrBlock(
    block({ create: timeoutField, read: timeoutField, update: timeoutField, delete: timeoutField }),
  ),
  max_history: optional(shape.range(0), { default: 0 }),
  atomic: off,
  cleanup_on_fail: off,
  create_namespace: off,
  dependency_update: off,
  disable_openapi_validation: off,
  disable_webhooks: off,
  force_update: off,
  lint: off,
  render_subchart_notes: on,
  replace: off,
  reset_values: off,
  reuse_values: off,
  skip_crds: off,
  take_ownership: off,
  upgrade_install: off,
  wait: on,
  wait_for_jobs: off,
  disable_crd_hooks: alwaysOff('Helm has no such hooks since version 3; see skip_crds'),
  recreate_pods: alwaysOff("Put a checksum in the pods' annotations"),
  status: computed(shape.string),
  manifest: computed(shape.nullable(shape.string)),
  resources: computed(shape.nullable(shape.map(shape.string))),
};

type Argument<T> = Field<T, T, 'argument'>;
/** Version 2 of the provider keeps one nested object as a list of one. */
type OneOrList<T> = T | readonly T[];

export interface Assignment {
  readonly name: string;
  readonly value: string | null;
  readonly type: string | null;
}

export type ReleaseFields = typeof common & {
  readonly namespace: Argument<string>;
  readonly set: Argument<readonly Assignment[] | null>;
  readonly set_sensitive: Argument<readonly Assignment[] | null>;
  readonly set_list: Argument<readonly { readonly name: string; readonly value: readonly (string | null)[] }[] | null>;
  readonly postrender: Argument<OneOrList<Inputs<typeof postrender>> | null>;
  readonly metadata: Field<never, OneOrList<Metadata> | null, 'computed'>;
};

export type ReleaseInputs = Inputs<ReleaseFields>;
export type ReleaseAttributes = Attributes<ReleaseFields>;

export function only<T extends object>(value: OneOrList<T> | null): T | undefined {
  return [value ?? []].flat()[0] as T | undefined;
}

export function releaseFields(major: number, defaultNamespace: string): ReleaseFields {
  const old = major === 2;
  const repeated = <F extends Fields>(
    fields: F,
    unordered: boolean,
  ): Field<readonly Inputs<F>[] | null, readonly Attributes<F>[] | null, 'argument'> =>
    old ? blocks(fields, { unordered }) : attributeOrBlock(blocks(fields));
  const type = optional(valueType, { default: '' });
  return {
    ...common,
    namespace: optional(shape.string, { default: defaultNamespace, replace: true }),
    set: repeated({ name, value: text, type }, true),
    set_sensitive: repeated({ name, value: secret, type: old ? type : optional(valueType) }, true),
    set_list: repeated({ name, value: required(shape.list(shape.nullable(shape.string))) }, false),
    postrender: old ? blocks(postrender, { maxItems: 1 }) : attributeOrBlock(block(postrender)),
    metadata: old
      ? computed(shape.list(metadataShape), { recompute: true, copyOf: 'values' })
      : computed(metadataShape, { recompute: true, copyOf: 'values' }),
  };
}
