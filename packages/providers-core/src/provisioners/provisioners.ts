import { resolve } from 'node:path';
import type { ProvisionersFactory } from '@clusterkit/graph/provider';
import { KnownHosts } from '../hosts/known-hosts.ts';
import { SshPool } from '../hosts/ssh-pool.ts';
import { connectionSchema, readConnection } from './connection.ts';
import type { Connector } from './connection.ts';
import { fileProvisioner } from './file.ts';
import { localExec } from './local-exec.ts';
import { remoteExec } from './remote-exec.ts';

export interface CoreProvisionerOptions {
  /** Where the keys of new hosts are remembered. It belongs beside the state. */
  readonly knownHostsFile: string;
}

/** `local-exec`, `remote-exec` and `file`. */
export function coreProvisioners({ knownHostsFile }: CoreProvisionerOptions): ProvisionersFactory {
  return (surroundings) => {
    const pool = new SshPool(new KnownHosts(resolve(surroundings.directory, knownHostsFile)));
    const connect: Connector = async (request, call) => {
      const target = await readConnection(request, surroundings, call);
      if (!target) return undefined;
      const host = pool.host(target, (reason) => request.output(`Waiting for ${host.name}: ${reason}.`));
      return host;
    };
    return {
      types: new Map([
        ['file', fileProvisioner(connect, surroundings)],
        ['local-exec', localExec(surroundings)],
        ['remote-exec', remoteExec(connect, surroundings)],
      ]),
      connectionSchema: connectionSchema(),
      machineDeleted: async (machine) => pool.machineDeleted(machine),
      close: () => pool.close(),
    };
  };
}
