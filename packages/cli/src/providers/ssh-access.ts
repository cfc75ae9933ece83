// SSH for work that has no state file to keep host keys beside. They are kept for the user instead.
import { existsSync } from 'node:fs';
import { homedir, userInfo } from 'node:os';
import { isAbsolute, join, resolve } from 'node:path';
import type { Hosts, SshLogin } from '@clusterkit/cni/provider';
import { withSudo, type Environment, type Shell } from '@clusterkit/graph/internal/provider';
import { decodeText } from '@clusterkit/hcl/internal';
import { KnownHosts, SshPool } from '@clusterkit/providers-core/hosts';
import { readBounded } from '@clusterkit/hcl/internal/node';
import type { Invocation } from '../command.ts';
import { invalidValue, usageError } from '../flags.ts';
import { sshFlags } from '../shared-flags.ts';

const RESOURCE_TIMEOUT_MS = 5 * 60 * 1000;
const COMMAND_TIMEOUT_MS = 30_000;
const TRIAL_TIMEOUT_MS = 10_000;
const DESTINATION = /^(?:([^@\s]+)@)?(?:\[([\da-f:.]+)\]|(\w[\w.-]*))(?::([1-9]\d{0,4}))?$/i;

const homeOf = (env: Environment): string => env.HOME || homedir();

/** Connects to each host when it is first used. A resource's machine may still be starting, so the default wait is long. */
export function sshHosts(env: Environment, timeoutMs: number = RESOURCE_TIMEOUT_MS): Hosts {
  const { XDG_STATE_HOME: state = '', SSH_AUTH_SOCK: socket } = env;
  const folder = isAbsolute(state) ? state : join(homeOf(env), '.local', 'state');
  const keysPath = join(folder, 'clusterkit', 'known_hosts');
  const lasting = new SshPool(new KnownHosts(keysPath));
  const trying = new SshPool(new KnownHosts(keysPath, false));
  return {
    shell({ sudo, ...login }, trial) {
      const [pool, wait] = trial ? [trying, TRIAL_TIMEOUT_MS] : [lasting, timeoutMs];
      const host = pool.host({ ...login, timeoutMs: wait, agent: socket ? { socket } : undefined });
      return sudo ? withSudo(host) : host;
    },
    async close() {
      await Promise.all([lasting.close(), trying.close()]);
    },
  };
}

function privateKeyOf({ context: { directory, env }, flags }: Invocation): string | undefined {
  const usual = env.SSH_AUTH_SOCK ? [] : ['id_ed25519', 'id_ecdsa', 'id_rsa'];
  const path = flags.text('ssh-key') ?? usual.map((name) => join(homeOf(env), '.ssh', name)).find(existsSync);
  return path === undefined ? undefined : decodeText(path, readBounded(resolve(directory, path)));
}

function loginOf(invocation: Invocation, destination: string): SshLogin {
  const [, user, address, name, port = '22'] = DESTINATION.exec(destination) ?? [];
  const host = address ?? name;
  if (host === undefined || Number(port) > 65_535) throw invalidValue('ssh', destination, '[USER@]HOST[:PORT]');
  const sudo = invocation.flags.on('ssh-sudo');
  return { host, port: Number(port), user: user ?? userInfo().username, sudo, privateKey: privateKeyOf(invocation) };
}

export interface OpenHosts {
  /** By a name that is fit for an address. Empty without `-ssh`. */
  readonly hosts: ReadonlyMap<string, Shell>;
  readonly close: () => Promise<void>;
}

export function openSshHosts(invocation: Invocation): OpenHosts {
  const { context, flags } = invocation;
  const destinations = flags.all('ssh').flatMap(({ value }) => value.split(','));
  const [stray] = destinations.length > 0 ? [] : flags.all(...Object.keys(sshFlags));
  if (stray) throw usageError(`The flag -${stray.name} needs -ssh`, 'Add -ssh=[USER@]HOST[:PORT], or leave it out.');
  const access = sshHosts(context.env, flags.duration('ssh-timeout') ?? COMMAND_TIMEOUT_MS);
  const hosts = new Map<string, Shell>();
  for (const login of destinations.map((destination) => loginOf(invocation, destination))) {
    const name = login.port === 22 ? login.host : `${login.host}:${login.port}`;
    if (hosts.has(name)) throw usageError(`The host ${name} is given twice`, 'Leave one out.');
    hosts.set(name, access.shell(login));
  }
  return { hosts, close: async () => access.close() };
}
