import { declaredText, selects, selectsDeclared, type InstanceAddress, type Selector } from '../../address.ts';
import type { StoredObject } from '../../state/state.ts';
import { resourcesAmong, withNeeds, type Ancestry } from '../graph/ancestry.ts';
import type { Graph } from '../graph/graph.ts';
import type { Node, ResourceNode } from '../graph/nodes.ts';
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

const anySelects = (selectors: readonly Selector[], address: InstanceAddress): boolean =>
  selectors.some((selector) => selects(selector, address));

/** Whether an instance is in the run by the selectors alone, without regard to dependencies. */
export function namesOrSpares({ targets, excludes }: Targeting, address: InstanceAddress): boolean {
  return targets.length > 0 ? anySelects(targets, address) : !anySelects(excludes, address);
}

/** Whether a selector could mean one of a resource's instances. */
function touches(selector: Selector, { resource, place }: ResourceNode): boolean {
  return selectsDeclared(selector, { ...resource, module: place.path.map((name) => ({ name })) });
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
  const resources = [...graph.resources.values()];
  const named = new Set(
    resources.filter((node) => [...targets, ...excludes].some((selector) => touches(selector, node))),
  );
  const namedTexts = new Set([...named].map(({ text }) => text));
  const seeds =
    targets.length > 0
      ? [...named]
      : resources.filter(
          (node) =>
            !excludes.some((selector) => hasNoKeys(selector) && touches(selector, node)) &&
            (named.has(node) || !ancestry.of(node).some((text) => namedTexts.has(text))),
        );
  const chosen = new Set(resourcesAmong(withNeeds(seeds)).map(({ text }) => text));
  const outputs = rootOutputsWithin(graph, ancestry, chosen);
  const nodes = withNeeds([...seeds, ...outputs]);
  return {
    nodes,
    covers(address, node) {
      if (node && !nodes.has(node)) return false;
      return (node !== undefined && !named.has(node)) || namesOrSpares(targeting, address);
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

/** For a destroy the rule turns round: a target takes its dependants along, and an exclusion keeps what it needs. */
export function selectDoomed(
  objects: readonly StoredObject[],
  { targets, excludes }: Targeting,
  dependenciesOf: (object: StoredObject) => readonly string[],
): StoredObject[] {
  const named = new Set(objects.filter(({ address }) => anySelects([...targets, ...excludes], address)));
  const links = new Map<string, Set<string>>();
  const link = (from: string, to: string): void => void links.set(from, (links.get(from) ?? new Set<string>()).add(to));
  for (const object of named.size > 0 ? objects : []) {
    const text = declaredText(object.address);
    for (const dependency of dependenciesOf(object)) {
      if (targets.length > 0) link(dependency, text);
      else link(text, dependency);
    }
  }
  const next = (text: string): Iterable<string> => links.get(text) ?? [];
  const starts = new Set([...named].map(({ address }) => declaredText(address)));
  const drawnIn = reachable(
    [...starts].flatMap((text) => [...next(text)]),
    next,
  );
  const isMarked = (object: StoredObject): boolean => named.has(object) || drawnIn.has(declaredText(object.address));
  return objects.filter((object) => isMarked(object) === targets.length > 0);
}
