// A provider's source, such as `hashicorp/tls`, and the address under which state names one of its configurations.
import { failure, repeatingLast } from '@clusterkit/hcl/internal';

/** They hold the same providers and modules. The first is the default. */
export const publicRegistries: readonly string[] = ['registry.opentofu.org', 'registry.terraform.io'];

const NAME = /^[a-z\d\x80-\uffff]+(-[a-z\d\x80-\uffff]+)*$/;
const HOST = /^(?!\.)[^\s/\\:@"?#]+(:\d+)?$/;
/** The second form is Terraform 0.12's, which had only a name. */
const ADDRESS = /^((?:module\.[^.]+\.)*)provider(?:\["([^"]*)"\]|\.([^.]+))(?:\.([^.]+))?$/;
/** The namespace of a provider that is known only by its name. */
export const LEGACY_NAMESPACE = '-';

export interface ProviderSource {
  /** `NAMESPACE/TYPE`, with the host in front unless that is a public registry. */
  readonly source: string;
  /** The public registry that `source` leaves out. */
  readonly registry: string | undefined;
}

export interface ProviderAddress extends ProviderSource {
  /** Nothing for the root module, else `module.a.module.b.`. */
  readonly prefix: string;
  readonly alias: string | undefined;
}

export const isProviderName = (text: string): boolean => NAME.test(text);

/** Reads `[[HOST/]NAMESPACE/]TYPE`. */
export function parseProviderSource(text: string): ProviderSource | undefined {
  const [type = '', namespace = 'hashicorp', host = publicRegistries[0]!, extra] = text
    .toLowerCase()
    .split('/')
    .reverse();
  const named = isProviderName(type) && (isProviderName(namespace) || namespace === LEGACY_NAMESPACE);
  if (!named || !HOST.test(host) || extra !== undefined) return undefined;
  const name = `${namespace}/${type}`;
  return publicRegistries.includes(host)
    ? { source: name, registry: host }
    : { source: `${host}/${name}`, registry: undefined };
}

export function sourceText({ source, registry = publicRegistries[0] }: ProviderSource): string {
  return source.split('/').length === 3 ? source : `${registry}/${source}`;
}

function requireSource(text: string): ProviderSource {
  const parsed = parseProviderSource(text);
  if (parsed) return parsed;
  const detail = 'A provider source is [HOST/]NAMESPACE/NAME, such as hashicorp/tls.';
  throw failure('invalid-provider-source', `Invalid provider source ${JSON.stringify(text)}`, detail);
}

/** `hashicorp/tls` or `tls` with its registry and namespace. Throws a `DiagnosticsError`. */
export function wholeSource(text: string): string {
  return sourceText(requireSource(text));
}

export function parseProviderAddress(text: string): ProviderAddress | undefined {
  const match = ADDRESS.exec(text);
  if (!match) return undefined;
  const [, prefix = '', source, legacyName, alias] = match;
  const parsed = parseProviderSource(source ?? `${LEGACY_NAMESPACE}/${legacyName}`);
  return parsed && { ...parsed, prefix, alias };
}

export function providerAddressText(address: ProviderAddress): string {
  const { prefix, alias } = address;
  return `${prefix}provider["${sourceText(address)}"]${alias === undefined ? '' : `.${alias}`}`;
}

/** The whole source in a `StoredObject`'s provider, or the text as it is if that is no address. */
export const providerSource: (text: string) => string = repeatingLast((text) => {
  const address = parseProviderAddress(text);
  return address ? sourceText(address) : text;
});

export function withProviderSource(text: string, source: string): string {
  const address = parseProviderAddress(text);
  return address ? providerAddressText({ ...address, ...requireSource(source) }) : text;
}
