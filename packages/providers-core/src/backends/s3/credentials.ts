import { needed, userPath, type Surroundings } from '@clusterkit/graph/internal/provider';
import { decodeText, parseDuration } from '@clusterkit/hcl/internal';
import { readBounded } from '@clusterkit/hcl/internal/node';
import type { Settings } from './settings.ts';

export interface Credentials {
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
  readonly sessionToken?: string;
  readonly expiration?: Date;
}

type Source = () => Promise<Credentials>;
type Role = NonNullable<Settings['assume_role'] | Settings['assume_role_with_web_identity']>;
type Library = typeof import('@aws-sdk/credential-providers');

const EARLY_RENEWAL_MS = 5 * 60_000;

function givenKeys(settings: Settings, { env }: Surroundings): Credentials | undefined {
  const { access_key: id, secret_key: secret, token, profile } = settings;
  if (id || secret)
    return {
      accessKeyId: needed('access_key', id),
      secretAccessKey: needed('secret_key', secret),
      sessionToken: token || undefined,
    };
  const {
    AWS_ACCESS_KEY_ID: accessKeyId,
    AWS_SECRET_ACCESS_KEY: secretAccessKey,
    AWS_SESSION_TOKEN: sessionToken,
  } = env;
  return !profile && accessKeyId && secretAccessKey
    ? { accessKeyId, secretAccessKey, sessionToken: sessionToken || undefined }
    : undefined;
}

function roleOptions({ role_arn, session_name, duration, policy, policy_arns }: Role): {
  arn: string;
  session: string;
  seconds?: number;
  policy?: string;
  policyArns?: { arn: string }[];
} {
  const nanoseconds = duration ? parseDuration(duration) : undefined;
  if (duration && nanoseconds === undefined) throw new Error('The "duration" of a role must be such as "1h".');
  return {
    arn: needed('role_arn', role_arn),
    session: session_name || 'clusterkit',
    seconds: nanoseconds === undefined ? undefined : Number(nanoseconds / 1_000_000_000n),
    policy: policy ?? undefined,
    policyArns: policy_arns?.map((arn) => ({ arn })),
  };
}

/** AWS's own library, in the order of its other tools. A profile that is named must work. */
function ambientSource(aws: Library, settings: Settings, surroundings: Surroundings, clientConfig: object): Source {
  const { env } = surroundings;
  const file = (name: string, given: readonly (string | null)[], fallback: string): string => {
    const [first, second] = given.filter(Boolean);
    if (second) throw new Error(`"${name}" may name only one file.`);
    return userPath(first ?? fallback, surroundings);
  };
  const keyFiles = [settings.shared_credentials_file, ...(settings.shared_credentials_files ?? [])];
  const profile = settings.profile || env['AWS_PROFILE'];
  const shared = aws.fromIni({
    profile: profile || 'default',
    filepath: file('shared_credentials_files', keyFiles, env['AWS_SHARED_CREDENTIALS_FILE'] || '~/.aws/credentials'),
    configFilepath: file(
      'shared_config_files',
      settings.shared_config_files ?? [],
      env['AWS_CONFIG_FILE'] || '~/.aws/config',
    ),
    clientConfig,
  });
  if (profile) return shared;
  if (env['AWS_WEB_IDENTITY_TOKEN_FILE']) return aws.fromTokenFile({ clientConfig });
  if (env['AWS_CONTAINER_CREDENTIALS_RELATIVE_URI'] || env['AWS_CONTAINER_CREDENTIALS_FULL_URI'])
    return aws.createCredentialChain(shared, aws.fromHttp({}));
  const skipsMetadata = settings.skip_metadata_api_check ?? env['AWS_EC2_METADATA_DISABLED']?.toLowerCase() === 'true';
  return skipsMetadata ? shared : aws.createCredentialChain(shared, aws.fromInstanceMetadata());
}

async function obtain(settings: Settings, region: string, surroundings: Surroundings): Promise<Credentials> {
  const { assume_role: role, assume_role_with_web_identity: identity } = settings;
  const keys = givenKeys(settings, surroundings);
  if (keys && !role && !identity) return keys;
  const aws = await import('@aws-sdk/credential-providers');
  const { env } = surroundings;
  const endpoint =
    settings.endpoints?.sts ||
    settings.sts_endpoint ||
    env['AWS_ENDPOINT_URL_STS'] ||
    env['AWS_STS_ENDPOINT'] ||
    env['AWS_ENDPOINT_URL'];
  const clientConfig = { region: settings.sts_region || region, ...(endpoint && { endpoint }) };
  let source = keys ? async () => keys : ambientSource(aws, settings, surroundings, clientConfig);
  if (identity) {
    const { arn, session, seconds, policy, policyArns } = roleOptions({
      ...identity,
      role_arn: identity.role_arn ?? env['AWS_ROLE_ARN'] ?? null,
    });
    const file = identity.web_identity_token_file ?? env['AWS_WEB_IDENTITY_TOKEN_FILE'];
    const webIdentityToken =
      identity.web_identity_token ||
      decodeText(
        'The web identity token file',
        readBounded(userPath(needed('web_identity_token_file', file), surroundings)),
      ).trim();
    source = aws.fromWebToken({
      roleArn: arn,
      roleSessionName: session,
      durationSeconds: seconds,
      policy,
      policyArns,
      webIdentityToken,
      clientConfig,
    });
  }
  if (!role) return source();
  const { arn, session, seconds, policy, policyArns } = roleOptions(role);
  const params = {
    RoleArn: arn,
    RoleSessionName: session,
    DurationSeconds: seconds,
    Policy: policy,
    PolicyArns: policyArns,
    ExternalId: role.external_id ?? undefined,
    Tags: role.tags ? Array.from(role.tags, ([Key, Value]) => ({ Key, Value })) : undefined,
    TransitiveTagKeys: role.transitive_tag_keys?.slice(),
  };
  return aws.fromTemporaryCredentials({ masterCredentials: source, params, clientConfig })();
}

/** Keeps credentials until shortly before they run out. */
export function credentialSource(settings: Settings, region: string, surroundings: Surroundings): Source {
  let current: Credentials | undefined;
  return async () => {
    if (current && (current.expiration?.getTime() ?? Infinity) - Date.now() > EARLY_RENEWAL_MS) return current;
    current = await obtain(settings, region, surroundings).catch((error: Error) => {
      const remedy = 'Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or name a profile.';
      throw new Error(`No AWS credential could be had (${error.message.replace(/\.$/, '')}). ${remedy}`);
    });
    return current;
  };
}
