import type { Call } from '@clusterkit/graph/provider';
import protobuf from 'protobufjs';
import { BlockingChannel } from './blocking-channel.ts';
import { declarations, PROCEDURES } from './messages.ts';
import type { Deferred, Procedure, Reply } from './messages.ts';
import type { Handshake, PluginProcess } from './plugin-process.ts';
import { problemOf } from './wire-schema.ts';

type Fields = Readonly<Record<string, unknown>>;

/** Speaks plugin protocol 5 or 6 to one process. */
export class Protocol {
  readonly plugin: PluginProcess;
  private readonly handshake: Handshake;
  private readonly messages: protobuf.Root;
  private blocking: BlockingChannel | undefined;
  private stopping = false;

  constructor(plugin: PluginProcess, handshake: Handshake) {
    this.plugin = plugin;
    this.handshake = handshake;
    this.messages = protobuf.parse(declarations(handshake.version), { keepCase: true }).root;
  }

  /** Reports the reply's problems. On abort the reply is still awaited, since it says what has been created. */
  async send(procedure: Procedure, fields: Fields, call: Call): Promise<Reply> {
    const stop = (): void => this.stop();
    call.signal.addEventListener('abort', stop);
    try {
      const answer = this.exchange(procedure, fields);
      if (call.signal.aborted) stop();
      const reply = this.reply(procedure, await answer);
      for (const problem of reply.problems ?? []) call.report(problemOf(problem));
      return reply;
    } finally {
      call.signal.removeEventListener('abort', stop);
    }
  }

  sendAndWait(procedure: Procedure, fields: Fields): Reply {
    this.blocking ??= new BlockingChannel(this.handshake.socket);
    return this.reply(procedure, this.blocking.call(this.path(procedure), this.request(procedure, fields)));
  }

  /** The reply as it came. */
  exchange(procedure: Procedure, fields: Fields = {}): Promise<Uint8Array> {
    return this.plugin.call(this.path(procedure), this.request(procedure, fields));
  }

  reply(procedure: Procedure, bytes: Uint8Array): Reply {
    return this.decodeAs(`${PROCEDURES[procedure][0]}Reply`, bytes);
  }

  decode<Name extends keyof Deferred>(name: Name, bytes: Uint8Array): Deferred[Name] {
    return this.decodeAs(name, bytes) as Deferred[Name];
  }

  async close(): Promise<void> {
    await Promise.all([this.blocking?.close(), this.plugin.close()]);
  }

  private decodeAs(name: string, bytes: Uint8Array): object {
    const type = this.messages.lookupType(name);
    return type.toObject(type.decode(bytes), { longs: Number });
  }

  private request(procedure: Procedure, fields: Fields): Uint8Array {
    return this.messages.lookupType(`${PROCEDURES[procedure][0]}Request`).encode(fields).finish();
  }

  private path(procedure: Procedure): string {
    const { version } = this.handshake;
    const [, older = procedure]: readonly string[] = PROCEDURES[procedure];
    return `/tfplugin${version}.Provider/${version === 5 ? older : procedure}`;
  }

  /** The protocol cannot stop one call, only all of them. A plugin that has gone needs no stopping. */
  private stop(): void {
    if (!this.stopping) this.plugin.call(this.path('StopProvider')).catch(() => {});
    this.stopping = true;
  }
}
