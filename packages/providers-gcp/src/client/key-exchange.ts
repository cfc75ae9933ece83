// google-auth-library ignores the addresses in a key file, which Google's provider honours, and has no time limit.
import { createHttpClient, type Environment } from '@clusterkit/artifacts/internal';
import { GoogleAuth, Impersonated, type AuthClient } from 'google-auth-library';
import { isApiObject, textAt, type ApiObject } from './request.ts';

const DEFAULT_TOKEN_URL = 'https://oauth2.googleapis.com/token';
const IMPERSONATION_URL = /^(.+)\/v1\/projects\/[^/]+\/serviceAccounts\/([^/]+):generateAccessToken$/;

/** The library's requests, sent with the run's proxy settings and time limits. */
function fetchFor(tokenUrl: string, env: Environment): typeof fetch {
  return async (address, { method, headers, body } = {}) => {
    const http = await createHttpClient({ env });
    const { href } = new URL(address as string | URL);
    const answer = await http(href === DEFAULT_TOKEN_URL ? tokenUrl : href, {
      method: method as 'GET' | 'POST' | undefined,
      headers: Object.fromEntries(new Headers(headers)),
      body: (body as string | URLSearchParams | undefined)?.toString(),
      throwHttpErrors: false,
      followRedirect: false,
    });
    const contentType = answer.headers['content-type'] ?? 'text/plain';
    return new Response(answer.body || null, { status: answer.statusCode, headers: { 'content-type': contentType } });
  };
}

export function authClientOf(key: ApiObject, scopes: readonly string[], env: Environment): AuthClient {
  if (key['type'] === 'impersonated_service_account') {
    const [, endpoint, targetPrincipal] =
      IMPERSONATION_URL.exec(textAt(key, 'service_account_impersonation_url')) ?? [];
    const source = key['source_credentials'];
    if (!endpoint || !isApiObject(source))
      throw new Error('it needs source_credentials and a service_account_impersonation_url');
    const sourceClient = authClientOf(source, ['https://www.googleapis.com/auth/cloud-platform'], env);
    const delegates = key['delegates'] as string[] | undefined;
    return new Impersonated({ sourceClient, endpoint, targetPrincipal, delegates, targetScopes: [...scopes] });
  }
  const tokenUrl = textAt(key, 'token_uri') || DEFAULT_TOKEN_URL;
  const options = {
    additionalClaims: { aud: tokenUrl },
    transporterOptions: { fetchImplementation: fetchFor(tokenUrl, env) },
  };
  return new GoogleAuth({ scopes: [...scopes] }).fromJSON(key, options);
}
