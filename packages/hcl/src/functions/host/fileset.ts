import { lstatSync, readdirSync, realpathSync, statSync } from 'node:fs';
import type { Stats } from 'node:fs';
import { join, posix, relative, resolve, sep } from 'node:path';
import picomatch from 'picomatch';
import { setType, setValue, stringType, stringValue, withMarks } from '../../values/index.ts';
import { FunctionError } from '../function.ts';
import { MAX_GLOB_ALTERNATIVES } from '../limits.ts';
import { define, marked, quoted, stringParameter, textOf } from '../signature.ts';
import type { FunctionGroup } from '../signature.ts';
import { matching, SlowPattern } from './backtracking.ts';
import type { HostOptions } from './options.ts';

/** A name, a pattern for one name, or `**`. */
type Segment = string | RegExp;

const INNERMOST_BRACES = /(?<!\\)\{((?:[^{}\\]|\\.)*)\}/;

function malformed(pattern: string): FunctionError {
  return new FunctionError(`${quoted(pattern)} has an unclosed bracket or brace; put \\ before a literal one`, 1);
}

function expandBraces(pattern: string): Set<string> {
  const patterns = new Set([pattern]);
  // A set's iteration also visits what is added on the way.
  for (const each of patterns) {
    const match = INNERMOST_BRACES.exec(each);
    if (!match) continue;
    patterns.delete(each);
    for (const choice of match[1]!.split(/(?<!\\),/)) {
      patterns.add(each.slice(0, match.index) + choice + each.slice(match.index + match[0].length));
    }
    if (patterns.size > MAX_GLOB_ALTERNATIVES) {
      throw new FunctionError(`the braces make more than the limit of ${MAX_GLOB_ALTERNATIVES} patterns`, 1);
    }
  }
  return patterns;
}

function parseSegment(text: string): Segment {
  const syntax = text.replace(/\\.|\[(?:[^\]\\]|\\.)+\]/g, (part) => (part.startsWith('[') ? '?' : ''));
  if (/[[{}\\]/.test(syntax)) throw malformed(text);
  if (text === '**') return text;
  if (!/[*?]/.test(syntax)) return text.replace(/\\(.)/g, '$1');
  // These mean nothing to OpenTofu, but something to the library.
  const escaped = text.replace(/\\.|\[(?:[^\]\\]|\\.)+\]|[()|+@!"]/g, (part) => (part.length > 1 ? part : `\\${part}`));
  return picomatch.makeRe(escaped, {
    dot: true,
    posix: true,
    noglobstar: true,
    literalBrackets: false,
    fastpaths: false,
  });
}

/** Like OpenTofu, passes over what cannot be read. */
function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

const statOf = (path: string): Stats | undefined => attempt(() => statSync(path));
const namesIn = (path: string): string[] => attempt(() => readdirSync(path)) ?? [];

/** Follows links, but not one that leads back into a directory on the way to it. */
function withDescendants(path: string, found: string[], ancestors: readonly string[] = []): void {
  if (!statOf(path)?.isDirectory()) return;
  const real = realpathSync(path);
  if (ancestors.includes(real)) return;
  found.push(path);
  for (const name of namesIn(path)) withDescendants(join(path, name), found, [...ancestors, real]);
}

function namesMatching(path: string, segment: RegExp): string[] {
  try {
    return matching(segment, namesIn(path));
  } catch (error) {
    throw error instanceof SlowPattern ? new FunctionError(error.message, 1) : error;
  }
}

function step(paths: readonly string[], segment: Segment): string[] {
  if (segment === '**') {
    const found: string[] = [];
    for (const path of paths) withDescendants(path, found);
    return [...new Set(found)];
  }
  return paths.flatMap((path) => {
    const names = typeof segment === 'string' ? [segment] : namesMatching(path, segment);
    return names.map((name) => join(path, name));
  });
}

function isFile(path: string): boolean {
  const stats = statOf(path);
  if (!stats && attempt(() => lstatSync(path))) throw new FunctionError(`${quoted(path)} is a broken link`);
  return stats?.isFile() ?? false;
}

function findFiles(directory: string, pattern: string): string[] {
  const segments = posix.normalize(pattern).split('/').filter(Boolean).map(parseSegment);
  if (segments.at(-1) === '**') segments.push(/^/);
  return segments.reduce(step, [pattern.startsWith('/') ? '/' : directory]).filter(isFile);
}

export function filesetFunctions({ directory }: HostOptions): FunctionGroup {
  return {
    fileset: define({
      parameters: [stringParameter('path', marked), stringParameter('pattern', marked)],
      returns: setType(stringType),
      call([path, pattern]) {
        const root = resolve(directory, textOf(path));
        // As in OpenTofu, the path is part of the pattern.
        const patterns = expandBraces(posix.join(textOf(path).replaceAll(sep, '/') || '.', textOf(pattern)));
        const files = [...patterns].flatMap((each) => findFiles(directory, each));
        const names = files.map((file) => stringValue(relative(root, file).replaceAll(sep, '/') || '.'));
        return withMarks(setValue(stringType, names), path.marks | pattern.marks);
      },
    }),
  };
}
