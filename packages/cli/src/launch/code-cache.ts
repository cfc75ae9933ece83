import * as fs from 'node:fs';
import { isAbsolute, join } from 'node:path';

const KEEP_MS = 14 * 24 * 60 * 60 * 1000;

/** V8 runs cached code without checking it, so nobody else may be able to write it. Windows has no such test. */
function isPrivate({ uid, mode }: fs.Stats): boolean {
  return uid === process.getuid?.() && (mode & 0o077) === 0;
}

export function cacheFolder({ XDG_CACHE_HOME, HOME, CLUSTERKIT_NO_CODE_CACHE }: NodeJS.ProcessEnv): string | undefined {
  const parent = XDG_CACHE_HOME || join(HOME ?? '', '.cache');
  return isAbsolute(parent) && !CLUSTERKIT_NO_CODE_CACHE ? join(parent, 'clusterkit', 'code') : undefined;
}

export function readCache(folder: string, name: string): Buffer | undefined {
  try {
    if (!isPrivate(fs.lstatSync(folder))) return undefined;
    const file = fs.openSync(join(folder, name), 'r');
    const data = isPrivate(fs.fstatSync(file)) ? fs.readFileSync(file) : undefined;
    fs.closeSync(file);
    return data;
  } catch {
    return undefined;
  }
}

export function writeCache(folder: string, name: string, create: () => Buffer): void {
  try {
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    if (!isPrivate(fs.lstatSync(folder))) return;
    const temporary = join(folder, `${name}.${process.pid}.tmp`);
    fs.writeFileSync(temporary, create(), { mode: 0o600, flag: 'wx', flush: true });
    fs.renameSync(temporary, join(folder, name));
    for (const other of fs.readdirSync(folder)) {
      const path = join(folder, other);
      if (Date.now() - fs.lstatSync(path).mtimeMs > KEEP_MS) fs.rmSync(path);
    }
  } catch {
    // A home folder that cannot be written costs a few milliseconds a run, and nothing else.
  }
}
