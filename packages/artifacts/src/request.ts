import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { setTimeout } from 'node:timers/promises';
import type { Request } from 'got';
import { ArtifactError, isArtifactError, redactUrls } from './error.ts';
import { createHttpClient, type HttpClientOptions } from './http-client.ts';

export interface RequestOptions extends HttpClientOptions {
  /** May hold a user and a password, which are sent to its own host only. */
  readonly url: string;
  /** Sent as a bearer token, to the host of `url` only. */
  readonly token?: string;
  readonly maxBytes?: number;
  /** How often to try again after a broken connection or a busy server. 3 by default. */
  readonly retries?: number;
  /** The first wait between tries, which then doubles. 250 by default. */
  readonly retryDelayMs?: number;
}

interface OpenResponse {
  readonly response: IncomingMessage & { readonly url: string };
  readonly body: Request;
}

const transientCodes = new Set([
  'ETIMEDOUT',
  'ECONNRESET',
  'ECONNREFUSED',
  'EPIPE',
  'EAI_AGAIN',
  'ERR_READING_RESPONSE_STREAM',
  'ERR_HTTP_CONTENT_LENGTH_MISMATCH',
]);
const transientStatuses = new Set([408, 429, 500, 502, 503, 504]);

/** Resolves once the headers of a successful answer have arrived. */
export async function openRequest(
  options: RequestOptions,
  headers: Record<string, string> = {},
): Promise<OpenResponse> {
  const { url, token } = options;
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) {
    throw new ArtifactError('invalid-url', 'The address must be an http:// or https:// URL.');
  }
  const client = await createHttpClient(options);
  const body = client.stream(url, {
    headers: token === undefined ? headers : { ...headers, authorization: `Bearer ${token}` },
    // A checksum is of the bytes as they are stored.
    decompress: false,
    throwHttpErrors: false,
    hooks: {
      beforeRedirect: [
        (next, previous): void => {
          if (!previous.url.startsWith('https:') || String(next.url).startsWith('https:')) return;
          throw new Error('it redirects from https to plain http');
        },
      ],
    },
  });
  const [response]: OpenResponse['response'][] = await once(body, 'response');
  const status = response?.statusCode ?? 0;
  // A failure from here on reaches whoever reads the body.
  body.on('error', () => undefined);
  if (response && status >= 200 && status < 300) return { response, body };
  body.destroy();
  throw new ArtifactError('http-status', `${redactUrls(url)} answered with status ${status}.`, status);
}

export function tooLarge(url: string, maxBytes: number): ArtifactError {
  return new ArtifactError('too-large', `${redactUrls(url)} is larger than the limit of ${maxBytes} bytes.`);
}

function isTransient(error: Error): boolean {
  if (isArtifactError(error)) return transientStatuses.has(error.status ?? 0);
  return 'code' in error && transientCodes.has(String(error.code));
}

/** Repeats an attempt after passing failures. got's errors stay inside, because they carry the request's credentials. */
export async function withRetries<Result>(options: RequestOptions, attempt: () => Promise<Result>): Promise<Result> {
  const { url, signal, retries = 3, retryDelayMs = 250 } = options;
  for (let tries = 0; ; tries++) {
    try {
      return await attempt();
    } catch (error) {
      signal?.throwIfAborted();
      if (!(error instanceof Error)) throw error;
      if (!isTransient(error) || tries >= retries) {
        if (isArtifactError(error)) throw error;
        throw new ArtifactError('network', redactUrls(`Cannot fetch ${url} (${error.message}).`));
      }
    }
    await setTimeout(retryDelayMs * 2 ** tries, undefined, { signal });
  }
}

export interface TextResponse {
  /** After redirects. */
  readonly url: string;
  readonly text: string;
  /** For a reader that must refuse what is not UTF-8. */
  readonly bytes: Uint8Array;
  header(name: string): string | undefined;
}

/** Fetches a small document, such as a list of checksums. At most 16 MiB by default. */
export function fetchText(options: RequestOptions): Promise<TextResponse> {
  const { maxBytes = 16 * 1024 * 1024 } = options;
  return withRetries(options, async () => {
    const { response, body } = await openRequest(options);
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of body as AsyncIterable<Buffer>) {
      size += chunk.length;
      if (size > maxBytes) throw tooLarge(options.url, maxBytes);
      chunks.push(chunk);
    }
    const header = (name: string): string | undefined => response.headers[name.toLowerCase()]?.toString();
    const bytes = Buffer.concat(chunks);
    return { url: response.url, text: new TextDecoder().decode(bytes), bytes, header };
  });
}
