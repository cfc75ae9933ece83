// OpenTofu locks the state file itself, with fcntl. We replace that file, so each new one is locked before its rename.
import * as fs from 'node:fs';
import { dirname } from 'node:path';
import { errorCode, inodeOf, PRIVATE_MODE, type Disk, type TryLock } from './disk.ts';
import { describeLockInfo, lockInfoPath, newLockInfo, readLockInfo, type LockInfo } from './lock-info.ts';
import { lockedError, waitForLock } from './lock-wait.ts';
import type { LockRequest } from './state.ts';

/**
 * OpenTofu opens the state before it waits for the lock, and never opens it again. Left as it was, a replaced file
 * would have it apply from old state and save to a file without a name. This makes it stop, and it prints the text.
 */
const RETIRED = '{"version":4,"terraform_version":"(replaced while this command waited for the lock; run it again)"}\n';

export interface FileLock {
  /** False when only the lock-info file guards the state, which OpenTofu does not heed. */
  readonly excludesTofu: boolean;
  /** Whether the state file is there only because the lock needed one. */
  readonly madePlaceholder: boolean;
  /** Locks a file that is about to replace the state. */
  extend(descriptor: number): void;
  /** Takes over that file, once it has. */
  adopt(descriptor: number): void;
  release(removePlaceholder: boolean): void;
}

/** `path` is the state as the user named it, and `target` the file that it leads to. */
export async function acquireLock(disk: Disk, path: string, target: string, request: LockRequest): Promise<FileLock> {
  const tryLock = await disk.loadLock();
  fs.mkdirSync(dirname(target), { recursive: true });
  const info = (): LockInfo => newLockInfo(path, request.operation);
  const remedy =
    tryLock === undefined
      ? 'If that command is no longer running, run "clusterkit force-unlock" with the ID below.'
      : 'The lock ends with that process, however it ends.';
  return waitForLock(
    request,
    () => (tryLock === undefined ? lockByInfoFile(disk, info()) : lockBySystem(disk, target, info(), tryLock)),
    () =>
      `Another command is using ${path}. Wait for it, or pass -lock-timeout to wait automatically. ${remedy}` +
      describeLockInfo(readLockInfo(path)),
  );
}

function openOrCreate(path: string): { descriptor: number; created: boolean } {
  try {
    return { descriptor: fs.openSync(path, 'wx+', PRIVATE_MODE), created: true };
  } catch (error) {
    if (errorCode(error) !== 'EEXIST') throw error;
    const { O_RDWR, O_CREAT } = fs.constants;
    return { descriptor: fs.openSync(path, O_RDWR | O_CREAT, PRIVATE_MODE), created: false };
  }
}

function openLocked(path: string, tryLock: TryLock): { descriptor: number; created: boolean } | undefined {
  for (;;) {
    const file = openOrCreate(path);
    let current = false;
    try {
      if (!tryLock(file.descriptor)) return undefined;
      // The last holder may have replaced the file between our opening and locking it.
      current = fs.fstatSync(file.descriptor, { bigint: true }).ino === inodeOf(path);
      if (current) return file;
    } finally {
      if (!current) fs.closeSync(file.descriptor);
    }
  }
}

function retire(descriptor: number): void {
  // A file that still has a name is somebody's hard link.
  if (fs.fstatSync(descriptor).nlink > 0) return;
  try {
    fs.ftruncateSync(descriptor, RETIRED.length);
    fs.writeSync(descriptor, RETIRED, 0);
  } catch {
    // The disk is full. What the truncation left is not a state either.
  }
}

function lockBySystem(disk: Disk, target: string, info: LockInfo, tryLock: TryLock): FileLock | undefined {
  const file = openLocked(target, tryLock);
  if (file === undefined) return undefined;
  let current = file.descriptor;
  const descriptors = [current];
  const lock: FileLock = {
    excludesTofu: true,
    madePlaceholder: file.created,
    extend(descriptor) {
      if (!tryLock(descriptor)) throw lockedError(`Another process has locked the file that was to replace ${target}.`);
    },
    adopt(descriptor) {
      descriptors.push(descriptor);
      retire(current);
      current = descriptor;
    },
    release(removePlaceholder) {
      try {
        disk.remove(lockInfoPath(info.Path));
        if (removePlaceholder && fs.fstatSync(current).size === 0) {
          disk.remove(target);
          retire(current);
        }
      } finally {
        for (const descriptor of descriptors) fs.closeSync(descriptor);
      }
    },
  };
  try {
    disk.remove(lockInfoPath(info.Path));
    writeLockInfo(info);
  } catch (error) {
    lock.release(file.created);
    throw error;
  }
  return lock;
}

function writeLockInfo(info: LockInfo): void {
  fs.writeFileSync(lockInfoPath(info.Path), JSON.stringify(info), { flag: 'wx', mode: PRIVATE_MODE });
}

function lockByInfoFile(disk: Disk, info: LockInfo): FileLock | undefined {
  try {
    writeLockInfo(info);
  } catch (error) {
    if (errorCode(error) === 'EEXIST') return undefined;
    disk.remove(lockInfoPath(info.Path));
    throw error;
  }
  return {
    excludesTofu: false,
    madePlaceholder: false,
    extend() {},
    adopt: (descriptor) => fs.closeSync(descriptor),
    release() {
      if (readLockInfo(info.Path)?.ID === info.ID) disk.remove(lockInfoPath(info.Path));
    },
  };
}

/** Whether a living process holds the system's lock on `target`. */
export async function isHeld(disk: Disk, target: string): Promise<boolean> {
  const tryLock = await disk.loadLock();
  if (tryLock === undefined || inodeOf(target) === undefined) return false;
  const descriptor = fs.openSync(target, 'r+');
  try {
    return !tryLock(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}
