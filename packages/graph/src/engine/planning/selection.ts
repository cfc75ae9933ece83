import { declaredText, moduleText, type InstanceAddress, type Selector } from '../../address.ts';
import { keylessHolders, keylessText, SelectorSet } from '../../selector-set.ts';
import type { StoredObject } from '../../state/state.ts';
import { resourcesAmong, withNeeds, type Ancestry } from '../graph/ancestry.ts';
import type { Graph } from '../graph/graph.ts';
import type { Node, ResourceNode } from '../graph/nodes.ts';
import { groupBy } from '../../grouping.ts';
import { reachable } from '../scheduling/topology.ts';

export interface Targeting {
  readonly targets: readonly Selector[];
  readonly excludes: readonly Selector[];
}

/** The part of a configuration that a run is about. */
export interface Selection {
  /** With all that they need. */
  readonly nodes: ReadonlySet<Node>;
  /** `node` is undefined for an object whose resource is no longer declared. */
  covers(address: InstanceAddress, node: ResourceNode | undefined): boolean;
}

export const isTargeted = ({ targets, excludes }: Targeting): boolean => targets.length + excludes.length > 0;

/** Tells whether an instance is in the run by the selectors alone, without regard to dependencies. */
export function selectorTest({ targets, excludes }: Targeting): (address: InstanceAddress) => boolean {
  const selectors = new SelectorSet([...targets, ...excludes]);
  return (address) => selectors.selects(address) === targets.length > 0;
}

function resourcesTouched(graph: Graph, selectors: readonly Selector[]): Set<ResourceNode> {
  const set = new SelectorSet(selectors);
  return new Set(
    [...graph.resources.values()].filter(({ resource, place }) =>
      set.touches({ ...resource, module: place.path.map((name) => ({ name })) }),
    ),
  );
}

/** The selectors that name nothing in the configuration or the state, whatever their keys. */
export function unmatchedSelectors(graph: Graph, objects: Iterable<StoredObject>, targeting: Targeting): Selector[] {
  const known = new Set(graph.resources.keys());
  for (const { caller } of graph.places) if (caller) known.add(caller.text);
  for (const { address } of objects) for (const text of keylessHolders(address)) known.add(text);
  return [...targeting.targets, ...targeting.excludes].filter((selector) => !known.has(keylessText(selector)));
}

const hasNoKeys = ({ module, key }: Selector): boolean =>
  key === undefined && module.every((step) => step.key === undefined);

/** A target brings along what it needs; an exclusion takes away what needs it. */
export function select(graph: Graph, targeting: Targeting, ancestry: Ancestry): Selection {
  if (!isTargeted(targeting)) {
    const nodes = withNeeds(graph.nodes.filter(({ kind }) => kind !== 'provider' && kind !== 'completion'));
    return { nodes, covers: () => true };
  }
  const { targets, excludes } = targeting;
  const named = resourcesTouched(graph, [...targets, ...excludes]);
  const namedTexts = new Set([...named].map(({ text }) => text));
  const whollyExcluded = resourcesTouched(graph, excludes.filter(hasNoKeys));
  const seeds =
    targets.length > 0
      ? [...named]
      : [...graph.resources.values()].filter(
          (node) => !whollyExcluded.has(node) && !ancestry.of(node).some((text) => namedTexts.has(text)),
        );
  const namesOrSpares = selectorTest(targeting);
  const chosen = new Set(resourcesAmong(withNeeds(seeds)).map(({ text }) => text));
  const outputs = rootOutputsWithin(graph, ancestry, chosen);
  const nodes = withNeeds([...seeds, ...outputs]);
  return {
    nodes,
    covers(address, node) {
      if (node && !nodes.has(node)) return false;
      return (node !== undefined && !named.has(node)) || namesOrSpares(address);
    },
  };
}

/** The root outputs that depend on some of these resources and on no other. */
function rootOutputsWithin(graph: Graph, ancestry: Ancestry, resources: ReadonlySet<string>): Node[] {
  return [...graph.root.nodes.values()].filter(
    (node) =>
      node.kind === 'output' && ancestry.of(node).length > 0 && ancestry.of(node).every((text) => resources.has(text)),
  );
}

/** A resource within one instance of the module that is `depth` calls down the path of `address`. */
const within = (resource: string, { module }: InstanceAddress, depth: number): string =>
  `${resource} in ${moduleText(module.slice(0, depth))}`;

/** How many calls lead to the innermost module that holds both an object and a resource that it depends on. */
function sharedDepth({ module }: InstanceAddress, dependency: string): number {
  let prefix = '';
  const depth = module.findIndex(({ name }) => !dependency.startsWith((prefix += `module.${name}.`)));
  return depth < 0 ? module.length : depth;
}

/** Zero unless the dependency is in the very module of the object. */
function siblingDepth(address: InstanceAddress, dependency: string): number {
  const prefix = address.module.map(({ name }) => `module.${name}.`).join('');
  return dependency.startsWith(prefix) && !dependency.startsWith('module.', prefix.length) ? address.module.length : 0;
}

/**
 * For a destroy the rule turns round: a target takes its dependants along, and an exclusion keeps what it needs.
 * State names dependencies without keys, so which instances of a module they mean is inferred. Either way the
 * inference destroys the least: a target stays within its instance, and an exclusion keeps all that OpenTofu keeps.
 */
export function selectDoomed(
  objects: readonly StoredObject[],
  { targets, excludes }: Targeting,
  dependenciesOf: (object: StoredObject) => readonly string[],
): StoredObject[] {
  const selectors = new SelectorSet([...targets, ...excludes]);
  const named = objects.filter(({ address }) => selectors.selects(address));
  const depthOf = targets.length > 0 ? sharedDepth : siblingDepth;
  type End = StoredObject | string;
  const links: [needed: End, dependant: End][] = [];
  for (const object of named.length > 0 ? objects : []) {
    const { address } = object;
    const text = declaredText(address);
    for (let depth = 0; depth <= address.module.length; depth++) links.push([object, within(text, address, depth)]);
    for (const dependency of new Set(dependenciesOf(object))) {
      links.push([within(dependency, address, depthOf(address, dependency)), object]);
    }
  }
  const [from, to] = targets.length > 0 ? ([0, 1] as const) : ([1, 0] as const);
  const leaving = groupBy(links, (link) => link[from]);
  const marked = reachable<End>(named, (end) => leaving.get(end)?.map((link) => link[to]) ?? []);
  return objects.filter((object) => marked.has(object) === targets.length > 0);
}
