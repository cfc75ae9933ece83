import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { createHttpClient, type Environment } from '@clusterkit/artifacts/internal';
import { userPath } from '@clusterkit/graph/internal/provider';
import { MAX_FILE_MIB, readBounded } from '@clusterkit/hcl/internal/node';
import type { Clock } from './clock.ts';
import { GoogleApiError } from './error.ts';
import { parseObject, textAt, type ApiObject } from './request.ts';

export interface CredentialOptions {
  readonly env: Environment;
  /** Where a relative path of a key file starts. */
  readonly directory: string;
  readonly accessToken?: string;
  /** The text or the path of a JSON key file. */
  readonly credentials?: string;
  readonly scopes?: readonly string[];
}

export interface Token {
  readonly value: string;
  /** In milliseconds. */
  readonly lifetime: number;
  /** The project that the credential asks to be billed. */
  readonly quotaProject?: string;
}

type KeySource = readonly [origin: string, setting: string | undefined];

export const defaultScopes: readonly string[] = [
  'https://www.googleapis.com/auth/cloud-platform',
  'https://www.googleapis.com/auth/userinfo.email',
];
const keyVariables = [
  'GOOGLE_CREDENTIALS',
  'GOOGLE_CLOUD_KEYFILE_JSON',
  'GCLOUD_KEYFILE_JSON',
  'GOOGLE_APPLICATION_CREDENTIALS',
];
const EARLY_RENEWAL = 5 * 60_000;

function unusable(message: string): GoogleApiError {
  return new GoogleApiError('credential', message);
}

function bytesIfReadable(path: string): Buffer | undefined {
  try {
    return readBounded(path);
  } catch {
    return undefined;
  }
}

/** The setting may be a mangled key and not a path, so no message quotes it. */
function readKey(origin: string, setting: string, options: CredentialOptions): ApiObject {
  const bytes = setting.trimStart().startsWith('{')
    ? Buffer.from(setting)
    : bytesIfReadable(userPath(setting, options));
  const key = bytes && parseObject(new TextDecoder().decode(bytes));
  if (key && textAt(key, 'type') !== '') return key;
  const fault = bytes
    ? 'does not hold a JSON key in UTF-8, with a "type"'
    : `is neither JSON nor a readable file of at most ${MAX_FILE_MIB} MiB`;
  throw unusable(`${origin} ${fault}. Give the text or the path of a key file as Google issued it.`);
}

async function exchangeKey(origin: string, setting: string, options: CredentialOptions): Promise<Token> {
  const key = readKey(origin, setting, options);
  const { authClientOf } = await import('./key-exchange.ts');
  try {
    const client = authClientOf(key, options.scopes ?? defaultScopes, options.env);
    const { token } = await client.getAccessToken();
    if (!token) throw new Error('no token came back');
    const lifetime = (client.credentials.expiry_date ?? Infinity) - Date.now();
    return { value: token, lifetime, quotaProject: textAt(key, 'quota_project_id') || undefined };
  } catch (error) {
    // The library's error carries the whole request, secrets included, so only its sentence is kept.
    let cause = error instanceof Error ? error.message : 'no reason was given';
    for (const name of ['private_key', 'refresh_token', 'client_secret']) {
      const secret = textAt(key, name) || textAt(key, `source_credentials.${name}`);
      if (secret) cause = cause.replaceAll(secret, '(secret)');
    }
    throw unusable(`${origin} gave no access token (${cause}). Check that the key is still valid, or log in again.`);
  }
}

async function askMetadataServer({ env }: CredentialOptions): Promise<Token | undefined> {
  if (env['METADATA_SERVER_DETECTION'] === 'none') return undefined;
  const host = (env['GCE_METADATA_HOST'] || '169.254.169.254').replace(/^http:\/\//, '');
  // No environment: a proxy must not see this request.
  const http = await createHttpClient();
  const response = await http(`http://${host}/computeMetadata/v1/instance/service-accounts/default/token`, {
    headers: { 'metadata-flavor': 'Google' },
    followRedirect: false,
    timeout: { connect: 2000, request: 10_000 },
  }).catch(() => undefined);
  const answer = response?.headers['metadata-flavor'] === 'Google' ? parseObject(response.body) : undefined;
  const value = textAt(answer, 'access_token');
  return value ? { value, lifetime: Number(textAt(answer, 'expires_in')) * 1000 } : undefined;
}

function gcloudFile(env: Environment): string | undefined {
  const parent = env['APPDATA'] || (env['HOME'] && join(env['HOME'], '.config'));
  const folder = env['CLOUDSDK_CONFIG'] || (parent && join(parent, 'gcloud'));
  const path = folder && join(folder, 'application_default_credentials.json');
  return path && existsSync(path) ? path : undefined;
}

/** A new token, from the first source that is set, in the order of Google's provider. */
export async function obtainToken(options: CredentialOptions): Promise<Token> {
  const { env, credentials } = options;
  const given = options.accessToken || (credentials ? undefined : env['GOOGLE_OAUTH_ACCESS_TOKEN']);
  if (given) return { value: given.trim(), lifetime: Infinity };
  const sources: KeySource[] = [
    ['The credentials argument', credentials],
    ...keyVariables.map((name): KeySource => [name, env[name]]),
    ["gcloud's application default credential", gcloudFile(env)],
  ];
  for (const [origin, setting] of sources) if (setting) return exchangeKey(origin, setting, options);
  const token = await askMetadataServer(options);
  if (token) return token;
  throw unusable(
    'No Google credential was found. Run "gcloud auth application-default login", set GOOGLE_CREDENTIALS or ' +
      'GOOGLE_OAUTH_ACCESS_TOKEN, or set credentials in the provider block.',
  );
}

/** Shares one token among callers, and renews it before it runs out. */
export class TokenCache {
  readonly #obtain: () => Promise<Token>;
  readonly #clock: Clock;
  #current: Promise<Token> | undefined;
  #value: string | undefined;
  #renewAt: number = Infinity;

  constructor(obtain: () => Promise<Token>, clock: Clock) {
    this.#obtain = obtain;
    this.#clock = clock;
  }

  get(): Promise<Token> {
    if (!this.#current || this.#clock.now() >= this.#renewAt) this.#current = this.#renew();
    return this.#current;
  }

  /** For a token that the API has refused. */
  discard({ value }: Token): void {
    if (value === this.#value) this.#renewAt = 0;
  }

  async #renew(): Promise<Token> {
    this.#renewAt = Infinity;
    this.#value = undefined;
    // The token may be older than its answer, but not than the question.
    const askedAt = this.#clock.now();
    try {
      const token = await this.#obtain();
      if (!/^[!-~]+$/.test(token.value)) throw unusable('The access token holds characters that no token has.');
      this.#value = token.value;
      this.#renewAt = askedAt + token.lifetime - Math.min(EARLY_RENEWAL, token.lifetime / 2);
      return token;
    } catch (error) {
      this.#renewAt = 0;
      throw error;
    }
  }
}
