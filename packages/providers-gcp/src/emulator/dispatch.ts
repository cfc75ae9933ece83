import type { IncomingHttpHeaders } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { projectId } from './cloud.ts';
import type { Call, Cloud, Reply } from './cloud.ts';
import { decodeBody, decodeQuery } from './decoding.ts';
import { ApiError, invalid, unimplemented } from './errors.ts';
import type { Faults } from './faults.ts';
import { pruned } from './fields.ts';
import type { Fields } from './fields.ts';
import type { Journal } from './journal.ts';
import { checkEnabled } from './projects.ts';
import type { Served } from './services.ts';
import { ensureRegistryBucket } from './storage/buckets.ts';
import { Uploads } from './storage/uploads.ts';

const WAIT_MS = 2000;
const WAIT_STEP_MS = 10;

export interface Incoming {
  readonly method: string;
  readonly url: URL;
  readonly headers: IncomingHttpHeaders;
  readonly bytes: Buffer;
}

/** An entry of the request log. It holds no header, and so no token. */
export interface LoggedRequest {
  /** The method's id, such as `compute.firewalls.insert`. Empty for a path that no API has. */
  id: string;
  readonly method: string;
  readonly path: string;
  readonly query: Readonly<Record<string, string>>;
  /** The JSON as it was sent. */
  body?: unknown;
  /** 0 when the connection was cut. */
  status: number;
}

export interface Parts {
  readonly cloud: Cloud;
  readonly faults: Faults;
  readonly journal: Journal;
  /** Whether `/token` gives a token to any caller. */
  readonly issuesTokens: boolean;
  readonly closing: AbortSignal;
  served(prefix: string): Promise<Served> | undefined;
  startControlPlane(): Promise<void>;
}

function parseJson(bytes: Buffer): unknown {
  try {
    return bytes.length === 0 ? undefined : JSON.parse(bytes.toString());
  } catch {
    throw invalid('Invalid JSON payload received.');
  }
}

export function jsonReply(body: Fields | undefined, reply: Reply = { status: 200, headers: {} }): Reply {
  if (body === undefined) return { ...reply, status: reply.status === 200 && !reply.bytes ? 204 : reply.status };
  const headers = { ...reply.headers, 'content-type': 'application/json; charset=UTF-8' };
  return { status: reply.status, headers, bytes: Buffer.from(JSON.stringify(pruned(body))) };
}

/** Turns requests into calls, and runs each as one transaction. */
export class Dispatcher {
  readonly #parts: Parts;
  readonly #uploads = new Uploads();

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  /** Throws ApiError for a refusal. Gives nothing when the answer is to be lost. */
  async answer(incoming: Incoming, log: LoggedRequest): Promise<Reply | undefined> {
    const reply = this.#outsideModels(incoming, log) ?? (await this.#modelled(incoming, log));
    const lost = this.#parts.faults.take(log, 'lost-answer');
    if (lost?.status !== undefined) throw new ApiError(lost.status, 'backendError', 'An injected fault.');
    return lost ? undefined : reply;
  }

  /** The endpoints that no discovery document describes. */
  #outsideModels({ method, url, headers }: Incoming, log: LoggedRequest): Reply | undefined {
    const { cloud, faults, issuesTokens } = this.#parts;
    const serve = (id: string, work: () => Fields): Reply => {
      log.id = id;
      faults.refuse(log, '');
      return jsonReply(this.#transact(work));
    };
    const caller = (): string => cloud.tokens.authenticate(headers.authorization);
    switch (`${method} ${url.pathname}`) {
      case 'POST /token':
        return serve('oauth2.token.create', () => {
          if (!issuesTokens)
            throw new ApiError(403, 'forbidden', 'With a kubeconfig, the emulator gives no token to strangers.');
          return {
            access_token: cloud.tokens.issue(),
            token_type: 'Bearer',
            issued_token_type: 'urn:ietf:params:oauth:token-type:access_token',
            expires_in: Math.ceil(cloud.tokens.lifetimeMs / 1000),
          };
        });
      case 'GET /openidconnect/v1/userinfo':
        return serve('openidconnect.userinfo.get', () => ({ email: caller(), email_verified: true }));
      case 'GET /registry/v2/token':
        return serve('containerregistry.token.get', () => {
          const token = cloud.tokens.issue(caller());
          ensureRegistryBucket(cloud, url.searchParams);
          return { token };
        });
      default:
        return undefined;
    }
  }

  async #modelled(given: Incoming, log: LoggedRequest): Promise<Reply> {
    const { cloud, faults, closing } = this.#parts;
    cloud.tokens.authenticate(given.headers.authorization);
    const unwrapped = this.#uploads.unwrap(given);
    if ('status' in unwrapped) return unwrapped;
    const { method: http, url, headers, bytes, media } = unwrapped;
    const [, prefix = '', rest = ''] = /^\/([^/]+\/[^/]+)\/(.*?)\/?$/.exec(url.pathname) ?? [];
    const served = await this.#parts.served(prefix);
    const route = served?.route(http, rest);
    if (!served || !route) throw unimplemented(`${http} ${given.url.pathname}`);
    const { api, service } = served;
    log.id = `${api.name}.${route.name}`;
    log.body = parseJson(bytes);
    const project = projectId(
      cloud,
      /^projects\/([^/]+)/.exec(route.path)?.[1] ?? url.searchParams.get('project') ?? '',
    );
    faults.refuse({ id: log.id, path: route.path }, project);
    checkEnabled(cloud, project, api.name);
    if (api.name === 'container') await this.#parts.startControlPlane();
    const call: Call = {
      ...route,
      cloud,
      api,
      id: log.id,
      verb: route.name.slice(route.name.lastIndexOf('.') + 1),
      query: decodeQuery(api, route.method, url.searchParams),
      body: decodeBody(api, route.method, log.body),
      headers,
      media,
      reply: { status: 200, headers: {} },
    };
    const run = (): Fields | undefined => {
      const handler = service(call);
      if (!handler) throw unimplemented(call.id);
      return handler(call) ?? undefined;
    };
    let body = this.#transact(run);
    for (let waited = 0; call.verb === 'wait' && body?.status !== 'DONE' && waited < WAIT_MS; waited += WAIT_STEP_MS) {
      await sleep(WAIT_STEP_MS, undefined, { signal: closing });
      body = this.#transact(run);
    }
    return jsonReply(body, call.reply);
  }

  #transact<T>(work: () => T): T {
    const { cloud, journal, closing } = this.#parts;
    closing.throwIfAborted();
    cloud.operations.settle();
    const mark = cloud.store.mark;
    try {
      return work();
    } catch (error) {
      cloud.store.rollBack(mark);
      throw error;
    } finally {
      journal.save();
    }
  }
}
