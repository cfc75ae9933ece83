import { connect } from 'node:http2';
import type { ClientHttp2Session, ClientHttp2Stream, IncomingHttpHeaders } from 'node:http2';
import { unescape } from 'node:querystring';
import type { Duplex } from 'node:stream';

/** A flag for compression, and a length. */
const PREFIX = 5;

export function frame(message: Uint8Array): Buffer {
  const prefix = Buffer.alloc(PREFIX);
  prefix.writeUInt32BE(message.length, 1);
  return Buffer.concat([prefix, message]);
}

/** The messages of a whole body. */
export function unframe(body: Buffer): Buffer[] {
  const messages: Buffer[] = [];
  for (let start = PREFIX; start <= body.length;) {
    const end = start + body.readUInt32BE(start - 4);
    messages.push(body.subarray(start, end));
    start = end + PREFIX;
  }
  return messages;
}

export class GrpcError extends Error {
  override readonly name: string = 'GrpcError';
  /** Undefined when the call ended with no answer. */
  readonly status: number | undefined;

  constructor({ 'grpc-status': status, 'grpc-message': message }: IncomingHttpHeaders) {
    super(unescape(String(message ?? 'the connection was closed')));
    this.status = status === undefined ? undefined : Number(status);
  }
}

/** Calls that send one message, over a socket that the channel then owns. */
export class GrpcChannel {
  private readonly session: ClientHttp2Session;

  constructor(socket: Duplex, origin: string = 'http://localhost') {
    this.session = connect(origin, { createConnection: () => socket, maxSessionMemory: 256 });
    // Each call in flight hears of the failure itself.
    this.session.on('error', () => {});
  }

  async call(path: string, message?: Uint8Array): Promise<Uint8Array> {
    return (await this.collect(path, message))[0] ?? new Uint8Array();
  }

  /** Every message of the answer, which may be a stream. */
  collect(
    path: string,
    message: Uint8Array = new Uint8Array(),
    metadata: Readonly<Record<string, string>> = {},
  ): Promise<Uint8Array[]> {
    return new Promise((resolve, reject) => {
      const chunks: Buffer[] = [];
      // A failure before any message has its status among the headers.
      let ending: IncomingHttpHeaders = {};
      this.request(path, metadata)
        .on('response', (headers) => (ending = headers))
        .on('trailers', (trailers) => (ending = trailers))
        .on('data', (chunk: Buffer) => chunks.push(chunk))
        .on('error', reject)
        .on('close', () => {
          if (ending['grpc-status'] === '0') resolve(unframe(Buffer.concat(chunks)));
          else reject(new GrpcError(ending));
        })
        .end(frame(message));
    });
  }

  /** Starts a call whose answer is a stream of no interest, and lets it run for as long as the channel is open. */
  discard(path: string): void {
    this.request(path)
      .on('error', () => {})
      .resume()
      .end(frame(new Uint8Array()));
  }

  close(): void {
    this.session.destroy();
  }

  private request(path: string, metadata: Readonly<Record<string, string>> = {}): ClientHttp2Stream {
    const headers = { ':method': 'POST', ':path': path, 'content-type': 'application/grpc', te: 'trailers' };
    return this.session.request({ ...metadata, ...headers });
  }
}
