// What a remote backend supplies. A call fails with an error whose message users may read.
import type { ConfigurableTable } from '../provider/configurable.ts';
import type { LockInfo } from '../state/lock-info.ts';

export interface StoredDocument {
  readonly bytes: Uint8Array;
  /** Changes whenever the bytes do. */
  readonly version: string;
}

export interface WriteCondition {
  /** The version to replace. Without it, there must be no document yet. */
  readonly version: string | undefined;
  readonly lockId: string | undefined;
}

export type WriteOutcome = { readonly version: string } | 'changed' | 'lock-lost';

/** Whoever holds a lock, as far as the backend tells. */
export type LockHolder = Partial<LockInfo>;

export interface BackendLocks {
  /** Gives the ID that releases the lock, or else its holder. */
  acquire(workspace: string, info: LockInfo): Promise<string | LockHolder>;
  /** Undefined when the lock is free. Left out where a backend cannot be asked. */
  holder?(workspace: string): Promise<LockHolder | undefined>;
  release(workspace: string, id: string, info?: LockInfo): Promise<void>;
}

export interface BackendClient {
  /** Names a workspace's state for people, and holds no credential. */
  place(workspace: string): string;
  get(workspace: string): Promise<StoredDocument | undefined>;
  put(workspace: string, bytes: Uint8Array, condition: WriteCondition): Promise<WriteOutcome>;
  /** Left out when the settings ask for no locking. */
  readonly locks?: BackendLocks;
  /** Left out when the backend holds only the default workspace. */
  readonly workspaces?: {
    /** Undefined when the credential may use states but not list them. */
    list(): Promise<string[] | undefined>;
    delete(workspace: string): Promise<void>;
  };
}

export type BackendTable = ConfigurableTable<BackendClient>;

/** Reads what any tool wrote into a lock. */
export function parseLockHolder(text: string): LockHolder {
  try {
    return Object.fromEntries(
      Object.entries(JSON.parse(text) as object).filter(([, item]) => typeof item === 'string'),
    );
  } catch {
    return {};
  }
}
