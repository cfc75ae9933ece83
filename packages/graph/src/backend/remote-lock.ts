import { failure } from '@clusterkit/hcl';
import { messageOf } from '../failures.ts';
import { quoteShell } from '../provider/shell.ts';
import { describeLockInfo, newLockInfo, type LockInfo } from '../state/lock-info.ts';
import { waitForLock } from '../state/lock-wait.ts';
import type { LockRequest } from '../state/state.ts';
import { DEFAULT_WORKSPACE } from '../state/workspaces.ts';
import type { BackendClient, BackendLocks, LockHolder } from './client.ts';
import { asking } from './settings.ts';

const RETRY_MS = 500;

/** Names the workspace, as it may not be the selected one: a deployment's never is. */
export function commandIn(workspace: string, words: string): string {
  return `${workspace === DEFAULT_WORKSPACE ? '' : `TF_WORKSPACE=${quoteShell(workspace)} `}clusterkit ${words}`;
}

/** The lock of one remote workspace, which lasts until someone releases it. */
export class RemoteLock {
  readonly id: string;
  readonly #locks: BackendLocks;
  readonly #workspace: string;
  readonly #info: LockInfo;
  #lost = false;

  private constructor(locks: BackendLocks, workspace: string, id: string, info: LockInfo) {
    this.id = id;
    this.#locks = locks;
    this.#workspace = workspace;
    this.#info = info;
  }

  static async acquire(
    locks: BackendLocks,
    workspace: string,
    place: string,
    request: LockRequest,
  ): Promise<RemoteLock> {
    const info = newLockInfo(place, request.operation);
    let holder: LockHolder = {};
    const attempt = async (): Promise<string | undefined> => {
      const outcome = await asking('Error acquiring the state lock', () => locks.acquire(workspace, info));
      if (typeof outcome === 'string') return outcome;
      holder = outcome;
      // A request that was sent twice finds its own lock.
      return holder.ID === info.ID ? info.ID : undefined;
    };
    const describe = (): string =>
      `Another run holds the lock on ${place}. Wait for it with -lock-timeout=5m. If that run is dead, use ` +
      `"${commandIn(workspace, `force-unlock ${holder.ID ?? 'ID'}`)}".${describeLockInfo(holder)}`;
    return new RemoteLock(locks, workspace, await waitForLock(request, attempt, describe, RETRY_MS), info);
  }

  get unlockCommand(): string {
    return commandIn(this.#workspace, `force-unlock ${this.id}`);
  }

  /** For a lock that is known to be lost, which some backends tell only by refusing a write. */
  giveUp(): void {
    this.#lost = true;
  }

  async isHeld(): Promise<boolean> {
    if (this.#lost) return false;
    return !this.#locks.holder || (await this.#locks.holder(this.#workspace))?.ID === this.id;
  }

  /** Leaves a lock alone that has passed to someone else. */
  async release(): Promise<void> {
    try {
      if (await this.isHeld()) await this.#locks.release(this.#workspace, this.id, this.#info);
    } catch (error) {
      const detail = `${messageOf(error)}\n\nRelease it with "${this.unlockCommand}".`;
      throw failure('state-unlock', 'Error releasing the state lock', detail);
    }
  }
}

export function forceUnlock(client: BackendClient, workspace: string, id: string): Promise<void> {
  return asking('Failed to unlock state', async () => {
    const { locks } = client;
    if (!locks) throw new Error("The backend's settings ask for no locking.");
    if (locks.holder) {
      const holder = await locks.holder(workspace);
      if (!holder) throw new Error(`${client.place(workspace)} is not locked.`);
      if ((holder.ID ?? id) !== id) throw new Error(`The lock has another ID.${describeLockInfo(holder)}`);
    }
    await locks.release(workspace, id);
  });
}
