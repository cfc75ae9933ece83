import { closeSync, fstatSync, openSync, readSync, statSync } from 'node:fs';
import { join, resolve, sep } from 'node:path';
import { boolType, boolValue, withMarks } from '../../values/index.ts';
import { utf8Text } from '../encodings.ts';
import { FunctionError } from '../function.ts';
import { checkTextLength } from '../limits.ts';
import { define, marked, quoted, stringParameter, textFunction, textOf } from '../signature.ts';
import type { FunctionGroup } from '../signature.ts';
import type { HostOptions } from './options.ts';

function expandHome(path: string, { homeDirectory }: HostOptions): string {
  if (!path.startsWith('~')) return path;
  if (!/^~($|[/\\])/.test(path)) throw new FunctionError("~ cannot name another user's home directory", 0);
  if (!homeDirectory) throw new FunctionError('~ cannot be expanded, because the home directory is not known', 0);
  return resolve(join(homeDirectory, path.slice(1)));
}

function locate(path: string, options: HostOptions): string {
  return resolve(options.directory, expandHome(path, options));
}

const PROBLEMS: Readonly<Record<string, string>> = {
  ENOENT: 'there is no such file; one that a resource creates must be read through an attribute of that resource',
  EISDIR: 'it is a directory',
  ENOTDIR: 'a part of the path is not a directory',
  EACCES: 'permission is denied',
};

/** Runs a file system call, and turns its failure into a message about the path. */
function accessing<T>(path: string, action: () => T): T {
  try {
    return action();
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === undefined) throw error;
    throw new FunctionError(`cannot read ${quoted(path)}: ${PROBLEMS[code] ?? code}`, 0);
  }
}

/** A regular file may have any size. A pipe or a device, which may never end, is read only up to the limit. */
export function readChunks(path: string, options: HostOptions, consume: (chunk: Buffer) => void): void {
  accessing(path, () => {
    const descriptor = openSync(locate(path, options), 'r');
    try {
      const stats = fstatSync(descriptor);
      const buffer = Buffer.allocUnsafe(65536);
      for (let total = 0, length: number; (length = readSync(descriptor, buffer)) > 0;) {
        if (!stats.isFile()) checkTextLength((total += length));
        consume(buffer.subarray(0, length));
      }
    } finally {
      closeSync(descriptor);
    }
  });
}

function readBytes(path: string, options: HostOptions): Buffer {
  const chunks: Buffer[] = [];
  let total = 0;
  readChunks(path, options, (chunk) => {
    checkTextLength((total += chunk.length));
    chunks.push(Buffer.from(chunk));
  });
  return Buffer.concat(chunks);
}

export function readText(path: string, options: HostOptions): string {
  return utf8Text(readBytes(path, options), `${quoted(path)} is not UTF-8 text; filebase64 reads any file`);
}

function exists(path: string, options: HostOptions): boolean {
  const stats = accessing(path, () => statIfPresent(locate(path, options)));
  if (!stats || stats.isFile()) return stats !== undefined;
  throw new FunctionError(
    `${quoted(path)} is ${stats.isDirectory() ? 'a directory' : 'special'}, not a regular file`,
    0,
  );
}

/** Node's own option for this also hides a file in the place of a directory, which OpenTofu reports. */
function statIfPresent(path: string): ReturnType<typeof statSync> {
  try {
    return statSync(path);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw error;
  }
}

export function fileFunctions(options: HostOptions): FunctionGroup {
  return {
    abspath: textFunction(['path'], (path) => resolve(options.directory, path).replaceAll(sep, '/')),
    pathexpand: textFunction(['path'], (path) => expandHome(path, options)),
    file: textFunction(['path'], (path) => readText(path, options), marked),
    filebase64: textFunction(['path'], (path) => readBytes(path, options).toString('base64'), marked),
    fileexists: define({
      parameters: [stringParameter('path', marked)],
      returns: boolType,
      call: ([path]) => withMarks(boolValue(exists(textOf(path), options)), path.marks),
    }),
  };
}
