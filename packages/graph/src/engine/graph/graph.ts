import { failure, type Diagnostics, type Traversal } from '@clusterkit/hcl';
import { declaredText, resourceText, type InstanceAddress } from '../../address.ts';
import type { Module, Removed } from '../../module.ts';
import type { Provisioners } from '../../provider/provisioner.ts';
import { keylessHolders, keylessText } from '../../selector-set.ts';
import type { State } from '../../state/state.ts';
import type { ProviderPool } from '../providers/pool.ts';
import { sortTopologically } from '../scheduling/topology.ts';
import { bindProvisioners, declareTree, type Declaring } from './declare.ts';
import { Linker } from './link.ts';
import { NodeList, placeAt } from './nodes.ts';
import type { BoundProvisioner, Node, Place, ProviderNode, ResourceNode } from './nodes.ts';
import { ProviderRoutes, registriesOf } from './provider-routes.ts';
import type { Reference } from './references.ts';

export interface Removal {
  /** Counts the blocks before it. */
  readonly position: number;
  readonly place: Place;
  readonly removed: Removed;
  readonly provisioners: readonly BoundProvisioner[];
}

/** A configuration's declarations, bound to their schemas and free of cycles. */
export interface Graph {
  readonly root: Place;
  readonly places: readonly Place[];
  /** Each comes after all that it needs. */
  readonly nodes: readonly Node[];
  /** By address without keys. */
  readonly resources: ReadonlyMap<string, ResourceNode>;
  /** By the address that each block names, without keys. */
  readonly removals: ReadonlyMap<string, Removal>;
  readonly references: ReadonlyMap<Traversal, Reference>;
  readonly functionNames: ReadonlySet<string>;
  /** May add a default configuration to `nodes`, so call it before a walk. */
  storedProvider(provider: string, owner: InstanceAddress): Promise<ProviderNode>;
}

export interface GraphSources {
  readonly root: Module;
  readonly state: State;
  readonly pool: ProviderPool;
  /** The root may be a module that is meant to be called, and is only being validated. */
  readonly standalone: boolean;
  provisioners(): Promise<Provisioners | undefined>;
}

export async function buildGraph(sources: GraphSources, diagnostics: Diagnostics): Promise<Graph> {
  const { pool, standalone } = sources;
  const list = new NodeList();
  const routes = new ProviderRoutes(list, pool, registriesOf(sources.state, sources.root), diagnostics);
  const context: Declaring = {
    list,
    pool,
    routes,
    diagnostics,
    standalone,
    provisioners: () => sources.provisioners(),
  };
  const places = await declareTree(sources.root, context);
  const linker = new Linker(diagnostics);
  for (const node of list.nodes) linker.link(node);
  await linkProviderFunctions(linker, context);
  const removals = await bindRemovals(places, linker, context);
  diagnostics.throwIfFailed();

  const nodes = sortNodes(list.nodes);
  spreadCreateBeforeDestroy(nodes);
  const storedProviders = new Map<string, ProviderNode>();
  return {
    root: places[0]!,
    places,
    nodes,
    resources: new Map(nodes.flatMap((node) => (node.kind === 'resource' ? [[node.text, node]] : []))),
    removals,
    references: linker.references,
    functionNames: linker.functionNames,
    async storedProvider(provider, owner) {
      const node = storedProviders.get(provider) ?? (await routes.stored(places, provider, owner.text));
      storedProviders.set(provider, node);
      if (node.id === nodes.length) nodes.push(node);
      return node;
    },
  };
}

async function linkProviderFunctions(linker: Linker, { routes, diagnostics }: Declaring): Promise<void> {
  for (const { node, place, use } of linker.providerFunctions) {
    const [, localName = '', ...rest] = use.name.split('::');
    if (!place.module.requiredProviders.has(localName)) {
      const detail = `Name the provider "${localName}" in required_providers to call its functions.`;
      diagnostics.error('unknown-function-provider', 'Unknown function provider', detail, use.range);
      continue;
    }
    const route = await routes.route(place, { localName, alias: rest.at(-2), range: use.range });
    place.functionProviders.set(use.name.slice(0, use.name.lastIndexOf('::')), route.node);
    node.needs.add(route.node);
  }
}

async function bindRemovals(
  places: readonly Place[],
  linker: Linker,
  context: Declaring,
): Promise<Map<string, Removal>> {
  const removals = new Map<string, Removal>();
  let position = 0;
  for (const place of places) {
    for (const removed of place.module.removed) {
      const { module, resource } = removed.from;
      const holder = placeAt(place, module);
      const survivor = resource ? holder?.nodes.get(resourceText(resource)) : holder?.caller;
      if (survivor) {
        const detail = `A removed block names ${survivor.text}, which is still declared. Delete one of the two blocks.`;
        context.diagnostics.error('removed-still-exists', 'Removed block still exists', detail, removed.range);
      }
      const provisioners = await bindProvisioners(removed.provisioners, context);
      for (const { body, connection } of provisioners) {
        linker.noteFunctions(body);
        if (connection) linker.noteFunctions(connection);
      }
      const text = place.prefix + keylessText(removed.from);
      removals.set(text, { position: position++, place, removed, provisioners });
    }
  }
  return removals;
}

/** The last `removed` block that covers an instance. */
export function removalOf({ removals }: Graph, address: InstanceAddress): Removal | undefined {
  const covering = keylessHolders(address).flatMap((text) => removals.get(text) ?? []);
  return covering.sort((left, right) => left.position - right.position).at(-1);
}

export function resourceOf({ resources }: Graph, address: InstanceAddress): ResourceNode | undefined {
  return resources.get(declaredText(address));
}

function sortNodes(nodes: readonly Node[]): Node[] {
  const followers = nodes.map((): number[] => []);
  for (const node of nodes) for (const needed of node.needs) followers[needed.id]!.push(node.id);
  const { order, cycle } = sortTopologically(followers);
  if (!cycle) return order.map((id) => nodes[id]!);
  throw cycleError(cycle.map((id) => nodes[id]!).reverse());
}

function cycleError(cycle: readonly Node[]): Error {
  const start = cycle.reduce((first, node, index) => (node.id < cycle[first]!.id ? index : first), 0);
  const members = [...cycle.slice(start), ...cycle.slice(0, start)];
  const { text, range } = members[0]!;
  if (members.length === 1) {
    return failure('cycle', 'Self-referential block', `${text} refers to itself. Remove that reference.`, range);
  }
  const texts = members.map((node) => node.text);
  const shown = texts.length > 20 ? [...texts.slice(0, 20), `${texts.length - 20} more`] : texts;
  const detail = `Each of these needs the next, so none can go first: ${[...shown, text].join(' -> ')}. Remove one of the references.`;
  return failure('cycle', `Cycle: ${shown.join(', ')}`, detail, range);
}

// A dependency must outlive its dependant, so it too must be created before it is destroyed.
function spreadCreateBeforeDestroy(nodes: readonly Node[]): void {
  const forced = new Set<Node>();
  for (const node of nodes.toReversed()) {
    if (node.kind === 'resource' && forced.has(node)) node.createBeforeDestroy = true;
    if (forced.has(node) || (node.kind === 'resource' && node.createBeforeDestroy)) {
      for (const needed of node.needs) forced.add(needed);
    }
  }
}
