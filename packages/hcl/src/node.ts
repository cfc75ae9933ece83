import type { HclFunction } from './functions/function.ts';
import type { HostOptions } from './functions/host/options.ts';
import { hostNames } from './functions/names.ts';
import { loadGroups, portableGroups } from './functions/table.ts';
import type { LazyGroup } from './functions/table.ts';

export type { HostOptions };

function hostGroups(options: HostOptions): LazyGroup[] {
  return [
    { names: hostNames.files, load: async () => (await import('./functions/host/files.ts')).fileFunctions(options) },
    {
      names: hostNames.fileset,
      load: async () => (await import('./functions/host/fileset.ts')).filesetFunctions(options),
    },
    { names: hostNames.hashes, load: async () => (await import('./functions/host/hashes.ts')).hashFunctions(options) },
    { names: hostNames.rsa, load: async () => (await import('./functions/host/rsa.ts')).rsaFunctions() },
    { names: hostNames.gzip, load: async () => (await import('./functions/host/gzip.ts')).gzipFunctions() },
    {
      names: hostNames.bcrypt,
      load: async () => (await import('./functions/host/bcrypt.ts')).bcryptFunctions(options),
    },
    { names: hostNames.clock, load: async () => (await import('./functions/host/clock.ts')).clockFunctions(options) },
    {
      names: hostNames.templates,
      load: async (find) => {
        const { readText } = await import('./functions/host/files.ts');
        const { templateFunctions } = await import('./functions/templates.ts');
        return templateFunctions(find, (path) => readText(path, options));
      },
    },
  ];
}

/** Like `loadFunctions`, with the functions that read files, the clock or random bytes, or that need `node:crypto`. */
export function loadAllowingHost(names: Iterable<string>, options: HostOptions): Promise<Map<string, HclFunction>> {
  return loadGroups([...portableGroups, ...hostGroups(options)], names, options.findFunction);
}
