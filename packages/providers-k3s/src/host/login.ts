// From the `ssh` arguments and the user's SSH configuration to a target.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import type { Environment } from '@clusterkit/graph/provider';
import { decodeText } from '@clusterkit/hcl/internal';
import type { Login, SshTarget } from '@clusterkit/providers-core/hosts';
import { decodePem } from '@clusterkit/providers-core/x509';
import { glob, SSHConfig } from 'ssh-config';
import { milliseconds } from '../spec/duration.ts';
import type { SshSpec } from '../spec/spec.ts';

export interface Surroundings {
  /** The absolute folder that relative paths start from. */
  readonly directory: string;
  /** Gives `HOME`, `SSH_AUTH_SOCK`, `XDG_CACHE_HOME` and proxy settings. */
  readonly env: Environment;
}

type Directives = Readonly<Record<string, string | readonly string[] | undefined>>;

const DEFAULT_KEYS = ['id_ed25519', 'id_ecdsa', 'id_rsa'].map((name) => `~/.ssh/${name}`);
const DEEPEST_INCLUDE = 8;

const readText = (path: string): string => decodeText(path, readFileSync(path));

function hasPassphrase(key: string): boolean {
  const [block] = decodePem(key);
  if (block?.label !== 'OPENSSH PRIVATE KEY') return key.includes('ENCRYPTED');
  return !block.bytes.toString('latin1').startsWith('openssh-key-v1\0\0\0\0\x04none');
}

/** Reads each SSH configuration file once. */
export class Logins {
  private readonly surroundings: Surroundings;
  private readonly configs = new Map<string, SSHConfig>();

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
    const own: SshSpec = {
      user: ssh.bastionUser ?? parts?.[1],
      port: ssh.bastionPort ?? (parts?.[4] ? Number(parts[4]) : ssh.bastionHost ? ssh.port : undefined),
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
    const { password, hostKey, privateKeyPassphrase: passphrase } = ssh;
    const findKey = (): string | undefined =>
      [directives['identityfile'] ?? DEFAULT_KEYS]
        .flat()
        .map((path) => this.path(path.replaceAll('%h', this.address(host, ssh)).replace(/^%d/, '~')))
        .filter((path) => existsSync(path))
        .map((path) => readText(path))
        // The others are the agent's to use.
        .find((key) => key.includes('PRIVATE KEY') && (passphrase !== undefined || !hasPassphrase(key)));
    return {
      host: this.address(host, ssh),
      port: ssh.port ?? Number(directives['port'] ?? 22),
      user: ssh.user ?? String(directives['user'] ?? defaultUser),
      privateKey: ssh.privateKey ?? (password === undefined ? findKey() : undefined),
      passphrase,
      password,
      hostKey,
    };
  }

  private directives(host: string, { configFile }: SshSpec): Directives {
    const path = this.path(configFile ?? '~/.ssh/config');
    if (configFile === '' || (configFile === undefined && !existsSync(path))) return {};
    if (!this.configs.has(path)) this.configs.set(path, SSHConfig.parse(this.withIncludes(path, 0)));
    return this.configs.get(path)!.compute(host, { ignoreCase: true, matchExec: false });
  }

  private withIncludes(path: string, depth: number): string {
    if (depth > DEEPEST_INCLUDE) throw new Error(`The Include lines of ${path} form a loop.`);
    const matching = (pattern: string): string[] => {
      const whole = this.path(/^[~/]/.test(pattern) ? pattern : `~/.ssh/${pattern}`);
      const folder = dirname(whole);
      const names = existsSync(folder) ? readdirSync(folder).sort() : [];
      return names.filter((name) => glob(basename(whole), name)).map((name) => join(folder, name));
    };
    return readText(path).replace(/^[ \t]*include[ \t=]+(.*)$/gim, (_line, patterns: string) =>
      Array.from(patterns.matchAll(/"([^"]*)"|(\S+)/g), ([, quoted, bare]) => quoted ?? bare!)
        .flatMap(matching)
        .map(
          (file) =>
            `${this.withIncludes(file, depth + 1)}\n${/^\s*(host|match)\b/im.test(readText(file)) ? 'Host *' : ''}`,
        )
        .join('\n'),
    );
  }

  private path(text: string): string {
    const { directory, env } = this.surroundings;
    return resolve(
      directory,
      text.replace(/^~(?=\/)/, () => env['HOME'] ?? directory),
    );
  }
}
