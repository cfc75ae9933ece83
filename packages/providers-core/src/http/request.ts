import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { createHttpClient, redactUrls } from '@clusterkit/artifacts/internal';
import { ArgumentError, type Operation } from '@clusterkit/graph/provider';
import { LONGEST_TIMER_MS } from '../waiting.ts';

export interface HttpRequest {
  readonly url: string;
  readonly method: 'GET' | 'POST' | 'HEAD';
  /** By lower-case name. */
  readonly headers: ReadonlyMap<string, string>;
  readonly body: string | undefined;
  readonly timeoutMs: number | undefined;
  readonly https: {
    readonly rejectUnauthorized: boolean;
    readonly certificateAuthority: string | undefined;
    readonly certificate: string | undefined;
    readonly key: string | undefined;
  };
}

export interface RetryPolicy {
  readonly attempts: number;
  readonly minDelayMs: number;
  readonly maxDelayMs: number;
}

export interface HttpResponse {
  readonly status: number;
  /** By canonical name, such as `Content-Type`. */
  readonly headers: ReadonlyMap<string, string>;
  readonly body: Buffer;
}

export const bodyLimit = 64 * 1024 * 1024;

const transientCodes = /^(ECONN|ETIMEDOUT|EPIPE|ENOTFOUND|EAI_AGAIN|ENETUNREACH|EHOSTUNREACH)/;

function tooLarge(): ArgumentError {
  return new ArgumentError('url', 'Response too large', 'The body passes 64 MiB, which is too much to keep in state.');
}

/** As Go reports them: under canonical names, joined, and without those that only frame the message. */
function canonicalHeaders(raw: readonly string[]): Map<string, string> {
  const headers = new Map<string, string>();
  for (let index = 0; index < raw.length; index += 2) {
    const name = raw[index]!.toLowerCase().replace(/(?<=^|-)[a-z]/g, (letter) => letter.toUpperCase());
    const value = Buffer.from(raw[index + 1]!, 'latin1').toString();
    headers.set(name, headers.has(name) ? `${headers.get(name)}, ${value}` : value);
  }
  headers.delete('Transfer-Encoding');
  if (headers.get('Connection')?.toLowerCase() === 'close') headers.delete('Connection');
  return headers;
}

async function sendOnce(request: HttpRequest, { env, signal }: Operation): Promise<HttpResponse> {
  const { method } = request;
  // Whoever asks for an encoding gets it as it comes.
  const compress = method !== 'HEAD' && !request.headers.has('accept-encoding') && !request.headers.has('range');
  const client = await createHttpClient({ env, signal });
  const stream = client.stream(request.url, {
    method,
    headers: { ...Object.fromEntries(request.headers), ...(compress && { 'accept-encoding': 'gzip' }) },
    // As bytes, because Node would write the headers in the encoding of a body that is text.
    body: request.body === undefined && method !== 'POST' ? undefined : Buffer.from(request.body ?? ''),
    // With this and no body, got would wait for one to be written.
    allowGetBody: request.body !== undefined,
    decompress: false,
    throwHttpErrors: false,
    maxRedirects: 10,
    methodRewriting: method === 'POST',
    https: request.https,
    ...(request.timeoutMs !== undefined && { timeout: { request: request.timeoutMs, socket: request.timeoutMs } }),
  });

  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > bodyLimit) throw tooLarge();
    chunks.push(chunk);
  }
  const { statusCode: status, rawHeaders } = stream.response!;
  const headers = canonicalHeaders(rawHeaders);
  const body = Buffer.concat(chunks);
  if (!compress || size === 0 || headers.get('Content-Encoding')?.toLowerCase() !== 'gzip') {
    return { status, headers, body };
  }
  headers.delete('Content-Encoding');
  headers.delete('Content-Length');
  return { status, headers, body: await promisify(gunzip)(body, { maxOutputLength: bodyLimit }) };
}

function retryAfterMs({ status, headers }: HttpResponse): number | undefined {
  const header = status === 429 || status === 503 ? headers.get('Retry-After') : undefined;
  if (header === undefined) return undefined;
  const delay = /^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return Number.isNaN(delay) ? undefined : Math.max(delay, 0);
}

/** Retries a broken connection, 429 and most of 5xx, and fails if the last attempt ends so. */
export async function send(request: HttpRequest, retry: RetryPolicy, operation: Operation): Promise<HttpResponse> {
  for (let attempt = 0; ; attempt++) {
    let delay = Math.min(retry.minDelayMs * 2 ** attempt, retry.maxDelayMs);
    let failure: string;
    let transient = true;
    try {
      const response = await sendOnce(request, operation);
      const { status } = response;
      if (status !== 429 && (status < 500 || status === 501)) return response;
      failure = `the server answered with status ${status}`;
      delay = retryAfterMs(response) ?? delay;
    } catch (error) {
      operation.signal.throwIfAborted();
      const { name, code = '', message } = error as NodeJS.ErrnoException;
      if (name === 'ArgumentError') throw error;
      if (code === 'ERR_BUFFER_TOO_LARGE') throw tooLarge();
      failure = redactUrls(message);
      transient = transientCodes.test(code);
    }
    if (!transient || attempt >= retry.attempts) {
      // The path may be a credential, as in a webhook's address.
      const target = `${request.method} to ${new URL(request.url).origin}`;
      const tries = attempt === 0 ? '' : ` after ${attempt + 1} attempts`;
      throw new ArgumentError('url', 'The HTTP request failed', `The ${target} failed${tries}: ${failure}.`);
    }
    await sleep(Math.min(delay, LONGEST_TIMER_MS), undefined, { signal: operation.signal });
  }
}
