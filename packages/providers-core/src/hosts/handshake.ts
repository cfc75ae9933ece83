import type { Duplex } from 'node:stream';
import type { Client, ParsedKey, ServerHostKeyAlgorithm } from 'ssh2';
import { unlessAborted } from '../waiting.ts';
import { describeMethods, loginMethods, openAgent } from './credentials.ts';
import type { KnownHosts } from './known-hosts.ts';
import { describeKey, keyInLine, keyType } from './public-key.ts';
import { endpointText, LastingError } from './target.ts';
import type { SshTarget } from './target.ts';

/** A host that stays silent for two minutes is lost, as in OpenTofu. */
const KEEPALIVE = { keepaliveInterval: 5000, keepaliveCountMax: 24 };

const HOST_KEY_ALGORITHMS: readonly ServerHostKeyAlgorithm[] = [
  'ssh-ed25519',
  'ecdsa-sha2-nistp256',
  'ecdsa-sha2-nistp384',
  'ecdsa-sha2-nistp521',
  'rsa-sha2-512',
  'rsa-sha2-256',
  'ssh-rsa',
];

/** A host has keys of several types, so ask first for those that can be recognised. */
function algorithmsFor(keys: readonly string[]): ServerHostKeyAlgorithm[] {
  const types = new Set(keys.map(keyType));
  const rank = (algorithm: string): number => (types.has(algorithm.startsWith('rsa-') ? 'ssh-rsa' : algorithm) ? 0 : 1);
  return HOST_KEY_ALGORITHMS.toSorted((left, right) => rank(left) - rank(right));
}

function pinnedKeys(text: string, target: SshTarget): string[] {
  const keys = text.split('\n').flatMap((line) => keyInLine(line) ?? []);
  if (keys.length > 0) return keys;
  throw new LastingError(
    `The host key given for ${endpointText(target)} is not a public key. Give a line such as "ssh-ed25519 AAAA...".`,
  );
}

interface KeyCheck {
  readonly expected: readonly string[];
  verify(key: string): void;
}

function keyCheck(target: SshTarget, knownHosts: KnownHosts): KeyCheck {
  if (target.hostKey === undefined) {
    const known = knownHosts.keyOf(target, target.bastion);
    return { expected: known ? [known] : [], verify: (key) => knownHosts.check(target, target.bastion, key) };
  }
  const expected = pinnedKeys(target.hostKey, target);
  return {
    expected,
    verify(key) {
      if (expected.includes(key)) return;
      throw new LastingError(
        `The host key of ${endpointText(target)} is not the one that was given, so nothing was sent to it.\n\n` +
          `  given:     ${expected.map(describeKey).join(', ')}\n  shown now: ${describeKey(key)}\n\n` +
          `Someone may be posing as this host. If you rebuilt it, put its new public key in host_key ` +
          `(bastion_host_key for a bastion). The key of a certificate authority cannot be used there.`,
      );
    },
  };
}

export interface Session {
  readonly client: Client;
  readonly socket: Duplex;
}

/** Checks the host's key, and only then logs in. The socket is opened once the credentials are known to be sound. */
export async function logIn(
  target: SshTarget,
  knownHosts: KnownHosts,
  open: () => Promise<Duplex>,
  signal: AbortSignal,
): Promise<Session> {
  const { default: ssh } = await import('ssh2');
  let agentKeys: ParsedKey[] = [];
  const agent = target.agent && openAgent(ssh, target.agent, (keys) => (agentKeys = keys));
  const authHandler = loginMethods(ssh, target, agent);
  const check = keyCheck(target, knownHosts);
  const socket = await open();
  const client = new ssh.Client();

  const ready = new Promise<void>((resolve, reject) => {
    let agentFault = '';
    client.on('ready', resolve).on('close', () => reject(new Error('the host closed the connection')));
    // This listener stays: a later error ends the connection, which its users see as `close`.
    client.on('error', (error) => {
      if (error.level === 'agent') {
        agentFault = `, and the SSH agent failed (${error.message})`;
        return;
      }
      const refusal = `the login as "${target.user}" was refused (tried: ${describeMethods(authHandler, agentKeys)})`;
      reject(error.level === 'client-authentication' ? new Error(refusal + agentFault) : error);
      socket.destroy();
    });
    const hostVerifier = (key: Buffer): boolean => {
      try {
        check.verify(key.toString('base64'));
        return true;
      } catch (error) {
        reject(error);
        return false;
      }
    };
    const algorithms = { serverHostKey: algorithmsFor(check.expected) };
    client.connect({
      sock: socket,
      username: target.user,
      agent,
      authHandler,
      hostVerifier,
      algorithms,
      readyTimeout: 0,
      ...KEEPALIVE,
    });
  });

  try {
    await unlessAborted(ready, signal);
    return { client, socket };
  } catch (error) {
    socket.destroy();
    throw error;
  }
}
