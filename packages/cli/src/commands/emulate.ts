import { once } from 'node:events';
import type { Fault, LoggedRequest } from '@clusterkit/providers-gcp/emulator';
import type { Command } from '../command.ts';
import { invalidValue } from '../flags.ts';
import { printable } from '../render/text.ts';
import { launchEmulator } from '../runs/emulation.ts';
import { emulatorFlags } from '../shared-flags.ts';

const FAULT_KINDS = ['denied', 'disabled-api', 'quota', 'rate-limit', 'lost-answer', 'failed-operation'] as const;

function parseFault(text: string): Fault {
  const [, name, on = '', count] = /^([\w-]+):([\w.*]+)(?::([1-9]\d*))?$/.exec(text) ?? [];
  const times = count === undefined ? undefined : Number(count);
  const kind = FAULT_KINDS.find((each) => each === name);
  if (kind) return { kind, on, times };
  if (/^[45]\d\d$/.test(name ?? '')) return { kind: 'error', status: Number(name), on, times };
  const kinds = `${FAULT_KINDS.join(', ')} or an HTTP status`;
  throw invalidValue(
    'fault',
    text,
    `KIND:METHOD[:TIMES], such as quota:compute.instances.insert. The kinds are ${kinds}`,
  );
}

function parsePort(text: string = '0'): number {
  if (!/^\d+$/.test(text) || Number(text) > 65535) throw invalidValue('port', text, 'a port from 0 to 65535');
  return Number(text);
}

export const command: Command = {
  example: 'clusterkit emulate -port=8085 > emulator.env',
  flags: {
    port: { value: 'N', help: 'Listen on this port of 127.0.0.1. A free one by default.' },
    'operation-time': { value: 'DURATION', help: 'Let each operation run this long. They end at once by default.' },
    fault: { value: 'KIND:METHOD[:TIMES]', help: 'Inject a fault, such as denied:compute.*.insert. May be repeated.' },
    log: { help: 'Print a line for each request.' },
    ...emulatorFlags,
  },
  async run(invocation) {
    const { context, flags, ui } = invocation;
    const log = ({ status, method, path }: LoggedRequest): void =>
      context.stderr.write(`${status || 'cut'} ${method} ${printable(path)}\n`);
    const interruption = context.interruption();
    const emulator = await launchEmulator(invocation, {
      port: parsePort(flags.text('port')),
      operationMs: flags.duration('operation-time'),
      faults: flags.all('fault').map(({ value }) => parseFault(value)),
      ...(flags.on('log') && { onRequest: log }),
    });
    for (const [name, value] of Object.entries(emulator.env)) ui.line(`export ${name}=${value}`);
    ui.line(`export CLUSTERKIT_EMULATOR=${emulator.url}`);
    ui.flush();
    context.stderr.write(
      `Emulating Google Cloud on ${emulator.url}. Its objects are not real, and go when you interrupt it.\n`,
    );
    if (!interruption.aborted) await once(interruption, 'abort');
    await emulator.close();
  },
};
