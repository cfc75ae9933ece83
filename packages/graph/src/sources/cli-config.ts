// The file of settings that tofu and terraform keep for a user: where providers come from, and registry tokens.
import { join, resolve } from 'node:path';
import { asMap, decodeSource, Diagnostics, DiagnosticsError, failure, parse, parseJsonBody } from '@clusterkit/hcl';
import type { Attribute, Block, Body, BodyShape, Diagnostic, Range } from '@clusterkit/hcl';
import { readBounded } from '@clusterkit/hcl/internal/node';
import { systemProblem } from '../failures.ts';
import { parseProviderSource } from '../provider-address.ts';
import type { Environment } from '../provider/provider.ts';
import { constantString, listItems, place } from '../terraform/arguments.ts';

export interface InstallationMethod {
  readonly kind: 'direct' | 'filesystem_mirror' | 'network_mirror';
  /** A mirror's absolute path or URL. */
  readonly location: string;
  /** Patterns such as `hashicorp/*`. No `include` stands for all. */
  readonly include?: readonly string[];
  readonly exclude?: readonly string[];
}

export interface CliConfig {
  /** By host. */
  readonly tokens: ReadonlyMap<string, string>;
  /** Undefined without a `provider_installation` block. */
  readonly methods?: readonly InstallationMethod[];
  /** By source: folders whose provider runs in place of any that is installed. */
  readonly overrides: ReadonlyMap<string, string>;
  readonly pluginCacheDirectory?: string;
}

export interface CliConfigOptions {
  /** Where relative paths start. */
  readonly directory: string;
  readonly env?: Environment;
  readonly onWarning?: (warning: Diagnostic) => void;
}

const UNREAD_BLOCKS = new Map([
  ['credentials_helper', ['name']],
  ['host', ['name']],
  ['oci_credentials', ['repository']],
  ['oci_default_credentials', []],
  ['registry_protocols', []],
]);
const fileShape: BodyShape = {
  // The first two are about calls home, which clusterkit never makes.
  attributes: [
    'disable_checkpoint',
    'disable_checkpoint_signature',
    'plugin_cache_dir',
    'plugin_cache_may_break_dependency_lock_file',
  ],
  blocks: new Map([['credentials', ['host']], ['provider_installation', []], ...UNREAD_BLOCKS]),
};
const LOCATIONS = { direct: [], filesystem_mirror: ['path'], network_mirror: ['url'] } as const;
const installationShape: BodyShape = {
  attributes: ['dev_overrides'],
  blocks: new Map([...Object.keys(LOCATIONS), 'oci_mirror'].map((type) => [type, []])),
};
const PATTERN = /^([^/\s]+\/)?[^/\s]+\/[^/\s]+$/;

