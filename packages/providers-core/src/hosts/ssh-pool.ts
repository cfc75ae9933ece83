import { setMaxListeners } from 'node:events';
import type { Duplex } from 'node:stream';
import type { DeletedMachine } from '@clusterkit/graph/provider';
import { unlessAborted } from '../waiting.ts';
import { Connection } from './connection.ts';
import { Dialer } from './dialer.ts';
import { logIn } from './handshake.ts';
import type { KnownHosts } from './known-hosts.ts';
import { SshHost } from './ssh-host.ts';
import { endpointText, LastingError } from './target.ts';
import type { Login, SshTarget } from './target.ts';
import { openSocket } from './transport.ts';

function loginIdentity({ host, port, user, password, privateKey, hostKey }: Login): unknown[] {
  return [host, port, user, password, privateKey, hostKey];
}

/** Two targets share a connection only when both would have logged in the same way. */
function identity(target: SshTarget): string {
  return JSON.stringify([
    loginIdentity(target),
    target.bastion && loginIdentity(target.bastion),
    target.agent,
    target.proxy,
  ]);
}

function addTo<T>(index: Map<string, Set<T>>, key: string, item: T): void {
  index.set(key, (index.get(key) ?? new Set<T>()).add(item));
}

function bastionOf({ bastion, agent, proxy, timeoutMs }: SshTarget): SshTarget | undefined {
  return bastion && { ...bastion, agent, proxy, timeoutMs };
}

/** The SSH connections of one run: one for each host, and one for each bastion however many hosts are behind it. */
export class SshPool {
  private readonly knownHosts: KnownHosts;
  private readonly dialers = new Map<string, Dialer>();
  private readonly dialersByHost = new Map<string, Set<Dialer>>();
  private readonly hostsBySupplier = new Map<string, Set<string>>();
  private readonly connections = new Set<Connection>();
  private readonly closing = new AbortController();

  constructor(knownHosts: KnownHosts) {
    this.knownHosts = knownHosts;
    setMaxListeners(0, this.closing.signal);
  }

  /** Connects when first used. `onWaiting` hears each new reason why the host cannot be used yet. */
  host(target: SshTarget, onWaiting?: (reason: string) => void): SshHost {
    const bastion = bastionOf(target);
    const dialer = this.dialer(target);
    if (bastion) this.dialer(bastion);
    return new SshHost(endpointText(target), {
      connect: async (signal) => {
        const connection = await dialer.connect({ timeoutMs: target.timeoutMs, signal, onWaiting });
        this.knownHosts.credit(target, bastion);
        if (bastion) this.knownHosts.credit(bastion);
        return connection;
      },
      retire: () => dialer.retire(),
    });
  }

  /** Whatever answers at the machine's address from now on is another machine. */
  machineDeleted(machine: DeletedMachine): void {
    const supplied = [...(this.hostsBySupplier.get(machine.address) ?? [])].filter((host) => machine.holds(host));
    // The file knows suppliers from earlier runs, which a destroy-time connection may not name.
    for (const host of [...supplied, ...this.knownHosts.forget(machine)]) {
      for (const dialer of this.dialersByHost.get(host) ?? []) dialer.retire();
    }
  }

  async close(): Promise<void> {
    this.closing.abort(new Error('The SSH connections have been closed.'));
    // Newest first, so that a host hears the goodbye before its bastion does.
    await Promise.all([...this.connections].reverse().map((connection) => connection.close()));
  }

  private dialer(target: SshTarget): Dialer {
    const key = identity(target);
    const dialer =
      this.dialers.get(key) ??
      new Dialer(endpointText(target), (signal) => this.dial(target, signal), this.closing.signal);
    this.dialers.set(key, dialer);
    addTo(this.dialersByHost, target.host, dialer);
    for (const supplier of target.suppliers ?? []) addTo(this.hostsBySupplier, supplier, target.host);
    return dialer;
  }

  private async dial(target: SshTarget, signal: AbortSignal): Promise<Connection> {
    const session = await logIn(target, this.knownHosts, () => this.route(target, signal), signal);
    const connection = new Connection(session, endpointText(target), target.agent?.forward ?? false);
    this.connections.add(connection);
    connection.whenClosed(() => this.connections.delete(connection));
    return connection;
  }

  private async route(target: SshTarget, signal: AbortSignal): Promise<Duplex> {
    const bastion = bastionOf(target);
    if (!bastion) return openSocket(target, target.proxy, signal);
    const connection = await unlessAborted(this.dialer(bastion).attempt(), signal).catch((error: Error) => {
      throw error instanceof LastingError
        ? error
        : new Error(`at the bastion ${endpointText(bastion)}, ${error.message}`);
    });
    return connection.tunnel(target, signal);
  }
}
