// Storage moves bytes on paths that its discovery document does not list as methods. They are rewritten here into the
// JSON API's own calls.
import { randomUUID } from 'node:crypto';
import type { Call, Reply } from '../cloud.ts';
import type { Incoming } from '../dispatch.ts';
import { ApiError, invalid, notFound } from '../errors.ts';

export const MAX_BODY_BYTES = 64 * 1024 * 1024;
const NO_BYTES = Buffer.alloc(0);

export function tooLarge(): ApiError {
  return new ApiError(413, 'uploadTooLarge', 'The emulator takes at most 64 MiB in one request or object.');
}

type Unwrapped = Incoming & Pick<Call, 'media'>;

interface Session {
  readonly request: Incoming;
  received: Buffer;
}

function withPath(incoming: Incoming, pathname: string): Incoming {
  return { ...incoming, url: Object.assign(new URL(incoming.url), { pathname }) };
}

/** The two parts of a multipart/related body: the object's JSON, then its content. */
function splitParts(incoming: Incoming): Unwrapped {
  const boundary = /boundary="?([^";]+)/.exec(incoming.headers['content-type'] ?? '')?.[1];
  const parts = `\r\n${incoming.bytes.toString('latin1')}`.split(`\r\n--${boundary}`).slice(1, -1);
  const [metadata, media, ...others] = parts.map((part) => {
    const end = part.indexOf('\r\n\r\n');
    const type = /^content-type: *(.*)$/im.exec(part.slice(0, end))?.[1];
    return { type, bytes: Buffer.from(part.slice(end + 4), 'latin1') };
  });
  if (!metadata || !media || others.length > 0) throw invalid('A multipart upload must have exactly two parts.');
  return { ...incoming, bytes: metadata.bytes, media };
}

export class Uploads {
  readonly #sessions = new Map<string, Session>();

  /** Gives the request in the JSON API's form, or the reply to a step of a resumable upload. */
  unwrap(incoming: Incoming): Unwrapped | Reply {
    const { pathname, searchParams } = incoming.url;
    const [, kind, path] = /^\/(upload|download)(\/storage\/v1\/.*)$/.exec(pathname) ?? [];
    if (!path) return this.#fromXmlApi(incoming);
    const request = withPath(incoming, path);
    if (kind === 'download') return request;
    if (searchParams.has('upload_id')) return this.#resume(incoming);
    switch (searchParams.get('uploadType')) {
      case 'multipart':
        return splitParts(request);
      case 'resumable': {
        const id = randomUUID();
        this.#sessions.set(id, { request, received: NO_BYTES });
        return { status: 200, headers: { location: `${incoming.url.href}&upload_id=${id}` } };
      }
      default:
        return {
          ...request,
          bytes: NO_BYTES,
          media: { bytes: incoming.bytes, type: incoming.headers['content-type'] },
        };
    }
  }

  /** Google's Go library, and so the gcs backend of OpenTofu, downloads from `/BUCKET/OBJECT`. */
  #fromXmlApi(incoming: Incoming): Incoming {
    const [, bucket, object] = /^\/([^/]+)\/(?!(?:v\d\w*|beta|alpha)\/)(.+)$/.exec(incoming.url.pathname) ?? [];
    if (!object || !['GET', 'HEAD'].includes(incoming.method)) return incoming;
    const request = withPath(incoming, `/storage/v1/b/${bucket}/o/${object.replaceAll('/', '%2F')}`);
    request.url.searchParams.set('alt', 'media');
    return { ...request, method: 'GET' };
  }

  #resume({ url, headers, bytes }: Incoming): Unwrapped | Reply {
    const id = url.searchParams.get('upload_id')!;
    const session = this.#sessions.get(id);
    if (!session) throw notFound(`upload ${id}`);
    const [range, start, total] = /^bytes (?:(\d+)-\d+|\*)\/(\d+|\*)$/.exec(headers['content-range'] ?? '') ?? [];
    const offset = range ? Number(start ?? session.received.length) : 0;
    if (offset > session.received.length) throw invalid('The chunk starts past the end of what was uploaded.');
    if (offset + bytes.length > MAX_BODY_BYTES) throw tooLarge();
    session.received = Buffer.concat([session.received.subarray(0, offset), bytes]);
    const { length } = session.received;
    if (!range || Number(total) === length) {
      this.#sessions.delete(id);
      const type = session.request.headers['x-upload-content-type']?.toString();
      return { ...session.request, media: { bytes: session.received, type } };
    }
    const progress: Reply['headers'] = length > 0 ? { range: `bytes=0-${length - 1}` } : {};
    if (!headers['x-guploader-no-308']) return { status: 308, headers: progress };
    return { status: 200, headers: { ...progress, 'x-http-status-code-override': '308' } };
  }
}
