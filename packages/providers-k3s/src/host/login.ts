// From the `ssh` arguments and the user's SSH configuration to a target.
import { existsSync } from 'node:fs';
import { userPath } from '@clusterkit/graph/internal/provider';
import type { Environment } from '@clusterkit/graph/provider';
import { decodeText } from '@clusterkit/hcl/internal';
import type { Login, SshTarget } from '@clusterkit/providers-core/hosts';
import { decodePem } from '@clusterkit/providers-core/x509';
import { readBounded } from '@clusterkit/hcl/internal/node';
import { milliseconds } from '../spec/duration.ts';
import type { SshSpec } from '../spec/spec.ts';
import { SshConfigFile, type Directives } from './ssh-config.ts';

export interface Surroundings {
  /** The absolute folder that relative paths start from. */
  readonly directory: string;
  /** Gives `HOME`, `SSH_AUTH_SOCK`, `XDG_CACHE_HOME` and proxy settings. */
  readonly env: Environment;
}

const DEFAULT_KEYS = ['id_ed25519', 'id_ecdsa', 'id_rsa'].map((name) => `~/.ssh/${name}`);

function hasPassphrase(key: string): boolean {
  const [block] = decodePem(key);
  if (block?.label !== 'OPENSSH PRIVATE KEY') return key.includes('ENCRYPTED');
  return !block.bytes.toString('latin1').startsWith('openssh-key-v1\0\0\0\0\x04none');
}

/** Reads each SSH configuration file once. */
export class Logins {
  private readonly surroundings: Surroundings;
  private readonly configs = new Map<string, SshConfigFile>();

  constructor(surroundings: Surroundings) {
    this.surroundings = surroundings;
  }

  /** The address behind an alias. */
  address(host: string, ssh: SshSpec): string {
    return String(this.directives(host, ssh)['hostname'] ?? host).replaceAll('%h', host);
  }

  target(host: string, ssh: SshSpec): SshTarget {
    const directives = this.directives(host, ssh);
    const login = this.login(host, ssh, 'root');
    const socket = ssh.agent === false ? undefined : this.surroundings.env['SSH_AUTH_SOCK'];
    const jump = ssh.bastionHost || String(directives['proxyjump'] ?? 'none');
    if (jump === 'none' && (directives['proxycommand'] ?? 'none') !== 'none') {
      throw new Error(
        `The SSH configuration gives ${host} a ProxyCommand, which is not supported. Use ProxyJump or bastion_host.`,
      );
    }
    return {
      ...login,
      agent: socket ? { socket } : undefined,
      bastion: jump === 'none' ? undefined : this.bastion(jump, ssh, login),
      timeoutMs: milliseconds(ssh.timeout ?? '5m'),
    };
  }

  private bastion(jump: string, ssh: SshSpec, inner: Login): Login {
    const parts = /^(?:ssh:\/\/)?(?:([^,]+)@)?(?:\[([^\]]+)\]|([^:,]+))(?::(\d+))?$/.exec(jump);
    const host = ssh.bastionHost || (parts?.[2] ?? parts?.[3]);
    if (!host) throw new Error(`"ProxyJump ${jump}" is not supported: it must name one host.`);
    // A ProxyJump host has a port of its own, while bastion_host takes the node's.
    const inheritedPort = ssh.bastionHost ? ssh.port : undefined;
    const own: SshSpec = {
      user: ssh.bastionUser ?? parts?.[1],
      port: ssh.bastionPort ?? (parts?.[4] ? Number(parts[4]) : inheritedPort),
      privateKey: ssh.bastionPrivateKey ?? ssh.privateKey,
      privateKeyPassphrase: ssh.privateKeyPassphrase,
      password: ssh.bastionPassword ?? ssh.password,
      hostKey: ssh.bastionHostKey,
      configFile: ssh.configFile,
    };
    const login = this.login(host, own, inner.user);
    return { ...login, privateKey: login.privateKey ?? inner.privateKey };
  }

  private login(host: string, ssh: SshSpec, defaultUser: string): Login {
    const directives = this.directives(host, ssh);
    const address = this.address(host, ssh);
    const { password, hostKey, privateKeyPassphrase: passphrase } = ssh;
    const findKey = (): string | undefined =>
      [directives['identityfile'] ?? DEFAULT_KEYS]
        .flat()
        .map((path) => userPath(path.replaceAll('%h', address).replace(/^%d/, '~'), this.surroundings))
        .filter((path) => existsSync(path))
        .map((path) => decodeText(path, readBounded(path)))
        // The others are the agent's to use.
        .find((key) => key.includes('PRIVATE KEY') && (passphrase !== undefined || !hasPassphrase(key)));
    return {
      host: address,
      port: ssh.port ?? Number(directives['port'] ?? 22),
      user: ssh.user ?? String(directives['user'] ?? defaultUser),
      privateKey: ssh.privateKey ?? (password === undefined ? findKey() : undefined),
      passphrase,
      password,
      hostKey,
    };
  }

  private directives(host: string, { configFile }: SshSpec): Directives {
    const path = userPath(configFile ?? '~/.ssh/config', this.surroundings);
    if (configFile === '' || (configFile === undefined && !existsSync(path))) return {};
    if (!this.configs.has(path)) this.configs.set(path, new SshConfigFile(path, this.surroundings));
    return this.configs.get(path)!.directives(host);
  }
}
