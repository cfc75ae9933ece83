// Every argument of OpenTofu's backend, as the hash in the backend record covers them all.
import { objectOf, optional, shape, type Inputs } from '@clusterkit/graph/internal/provider';

const text = optional(shape.string);
const flag = optional(shape.bool);
const texts = optional(shape.set(shape.string));
const tags = optional(shape.map(shape.string));
const role = { role_arn: text, session_name: text, duration: text, policy: text, policy_arns: texts };

export const schema = {
  bucket: text,
  key: text,
  workspace_key_prefix: text,
  use_lockfile: flag,
  dynamodb_table: text,

  encrypt: flag,
  kms_key_id: text,
  sse_customer_key: text,
  acl: text,
  state_tags: tags,
  lock_tags: tags,
  skip_s3_checksum: flag,

  region: text,
  endpoint: text,
  endpoints: optional(objectOf({ s3: text, sts: text, iam: text, dynamodb: text })),
  sts_endpoint: text,
  sts_region: text,
  use_path_style: flag,
  force_path_style: flag,
  use_dualstack_endpoint: flag,
  use_fips_endpoint: flag,
  max_retries: optional(shape.range(0)),
  retry_mode: optional(shape.oneOf(['standard'])),
  insecure: flag,
  custom_ca_bundle: text,
  http_proxy: text,
  https_proxy: text,
  no_proxy: text,

  access_key: text,
  secret_key: text,
  token: text,
  profile: text,
  shared_credentials_file: text,
  shared_credentials_files: texts,
  shared_config_files: texts,
  skip_metadata_api_check: flag,
  assume_role: optional(objectOf({ ...role, external_id: text, tags, transitive_tag_keys: texts })),
  assume_role_with_web_identity: optional(
    objectOf({ ...role, web_identity_token: text, web_identity_token_file: text }),
  ),

  // These turn off or redirect requests that are never made here.
  skip_credentials_validation: flag,
  skip_region_validation: flag,
  skip_requesting_account_id: flag,
  iam_endpoint: text,
  dynamodb_endpoint: text,

  allowed_account_ids: texts,
  forbidden_account_ids: texts,
  ec2_metadata_service_endpoint: text,
  ec2_metadata_service_endpoint_mode: text,
  role_arn: text,
  session_name: text,
  external_id: text,
  assume_role_duration_seconds: optional(shape.number),
  assume_role_policy: text,
  assume_role_policy_arns: texts,
  assume_role_tags: tags,
  assume_role_transitive_tag_keys: texts,
};

export type Settings = Inputs<typeof schema>;

const USE_ASSUME_ROLE = 'Use assume_role = { … }, which has taken its place.';
const NO_ACCOUNT = 'The account is not looked up. Limit it in the bucket policy.';

export const refused: Readonly<Partial<Record<keyof Settings, string>>> = {
  dynamodb_table: 'Set use_lockfile = true in its place, for everyone who shares this state.',
  allowed_account_ids: NO_ACCOUNT,
  forbidden_account_ids: NO_ACCOUNT,
  ec2_metadata_service_endpoint: 'Set AWS_EC2_METADATA_SERVICE_ENDPOINT instead.',
  ec2_metadata_service_endpoint_mode: 'Set AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE instead.',
  role_arn: USE_ASSUME_ROLE,
  session_name: USE_ASSUME_ROLE,
  external_id: USE_ASSUME_ROLE,
  assume_role_duration_seconds: USE_ASSUME_ROLE,
  assume_role_policy: USE_ASSUME_ROLE,
  assume_role_policy_arns: USE_ASSUME_ROLE,
  assume_role_tags: USE_ASSUME_ROLE,
  assume_role_transitive_tag_keys: USE_ASSUME_ROLE,
};
