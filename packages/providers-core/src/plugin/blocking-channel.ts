// Expressions are evaluated synchronously, so a provider's function is called from a worker while this thread waits.
import { MessageChannel, receiveMessageOnPort, Worker, type MessagePort } from 'node:worker_threads';
import { frame, unframe } from '../grpc/index.ts';

/** No signal is handled during the wait, so it must end. */
const LONGEST_CALL_MS = 60_000;

/** Text, so that it survives any bundler. It only carries bytes, over a connection of its own. */
const RELAY = `
const { port, answered, socket } = require('node:worker_threads').workerData;
let session;
port.on('message', ({ path, body }) => {
  if (!session || session.destroyed || session.closed) {
    const createConnection = () => require('node:net').connect(socket);
    session = require('node:http2').connect('http://localhost', { createConnection }).on('error', () => {});
  }
  const chunks = [];
  let status;
  const note = (headers) => (status = headers['grpc-status']);
  session
    .request({ ':method': 'POST', ':path': path, 'content-type': 'application/grpc', te: 'trailers' })
    .on('response', note)
    .on('trailers', note)
    .on('data', (chunk) => chunks.push(chunk))
    .on('error', () => {})
    .on('close', () => {
      port.postMessage({ status, body: Buffer.concat(chunks) });
      Atomics.add(answered, 0, 1);
      Atomics.notify(answered, 0);
    })
    .end(body);
});`;

export class BlockingChannel {
  private readonly worker: Worker;
  private readonly port: MessagePort;
  private readonly answered: Int32Array = new Int32Array(new SharedArrayBuffer(4));
  private asked = 0;

  constructor(socket: string) {
    const { port1, port2: port } = new MessageChannel();
    const workerData = { port, answered: this.answered, socket };
    this.port = port1;
    this.worker = new Worker(RELAY, { eval: true, workerData, transferList: [port], execArgv: [] });
    // A worker that fails shows as a call without an answer.
    this.worker.on('error', () => {}).unref();
  }

  call(path: string, message: Uint8Array): Uint8Array {
    const before = Atomics.load(this.answered, 0);
    const late = `the provider did not answer within ${LONGEST_CALL_MS / 1000} seconds`;
    // After one call has timed out, its answer could be taken for that of the next.
    if (before !== this.asked || receiveMessageOnPort(this.port)) throw new Error(late);
    this.asked++;
    this.port.postMessage({ path, body: frame(message) });
    const deadline = Date.now() + LONGEST_CALL_MS;
    while (Atomics.load(this.answered, 0) === before) {
      if (Atomics.wait(this.answered, 0, before, deadline - Date.now()) === 'timed-out') throw new Error(late);
    }
    const { status, body } = receiveMessageOnPort(this.port)!.message as { status?: string; body: Uint8Array };
    if (status === '0') return unframe(Buffer.from(body))[0] ?? new Uint8Array();
    throw new Error(status ? `the provider refused the call (gRPC status ${status})` : 'the provider has crashed');
  }

  async close(): Promise<void> {
    this.port.close();
    await this.worker.terminate();
  }
}
