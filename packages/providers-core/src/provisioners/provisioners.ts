import { resolve } from 'node:path';
import { outputOf, probed, type ProvisionersFactory } from '@clusterkit/graph/internal/provider';
import { KnownHosts } from '../hosts/known-hosts.ts';
import { SshPool } from '../hosts/ssh-pool.ts';
import { endpointText } from '../hosts/target.ts';
import { connectionSchema, readConnection } from './connection.ts';
import type { Connector } from './connection.ts';
import { fileProvisioner } from './file.ts';
import { localExec } from './local-exec.ts';
import { remoteExec } from './remote-exec.ts';

const EXAMINATION_WAIT_MS = 10_000;

export interface CoreProvisionerOptions {
  /** Where the keys of new hosts are remembered. It belongs beside the state. */
  readonly knownHostsFile: string;
}

/** `local-exec`, `remote-exec` and `file`. */
export function coreProvisioners({ knownHostsFile }: CoreProvisionerOptions): ProvisionersFactory {
  return (surroundings) => {
    const keysPath = resolve(surroundings.directory, knownHostsFile);
    const pool = new SshPool(new KnownHosts(keysPath));
    let examining: SshPool | undefined;
    const connect: Connector = async (request, call) => {
      const target = await readConnection(request, surroundings, call);
      if (!target) return undefined;
      return pool.host(target, (reason) => request.output(`Waiting for ${endpointText(target)}: ${reason}.`));
    };
    return {
      types: new Map([
        ['file', fileProvisioner(connect, surroundings)],
        ['local-exec', localExec(surroundings)],
        ['remote-exec', remoteExec(connect, surroundings)],
      ]),
      connectionSchema: connectionSchema(),
      machineDeleted: async (machine) => pool.machineDeleted(machine),
      async examine(connection, call) {
        const target = await readConnection({ connection, suppliersOf: () => [] }, surroundings, call);
        if (!target) return [];
        examining ??= new SshPool(new KnownHosts(keysPath, false));
        const host = examining.host({ ...target, timeoutMs: Math.min(target.timeoutMs, EXAMINATION_WAIT_MS) });
        const logIn = async (): Promise<string> => {
          await outputOf(host, 'run a command', 'true', { signal: call.signal });
          return 'Logged in, and ran a command.';
        };
        return [await probed(`SSH host ${target.user}@${host.name}`, logIn)];
      },
      async close() {
        await Promise.all([pool.close(), examining?.close()]);
      },
    };
  };
}
