import { connect } from 'node:http2';
import type { ClientHttp2Session, IncomingHttpHeaders } from 'node:http2';
import { createConnection } from 'node:net';
import { unescape } from 'node:querystring';

/** A flag for compression, and a length. */
const PREFIX = 5;

/** Calls with one message each way, over a Unix socket. */
export class GrpcChannel {
  private readonly session: ClientHttp2Session;

  constructor(socket: string) {
    this.session = connect('http://localhost', {
      createConnection: () => createConnection(socket),
      maxSessionMemory: 256,
    });
    // Each call in flight hears of the failure itself.
    this.session.on('error', () => {});
  }

  call(path: string, message: Uint8Array = new Uint8Array()): Promise<Uint8Array> {
    return new Promise((resolve, reject) => {
      const prefix = Buffer.alloc(PREFIX);
      prefix.writeUInt32BE(message.length, 1);
      const chunks: Buffer[] = [];
      // A failure before any message has its status among the headers.
      let ending: IncomingHttpHeaders = {};
      this.session
        .request({ ':method': 'POST', ':path': path, 'content-type': 'application/grpc', te: 'trailers' })
        .on('response', (headers) => (ending = headers))
        .on('trailers', (trailers) => (ending = trailers))
        .on('data', (chunk: Buffer) => chunks.push(chunk))
        .on('error', reject)
        .on('close', () => {
          if (ending['grpc-status'] === '0') resolve(Buffer.concat(chunks).subarray(PREFIX));
          else reject(new Error(unescape(String(ending['grpc-message'] ?? 'the connection was closed'))));
        })
        .end(Buffer.concat([prefix, message]));
    });
  }

  close(): void {
    this.session.destroy();
  }
}
