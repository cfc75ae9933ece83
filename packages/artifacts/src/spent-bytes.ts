// Node's streams make a new buffer for each chunk. V8 lets 32 MiB of spent ones gather before it looks, and more while
// the machine is busy, so those who know that a chunk is spent hand its memory back at once.
import { MessageChannel, type MessagePort } from 'node:worker_threads';

export class SpentBytes {
  /** What is transferred to a closed port is freed. Node 20 has no `ArrayBuffer.prototype.transfer`. */
  readonly #nowhere: MessagePort = new MessageChannel().port1;

  constructor() {
    this.#nowhere.close();
  }

  /**
   * Give the chunks of a stream in their order, once nothing will read them again. Several may lie in one buffer, which
   * goes with its last. Small ones may lie in Node's shared pool, and are left alone.
   */
  release({ buffer, byteOffset, byteLength }: Uint8Array): void {
    if (buffer.byteLength <= Buffer.poolSize || byteOffset + byteLength < buffer.byteLength) return;
    this.#nowhere.postMessage(undefined, [buffer as ArrayBuffer]);
  }

  /** Each chunk lasts until the next is asked for. */
  async *lend(chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
    for await (const chunk of chunks) {
      yield chunk;
      this.release(chunk);
    }
  }
}
