// The file in which the holder of a lock says who it is. OpenTofu and Terraform read and write the same one.
import { randomUUID } from 'node:crypto';
import { hostname, userInfo } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { readIfPresent } from './disk.ts';
import { FORMAT_RELEASE } from './state-format.ts';

const FIELDS = ['ID', 'Path', 'Operation', 'Who', 'Version', 'Created', 'Info'] as const;

export type LockInfo = Readonly<Record<(typeof FIELDS)[number], string>>;

export function lockInfoPath(statePath: string): string {
  return join(dirname(statePath), `.${basename(statePath).replace(/^\./, '')}.lock.info`);
}

export function newLockInfo(statePath: string, operation: string): LockInfo {
  return {
    ID: randomUUID(),
    Operation: operation,
    Info: `clusterkit, process ${process.pid}`,
    Who: `${userName()}@${hostname()}`,
    Version: FORMAT_RELEASE,
    Created: new Date().toISOString(),
    Path: statePath,
  };
}

function userName(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under a user id that has no name.
    return '';
  }
}

/** Undefined when the file is missing, another user's or half written. */
export function readLockInfo(statePath: string): LockInfo | undefined {
  try {
    const info = JSON.parse(String(readIfPresent(lockInfoPath(statePath)))) as Record<string, unknown>;
    return Object.fromEntries(
      FIELDS.map((name) => [name, typeof info[name] === 'string' ? info[name] : '']),
    ) as LockInfo;
  } catch {
    return undefined;
  }
}

export function describeLockInfo(info: Partial<LockInfo> | undefined): string {
  if (info === undefined) return '';
  const lines = FIELDS.map((name) => `  ${`${name}:`.padEnd(11)}${info[name] ?? ''}`.trimEnd());
  return `\n\nLock Info:\n${lines.join('\n')}`;
}