function readBody(path: string, required: boolean, diagnostics: Diagnostics): Body | undefined {
  let bytes: Buffer;
  try {
    bytes = readBounded(path);
  } catch (error) {
    if (!required && /^(ENOENT|ENOTDIR)$/.test((error as NodeJS.ErrnoException).code ?? '')) return undefined;
    throw failure('cli-config', 'Cannot read the CLI configuration', `${path}: ${systemProblem(error)}.`);
  }
  const { name, text } = decodeSource(path, bytes, diagnostics);
  if (text.trimStart().startsWith('{')) return parseJsonBody({ name, text }, diagnostics);
  // The file is HCL 1, which has no templates, and in which a block may have quoted names as an object does.
  return parse(
    { name, text: text.replace(/\bdev_overrides[ \t]*\{/g, 'dev_overrides = {').replace(/\$\{(\w+)\}/g, '$$$${$1}') },
    diagnostics,
  );
}

function readStrings(attribute: Attribute | undefined, diagnostics: Diagnostics): string[] | undefined {
  if (!attribute) return undefined;
  return listItems(attribute, diagnostics).flatMap((expression) => {
    const text = constantString({ ...attribute, expression }, diagnostics);
    if (text === undefined || PATTERN.test(text)) return text ?? [];
    const detail = 'A pattern is [HOST/]NAMESPACE/TYPE, in which * stands for any one part.';
    diagnostics.error('cli-config', 'Invalid provider pattern', detail, expression.range);
    return [];
  });
}

function readMethod(
  { type, body, headerRange }: Block,
  directory: string,
  diagnostics: Diagnostics,
): InstallationMethod[] {
  if (type === 'oci_mirror') {
    const detail = 'Providers cannot come from an OCI registry. Use a network_mirror or a filesystem_mirror.';
    diagnostics.error('cli-config', 'oci_mirror is not supported', detail, headerRange);
    return [];
  }
  const kind = type as InstallationMethod['kind'];
  const required: readonly string[] = LOCATIONS[kind];
  const { attributes } = body.content({ attributes: ['include', 'exclude', ...required], required }, diagnostics);
  const given = constantString(attributes.get(required[0] ?? ''), diagnostics);
  if (kind === 'network_mirror' && given !== undefined && !(/^https:\/\//i.test(given) && URL.canParse(given)))
    diagnostics.error('cli-config', 'Invalid network mirror', 'Its url must start with https://.', headerRange);
  const location = kind === 'filesystem_mirror' ? resolve(directory, given ?? '') : (given ?? '');
  const [include, exclude] = ['include', 'exclude'].map((name) => readStrings(attributes.get(name), diagnostics));
  return [{ kind, location, include, exclude }];
}

function readOverrides(
  attribute: Attribute | undefined,
  directory: string,
  diagnostics: Diagnostics,
): [string, string][] {
  if (!attribute) return [];
  const entries = asMap(attribute.expression);
  const refuse = (range: Range): [] => {
    diagnostics.error('cli-config', 'Invalid dev_overrides', 'Write each as "NAMESPACE/TYPE" = "FOLDER".', range);
    return [];
  };
  return (entries ?? refuse(attribute.range)).flatMap(({ key, value }): [string, string][] => {
    const [name = '', folder] = [key, value].map((expression) =>
      constantString({ ...attribute, expression }, diagnostics),
    );
    const source = parseProviderSource(name)?.source;
    return source && folder ? [[source, resolve(directory, folder)]] : refuse(key.range);
  });
}

function bodiesOf({ directory, env = {} }: CliConfigOptions, diagnostics: Diagnostics): (Body | undefined)[] {
  const named = env.TF_CLI_CONFIG_FILE || env.TERRAFORM_CONFIG;
  if (named) return [readBody(resolve(directory, named), true, diagnostics)];
  const at = (folder: string | undefined, name: string): Body | undefined =>
    folder ? readBody(join(folder, name), false, diagnostics) : undefined;
  return [
    at(env.HOME, '.tofurc') ?? at(env.HOME, '.terraformrc') ?? at(env.XDG_CONFIG_HOME, 'opentofu/tofurc'),
    // `tofu login` writes this one.
    at(env.HOME, '.terraform.d/credentials.tfrc.json') ?? at(env.XDG_CONFIG_HOME, 'opentofu/credentials.tfrc.json'),
  ];
}

/** The file holds tokens, so a diagnostic names its line and does not quote it. */
function unquoted({ range, ...diagnostic }: Diagnostic): Diagnostic {
  return range ? { ...diagnostic, detail: `${place(range)}: ${diagnostic.detail}` } : diagnostic;
}

/** Throws a `DiagnosticsError`. */
export function readCliConfig(options: CliConfigOptions): CliConfig {
  const { directory, env = {}, onWarning } = options;
  const diagnostics = new Diagnostics();
  const tokens = new Map<string, string>();
  const overrides = new Map<string, string>();
  let methods: InstallationMethod[] | undefined;
  let cache: string | undefined;
  for (const body of bodiesOf(options, diagnostics)) {
    if (!body || diagnostics.errorCount > 0) continue;
    const { attributes, blocks } = body.content(fileShape, diagnostics);
    cache ??= constantString(attributes.get('plugin_cache_dir'), diagnostics)?.replace(
      /\$\{(\w+)\}|\$(\w+)/g,
      (_, braced: string | undefined, bare: string) => env[braced ?? bare] ?? '',
    );
    for (const { type, labels, body: inner, headerRange } of blocks) {
      if (type === 'credentials') {
        const given = inner.partialContent({ attributes: ['token'] }, diagnostics).attributes.get('token');
        const token = constantString(given, diagnostics);
        if (token) tokens.set(labels[0]!.toLowerCase(), token);
      } else if (type === 'provider_installation') {
        const content = inner.content(installationShape, diagnostics);
        methods = [...(methods ?? []), ...content.blocks.flatMap((block) => readMethod(block, directory, diagnostics))];
        for (const [source, folder] of readOverrides(content.attributes.get('dev_overrides'), directory, diagnostics))
          overrides.set(source, folder);
      } else {
        diagnostics.warning('cli-config', `"${type}" is not read`, 'clusterkit does without this block.', headerRange);
      }
    }
  }
  const told = diagnostics.items.map(unquoted);
  if (diagnostics.errorCount > 0) throw new DiagnosticsError(told.filter(({ severity }) => severity === 'error'));
  for (const warning of told) onWarning?.(warning);
  cache = env.TF_PLUGIN_CACHE_DIR || cache;
  return { tokens, methods, overrides, pluginCacheDirectory: cache ? resolve(directory, cache) : undefined };
}
