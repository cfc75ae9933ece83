import { createHash, randomBytes } from 'node:crypto';
import { repeatingLast } from '@clusterkit/hcl/internal';
import type { Role } from '../spec/spec.ts';
import { bundleOf, rootOf } from './authorities.ts';

const FULL_TOKEN = /^K10([\da-f]{64})::([^:]+):(.+)$/;
const USERS: Readonly<Record<Role, string>> = { server: 'server', agent: 'node' };

export function sha256(content: string | Uint8Array): string {
  return createHash('sha256').update(content).digest('hex');
}

export function generatePassword(): string {
  return randomBytes(24).toString('hex');
}

/**
 * As k3s computes it: of the root for a bundle that has one, and otherwise of the file's bytes. Every node's token
 * needs it, and finding the root takes two signature checks.
 */
export const authorityHash: (serverCa: string) => string = repeatingLast((serverCa) => {
  const bundle = bundleOf(serverCa);
  const root = bundle.length > 1 ? rootOf(bundle) : undefined;
  return sha256(root?.x509.raw ?? serverCa);
});

/** The `K10` form, with which a node trusts only this CA. */
export function pinnedToken(role: Role, password: string, serverCa: string): string {
  return `K10${authorityHash(serverCa)}::${USERS[role]}:${password}`;
}

export function passwordOf(token: string): string {
  return FULL_TOKEN.exec(token.trim())?.[3] ?? token.trim();
}

export function pinsOtherAuthority(token: string, serverCa: string): boolean {
  const hash = FULL_TOKEN.exec(token.trim())?.[1];
  return hash !== undefined && hash !== authorityHash(serverCa);
}

export function tokenFault(token: string, role: Role): string | undefined {
  const user = FULL_TOKEN.exec(token.trim())?.[2];
  const password = passwordOf(token);
  if (user !== undefined && user !== USERS[role]) return `A full ${role} token must have the user "${USERS[role]}".`;
  if (!/^[!-~]+$/.test(password)) return 'It must be printable ASCII without spaces, and not empty.';
  if (password.startsWith('K10')) return 'A text that starts with K10 must be a whole token: K10HASH::USER:PASSWORD.';
  if (/^[a-z\d]{6}\.[a-z\d]{16}$/.test(password)) return 'k3s would take it for a bootstrap token. Choose another.';
  return undefined;
}
