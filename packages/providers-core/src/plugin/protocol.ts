import type { Call } from '@clusterkit/graph/provider';
import protobuf from 'protobufjs';
import { DECLARATIONS, PROCEDURES } from './messages.ts';
import type { Procedure, Reply } from './messages.ts';
import type { PluginProcess } from './plugin-process.ts';
import { problemOf } from './wire-schema.ts';

const SERVICE = '/tfplugin5.Provider';

/** Speaks plugin protocol 5 to one process. */
export class Protocol {
  private readonly plugin: PluginProcess;
  private readonly messages = protobuf.parse(DECLARATIONS, { keepCase: true }).root;

  constructor(plugin: PluginProcess) {
    this.plugin = plugin;
  }

  /** Reports the reply's problems. On abort the reply is still awaited, since it says what has been created. */
  async send(procedure: Procedure, fields: Record<string, unknown>, call: Call): Promise<Reply> {
    const request = this.messages.lookupType(`${PROCEDURES[procedure]}Request`);
    const answer = this.messages.lookupType(`${PROCEDURES[procedure]}Reply`);
    const bytes = await this.exchange(procedure, request.encode(fields).finish(), call.signal);
    const reply: Reply = answer.toObject(answer.decode(bytes), { longs: Number });
    for (const problem of reply.problems ?? []) call.report(problemOf(problem));
    return reply;
  }

  private async exchange(procedure: Procedure, message: Uint8Array, signal: AbortSignal): Promise<Uint8Array> {
    // The protocol cannot stop one call, only all of them. A plugin that has gone needs no stopping.
    const stop = (): void => void this.plugin.call(`${SERVICE}/Stop`).catch(() => {});
    signal.addEventListener('abort', stop);
    try {
      return await this.plugin.call(`${SERVICE}/${procedure}`, message);
    } finally {
      signal.removeEventListener('abort', stop);
    }
  }
}
