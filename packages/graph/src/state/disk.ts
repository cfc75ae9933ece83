import * as fs from 'node:fs';
import { dirname, join, normalize, resolve } from 'node:path';
import { failure, isDiagnosticsError, type DiagnosticsError } from '@clusterkit/hcl';

/** Takes the operating system's lock on an open file, unless another holds it. */
export type TryLock = (descriptor: number) => boolean;

/** The calls that durability rests on. A test puts its own in place to fail or stop at any one of them. */
export interface Disk {
  write(descriptor: number, data: string | Uint8Array): void;
  sync(descriptor: number): Promise<void>;
  rename(from: string, to: string): void;
  remove(path: string): void;
  /** Undefined where the optional addon is missing. */
  loadLock(): Promise<TryLock | undefined>;
}

export const realDisk: Disk = {
  write: (descriptor, data) => fs.writeFileSync(descriptor, data),
  sync: (descriptor) => new Promise((done, fail) => fs.fsync(descriptor, (error) => (error ? fail(error) : done()))),
  rename: (from, to) => fs.renameSync(from, to),
  remove(path) {
    try {
      fs.unlinkSync(path);
    } catch (error) {
      if (errorCode(error) !== 'ENOENT') throw error;
    }
  },
  async loadLock() {
    try {
      // @ts-expect-error The addon ships no types.
      const addon = (await import('fs-native-extensions')) as { default: { tryLock: TryLock } };
      return addon.default.tryLock;
    } catch {
      return undefined;
    }
  },
};

export const PRIVATE_MODE: number = 0o600;

const MAX_LINKS = 40;
const TEMPORARY_SUFFIX = /\.\d+-[a-z\d]*\.tmp$/;

export function errorCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

/** Gives a failed system call a summary and a remedy. Anything else is a diagnostic already, or a bug, and passes. */
export function fileFailure(error: unknown, code: string, summary: string, remedy: string): DiagnosticsError {
  if (isDiagnosticsError(error)) return error;
  if (errorCode(error) === undefined) throw error;
  return failure(code, summary, `${(error as Error).message}. ${remedy}`);
}

export function readIfPresent(path: string): Buffer | undefined {
  try {
    return fs.readFileSync(path);
  } catch (error) {
    if (errorCode(error) === 'ENOENT') return undefined;
    throw error;
  }
}

export function sizeOf(path: string): number {
  return fs.statSync(path, { throwIfNoEntry: false })?.size ?? 0;
}

export function inodeOf(path: string): bigint | undefined {
  return fs.statSync(path, { bigint: true, throwIfNoEntry: false })?.ino;
}

/** The file that a symbolic link leads to, present or not. Renaming onto the link itself would cut it. */
export function followLinks(path: string): string {
  let target = path;
  for (let hops = 0; hops < MAX_LINKS && fs.lstatSync(target, { throwIfNoEntry: false })?.isSymbolicLink(); hops++) {
    target = resolve(fs.realpathSync(dirname(target)), fs.readlinkSync(target));
  }
  return target;
}

/**
 * Puts a private file at `path` in one step, and returns it still open. If this fails, `path` is untouched.
 * The new name survives a power cut only after `syncDirectoryOf`.
 */
export async function swapIn(
  disk: Disk,
  path: string,
  data: string | Uint8Array,
  beforeRename?: (descriptor: number) => void,
): Promise<number> {
  const temporary = `${path}.${process.pid}-${Math.random().toString(36).slice(2)}.tmp`;
  const descriptor = fs.openSync(temporary, 'wx+', PRIVATE_MODE);
  try {
    disk.write(descriptor, data);
    await disk.sync(descriptor);
    beforeRename?.(descriptor);
    disk.rename(temporary, path);
    return descriptor;
  } catch (error) {
    fs.closeSync(descriptor);
    disk.remove(temporary);
    throw error;
  }
}

export async function syncDirectoryOf(disk: Disk, path: string): Promise<void> {
  if (process.platform === 'win32') return;
  const descriptor = fs.openSync(dirname(path), 'r');
  try {
    await disk.sync(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}

/** Replaces a file atomically and durably, with mode 0600. A device, such as /dev/null, is written to instead. */
export async function replaceFile(
  disk: Disk,
  path: string,
  data: string | Uint8Array,
  beforeRename?: () => void,
): Promise<void> {
  if (fs.statSync(path, { throwIfNoEntry: false })?.isFile() === false) return fs.writeFileSync(path, data);
  const target = followLinks(path);
  fs.closeSync(await swapIn(disk, target, data, beforeRename));
  await syncDirectoryOf(disk, target);
}

/** Removes what a killed `swapIn` left of these files. Only the holder of the lock may call it. */
export function removeLeftovers(disk: Disk, paths: readonly string[]): void {
  const directories = new Set(paths.map((path) => dirname(path)));
  const prefixes = new Set(paths.map((path) => normalize(path)));
  for (const directory of directories) {
    for (const name of fs.readdirSync(directory)) {
      const path = join(directory, name);
      if (TEMPORARY_SUFFIX.test(name) && prefixes.has(path.replace(TEMPORARY_SUFFIX, ''))) disk.remove(path);
    }
  }
}
