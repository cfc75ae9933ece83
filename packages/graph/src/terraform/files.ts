import { readdirSync, statSync } from 'node:fs';
import { posix, resolve } from 'node:path';
import { compareStrings, decodeSource, parse, parseJsonBody } from '@clusterkit/hcl/internal';
import type { Body, Diagnostics, Range, Source } from '@clusterkit/hcl/internal';
import { readBounded } from '@clusterkit/hcl/internal/node';
import { systemProblem } from '../failures.ts';
import { groupBy } from '../grouping.ts';

/** Where a configuration is read from. Paths start at the root module and have forward slashes. */
export interface FileTree {
  /** The files in a folder. Undefined when it cannot be listed. */
  list(folder: string): readonly string[] | undefined;
  /** Undefined after an error. */
  read(path: string, diagnostics: Diagnostics, range?: Range): Source | undefined;
}

export function diskTree(directory: string): FileTree {
  return {
    list(folder) {
      try {
        const entries = readdirSync(resolve(directory, folder), { withFileTypes: true });
        // Reading a named pipe that lies in the folder would wait for ever.
        return entries.filter((entry) => entry.isFile() || entry.isSymbolicLink()).map(({ name }) => name);
      } catch {
        return undefined;
      }
    },
    read(path, diagnostics, range) {
      let bytes: Uint8Array;
      try {
        const file = resolve(directory, path);
        // A pipe is welcome, as in -var-file=<(…), but a terminal would wait for ever.
        if (statSync(file).isCharacterDevice() && file !== '/dev/null') throw new Error('it is a device');
        bytes = readBounded(file);
      } catch (error) {
        diagnostics.error(
          'unreadable-file',
          'Failed to read file',
          `Cannot read ${path}: ${systemProblem(error)}.`,
          range,
        );
        return undefined;
      }
      const errors = diagnostics.errorCount;
      const source = decodeSource(path, bytes, diagnostics);
      return diagnostics.errorCount === errors ? source : undefined;
    },
  };
}

export function memoryTree(files: ReadonlyMap<string, string>): FileTree {
  const folders = new Map([['.', []], ...groupBy(files.keys(), (path) => posix.dirname(path))]);
  return {
    list: (folder) => folders.get(folder)?.map((path) => posix.basename(path)),
    read(name, diagnostics, range) {
      const text = files.get(name);
      if (text !== undefined) return { name, text };
      diagnostics.error('unreadable-file', 'Failed to read file', `${name} is not among the given files.`, range);
      return undefined;
    },
  };
}

export function parseFile(source: Source, diagnostics: Diagnostics): Body {
  return source.name.endsWith('.json') ? parseJsonBody(source, diagnostics) : parse(source, diagnostics);
}

export interface ConfigurationFile {
  readonly name: string;
  readonly override: boolean;
}

/** Ordinary files, then override files, each in name order. `a.tofu` hides `a.tf`. */
export function configurationFiles(names: readonly string[]): ConfigurationFile[] {
  const present = new Set(names);
  const files = names.toSorted(compareStrings).flatMap((name) => {
    const [, stem, extension, json = ''] = /^([^.].*)\.(tf|tofu)(\.json)?$/s.exec(name) ?? [];
    if (stem === undefined || (extension === 'tf' && present.has(`${stem}.tofu${json}`))) return [];
    return { name, override: stem === 'override' || stem.endsWith('_override') };
  });
  return files.sort((a, b) => Number(a.override) - Number(b.override));
}
