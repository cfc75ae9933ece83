import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { createHttpClient, isArtifactError, redactUrls } from '@clusterkit/artifacts/internal';
import { systemClock, type Clock } from './clock.ts';
import { defaultScopes, obtainToken, TokenCache, type CredentialOptions, type Token } from './credentials.ts';
import { endpointOf, type Endpoints } from './endpoints.ts';
import { failureOf, GoogleApiError, isGoogleApiError, type FailureKind } from './error.ts';
import { isFinished, operationFailure, operationOf, type Operation } from './operation.ts';
import { isApiObject, objectsIn, parseObject, textAt } from './request.ts';
import type { ApiObject, ApiRequest, ApiResponse, Limits } from './request.ts';

/** What is left out comes from the variables that Google's provider reads. */
export interface ClientOptions extends CredentialOptions {
  readonly endpoints?: Endpoints;
  /** A service account to act as, and the chain of accounts that leads to it. */
  readonly impersonate?: string;
  readonly delegates?: readonly string[];
  /** Charges quota to `billingProject`, or else to the project in each request's path. */
  readonly userProjectOverride?: boolean;
  readonly billingProject?: string;
  readonly requestReason?: string;
  /** In milliseconds: the longest wait between two polls, and the longest that one request may take. */
  readonly pollInterval?: number;
  readonly requestTimeout?: number;
  readonly clock?: Clock;
}

export interface Mutation extends ApiRequest {
  /** Called with an operation that has not finished yet, before the wait for it. */
  onOperation?(operation: Operation): Promise<void>;
}

const DEFAULT_TIMEOUT = 20 * 60_000;
/** Most rate limits are by the minute, so their pauses add up to more than one. */
const MAX_ATTEMPTS = { fault: 6, rate: 18, conflict: 12 };
const LONGEST_PAUSE = 10_000;
/** The Compute methods that take none have a fingerprint or an etag instead. */
const withoutRequestId = /\/global\/[^/]+\/[^/]+\/setLabels$|\/setIamPolicy$/;
const neverSent = new Set(['ECONNREFUSED', 'EAI_AGAIN', 'ENOTFOUND', 'ENETUNREACH', 'EHOSTUNREACH']);

function mostAttempts(kind: FailureKind, repeatable: boolean): number {
  if (kind === 'busy') return Infinity;
  if (kind === 'rate') return MAX_ATTEMPTS.rate;
  return kind === 'unreachable' || (kind === 'uncertain' && repeatable) ? MAX_ATTEMPTS.fault : 1;
}

/** A view, since an upload may be too large to copy. */
const bufferOf = (bytes: Uint8Array): Buffer => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);

/** Speaks to Google's REST APIs. It reads no credential and loads no library until the first request. */
export class GoogleClient {
  readonly clock: Clock;
  readonly #options: ClientOptions;
  readonly #tokens: TokenCache;
  readonly #queues: Map<string, Promise<unknown>> = new Map();
  readonly #lasting: Map<string, Promise<ApiObject | undefined>> = new Map();
  readonly #followers: WeakMap<AbortSignal, AbortSignal> = new WeakMap();
  #http: ReturnType<typeof createHttpClient> | undefined;

  constructor(options: ClientOptions) {
    this.#options = options;
    this.clock = options.clock ?? systemClock;
    const account = options.impersonate || options.env['GOOGLE_IMPERSONATE_SERVICE_ACCOUNT'];
    const own = new TokenCache(() => obtainToken(account ? { ...options, scopes: undefined } : options), this.clock);
    this.#tokens = account ? new TokenCache(() => this.#impersonate(account, own), this.clock) : own;
  }

