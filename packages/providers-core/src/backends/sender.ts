import { setTimeout as sleep } from 'node:timers/promises';
import { createHttpClient, isArtifactError, redactUrls, type Environment } from '@clusterkit/artifacts/internal';

export interface SenderOptions {
  readonly env: Environment;
  readonly tls: {
    readonly rejectUnauthorized?: boolean;
    readonly certificateAuthority?: string | string[];
    readonly certificate?: string;
    readonly key?: string;
  };
  readonly retries: number;
  /** In milliseconds. The pause doubles from the first to the last. */
  readonly pauses: readonly [first: number, last: number];
  readonly followRedirect: boolean;
}

export interface Message {
  readonly method: string;
  readonly url: URL;
  readonly headers: Readonly<Record<string, string>>;
  readonly body?: Uint8Array;
}

export interface Answer {
  readonly status: number;
  readonly headers: Readonly<Record<string, string | string[] | undefined>>;
  readonly body: Buffer;
}

export type Send = (message: Message) => Promise<Answer>;

/** Without the user, the password and the query, any of which may be a credential. */
export function shownUrl({ origin, pathname }: URL): string {
  return origin + pathname;
}

export function httpUrl(name: string, text: string): URL {
  if (/^https?:\/\//i.test(text) && URL.canParse(text)) return new URL(text);
  throw new Error(`"${name}" must be an http:// or https:// URL.`);
}

function isPassing({ status }: Answer): boolean {
  return status === 429 || (status >= 500 && status !== 501);
}

/** Tries again after no answer or a busy server, and gives the last answer whatever its status. */
export function sender({ env, tls, retries, pauses: [first, last], followRedirect }: SenderOptions): Send {
  let client: ReturnType<typeof createHttpClient> | undefined;
  const https = Object.fromEntries(Object.entries(tls).filter(([, value]) => value !== undefined));
  const attempt = async ({ method, url, headers, body }: Message): Promise<Answer> => {
    const http = await (client ??= createHttpClient({ env }));
    const response = await http(url, {
      method: method as 'GET',
      headers,
      body: body && Buffer.from(body.buffer, body.byteOffset, body.length),
      https,
      responseType: 'buffer',
      throwHttpErrors: false,
      // A redirect may turn a write into a read, which would pass for a success.
      followRedirect: ({ statusCode }) => followRedirect && (method === 'GET' || statusCode >= 307),
    });
    return { status: response.statusCode, headers: response.headers, body: Buffer.from(response.rawBody) };
  };
  return async (message) => {
    for (let tries = 0; ; tries++) {
      try {
        const answer = await attempt(message);
        if (tries >= retries || !isPassing(answer)) return answer;
      } catch (error) {
        // got's error holds the request's headers, so only its sentence leaves here.
        const cause = redactUrls((error as Error).message);
        const detail = `${message.method} ${shownUrl(message.url)} got no answer (${cause}). Check the address, the network and any proxy.`;
        if (tries >= retries || isArtifactError(error)) throw new Error(detail);
      }
      await sleep(Math.min(last, first * 2 ** tries));
    }
  };
}
