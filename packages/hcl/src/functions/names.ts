// Apart from the loaders, so that a bundle which only needs the names holds no function.

export const portableNames = {
  sequences: 'chunklist coalescelist compact concat element flatten length one range reverse slice sort',
  mappings: 'keys lookup merge transpose values zipmap',
  searches: 'alltrue anytrue coalesce contains distinct index matchkeys',
  sets: 'setintersection setproduct setsubtract setunion',
  conversions:
    'ephemeralasnull issensitive list map nonsensitive sensitive tobool tolist tomap tonumber toset tostring',
  numbers: 'abs ceil floor log max min parseint pow signum sum',
  strings:
    'basename chomp dirname endswith indent join lower split startswith strcontains strrev substr title trim ' +
    'trimprefix trimspace trimsuffix upper',
  format: 'format formatlist',
  regex: 'regex regexall replace',
  json: 'jsondecode jsonencode',
  csv: 'csvdecode',
  yamlWriter: 'yamlencode',
  yamlReader: 'yamldecode',
  encodings: 'base64decode base64encode urldecode urlencode',
  charsets: 'textdecodebase64 textencodebase64',
  dates: 'formatdate timeadd timecmp',
  networks: 'cidrcontains cidrhost cidrnetmask cidrsubnet cidrsubnets',
} as const;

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
  [...Object.values(portableNames), ...Object.values(hostNames), 'can try']
    .flatMap((names) => names.split(' '))
    .filter((name) => !isRetired(name))
    .sort())();

/** `core::upper` is another name for `upper`. */
export function withoutCoreNamespace(name: string): string {
  return name.startsWith('core::') ? name.slice('core::'.length) : name;
}
