// A bridge that joins the test's process to its machines, each of which has a network stack of its own.
import { execFile, spawn } from 'node:child_process';
import type { Server, Socket } from 'node:net';
import { networkInterfaces } from 'node:os';
import { promisify } from 'node:util';
import { program } from '../../programs.ts';

async function ip(...commands: string[]): Promise<void> {
  const running = promisify(execFile)(program('ip'), ['-batch', '-']);
  running.child.stdin.end(commands.join('\n'));
  await running;
}

export class Network {
  readonly gateway: string;
  private readonly id: number;
  private readonly bridge: string;
  private attached = 0;

  /** Test files run side by side, so each takes its own `id`, from 100 to 250, and with it 10.ID.0.0/16. */
  constructor(id: number) {
    this.id = id;
    this.bridge = `lab${id}`;
    this.gateway = `10.${id}.0.1`;
  }

  async create(): Promise<void> {
    if (Object.keys(networkInterfaces()).some((name) => !/^(lo$|lab\d)/.test(name))) {
      throw new Error('The k3s lab adds network interfaces, so it needs a namespace of its own: scripts/isolated.sh');
    }
    await ip(
      `link add ${this.bridge} address 02:00:00:00:00:${this.id.toString(16)} type bridge`,
      `address add ${this.gateway}/16 dev ${this.bridge}`,
      `address add fd00:${this.id}::1/64 dev ${this.bridge} nodad`,
      `link set ${this.bridge} up`,
    );
  }

  /** Plugs a cable into the network namespace of a process, as its eth0, and gives the addresses that it is to take. */
  async attach(pid: number): Promise<{ ipv4: string; ipv6: string }> {
    const number = 10 + this.attached++;
    const cable = `${this.bridge}p${number}`;
    await ip(`link add ${cable} type veth peer name eth0 netns ${pid}`, `link set ${cable} master ${this.bridge} up`);
    return { ipv4: `10.${this.id}.0.${number}`, ipv6: `fd00:${this.id}::${number}` };
  }

  remove(): Promise<void> {
    return ip(`link delete ${this.bridge}`);
  }
}

const LISTENER = `const server = require('net').createServer().listen(+process.argv[2], process.argv[1], () =>
  process.send('listening', server, () => process.kill(process.pid)))`;

/** A socket that listens in the network namespace of a process, and whose connections come to this one. */
export function listenInside(
  pid: number,
  address: string,
  port: number,
  onConnection: (socket: Socket) => void,
): Promise<Server> {
  const args = [`--target=${pid}`, '--net', process.execPath, '-e', LISTENER, address, String(port)];
  const child = spawn(program('nsenter'), args, { stdio: ['ignore', 'ignore', 'ignore', 'ipc'], env: {} });
  let server: Server;
  // At once: a connection that came before its listener would hang.
  child.on('message', (_, received: Server) => (server = received.on('connection', onConnection)));
  return new Promise((resolve, reject) => {
    const failure = new Error(`listen tcp ${address}:${port}: bind: cannot assign requested address`);
    child.on('error', reject).on('close', () => (server ? resolve(server) : reject(failure)));
  });
}
