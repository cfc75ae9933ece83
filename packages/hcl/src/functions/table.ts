import type { HclFunction } from './function.ts';
import { portableNames, withoutCoreNamespace } from './names.ts';
import type { FunctionGroup } from './signature.ts';

export type FindFunction = (name: string) => HclFunction | undefined;

/** Functions that are loaded together. `find` sees the whole table once loading is over. */
export interface LazyGroup {
  readonly names: string;
  load(find: FindFunction): Promise<FunctionGroup>;
}

export const portableGroups: readonly LazyGroup[] = [
  { names: portableNames.sequences, load: async () => (await import('./sequences.ts')).sequenceFunctions() },
  { names: portableNames.mappings, load: async () => (await import('./mappings.ts')).mappingFunctions() },
  { names: portableNames.searches, load: async () => (await import('./searches.ts')).searchFunctions() },
  { names: portableNames.sets, load: async () => (await import('./sets.ts')).setFunctions() },
  { names: portableNames.conversions, load: async () => (await import('./conversions.ts')).conversionFunctions() },
  { names: portableNames.numbers, load: async () => (await import('./numbers.ts')).numberFunctions() },
  { names: portableNames.strings, load: async () => (await import('./strings.ts')).stringFunctions() },
  { names: portableNames.format, load: async () => (await import('./format.ts')).formatFunctions() },
  { names: portableNames.regex, load: async () => (await import('./regex.ts')).regexFunctions() },
  { names: portableNames.json, load: async () => (await import('./json.ts')).jsonFunctions() },
  { names: portableNames.csv, load: async () => (await import('./csv.ts')).csvFunctions() },
  { names: portableNames.yamlWriter, load: async () => (await import('./yaml/writer.ts')).yamlWriterFunctions() },
  { names: portableNames.yamlReader, load: async () => (await import('./yaml/decoding.ts')).yamlReaderFunctions() },
  { names: portableNames.encodings, load: async () => (await import('./encodings.ts')).encodingFunctions() },
  { names: portableNames.charsets, load: async () => (await import('./charsets.ts')).charsetFunctions() },
  { names: portableNames.dates, load: async () => (await import('./dates.ts')).dateFunctions() },
  { names: portableNames.networks, load: async () => (await import('./networks.ts')).networkFunctions() },
];

/** The result has each function under the name that it was asked for. */
export async function loadGroups(
  groups: readonly LazyGroup[],
  names: Iterable<string>,
  fallback?: FindFunction,
): Promise<Map<string, HclFunction>> {
  const asked = new Set(names);
  const wanted = new Set(Array.from(asked, withoutCoreNamespace));
  // A template is read during evaluation, which cannot wait for an import, and it may call anything.
  const everything = wanted.has('templatefile') || wanted.has('templatestring');
  const needed = groups.filter((group) => everything || group.names.split(' ').some((name) => wanted.has(name)));

  const loaded = new Map<string, HclFunction>();
  const find: FindFunction = (name) => loaded.get(withoutCoreNamespace(name)) ?? fallback?.(name);
  for (const group of await Promise.all(needed.map((each) => each.load(find)))) {
    for (const [name, fn] of Object.entries(group)) loaded.set(name, fn);
  }

  const table = new Map<string, HclFunction>();
  for (const name of asked) {
    const fn = loaded.get(withoutCoreNamespace(name));
    if (fn) table.set(name, fn);
  }
  return table;
}

/** Loads those of the named functions that need no file system, clock or `node:crypto`. Other names are left out. */
export function loadFunctions(names: Iterable<string>): Promise<Map<string, HclFunction>> {
  const templates: LazyGroup = {
    names: 'templatestring',
    load: async (find) => (await import('./templates.ts')).templateFunctions(find),
  };
  return loadGroups([...portableGroups, templates], names);
}

/** `encode_tfvars`, `decode_tfvars` and `encode_expr`, which the built-in `terraform` provider offers. */
export async function terraformProviderFunctions(): Promise<Map<string, HclFunction>> {
  return new Map(Object.entries((await import('./tfvars.ts')).tfvarsFunctions()));
}
