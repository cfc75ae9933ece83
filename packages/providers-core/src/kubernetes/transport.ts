import type { Agent } from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import { createHttpClient } from '@clusterkit/artifacts/internal';
import { withoutSecrets } from '@clusterkit/hcl/internal';
import { basicAuthorization } from '../base64.ts';
import { createAgent, type Connector } from './agent.ts';
import { isFields, jsonOf, textField } from './data.ts';
import { KubernetesError, type StatusCause } from './error.ts';
import { runExecPlugin, type ExecContext, type IssuedCredential } from './exec-credential.ts';
import { serverUrl, type Credential, type KubernetesTarget } from './target.ts';

export interface ClientOptions extends ExecContext {
  /** Replaces the TCP connection, and any proxy that `env` names. */
  readonly connect?: Connector;
}

export interface CallOptions {
  readonly query?: Readonly<Record<string, string | number | boolean | undefined>>;
  readonly signal?: AbortSignal;
  /** For each try. 60 seconds by default. */
  readonly timeoutMs?: number;
  /** How often to obey a Retry-After, or read again after a reset. 10 by default, as in client-go; 0 makes a 429 an error at once. */
  readonly retries?: number;
}

export interface RequestOptions extends CallOptions {
  /** Sent as JSON. Text is taken to be JSON already, which keeps numbers that a double cannot hold. */
  readonly body?: unknown;
  readonly contentType?: string;
}

export type Method = 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';

interface Answer {
  readonly status: number;
  readonly text: string;
  readonly retryAfter: string | undefined;
}

const LONGEST_WAIT_SECONDS = 30;

function statusError(what: string, { status, text }: Answer): KubernetesError {
  const body = jsonOf(text);
  const details = isFields(body) && isFields(body['details']) ? body['details'] : {};
  const causes = Array.isArray(details['causes']) ? (details['causes'] as StatusCause[]) : [];
  const message = textField(body, 'message') ?? text.trim().slice(0, 1000);
  const reason = textField(body, 'reason');
  return new KubernetesError(`${what} gave status ${status}${message ? `: ${message}` : '.'}`, {
    status,
    reason,
    causes,
  });
}

/** Requests to one API server, over connections that stay open until `close`. */
export class Transport {
  private readonly target: KubernetesTarget;
  private readonly options: ClientOptions;
  private readonly url: URL;
  private readonly agent: Agent;
  private http: ReturnType<typeof createHttpClient> | undefined;
  private issued: Promise<IssuedCredential> | undefined;

  constructor(target: KubernetesTarget, options: ClientOptions) {
    this.target = target;
    this.options = options;
    this.url = serverUrl(target);
    this.agent = createAgent(options.connect);
  }

  /** The body of a successful answer. Anything else is a KubernetesError. */
  async text(method: Method, path: string, options: RequestOptions = {}): Promise<string> {
    const signal = AbortSignal.any([this.options.signal, options.signal].filter((given) => given !== undefined));
    let { retries = 10 } = options;
    let mayRenew = this.target.exec !== undefined;
    for (;;) {
      const answer = await this.send(method, path, { ...options, signal }).catch((error: KubernetesError) => {
        // A connection that was kept open may have been dropped meanwhile. As in client-go, only a read is repeated.
        if (method !== 'GET' || error.reason !== 'ECONNRESET' || retries-- <= 0) throw error;
      });
      if (!answer) continue;
      const { status, retryAfter = '' } = answer;
      if (status >= 200 && status < 300) return answer.text;
      if (status === 401 && mayRenew) {
        mayRenew = false;
        this.issued = undefined;
      } else if ((status === 429 || status >= 500) && /^\d+$/.test(retryAfter) && retries-- > 0) {
        const wait = Math.min(Number(retryAfter), LONGEST_WAIT_SECONDS) * 1000;
        await sleep(wait, undefined, { signal }).catch(() => signal.throwIfAborted());
      } else {
        throw statusError(`${method} ${path} at ${this.url.host}`, answer);
      }
    }
  }

  close(): void {
    this.agent.destroy();
  }

  private async credential(): Promise<Credential> {
    const { target } = this;
    if (target.renewToken) return { ...target, token: await target.renewToken() };
    if (!target.exec || target.token || target.clientKey) return target;
    const known = this.issued;
    const current = await known?.catch(() => undefined);
    if (current && current.expires > Date.now()) return current;
    // Requests that find it stale at the same time share one run.
    if (this.issued === known || !this.issued) this.issued = runExecPlugin(target.exec, target, this.options);
    return this.issued;
  }

  private authorization({ token }: Credential): string | undefined {
    const { username, password } = this.target;
    if (token) return `Bearer ${token.trim()}`;
    return username ? basicAuthorization(username, password) : undefined;
  }

  private async send(method: Method, path: string, options: RequestOptions): Promise<Answer> {
    const { target, agent } = this;
    const { body, signal, timeoutMs = 60_000, contentType = 'application/json' } = options;
    const url = new URL(this.url);
    url.pathname = this.url.pathname.replace(/\/$/, '') + path;
    for (const [name, value] of Object.entries(options.query ?? {})) {
      if (value !== undefined) url.searchParams.set(name, String(value));
    }
    const { env, connect } = this.options;
    this.http ??= createHttpClient({ env: connect ? {} : env });
    const [http, credential] = await Promise.all([this.http, this.credential()]);
    try {
      const response = await http(url, {
        method,
        signal,
        body: body === undefined || typeof body === 'string' ? body : JSON.stringify(body),
        headers: {
          accept: 'application/json, */*',
          authorization: this.authorization(credential),
          'content-type': body === undefined ? undefined : contentType,
        },
        https: {
          ...(target.certificateAuthority ? { certificateAuthority: target.certificateAuthority } : {}),
          certificate: credential.clientCertificate || undefined,
          key: credential.clientKey || undefined,
          serverName: target.serverName || undefined,
          rejectUnauthorized: !target.insecure,
        },
        timeout: { request: timeoutMs },
        followRedirect: false,
        throwHttpErrors: false,
        hooks: { beforeRequest: [(next): void => void (next.agent = { https: next.agent.https ?? agent })] },
      });
      const { statusCode: status, body: said } = response;
      const text = status < 300 ? said : withoutSecrets(said, [credential.token, target.password]);
      return { status, text, retryAfter: response.headers['retry-after'] };
    } catch (error) {
      signal?.throwIfAborted();
      // got's own error stays inside, because it carries the credentials.
      const { message, code } = error as NodeJS.ErrnoException;
      const cause = code?.startsWith('ERR_OSSL_') ? `the client certificate or key is unusable: ${message}` : message;
      throw new KubernetesError(`Cannot talk to the Kubernetes API at ${url.host} (${cause}).`, { reason: code });
    }
  }
}
