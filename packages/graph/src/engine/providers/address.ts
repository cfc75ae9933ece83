import type { State } from '../../state/state.ts';

const PUBLIC_REGISTRIES: readonly string[] = ['registry.opentofu.org', 'registry.terraform.io'];

export interface ProviderAddress {
  /** As in `Place`. */
  readonly prefix: string;
  readonly source: string;
  readonly alias: string | undefined;
  /** Set for a public registry, whose name is then left out of `source`. */
  readonly registry: string | undefined;
}

export function parseProviderAddress(text: string): ProviderAddress | undefined {
  const match = /^(.*?)provider\["([^/"]+)\/([^"]+)"\](?:\.(.+))?$/.exec(text);
  if (!match) return undefined;
  const [, prefix = '', host = '', name = '', alias] = match;
  return PUBLIC_REGISTRIES.includes(host)
    ? { prefix, source: name, alias, registry: host }
    : { prefix, source: `${host}/${name}`, alias, registry: undefined };
}

export function providerAddressText({ prefix, source, alias, registry }: ProviderAddress): string {
  const whole = source.split('/').length === 3 ? source : `${registry ?? PUBLIC_REGISTRIES[0]}/${source}`;
  return `${prefix}provider["${whole}"]${alias === undefined ? '' : `.${alias}`}`;
}

/** Terraform cannot use a state that names OpenTofu's registry, so a state keeps the registry that it has. */
export function registriesOf(state: State): ReadonlyMap<string, string | undefined> {
  const texts = new Set<string>();
  for (const { provider } of state.objects.values()) texts.add(provider);
  const addresses = [...texts].flatMap((text) => parseProviderAddress(text) ?? []);
  return new Map(addresses.map(({ source, registry }) => [source, registry]));
}