  async accessToken(): Promise<string> {
    return (await this.#tokens.get()).value;
  }

  /** The whole answer. Rejects with a `GoogleApiError` unless its status is 2xx. */
  send(request: ApiRequest): Promise<ApiResponse> {
    return this.#retrying(request, this.#tokens);
  }

  async request(request: ApiRequest): Promise<ApiObject> {
    return decode(request, await this.send(request));
  }

  /** Undefined when there is no such object. */
  async find(request: ApiRequest): Promise<ApiObject | undefined> {
    try {
      return await this.request(request);
    } catch (error) {
      if (isGoogleApiError(error, 'missing')) return undefined;
      throw error;
    }
  }

  /** Asks once about what no run can change, such as a public image. A failure is not remembered. */
  findLasting(request: ApiRequest): Promise<ApiObject | undefined> {
    const { href } = this.#url(request);
    let answer = this.#lasting.get(href);
    if (!answer) {
      this.#lasting.set(href, (answer = this.find(request)));
      answer.catch(() => this.#lasting.delete(href));
    }
    return answer;
  }

  /** The objects under `member` on every page. */
  async list(request: ApiRequest, member: string = 'items'): Promise<ApiObject[]> {
    const pages = new Map<string | undefined, ApiObject[]>();
    let pageToken: string | undefined;
    do {
      if (pages.has(pageToken))
        throw new GoogleApiError('refused', `The pages of ${request.path} go round in a circle.`);
      const page = await this.request({ ...request, query: { ...request.query, pageToken } });
      pages.set(pageToken, objectsIn(page[member]));
      pageToken = textAt(page, 'nextPageToken');
    } while (pageToken);
    return [...pages.values()].flat();
  }

  /**
   * Makes a change and waits for its operation, if it has one. Gives the finished operation, or else the answer.
   * A Compute request gets a `requestId` unless it has one, which makes it safe to repeat.
   */
  async mutate(mutation: Mutation): Promise<ApiObject> {
    const identified = mutation.service === 'compute' && !withoutRequestId.test(mutation.path);
    const query = identified ? { requestId: randomUUID(), ...mutation.query } : mutation.query;
    const answer = await this.request({ method: 'POST', ...mutation, query });
    const operation = operationOf(mutation, answer);
    if (!operation) return answer;
    if (!isFinished(answer)) await mutation.onOperation?.(operation);
    return this.wait(operation, mutation, answer);
  }

  /** Polls until the operation ends, often at first. Rejects if it failed or the deadline passes. */
  async wait(operation: Operation, limits: Limits = {}, known?: ApiObject): Promise<ApiObject> {
    const { signal, deadline = this.clock.now() + DEFAULT_TIMEOUT } = limits;
    const longest = this.#options.pollInterval ?? LONGEST_PAUSE;
    let answer = known ?? (await this.request({ ...operation, signal, deadline }));
    for (let polls = 0; !isFinished(answer); polls++) {
      if (this.clock.now() >= deadline) {
        const remedy = 'It goes on in Google Cloud. Run the command again to resume, or raise the timeouts block.';
        throw new GoogleApiError('timeout', `The operation ${operation.path} did not end in time. ${remedy}`);
      }
      if (polls > 0) await this.clock.sleep(Math.min(longest, 25 * 1.5 ** polls), signal);
      // A new operation may not be visible at once.
      answer = (await this.find({ ...operation, signal, deadline })) ?? answer;
    }
    const failure = operationFailure(operation, answer);
    if (failure) throw failure;
    return answer;
  }

  /** Runs actions with the same key one after another. */
  exclusive<T>(key: string, action: () => Promise<T>): Promise<T> {
    const result = (this.#queues.get(key) ?? Promise.resolve()).then(action, action);
    this.#queues.set(key, result);
    return result;
  }

  /** Runs a read-modify-write again while its fingerprint or etag turns out stale. */
  async untilCurrent<T>({ signal }: Limits, action: () => Promise<T>): Promise<T> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await action();
      } catch (error) {
        if (!isGoogleApiError(error, 'stale') || attempt >= MAX_ATTEMPTS.conflict) throw error;
      }
      await this.pause(attempt, signal);
    }
  }

  /** Waits longer after each attempt, and never past the poll interval. */
  pause(attempt: number, signal: AbortSignal | undefined): Promise<void> {
    const longest = Math.min(LONGEST_PAUSE, this.#options.pollInterval ?? Infinity, 200 * 2 ** attempt);
    return this.clock.sleep(longest * (0.5 + Math.random() / 2), signal);
  }

  async #impersonate(account: string, own: TokenCache): Promise<Token> {
    const { delegates = [], scopes = defaultScopes } = this.#options;
    const request: ApiRequest = {
      service: 'iam_credentials',
      method: 'POST',
      path: `projects/-/serviceAccounts/${encodeURIComponent(account)}:generateAccessToken`,
      body: { scope: scopes, delegates: delegates.map((email) => `projects/-/serviceAccounts/${email}`) },
      repeatable: true,
    };
    try {
      const answer = decode(request, await this.#retrying(request, own));
      return { value: textAt(answer, 'accessToken'), lifetime: Date.parse(textAt(answer, 'expireTime')) - Date.now() };
    } catch (error) {
      // Of another kind, a missing account would pass for a missing object.
      if (!isGoogleApiError(error)) throw error;
      throw new GoogleApiError('credential', `Cannot act as ${account}. ${error.message}`);
    }
  }

  async #retrying(request: ApiRequest, tokens: TokenCache): Promise<ApiResponse> {
    const { method = 'GET', signal, deadline = this.clock.now() + DEFAULT_TIMEOUT } = request;
    const repeatable = request.repeatable ?? (method === 'GET' || method === 'PUT' || !!request.query?.['requestId']);
    let refusals = 0;
    let doubt: GoogleApiError | undefined;
    for (let attempt = 1; ; attempt++) {
      const token = await tokens.get();
      const outcome = await this.#attempt(request, token);
      if ('body' in outcome) return outcome;
      const { kind } = outcome;
      if (kind === 'credential' && ++refusals <= 2) {
        tokens.discard(token);
        continue;
      }
      if (kind === 'uncertain') doubt = outcome;
      if (attempt >= mostAttempts(kind, repeatable) || this.clock.now() >= deadline) {
        // A later attempt that was never carried out says nothing about an earlier one that may have been.
        throw doubt && (kind === 'unreachable' || kind === 'rate') ? doubt : outcome;
      }
      await this.pause(attempt, signal);
    }
  }

