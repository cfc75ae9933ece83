import { failure } from '@clusterkit/hcl';

const DEFAULT_REGISTRY = 'registry.opentofu.org';
const SOURCE = /^(?:(?:([a-z\d.-]+(?::\d+)?)\/)?([a-z\d-]+)\/)?([a-z\d][a-z\d-]*)$/;
/** The second form is Terraform 0.12's, which had only a name. */
const STORED_SOURCE = /^((?:module\.[^.]+\.)*)provider(?:\["([^"]*)"\]|\.([^.]+))((?:\.[^.]+)?)$/;

/** `hashicorp/tls` or `tls` with its registry and namespace. Throws a `DiagnosticsError`. */
export function wholeSource(text: string): string {
  const [, host = DEFAULT_REGISTRY, namespace = 'hashicorp', name] = SOURCE.exec(text.toLowerCase()) ?? [];
  if (name !== undefined) return `${host}/${namespace}/${name}`;
  const detail = 'A provider source is [HOST/]NAMESPACE/NAME, such as hashicorp/tls.';
  throw failure('invalid-provider-source', `Invalid provider source ${JSON.stringify(text)}`, detail);
}

/** The whole source in a `StoredObject`'s provider. */
export function providerSource(address: string): string {
  const [, , source, legacyName = address] = STORED_SOURCE.exec(address) ?? [];
  return source ?? `${DEFAULT_REGISTRY}/-/${legacyName}`;
}

export function withProviderSource(address: string, source: string): string {
  return address.replace(STORED_SOURCE, `$1provider["${source}"]$4`);
}
