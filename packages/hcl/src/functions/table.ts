import type { HclFunction } from './function.ts';
import type { FunctionGroup } from './signature.ts';

export type FindFunction = (name: string) => HclFunction | undefined;

/** Functions that are loaded together. `find` sees the whole table once loading is over. */
export interface LazyGroup {
  readonly names: string;
  load(find: FindFunction): Promise<FunctionGroup>;
}

export const portableGroups: readonly LazyGroup[] = [
  {
    names: 'chunklist coalescelist compact concat element flatten length one range reverse slice sort',
    load: async () => (await import('./sequences.ts')).sequenceFunctions(),
  },
  {
    names: 'keys lookup merge transpose values zipmap',
    load: async () => (await import('./mappings.ts')).mappingFunctions(),
  },
  {
    names: 'alltrue anytrue coalesce contains distinct index matchkeys',
    load: async () => (await import('./searches.ts')).searchFunctions(),
  },
  {
    names: 'setintersection setproduct setsubtract setunion',
    load: async () => (await import('./sets.ts')).setFunctions(),
  },
  {
    names: 'ephemeralasnull issensitive list map nonsensitive sensitive tobool tolist tomap tonumber toset tostring',
    load: async () => (await import('./conversions.ts')).conversionFunctions(),
  },
  {
    names: 'abs ceil floor log max min parseint pow signum sum',
    load: async () => (await import('./numbers.ts')).numberFunctions(),
  },
  {
    names:
      'basename chomp dirname endswith indent join lower split startswith strcontains strrev substr title trim ' +
      'trimprefix trimspace trimsuffix upper',
    load: async () => (await import('./strings.ts')).stringFunctions(),
  },
  { names: 'format formatlist', load: async () => (await import('./format.ts')).formatFunctions() },
  { names: 'regex regexall replace', load: async () => (await import('./regex.ts')).regexFunctions() },
  { names: 'jsondecode jsonencode', load: async () => (await import('./json.ts')).jsonFunctions() },
  { names: 'csvdecode', load: async () => (await import('./csv.ts')).csvFunctions() },
  { names: 'yamlencode', load: async () => (await import('./yaml-writer.ts')).yamlWriterFunctions() },
  { names: 'yamldecode', load: async () => (await import('./yaml-reader.ts')).yamlReaderFunctions() },
  {
    names: 'base64decode base64encode urldecode urlencode',
    load: async () => (await import('./encodings.ts')).encodingFunctions(),
  },
  {
    names: 'textdecodebase64 textencodebase64',
    load: async () => (await import('./charsets.ts')).charsetFunctions(),
  },
  { names: 'formatdate timeadd timecmp', load: async () => (await import('./dates.ts')).dateFunctions() },
  {
    names: 'cidrcontains cidrhost cidrnetmask cidrsubnet cidrsubnets',
    load: async () => (await import('./networks.ts')).networkFunctions(),
  },
];

/** The names of the groups that only `@clusterkit/hcl/node` loads. */
export const hostNames = {
  files: 'abspath file filebase64 fileexists pathexpand',
  fileset: 'fileset',
  hashes:
    'base64sha256 base64sha512 filebase64sha256 filebase64sha512 filemd5 filesha1 filesha256 filesha512 md5 sha1 ' +
    'sha256 sha512 uuidv5',
  rsa: 'rsadecrypt',
  gzip: 'base64gunzip base64gzip',
  bcrypt: 'bcrypt',
  clock: 'plantimestamp timestamp uuid',
  templates: 'templatefile templatestring',
} as const;

/** `list` and `map` only say what replaced them. */
const isRetired = (name: string): boolean => name === 'list' || name === 'map';

/** Every built-in function, with `try` and `can`, which the evaluator runs itself. */
export const functionNames: readonly string[] = /* @__PURE__ */ (() =>
  [...portableGroups.map(({ names }) => names), ...Object.values(hostNames), 'can try']
    .flatMap((names) => names.split(' '))
    .filter((name) => !isRetired(name))
    .sort())();

const withoutNamespace = (name: string): string => name.replace(/^core::/, '');

/** The result has each function under the name that it was asked for. */
export async function loadGroups(
  groups: readonly LazyGroup[],
  names: Iterable<string>,
  fallback?: FindFunction,
): Promise<Map<string, HclFunction>> {
  const asked = new Set(names);
  const wanted = new Set(Array.from(asked, withoutNamespace));
  // A template is read during evaluation, which cannot wait for an import, and it may call anything.
  const everything = wanted.has('templatefile') || wanted.has('templatestring');
  const needed = groups.filter((group) => everything || group.names.split(' ').some((name) => wanted.has(name)));

  const loaded = new Map<string, HclFunction>();
  const find: FindFunction = (name) => loaded.get(withoutNamespace(name)) ?? fallback?.(name);
  for (const group of await Promise.all(needed.map((each) => each.load(find)))) {
    for (const [name, fn] of Object.entries(group)) loaded.set(name, fn);
  }

  const table = new Map<string, HclFunction>();
  for (const name of asked) {
    const fn = loaded.get(withoutNamespace(name));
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