  #url({ service, location, path, query = {} }: ApiRequest): URL {
    const { endpoints = {}, env } = this.#options;
    const base = typeof service === 'string' ? endpointOf(service, endpoints, env, location) : service.url;
    const url = new URL(`${base.endsWith('/') ? base : `${base}/`}${path}`);
    for (const [name, value] of Object.entries(query)) if (value !== undefined) url.searchParams.set(name, `${value}`);
    return url;
  }

  #headers({ path, body, headers }: ApiRequest, token: Token): Record<string, string | undefined> {
    const { env, billingProject, requestReason, userProjectOverride } = this.#options;
    const overridden = userProjectOverride ?? env['USER_PROJECT_OVERRIDE'] === 'true';
    // The id of a project in a domain has a colon, which the path holds escaped.
    const own = /projects\/(\w[^/:]*)/.exec(path)?.[1]?.replace('%3A', ':');
    const chosen = billingProject || env['GOOGLE_BILLING_PROJECT'] || own;
    return {
      authorization: `Bearer ${token.value}`,
      'content-type': body && 'application/json',
      'x-goog-user-project': (overridden && chosen) || env['GOOGLE_CLOUD_QUOTA_PROJECT'] || token.quotaProject,
      'x-goog-request-reason': requestReason || env['CLOUDSDK_CORE_REQUEST_REASON'],
      ...headers,
    };
  }

  /** Each request in flight listens to the run's signal, which would warn of a leak from the eleventh on. */
  #follower(signal: AbortSignal): AbortSignal {
    let follower = this.#followers.get(signal);
    if (!follower) {
      this.#followers.set(signal, (follower = AbortSignal.any([signal])));
      setMaxListeners(0, follower);
    }
    return follower;
  }

  async #attempt(request: ApiRequest, token: Token): Promise<ApiResponse | GoogleApiError> {
    const { method = 'GET', body, signal } = request;
    const url = this.#url(request);
    const subject = `${method} ${url.origin}${url.pathname}`;
    const http = await (this.#http ??= createHttpClient({ env: this.#options.env }));
    try {
      const response = await http(url, {
        method,
        signal: signal && this.#follower(signal),
        headers: this.#headers(request, token),
        body: body instanceof Uint8Array ? bufferOf(body) : body && JSON.stringify(body),
        responseType: 'buffer',
        throwHttpErrors: false,
        followRedirect: false,
        timeout: { request: this.#options.requestTimeout },
      });
      const { statusCode: status, headers } = response;
      const bytes = bufferOf(response.rawBody);
      if (status >= 200 && status < 300) return { status, headers, body: bytes };
      const error = parseObject(bytes.toString())?.['error'];
      return failureOf(`${subject} answered ${status}`, status, isApiObject(error) ? error : {}, token.value);
    } catch (error) {
      signal?.throwIfAborted();
      // got's error holds the request's headers, so only its sentence leaves here.
      const kind = neverSent.has(textAt(error, 'code')) ? 'unreachable' : 'uncertain';
      const cause = redactUrls(textAt(error, 'message'));
      const failure = new GoogleApiError(kind, `${subject} got no answer (${cause}). Check the network and any proxy.`);
      // An answer past the limit would be as large the next time.
      if (isArtifactError(error)) throw failure;
      return failure;
    }
  }
}

function decode({ path }: ApiRequest, { body }: ApiResponse): ApiObject {
  const answer = body.length === 0 ? {} : parseObject(body.toString());
  if (answer) return answer;
  throw new GoogleApiError('uncertain', `The answer about ${path} is not JSON. Check the endpoint and any proxy.`);
}
