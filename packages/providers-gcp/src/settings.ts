// The provider block, and the variables that stand in for it.
import { pathTo, type Call, type ProviderContext } from '@clusterkit/graph/provider';
import type { ClientOptions } from './client/client.ts';
import { services } from './client/endpoints.ts';
import { textAt } from './client/request.ts';
import { deletionPolicies, durationOf, refuseUnimplemented, refuseValue } from './model/checking.ts';
import { isZero, stringsOf, UNKNOWN, type Attributes } from './model/data.ts';
import { lastSegment } from './model/place.ts';

export interface Settings {
  /** Of the newest release that the version constraints admit. Some defaults follow it. */
  readonly major: number;
  /** These three are '' when they are not set. */
  readonly project: string;
  readonly region: string;
  readonly zone: string;
  readonly labels: unknown;
  readonly attribution: 'CREATION_ONLY' | 'PROACTIVE' | undefined;
  readonly deletionPolicy: string;
  readonly directory: string;
  /** Whether the provider block comes from something that does not exist yet. */
  readonly pending: boolean;
}

const durations = ['poll_interval', 'request_timeout'];
const choices: Readonly<Record<string, readonly string[]>> = {
  deletion_policy: deletionPolicies,
  terraform_attribution_label_addition_strategy: ['CREATION_ONLY', 'PROACTIVE'],
  universe_domain: ['googleapis.com'],
};
const refused = ['batching', 'external_credentials', 'prefer_regional_endpoints'];

/** The endpoint of an API that no built-in type calls needs no refusal: nothing is sent there. */
export function checkProviderBlock(config: Attributes, call: Call): void {
  for (const [name, value] of Object.entries(config)) {
    if (isZero(value) || value === UNKNOWN) continue;
    if (refused.includes(name)) refuseUnimplemented('the provider block', name, pathTo(name), call);
    if (durations.includes(name) && durationOf(value as string) === undefined) {
      refuseValue(`The argument ${name} must be a duration, such as "10s".`, pathTo(name), call);
    }
    if (choices[name]?.includes(value as string) === false) {
      refuseValue(`The argument ${name} must be one of ${choices[name].join(', ')}.`, pathTo(name), call);
    }
  }
  if (textAt(config, 'credentials') && textAt(config, 'access_token')) {
    refuseValue('Set only one of credentials and access_token.', pathTo('access_token'), call);
  }
}

export function readSettings(
  config: Attributes,
  { env, directory }: ProviderContext,
  major: number,
  pending: boolean,
): Settings {
  const place = (name: string, cloudSdk: string, ...others: string[]): string => {
    const variables = [
      `GOOGLE_${name.toUpperCase()}`,
      ...others,
      `GCLOUD_${name.toUpperCase()}`,
      `CLOUDSDK_${cloudSdk}`,
    ];
    return lastSegment(textAt(config, name) || (variables.map((variable) => env[variable]).find(Boolean) ?? ''));
  };
  const attributed = config['add_terraform_attribution_label'] ?? major >= 6;
  const proactive = config['terraform_attribution_label_addition_strategy'] === 'PROACTIVE';
  const strategy = proactive ? 'PROACTIVE' : 'CREATION_ONLY';
  return {
    major,
    project: place('project', 'CORE_PROJECT', 'GOOGLE_CLOUD_PROJECT'),
    region: place('region', 'COMPUTE_REGION'),
    zone: place('zone', 'COMPUTE_ZONE'),
    labels: config['default_labels'],
    attribution: attributed ? strategy : undefined,
    deletionPolicy: textAt(config, 'deletion_policy') || 'DELETE',
    directory,
    pending,
  };
}

export function readClientOptions(config: Attributes, { env, directory }: ProviderContext): ClientOptions {
  const scopes = stringsOf(config['scopes']);
  return {
    env,
    directory,
    accessToken: textAt(config, 'access_token'),
    credentials: textAt(config, 'credentials'),
    scopes: scopes.length > 0 ? scopes : undefined,
    impersonate: textAt(config, 'impersonate_service_account'),
    delegates: stringsOf(config['impersonate_service_account_delegates']),
    billingProject: textAt(config, 'billing_project'),
    userProjectOverride: (config['user_project_override'] ?? undefined) as boolean | undefined,
    requestReason: textAt(config, 'request_reason'),
    pollInterval: durationOf(textAt(config, 'poll_interval')),
    requestTimeout: durationOf(textAt(config, 'request_timeout')),
    endpoints: Object.fromEntries(
      Object.keys(services).map((name) => [name, textAt(config, `${name}_custom_endpoint`)]),
    ),
  };
}
