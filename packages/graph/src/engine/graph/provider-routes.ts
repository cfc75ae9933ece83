import { failure, parse, type Diagnostics, type Range } from '@clusterkit/hcl';
import type { Module, ProviderConfig, ProviderReference } from '../../module.ts';
import { bindBody } from '../../schema/index.ts';
import { parseProviderAddress, providerAddressText } from '../../provider-address.ts';
import { requirementsOf } from '../../requirements.ts';
import type { State } from '../../state/state.ts';
import type { ProviderPool } from '../providers/pool.ts';
import type { NodeList, Place, ProviderNode, ProviderRoute } from './nodes.ts';

const sourceOf = ({ module }: Place, localName: string): string =>
  module.requiredProviders.get(localName)?.source ?? `hashicorp/${localName}`;

const nodeName = (source: string, alias: string | undefined): string =>
  `provider["${source}"]${alias === undefined ? '' : `.${alias}`}`;

/**
 * Terraform cannot use a state that names OpenTofu's registry, so a state keeps the registry that it has. One that
 * the configuration spells out comes first, as neither tool installs the provider from any other.
 */
export function registriesOf(state: State, root: Module): ReadonlyMap<string, string | undefined> {
  const texts = new Set<string>();
  for (const { provider } of state.objects.values()) texts.add(provider);
  const addresses = [...texts].flatMap((text) => parseProviderAddress(text) ?? []);
  const written = requirementsOf({ root }).filter(({ registry }) => registry !== undefined);
  return new Map([...addresses, ...written].map(({ source, registry }) => [source, registry]));
}

/** Declares provider configurations, and finds the one that a resource uses. */
export class ProviderRoutes {
  private readonly list: NodeList;
  private readonly pool: ProviderPool;
  private readonly registries: ReadonlyMap<string, string | undefined>;
  private readonly diagnostics: Diagnostics;

  constructor(
    list: NodeList,
    pool: ProviderPool,
    registries: ReadonlyMap<string, string | undefined>,
    diagnostics: Diagnostics,
  ) {
    this.list = list;
    this.pool = pool;
    this.registries = registries;
    this.diagnostics = diagnostics;
  }

  async declareAll(place: Place): Promise<void> {
    for (const config of place.module.providers.values()) {
      await this.declare(place, sourceOf(place, config.localName), config, config.range);
    }
  }

  /** Stands in for the aliased configurations that a module expects from a caller, when it is validated without one. */
  async declareExpected(place: Place): Promise<void> {
    for (const { source, configurationAliases, range } of place.module.requiredProviders.values()) {
      for (const alias of configurationAliases) {
        if (!place.nodes.has(nodeName(source, alias))) await this.declare(place, source, undefined, range, alias);
      }
    }
  }

  /** Looks in the module itself, then at what its caller passes, then at the defaults that it inherits. */
  async route(from: Place, reference: ProviderReference): Promise<ProviderRoute> {
    let place = from;
    let { alias } = reference;
    let key: ProviderRoute['key'] = reference.key && { expression: reference.key };
    const source = sourceOf(place, reference.localName);
    for (;;) {
      const node = place.nodes.get(nodeName(source, alias));
      if (node?.kind === 'provider') return checkKey({ node, key }, reference.range);
      const { caller } = place;
      const child = place;
      const passed = caller?.call.providers.find(
        ({ inChild }) => inChild.alias === alias && sourceOf(child, inChild.localName) === source,
      );
      if (!passed && alias !== undefined) {
        const detail = `No configuration of ${source} has the alias "${alias}" here. Declare one, or pass one in the "providers" of the module block.`;
        throw failure('missing-provider-config', 'Provider configuration not present', detail, reference.range);
      }
      if (!caller) return { node: await this.declare(place, source, undefined, reference.range) };
      if (passed?.inParent.key) key = { expression: passed.inParent.key, call: caller };
      alias = passed?.inParent.alias;
      place = caller.place;
    }
  }

  /** The configuration that state names for an object whose resource is no longer declared. */
  async stored(places: readonly Place[], text: string, owner: string): Promise<ProviderNode> {
    const address = parseProviderAddress(text);
    const place = places.find(({ prefix }) => prefix === address?.prefix);
    const node = address && place?.nodes.get(nodeName(address.source, address.alias));
    if (node?.kind === 'provider') return node;
    if (address && place && !place.caller && address.alias === undefined) {
      return this.declare(place, address.source, undefined, undefined);
    }
    const detail = `${owner} was made by ${text}, which is no longer in the configuration. Put that provider block back until the object is destroyed.`;
    throw failure('missing-provider-config', 'Provider configuration not present', detail);
  }

  private async declare(
    place: Place,
    source: string,
    config: ProviderConfig | undefined,
    range: Range | undefined,
    alias: string | undefined = config?.alias,
  ): Promise<ProviderNode> {
    const { configSchema } = await this.pool.describer(source, range);
    const written = config?.body ?? parse({ name: `provider "${source}"`, text: '' }, this.diagnostics);
    const body = bindBody(
      written,
      config?.standIn ? { attributes: new Map(), blocks: new Map() } : configSchema,
      this.diagnostics,
    );
    const registry = this.registries.get(source) ?? [...this.registries.values()].find(Boolean);
    const address = providerAddressText({ prefix: place.prefix, source, alias, registry });
    return this.list.add<ProviderNode>(place, nodeName(source, alias), range, (base) => ({
      ...base,
      kind: 'provider',
      source,
      alias,
      config,
      body,
      address,
    }));
  }
}

function checkKey(route: ProviderRoute, range: Range): ProviderRoute {
  const repeated = route.node.config?.forEach !== undefined;
  if (repeated === (route.key !== undefined)) return route;
  const detail = repeated
    ? `${route.node.text} sets for_each, so pick one of its instances with a key in brackets.`
    : `${route.node.text} does not set for_each, so it takes no key.`;
  throw failure('invalid-provider-key', 'Invalid provider instance key', detail, route.key?.expression.range ?? range);
}
