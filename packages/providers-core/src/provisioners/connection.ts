import { readFile } from 'node:fs/promises';
import {
  userPath,
  type BlockSchema,
  type Call,
  type ProvisionRequest,
  type Surroundings,
} from '@clusterkit/graph/internal/provider';
import { boolType, numberType, parseDuration, stringType } from '@clusterkit/hcl/internal';
import type { SshHost } from '../hosts/ssh-host.ts';
import type { Agent, HttpProxy, Login, SshTarget } from '../hosts/target.ts';
import { Arguments, flatSchema } from './arguments.ts';

const DEFAULT_TIMEOUT_MS = 5 * 60_000;

/** Undefined when the `connection` block was refused, which has been reported. */
export type Connector = (request: ProvisionRequest, call: Call) => Promise<SshHost | undefined>;

export function connectionSchema(): BlockSchema {
  return flatSchema(
    {
      agent: boolType,
      agent_identity: stringType,
      bastion_certificate: stringType,
      bastion_host: stringType,
      bastion_host_key: stringType,
      bastion_password: stringType,
      bastion_port: numberType,
      bastion_private_key: stringType,
      bastion_user: stringType,
      cacert: stringType,
      certificate: stringType,
      host: stringType,
      host_key: stringType,
      https: boolType,
      insecure: boolType,
      password: stringType,
      port: numberType,
      private_key: stringType,
      proxy_host: stringType,
      proxy_port: numberType,
      proxy_scheme: stringType,
      proxy_user_name: stringType,
      proxy_user_password: stringType,
      script_path: stringType,
      target_platform: stringType,
      timeout: stringType,
      type: stringType,
      use_ntlm: boolType,
      user: stringType,
    },
    'host',
  );
}

function refuseUnsupported(args: Arguments): void {
  const refuse = (name: string, detail: string): void =>
    args.report('error', name, `Unsupported connection argument "${name}"`, detail);
  for (const [name, only] of [
    ['type', 'ssh'],
    ['target_platform', 'unix'],
    ['proxy_scheme', 'http'],
  ] as const) {
    if ((args.nonEmpty(name) ?? only) !== only) refuse(name, `Only ${name} = "${only}" is supported.`);
  }
  if (!args.sound) return;
  for (const name of ['https', 'insecure', 'use_ntlm', 'cacert']) {
    if (args.bool(name) || args.nonEmpty(name))
      refuse(name, 'It belongs to WinRM and means nothing to SSH. Remove it.');
  }
  for (const name of ['certificate', 'bastion_certificate']) {
    if (args.nonEmpty(name))
      refuse(name, 'SSH certificates are not supported. Use a plain key, a password or an agent.');
  }
}

/** Zero means the default, as in OpenTofu. */
function readPort(args: Arguments, name: string): number | undefined {
  const port = args.value(name);
  if (port?.kind !== 'number') return undefined;
  if (typeof port.value === 'number' && port.value >= 0 && port.value <= 65_535) return port.value || undefined;
  args.refuse(name, 'A port is a whole number from 1 to 65535.');
  return undefined;
}

function readHost(args: Arguments, name: string): string | undefined {
  const host = args.nonEmpty(name)?.replace(/^\[(.*)\]$/, '$1');
  if (host !== undefined && !/^[\p{L}\p{N}_.:%-]+$/u.test(host)) {
    args.refuse(name, 'Give a host name or an IP address alone, without spaces, a user or a prefix length.');
  }
  return host;
}

function readTimeout(args: Arguments): number {
  const text = args.nonEmpty('timeout');
  if (text === undefined) return DEFAULT_TIMEOUT_MS;
  const nanoseconds = parseDuration(text) ?? 0n;
  if (nanoseconds > 0n) return Number(nanoseconds) / 1e6;
  const detail = 'Give a duration such as "30s" or "5m". The default of 5 minutes is used, as in OpenTofu.';
  args.report('warning', 'timeout', 'Invalid connection timeout', detail);
  return DEFAULT_TIMEOUT_MS;
}

async function readAgent(args: Arguments, surroundings: Surroundings): Promise<Agent | undefined> {
  const socket = surroundings.env.SSH_AUTH_SOCK;
  const wanted = args.bool('agent');
  if (wanted && !socket) args.refuse('agent', 'SSH_AUTH_SOCK is not set. Start an SSH agent, or remove this argument.');
  if (!socket || wanted === false) return undefined;
  const identity = args.nonEmpty('agent_identity');
  if (identity === undefined) return { socket, forward: wanted };
  // The identity is a key's comment, or the path of either half of the key.
  const path = userPath(identity, surroundings);
  const publicKey = await readFile(path.endsWith('.pub') ? path : `${path}.pub`, 'utf8').catch(() => identity);
  return { socket, forward: wanted, preferred: [identity, path, publicKey] };
}

function readProxy(args: Arguments): HttpProxy | undefined {
  const host = readHost(args, 'proxy_host');
  if (host === undefined) return undefined;
  const port = readPort(args, 'proxy_port');
  if (port === undefined && args.sound) args.refuse('proxy_host', 'Set proxy_port as well.');
  return {
    host,
    port: port ?? 0,
    user: args.nonEmpty('proxy_user_name'),
    password: args.nonEmpty('proxy_user_password'),
  };
}

function readLogin(
  args: Arguments,
  prefix: '' | 'bastion_',
  defaults: Omit<Login, 'host'>,
  request: Pick<ProvisionRequest, 'suppliersOf'>,
): Login | undefined {
  const host = readHost(args, `${prefix}host`);
  if (host === undefined) return undefined;
  return {
    host,
    port: readPort(args, `${prefix}port`) ?? defaults.port,
    user: args.nonEmpty(`${prefix}user`) ?? defaults.user,
    password: args.nonEmpty(`${prefix}password`) ?? defaults.password,
    privateKey: args.nonEmpty(`${prefix}private_key`) ?? defaults.privateKey,
    hostKey: args.nonEmpty(`${prefix}host_key`),
    suppliers: request.suppliersOf(host),
  };
}

/** Undefined when the block was refused, which has been reported. */
export async function readConnection(
  request: Pick<ProvisionRequest, 'connection' | 'suppliersOf'>,
  surroundings: Surroundings,
  call: Call,
): Promise<SshTarget | undefined> {
  // A problem's path would be looked up in the provisioner's block, not in the connection's.
  const args = new Arguments(request.connection, {
    signal: call.signal,
    report: (problem) => call.report({ ...problem, path: undefined }),
  });
  refuseUnsupported(args);
  const login = readLogin(args, '', { port: 22, user: 'root' }, request);
  if (!login) {
    args.report('error', 'host', 'Missing host to connect to', 'Add a connection block whose "host" is not empty.');
    return undefined;
  }
  const target = {
    ...login,
    bastion: readLogin(args, 'bastion_', login, request),
    proxy: readProxy(args),
    agent: await readAgent(args, surroundings),
    timeoutMs: readTimeout(args),
  };
  return args.sound ? target : undefined;
}
