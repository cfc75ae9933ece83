// Requests to the API behind a type provider. Google's token goes only where a mapping puts it, over verified TLS.
import { createHttpClient, redactUrls } from '@clusterkit/artifacts/internal';
import { withoutSecrets } from '@clusterkit/hcl/internal';
import { GoogleApiError, isGoogleApiError, type FailureKind } from '../../client/error.ts';
import { parseObject, textAt, type ApiObject, type ApiRequest } from '../../client/request.ts';
import { withValue } from '../comparison.ts';
import type { Connection } from '../driver.ts';
import type { Definition, Mapping } from './definition.ts';

interface Outgoing {
  readonly url: URL;
  readonly http: string;
  readonly body?: ApiObject;
  readonly contentType?: string;
  /** Those that apply to this request, and what their `$` is. */
  readonly mappings: readonly Mapping[];
  readonly root: unknown;
}

/** How long a new cluster may refuse connections or tokens. */
const PATIENCE = 120_000;
const TRUST =
  'Check customCertificateAuthorityRoots. For GKE it must list $(ref.CLUSTER.masterAuth.clusterCaCertificate).';
const KINDS: Readonly<Record<number, FailureKind>> = { 401: 'credential', 403: 'denied', 404: 'missing', 429: 'rate' };
const NEVER_SENT = /^(ECONNREFUSED|EAI_AGAIN|ENETUNREACH|EHOSTUNREACH)$/;
const CUT_OFF = /^(ECONNRESET|ETIMEDOUT|EPIPE)$/;
const LOOPBACK = /^(127(\.\d+){3}|\[::1\]|localhost)$/;

function refuseUnsafe({ url, mappings }: Outgoing, { basicAuth }: Definition, { emulated }: Connection): void {
  if (emulated && !LOOPBACK.test(url.hostname)) {
    const remedy = 'To give emulated clusters an API server, add -emulator-kubeconfig=FILE.';
    throw new Error(`Under -emulate a type provider may call only this machine, and not ${url.host}. ${remedy}`);
  }
  if (url.protocol !== 'https:' && (basicAuth || mappings.some(({ value }) => value.needsToken)))
    throw new Error(`A credential would go to ${url.host} without TLS. Use an https:// address.`);
}

/** got's error holds the request's headers, so only its sentence is kept. */
function noAnswer(subject: string, error: unknown): GoogleApiError {
  const [code, cause] = [textAt(error, 'code'), redactUrls(textAt(error, 'message'))];
  if (/CERT|SELF_SIGNED|UNABLE_TO_VERIFY/.test(code))
    return new GoogleApiError('refused', `${subject} failed (${cause}). ${TRUST}`);
  const message = `${subject} got no answer (${cause}).`;
  if (NEVER_SENT.test(code)) return new GoogleApiError('unreachable', message);
  return new GoogleApiError(CUT_OFF.test(code) ? 'uncertain' : 'refused', message);
}

function kindOf(status: number, method: string): FailureKind {
  if (status === 409) return method === 'POST' ? 'exists' : 'stale';
  return KINDS[status] ?? (status >= 500 ? 'uncertain' : 'refused');
}

async function attempt(outgoing: Outgoing, definition: Definition, connection: Connection): Promise<ApiObject> {
  const { client, env, limits } = connection;
  const { mappings, root, http: method, contentType = 'application/json' } = outgoing;
  const token = mappings.some(({ value }) => value.needsToken) ? await client.accessToken() : undefined;
  const url = new URL(outgoing.url);
  const subject = `${method} ${url.origin}${url.pathname}`;
  let { body } = outgoing;
  const headers = new Map([['accept', 'application/json']]);
  if (definition.basicAuth) headers.set('authorization', definition.basicAuth);
  if (body) headers.set('content-type', contentType);
  for (const { location, fieldName, value: expression } of mappings) {
    const value = expression.evaluate({ root, token }) ?? undefined;
    if (value === undefined) continue;
    const text = typeof value === 'string' ? value : JSON.stringify(value);
    if (location === 'HEADER') headers.set(fieldName.toLowerCase(), text.trim());
    if (location === 'QUERY') url.searchParams.set(fieldName, text);
    if (location === 'BODY' && body) body = withValue(body, fieldName.split('.'), value);
  }
  const send = await createHttpClient({ env });
  const response = await send(url, {
    method: method as ApiRequest['method'],
    signal: limits.signal && AbortSignal.any([limits.signal]),
    headers: Object.fromEntries(headers),
    body: body && JSON.stringify(body),
    throwHttpErrors: false,
    followRedirect: false,
    https: { rejectUnauthorized: true, ...(definition.roots && { certificateAuthority: [...definition.roots] }) },
  }).catch((error: unknown) => {
    limits.signal?.throwIfAborted();
    throw noAnswer(subject, error);
  });
  const { statusCode: status } = response;
  const answer = response.body === '' ? {} : parseObject(response.body);
  if (status < 300 && (answer || method === 'DELETE')) return answer ?? {};
  const words =
    status < 300 ? 'it is not a JSON object.' : textAt(answer, 'message') || textAt(answer, 'error.message');
  const kind = kindOf(status, method);
  const message = `${subject} answered ${status}: ${words || 'no reason was given.'}`;
  throw new GoogleApiError(kind, withoutSecrets(message, [token, definition.basicAuth?.split(' ')[1]]), status);
}

/** Tries again for two minutes while the server is not up, or does not know the token yet. */
export async function exchange(outgoing: Outgoing, definition: Definition, connection: Connection): Promise<ApiObject> {
  const { client, limits } = connection;
  refuseUnsafe(outgoing, definition, connection);
  const deadline = client.clock.now() + PATIENCE;
  for (let attempts = 0; ; attempts++) {
    try {
      return await attempt(outgoing, definition, connection);
    } catch (error) {
      if (!isGoogleApiError(error)) throw error;
      const { kind, status, message } = error;
      const didNothing = kind === 'unreachable' || status === 401 || status === 429;
      const mayRepeat = didNothing || (kind === 'uncertain' && outgoing.http !== 'POST');
      if (!mayRepeat) throw error;
      const remedy = status === 401 ? "Check the type provider's Authorization mapping." : 'Check its descriptorUrl.';
      if (client.clock.now() >= deadline)
        throw new GoogleApiError(kind, `${message} This went on for ${PATIENCE / 1000} seconds. ${remedy}`, status);
    }
    await client.pause(attempts, limits.signal);
  }
}
