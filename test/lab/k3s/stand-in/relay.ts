// Takes the commands that machines hand over with fixtures/k3s-stand-in/relay.
import { createServer, type Server } from 'node:net';
import { initCommands } from './init-commands.ts';
import { k3s } from './k3s-commands.ts';
import type { Lab } from './lab.ts';
import type { Machine } from './machine.ts';

export interface Call {
  readonly machine: Machine;
  readonly uid: number;
  /** Those that begin with K3S_, as `NAME=value`. */
  readonly variables: string[];
  readonly args: string[];
}

/** Nothing means a silent success. A thrown error is printed, with status 1. */
export type Answer = { status: number; stdout?: string; stderr?: string } | void;

async function answer(lab: Lab, machine: Machine, [uid, ...words]: string[]): Promise<Answer> {
  const variables = words.slice(0, words.indexOf('--'));
  const [program, ...args] = words.slice(variables.length + 1);
  machine.commands.push([program, ...args]);
  try {
    await lab.beforeCommand?.(machine, [program, ...args].join(' '));
    return await { ...initCommands, k3s }[program]({ machine, uid: Number(uid), variables, args });
  } catch ({ message }) {
    return { status: 1, stderr: `${message}\n` };
  }
}

export function createRelay(lab: Lab): Server {
  return createServer({ noDelay: true }, (socket) => {
    const machine = lab.machines.find(({ ipv4 }) => ipv4 === socket.remoteAddress);
    let received = '';
    socket.on('error', () => {});
    socket.setEncoding('utf8').on('data', async (text) => {
      received += text;
      const [count, ...words] = received.split('\0').slice(0, -1);
      if (words.length !== Number(count)) return;
      const { status = 0, stdout = '', stderr = '' } = (await answer(lab, machine, words)) || {};
      socket.end(`${status}\0${stdout}\0${stderr}\0`);
    });
  });
}
